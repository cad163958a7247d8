// One proposal, with the changes that the curator makes to it before deciding.

import { get } from "./api.js";
import { editDialog } from "./dialogs.js";
import { badge, button, el, fill, newestOnly, percent, say } from "./dom.js";
import { above, conceptLine, evidence, history, nearList, placeInTree } from "./evidence.js";
import { pick } from "./finder.js";
import { headline, subline } from "./wording.js";

const WITH_PARENTS = ["concept", "type", "edge", "move"];
const WITH_TEXTS = ["concept", "type", "synonym"];
const STATES = {
  open: "also proposed",
  obsolete: "obsolete",
  rejected: "rejected",
  missing: "gone",
  superseded: "superseded",
};

export class ProposalView {
  constructor(app, proposal, decide) {
    Object.assign(this, { app, proposal, decide, concepts: proposal.concepts, near: [] });
    const { label, definition, citations, parent_ids, children, alternatives, status, kind, state, flag } = proposal;
    this.editable =
      app.mayDecide &&
      (status === "open" || (status === "accepted" && state !== "merged" && (kind === "concept" || Boolean(flag))));
    const parents = this.editable ? parent_ids.filter((id) => this.usable(id)) : parent_ids;
    this.draft = { label, definition, references: citations, parents, children: this.childrenUnder(parents) };
    this.untouched = JSON.stringify({ ...this.draft, parents: parent_ids, children });
    const ranked = new Set(alternatives.map((alternative) => this.concepts[alternative.id]?.id ?? alternative.id));
    // An accepted proposal names its parents by their final ids.
    const known = (alternative) => parent_ids.find((id) => id === this.concepts[alternative.id]?.id) ?? alternative.id;
    this.options = [
      ...alternatives.map((alternative) => ({ ...alternative, id: known(alternative) })),
      ...parent_ids.filter((id) => !ranked.has(this.concepts[id]?.id ?? id)).map((id) => ({ id })),
    ];
    this.reason = el("input.reason", { placeholder: "Why (w)", "aria-label": "Reason" });
    [this.node, this.place, this.nearby, this.newestPlace] = [el("article"), el("div"), el("div"), newestOnly()];
    this.draw();
    if (app.taxonomy && WITH_TEXTS.includes(kind)) this.loadNear();
  }

  usable = (id) => ["live", "open"].includes(this.concepts[id]?.state);

  labelOf = (id) => id && (this.concepts[id]?.label ?? id);

  get words() {
    const { kind, concept_id, relation, target_id } = this.proposal;
    const [concept_label, target_label] = [concept_id, target_id].map(this.labelOf);
    return {
      kind,
      label: this.draft.label,
      parent_label: this.draft.parents.map(this.labelOf),
      concept_label,
      relation,
      target_label,
    };
  }

  /** What its row in the queue should say once it is accepted. */
  asAccepted = (kind) => ({ ...this.words, kind, concept_label: this.synonymOf?.label ?? this.words.concept_label });

  async loadNear() {
    // A curator who is only passing through the queue starts no scans.
    await new Promise((resolve) => setTimeout(resolve, 150));
    if (!this.node.isConnected) return;
    this.near = await get(`proposals/${this.proposal.id}/near`);
    fill(this.nearby, nearList(this.app, this.near));
  }

  keys() {
    const { status, kind, id } = this.proposal;
    const [open, placed] = [status === "open", this.editable && Boolean(this.app.taxonomy)];
    const keys = {
      a: placed && (() => this.accept()),
      d: placed && ["concept", "synonym"].includes(kind) && (() => this.accept({ allow_duplicate: true })),
      r: this.editable && open && (() => this.decide("reject", { ids: [id], reason: this.reason.value })),
      s: placed && open && kind === "concept" && (() => this.acceptAsSynonym()),
      e: placed && WITH_TEXTS.includes(kind) && (() => this.edit()),
      p: placed && WITH_PARENTS.includes(kind) && (() => this.searchParent(false)),
      f: placed && WITH_PARENTS.includes(kind) && (() => this.searchParent(true)),
      w: this.app.mayDecide && (() => this.reason.focus()),
      u:
        this.app.mayDecide &&
        ["accepted", "rejected"].includes(status) &&
        (() => this.decide("undo", { ids: [id], reason: this.reason.value })),
    };
    for (const [at, option] of keys.p ? this.options.slice(0, 9).entries() : []) {
      keys[at + 1] = () => this.choose(option.id, false);
      keys[`+${at + 1}`] = () => this.choose(option.id, true);
    }
    return Object.fromEntries(Object.entries(keys).filter(([, action]) => action));
  }

  get needsOpenParent() {
    return this.draft.parents.some((id) => this.concepts[id]?.state === "open");
  }

  get unchanged() {
    const { status, flag } = this.proposal;
    return status === "accepted" && !flag && JSON.stringify(this.draft) === this.untouched;
  }

  async accept(more = {}) {
    const { id, kind, status } = this.proposal;
    const { label, definition, references, parents, children } = this.draft;
    if (this.unchanged) return say("It is accepted already.");
    if (WITH_PARENTS.includes(kind) && !parents.length && !more.parents) {
      const action =
        kind === "concept" && button("quiet", "Accept as a root", null, () => this.accept({ parents: [] }));
      return say("It needs a parent. Press p to search for one.", { error: true, action });
    }
    // All that is shown is sent, so that a newer ranking cannot change what is accepted.
    const body = {
      ...{ ids: [id], reason: this.reason.value, amend: status === "accepted", with_parents: this.needsOpenParent },
      ...(WITH_TEXTS.includes(kind) && { label, definition, references }),
      ...(WITH_PARENTS.includes(kind) && { parents, children }),
      ...more,
    };
    await this.decide("accept", body).catch((error) => {
      if (!error.duplicate) throw error;
      const insist = () => this.accept({ ...more, allow_duplicate: true });
      say(error.message, {
        error: true,
        action: button("quiet", "Accept all the same", more.as_synonym ? null : "d", insist),
      });
    });
  }

  async acceptAsSynonym() {
    const likely = [...this.proposal.duplicates, ...this.draft.parents]
      .map((id) => this.concepts[id])
      .filter((own) => own.state === "live");
    const listed = likely.map((own) => ({ ...own, parent_labels: own.path.slice(-2, -1).map((step) => step.label) }));
    const duplicates = listed.slice(0, this.proposal.duplicates.length);
    const suggestions = new Map([...duplicates, ...this.near, ...listed].map((own) => [own.id, own]));
    this.synonymOf = await pick(this.app.taxonomy, `“${this.draft.label}” is a synonym of`, {
      suggestions: [...suggestions.values()],
    });
    if (this.synonymOf) await this.accept({ as_synonym: true, parents: [this.synonymOf.id], with_parents: false });
  }

  edit() {
    editDialog(this.draft, (texts, andAccept) => {
      Object.assign(this.draft, texts);
      this.draw();
      if (andAccept) this.accept();
    });
  }

  async searchParent(further) {
    const { taxonomy } = this.app;
    const title = further ? "Add a further parent" : "Choose another parent";
    const found = await pick(taxonomy, title, { suggestions: this.near, proposalsBeside: this.proposal.id });
    if (!found) return;
    this.concepts[found.id] ??= found.proposed
      ? (await get(`proposals/${found.proposed}`)).concepts[found.id]
      : await get("concept", { taxonomy, id: found.id });
    if (!this.options.some((option) => option.id === found.id)) this.options.push({ id: found.id });
    if (!(further && this.draft.parents.includes(found.id))) this.choose(found.id, further);
  }

  choose(id, further) {
    const { parents } = this.draft;
    if (!this.usable(id))
      return say(`“${this.labelOf(id)}” is ${STATES[this.concepts[id].state]}. Choose another.`, { error: true });
    if (!further) this.draft.parents = [id];
    else this.draft.parents = parents.includes(id) ? parents.filter((own) => own !== id) : [...parents, id];
    if (!further) this.draft.children = this.childrenUnder([id]);
    this.draw();
  }

  /** The proposed children were found under the proposed parent, and do not follow the term elsewhere. */
  childrenUnder(parents) {
    const { children, parent_ids } = this.proposal;
    if (!this.editable) return children;
    return parents.some((id) => parent_ids.includes(id)) ? children.filter(this.usable) : [];
  }

  child(id) {
    const { draft } = this;
    const onchange = ({ target }) => {
      draft.children = target.checked ? [...draft.children, id] : draft.children.filter((own) => own !== id);
      this.draw();
    };
    const box = el("input", {
      type: "checkbox",
      checked: draft.children.includes(id),
      disabled: !this.editable,
      onchange,
    });
    return el("label.nowrap", box, " ", this.labelOf(id));
  }

  actions() {
    const keys = this.keys();
    const accepted = this.proposal.status === "accepted";
    const verb = accepted ? (this.proposal.flag ? "Accept again" : "Save changes") : "Accept";
    const titles = {
      a: ["primary", this.needsOpenParent ? `${verb}, with its parent` : verb],
      ...{ r: ["danger", "Reject"], s: ["", "Synonym"], e: ["", "Edit"] },
      ...{ p: ["", "Other parent"], f: ["", "Further parent"], u: ["", "Undo"] },
    };
    const shown = Object.entries(titles).filter(([key]) => keys[key] && !(key === "a" && this.unchanged));
    return (
      shown.length > 0 &&
      el(
        "div.actions",
        shown.map(([key, [tone, text]]) => button(tone, text, key, keys[key])),
        this.reason,
      )
    );
  }

  option({ id, confidence, siblings }, at) {
    const concept = this.concepts[id];
    const [chosen, choose] = [
      this.draft.parents.includes(id),
      this.keys().p && ((further) => this.choose(id, further)),
    ];
    function toggle(event) {
      event.stopPropagation();
      event.preventDefault();
      choose(true);
    }
    return el(
      `li.${chosen ? "chosen" : ""}`,
      { onclick: (event) => choose?.(event.shiftKey), title: concept.definition },
      el("input", {
        type: "checkbox",
        checked: chosen,
        disabled: !choose,
        onclick: toggle,
        "aria-label": `Parent: ${concept.label}`,
      }),
      el(
        "div",
        at < 9 && choose && el("kbd", at + 1),
        el("b", concept.label),
        STATES[concept.state] && badge(STATES[concept.state], "warn"),
      ),
      confidence != null && el("span.confidence", el("meter", { value: confidence }), percent(confidence)),
      above(concept),
      siblings?.length > 0 && el("small.clipped", { title: siblings.join("\n") }, "Beside ", siblings.join(" · ")),
    );
  }

  notices() {
    const { flag, state, status, kind, duplicates, concept_id, children } = this.proposal;
    const merged =
      kind === "concept" ? `Upstream has since added it, as ${concept_id}.` : "Upstream has since made this change.";
    const lines = status === "open" ? duplicates.map((id) => conceptLine(this.app, this.concepts[id])) : [];
    const insist = this.keys().d && button("quiet", "They differ: accept", "d", this.keys().d);
    return [
      flag && el("div.notice", flag),
      state === "merged" && el("div.notice", merged),
      lines.length > 0 &&
        el("div.notice", el("div.row", el("b.grow", "The taxonomy has this name already"), insist), lines),
      children.length > 0 &&
        el(
          "div.notice.row",
          el("b", "These move under it:"),
          children.map((id) => this.child(id)),
        ),
      !this.app.taxonomy &&
        el("div.notice", "It belongs to no taxonomy. To add the term to one, place it under Add terms."),
    ];
  }

  draw() {
    const { proposal, draft, app } = this;
    const { kind, status, confidence, concept_id, target_id } = proposal;
    const [subject, target] = [kind !== "concept" && this.concepts[concept_id], this.concepts[target_id]];
    const placed = app.taxonomy && WITH_PARENTS.includes(kind);
    fill(
      this.node,
      this.actions(),
      el(
        "div.row.tags",
        badge(kind === "concept" ? "new concept" : kind),
        status !== "open" && badge(status, status === "accepted" ? "good" : "bad"),
        proposal.generated && badge("written by a model", "warn"),
        el("span.muted", `Proposal ${proposal.id} · ${percent(confidence)} sure`),
        kind === "concept" && concept_id && el("a", { href: app.link("browse", { id: concept_id }) }, concept_id),
      ),
      el("h1", headline(this.words), " ", el("span.muted", subline(this.words))),
      draft.definition && el("p.definition", draft.definition),
      draft.references.length > 0 && el("p.muted", "References: ", draft.references.join(", ")),
      proposal.context && el("blockquote", proposal.context),
      this.notices(),
      el(
        "div.columns",
        el(
          "div",
          [subject, target].some(Boolean) && [
            el("h2", "Concerns"),
            [subject, target].map((own) => own && conceptLine(app, own)),
          ],
          placed &&
            this.options.length > 0 && [
              el("h2", "Parents"),
              el(
                "ol.parents",
                this.options.map((own, at) => this.option(own, at)),
              ),
            ],
          evidence(app, proposal),
          history(proposal.decisions),
        ),
        el("div", this.place, this.nearby),
      ),
    );
    if (placed) this.drawPlace();
  }

  drawPlace() {
    const { parents, children } = this.draft;
    const own = { id: this.proposal.concept_id, label: headline(this.words), children: children.map(this.labelOf) };
    const places = parents.map((id) =>
      placeInTree(this.app, this.concepts[id], own, this.options.find((option) => option.id === id)?.siblings),
    );
    this.newestPlace(Promise.all(places), (trees) =>
      fill(this.place, trees.length > 0 && el("h2", "Its place"), trees),
    );
  }
}

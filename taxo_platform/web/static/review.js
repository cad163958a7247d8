// The queue: its filters, its list, and going from one decision to the next.

import { get, post } from "./api.js";
import { bulkDialog, keysDialog } from "./dialogs.js";
import { badge, button, count, counted, dismissError, el, fill, newestOnly, percent, say, scrollTo } from "./dom.js";
import { filterBar } from "./filters.js";
import { ProposalView } from "./proposal.js";
import { headline, subline } from "./wording.js";

const PAGE = 50;
const STATUS_TONES = { accepted: "good", rejected: "bad" };

class Queue {
  rows = [];
  total = 0;
  at = -1;
  // The ids of each decision that was made here, for undo.
  past = [];
  busy = false;

  constructor(app) {
    this.app = app;
    const { proposal, ...filters } = app.parameters;
    this.filters = { status: "open", order: "surest", ...filters };
    this.returningTo = Number(proposal);
    [this.bar, this.list, this.detail] = [el("div.filters"), el("ul.queue", { role: "listbox" }), el("section.detail")];
    this.heading = el("div.row.count");
    [this.newestPage, this.newestProposal] = [newestOnly(), newestOnly()];
    this.list.setAttribute("aria-label", "Proposals");
    this.list.addEventListener("scroll", () => {
      if (this.list.scrollHeight - this.list.scrollTop < 2 * this.list.clientHeight) this.more();
    });
    fill(app.root, this.bar, el("div.split", el("aside", this.heading, this.list), this.detail));
    app.onKeys((event) => this.onKey(event));
  }

  async start() {
    const [tally] = await Promise.all([get("tally", { taxonomy: this.app.taxonomy }), this.reload()]);
    const onChange = (changed) => {
      this.app.remember(Object.assign(this.filters, changed));
      this.reload();
    };
    const decides = this.app.mayDecide && this.app.taxonomy;
    fill(
      this.bar,
      filterBar(this.app, this.filters, tally, onChange),
      el("span.grow"),
      decides && button("", "Accept in bulk", "b", () => this.bulk()),
      button("quiet", "Keys", "?", keysDialog),
    );
  }

  get selection() {
    const { branch_label, ...selection } = this.filters;
    return { ...selection, taxonomy: this.app.taxonomy };
  }

  /** Rows that were decided here stay in the list, though the server no longer selects them. */
  selects = (row) => (this.filters.status === "flagged" ? Boolean(row.flag) : row.status === this.filters.status);

  get left() {
    return this.total - this.rows.filter((row) => !this.selects(row)).length;
  }

  reload() {
    return this.newestPage(get("queue", { ...this.selection, limit: PAGE }), async (page) => {
      [this.rows, this.total, this.at] = [page.rows, page.total, -1];
      this.list.scrollTop = 0;
      // Coming back from a link, the curator goes on where they were.
      const at = () => this.rows.findIndex((row) => row.id === this.returningTo);
      while (this.returningTo && at() < 0 && this.rows.length < Math.min(this.total, 10 * PAGE)) await this.more();
      const first = at();
      this.returningTo = null;
      return this.open(first);
    });
  }

  async more() {
    const rows = this.rows;
    if (rows.length >= this.total) return;
    this.loading ??= get("queue", { ...this.selection, limit: PAGE, offset: rows.filter(this.selects).length });
    const page = await this.loading.finally(() => (this.loading = null));
    if (rows !== this.rows) return;
    const known = new Set(rows.map((row) => row.id));
    rows.push(...page.rows.filter((row) => !known.has(row.id)));
    this.total = page.rows.length ? page.total + rows.filter((row) => !this.selects(row)).length : rows.length;
    this.draw();
  }

  draw() {
    const done = this.total - this.left;
    fill(
      this.heading,
      el("b", `${count(this.left)} ${this.filters.status}`),
      done > 0 && el("span.muted", `${done} done`),
    );
    const items = this.rows.map((row, at) => (row.item ??= this.item(row, at)));
    items.forEach((item, at) => item.setAttribute("aria-selected", `${at === this.at}`));
    items.forEach(
      (item, at) => this.list.children[at] !== item && this.list.insertBefore(item, this.list.children[at]),
    );
    while (this.list.children.length > items.length) this.list.lastChild.remove();
  }

  item(row, at) {
    const doubtful = row.status === "open" && row.duplicate_of.length > 0;
    return el(
      `li.${this.selects(row) ? "" : "done"}`,
      { role: "option", onclick: () => this.open(at) },
      el("b.clipped", headline(row)),
      el("span.confidence", percent(row.confidence)),
      el("small.clipped", subline(row)),
      row.flag ? badge("flagged", "warn") : row.status !== "open" && badge(row.status, STATUS_TONES[row.status]),
      doubtful && badge("duplicate", "warn"),
    );
  }

  async open(at) {
    dismissError();
    this.view = null;
    this.at = Math.max(0, Math.min(at, this.rows.length - 1));
    this.draw();
    const row = this.rows[this.at];
    if (!row) return this.newestProposal(null, () => fill(this.detail, this.nothingHere()));
    scrollTo(row.item, this.list, this.list.clientHeight / 4);
    this.app.remember({ ...this.filters, proposal: row.id });
    if (this.at > this.rows.length - 10) this.more();
    await this.newestProposal(get(`proposals/${row.id}`), (proposal) => {
      this.view = new ProposalView(this.app, proposal, (route, body) => this.decide(route, body));
      fill(this.detail, this.view.node).scrollTop = 0;
    });
  }

  nothingHere() {
    const { link, taxonomy } = this.app;
    const next = [
      el("a", { href: link("add") }, "Add terms"),
      " or ",
      el("a", { href: link("export") }, "export the result"),
    ];
    const title = this.rows.length ? "All done" : `No ${this.filters.status} proposal is selected`;
    return el("div.empty", el("h1", title), taxonomy && el("p", next, "."));
  }

  /** Keys that come while a decision is on its way are dropped, so that none falls on a proposal unseen. */
  async decide(route, body) {
    if (this.busy) return;
    this.busy = true;
    try {
      const { decided } = await post(route, body);
      this.note(route, decided);
      if (route === "undo") {
        const places = body.ids.map((id) => this.rows.findIndex((row) => row.id === id));
        if (places.includes(-1)) this.returningTo = body.ids[0];
        await (places.includes(-1) ? this.reload() : this.open(places[0]));
      } else {
        await this.advance();
      }
    } finally {
      this.busy = false;
    }
  }

  note(route, decided) {
    const ids = decided.map((entry) => entry.proposal_id);
    if (route === "undo") {
      this.past = this.past.map((own) => own.filter((id) => !ids.includes(id))).filter((own) => own.length);
    } else if (ids.length) {
      this.past.push(ids);
    }
    const rows = new Map(this.rows.map((row) => [row.id, row]));
    for (const { proposal_id, status, label, kind } of decided) {
      if (rows.has(proposal_id)) Object.assign(rows.get(proposal_id), { status, label, flag: null, item: null });
      if (proposal_id === this.view?.proposal.id && status === "accepted") {
        Object.assign(rows.get(proposal_id), this.view.asAccepted(kind));
      }
    }
    const [first] = decided;
    const what = decided.length === 1 ? `“${first.label}”` : counted(decided.length, "proposal");
    const given = decided.length === 1 && first.status === "accepted" && first.kind === "concept";
    const verb = { reject: "Rejected", undo: "Reopened" }[route] ?? "Accepted";
    const action = route !== "undo" && button("quiet", "Undo", "u", () => this.undoLast());
    say(`${verb} ${what}${given && first.concept_id !== first.label ? ` as ${first.concept_id}` : ""}.`, { action });
  }

  async advance() {
    const next = () => this.rows.findIndex((row, at) => at > this.at && this.selects(row));
    if (next() < 0) await this.more();
    const at = next() < 0 ? this.rows.findIndex(this.selects) : next();
    if (at >= 0) return this.open(at);
    [this.view, this.at] = [null, this.rows.length];
    this.draw();
    fill(this.detail, this.nothingHere());
  }

  undoLast() {
    if (!this.past.length) return say("Nothing was decided here yet. To undo an earlier decision, open its proposal.");
    return this.decide("undo", { ids: this.past.at(-1) });
  }

  bulk() {
    const surest = Math.max(0, ...this.rows.filter((row) => row.status === "open").map((row) => row.confidence));
    bulkDialog(this.selection, surest, (decided) => {
      this.view = null;
      this.note("accept", decided);
      this.reload();
    });
  }

  onKey(event) {
    const step = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key];
    const decides = this.app.mayDecide;
    const actions = {
      "?": keysDialog,
      "/": () => this.bar.querySelector("input[type=search]").focus(),
      b: decides && this.app.taxonomy && (() => this.bulk()),
      u: decides && (() => this.undoLast()),
      ...this.view?.keys(),
    };
    const digit = /^Digit([1-9])$/.exec(event.code)?.[1];
    const action = step
      ? () => this.open(this.at + step)
      : actions[digit ? `${event.shiftKey ? "+" : ""}${digit}` : event.key];
    if (!action) return;
    event.preventDefault();
    if (!this.busy && (step || !event.repeat)) action();
  }
}

export const review = (app) => new Queue(app).start();

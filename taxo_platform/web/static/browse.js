// The expanded taxonomy as a tree that loads a level at a time.

import { get } from "./api.js";
import { badge, button, count, el, fill, newestOnly, scrollTo } from "./dom.js";
import { conceptLine, trail } from "./evidence.js";
import { finder } from "./finder.js";

const LEVEL = 200;

/** The children of one concept, or the roots. */
class Level {
  nodes = new Map();
  total = Infinity;

  constructor(app, parent, show) {
    Object.assign(this, { app, parent, show, list: el("ul", { role: parent ? "group" : "tree" }) });
    this.rest = el("li");
  }

  async more() {
    this.loading ??= get("children", {
      taxonomy: this.app.taxonomy,
      parent: this.parent,
      limit: LEVEL,
      offset: this.nodes.size,
    });
    const concepts = await this.loading.finally(() => (this.loading = null));
    for (const concept of concepts) if (!this.nodes.has(concept.id)) this.add(concept);
    this.total = concepts[0]?.total ?? this.nodes.size;
    const left = this.total - this.nodes.size;
    this.list.append(fill(this.rest, left > 0 && button("quiet", `${count(left)} more`, null, () => this.more())));
  }

  add(concept) {
    const item = el("li", { role: "treeitem", "aria-expanded": concept.has_children && "false" });
    const node = { item, below: null };
    node.toggle = async (open) => {
      if (!concept.has_children) return;
      item.setAttribute("aria-expanded", `${open}`);
      if (open && !node.below) {
        node.below = new Level(this.app, concept.id, this.show);
        item.append(node.below.list);
        await node.below.more();
      }
    };
    const isOpen = () => item.getAttribute("aria-expanded") === "true";
    const onkeydown = ({ key }) => ["ArrowRight", "ArrowLeft"].includes(key) && node.toggle(key === "ArrowRight");
    const onclick = () => Promise.all([this.show(concept.id, node.label), node.toggle(true)]);
    node.label = el(
      "button.node",
      { onclick, onkeydown },
      concept.proposal_id ? el("mark", concept.label) : concept.label,
    );
    const mark = concept.proposal_id ? "added" : concept.linked_by && "new link";
    const twisty = el("span.twisty", { onclick: () => node.toggle(!isOpen()) });
    this.list.append(fill(item, el("div.row", twisty, node.label, mark && badge(mark, "good"))));
    this.nodes.set(concept.id, node);
  }

  async find(id) {
    while (!this.nodes.has(id) && this.nodes.size < this.total) await this.more();
    return this.nodes.get(id);
  }
}

function describe(app, concept) {
  const list = (title, items) =>
    items.length > 0 && [
      el("h2", title),
      el(
        "ul.plain",
        items.map((item) => el("li", item)),
      ),
    ];
  const linked = (id) => el("a", { href: app.link("browse", { id }) }, id);
  const accepted = ({ kind, label, flag, state }) => [
    el("a", { href: app.link("review", { status: "accepted", text: label }) }, `${kind}: ${label}`),
    state !== "standing" && badge(state),
    flag && el("div.notice", flag),
  ];
  return el(
    "article",
    el("p.muted", trail(concept.path.slice(0, -1))),
    el("h1", concept.label, concept.state === "obsolete" && badge("obsolete", "warn")),
    el("p", el("code", concept.id)),
    concept.definition && el("p.definition", concept.definition),
    list("Synonyms", concept.synonyms),
    list(
      "Parents",
      concept.parents.map((parent) => conceptLine(app, parent)),
    ),
    list(
      "Relations",
      concept.relations.map(([name, target]) => [name, " ", linked(target)]),
    ),
    list("Replaced by", concept.replaced_by.map(linked)),
    list("Accepted here", concept.additions.map(accepted)),
    el(
      "p",
      el(
        "a",
        { href: app.link("review", { branch: concept.id, branch_label: concept.label }) },
        "Review the proposals in this branch",
      ),
    ),
  );
}

export async function browse(app) {
  const detail = el(
    "section.detail",
    el(
      "div.empty",
      el("p", "Choose a concept, or press / to search. Accepted additions are ", el("mark", "highlighted"), "."),
    ),
  );
  const newest = newestOnly();
  const roots = new Level(app, null, show);

  function show(id, label) {
    roots.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    label?.setAttribute("aria-current", "true");
    app.remember({ id });
    return newest(get("concept", { taxonomy: app.taxonomy, id }), (concept) => {
      fill(detail, describe(app, concept));
      return concept;
    });
  }

  async function reveal(id) {
    let [level, node] = [roots, null];
    for (const step of (await show(id))?.path ?? []) {
      // A path may start with concepts of other vocabularies, which the tree leaves out.
      node = await level?.find(step.id);
      if (!node) continue;
      await node.toggle(true);
      level = node.below;
    }
    if (!node) return;
    node.label.setAttribute("aria-current", "true");
    node.label.focus({ preventScroll: true });
    scrollTo(node.label, roots.list.parentNode, roots.list.parentNode.clientHeight / 3);
  }

  const search = finder(app.taxonomy, (concept) => {
    search.clear();
    reveal(concept.id);
  });
  fill(app.root, el("div.split.wide", el("aside", search, el("div.tree", roots.list)), detail));
  app.onKeys((event) => {
    const step = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key];
    if (step || event.key === "/") event.preventDefault();
    if (event.key === "/") search.querySelector("input").focus();
    const visible = step ? [...roots.list.querySelectorAll(".node")].filter((label) => label.offsetParent) : [];
    visible[visible.indexOf(document.activeElement) + step]?.focus();
  });
  await roots.more();
  if (app.parameters.id) await reveal(app.parameters.id);
  else if (roots.total === 1) await [...roots.nodes.values()][0].toggle(true);
}

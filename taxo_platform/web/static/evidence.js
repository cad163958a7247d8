// The parts of a proposal's page that only show.

import { get } from "./api.js";
import { asText, badge, count, el, figure, percent, when } from "./dom.js";

const SIBLINGS_SHOWN = 5;
const VERDICTS = { accept: "Accepted", reject: "Rejected", undo: "Undone" };

export const trail = (path) => path.map((step) => step.label).join(" › ");

/** What lies above a concept, on one line. The nearest steps say most, so it is the start that is cut off. */
export function above({ path }) {
  const text = trail(path.slice(0, -1));
  return el("small.clipped.from-end", { title: text }, el("bdi", text));
}

export function conceptLine(app, concept) {
  const linked = ["live", "obsolete"].includes(concept.state);
  return el(
    "div.concept",
    linked ? el("a", { href: app.link("browse", { id: concept.id }) }, concept.label) : el("b", concept.label),
    concept.state !== "live" && badge(concept.state, "warn"),
    above(concept),
    concept.definition && el("small.definition", concept.definition),
  );
}

/** The path down to a parent, and the term among its would-be siblings, the nearest of them first. */
export async function placeInTree(app, parent, term, nearest = []) {
  const level =
    parent.state === "live"
      ? await get("children", { taxonomy: app.taxonomy, parent: parent.id, limit: SIBLINGS_SHOWN + 1 })
      : [];
  const others = level.filter((child) => child.id !== term.id).map((child) => child.label);
  const siblings = [...new Set([...nearest, ...others])]
    .filter((label) => !term.children.includes(label))
    .slice(0, SIBLINGS_SHOWN);
  const unseen = (level[0]?.total ?? 0) - siblings.length - term.children.length - (level.length - others.length);
  const bottom = el(
    "ul",
    el(
      "li",
      el("mark", term.label),
      term.children.length > 0 &&
        el(
          "ul",
          term.children.map((label) => el("li", label)),
        ),
    ),
    siblings.map((label) => el("li", label)),
    unseen > 0 && el("li", el("a", { href: app.link("browse", { id: parent.id }) }, `${count(unseen)} more`)),
  );
  const tree = parent.path.reduceRight(
    (below, step) => el("ul", el("li", el("span.muted", step.label), below)),
    bottom,
  );
  return el(
    "div.place",
    tree,
    parent.definition && el("small.definition", el("b", parent.label), ": ", parent.definition),
  );
}

export function nearList(app, concepts) {
  const line = (concept) =>
    el(
      "li",
      { title: concept.definition },
      el("a", { href: app.link("browse", { id: concept.id }) }, concept.label),
      el("small.clipped", concept.parent_labels.length > 0 && `under ${concept.parent_labels.join(", ")}`),
      el("span.confidence", percent(concept.similarity)),
    );
  return concepts.length > 0 && [el("h2", "Nearest in meaning"), el("ul.near", concepts.map(line))];
}

export function evidence(app, { evidence: facts, run_id, step, model, release }) {
  const shown = (value) =>
    Array.isArray(value) ? value.map(shown).join(" · ") : typeof value === "number" ? figure(value) : asText(value);
  const origin = [
    el("a", { href: app.link("runs", { run: run_id }) }, `${step}, run ${run_id}`),
    release && `, release ${release}`,
    model && `, ${model}`,
  ];
  const pairs = [
    ...Object.entries(facts).map(([name, value]) => [name.replaceAll("_", " "), shown(value)]),
    ["from", origin],
  ];
  return [
    el("h2", "Evidence"),
    el(
      "dl",
      pairs.map(([name, value]) => [el("dt", name), el("dd", value)]),
    ),
  ];
}

export function history(decisions) {
  const line = ({ verdict, curator, reason, decided_at }) =>
    el("li", `${VERDICTS[verdict]} by ${curator}, ${when(decided_at)}`, reason && el("span.muted", `: ${reason}`));
  return decisions.length > 0 && [el("h2", "Decisions"), el("ul.plain", decisions.map(line))];
}

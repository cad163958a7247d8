// A search box with its results, by name or by meaning.

import { get } from "./api.js";
import { badge, debounced, dialog, el, fill, newestOnly, percent, scrollTo } from "./dom.js";

const PROPOSALS_SHOWN = 5;

/** New terms often belong under each other, so a search for a parent finds open proposals too. */
async function lookUp(taxonomy, text, byMeaning, proposalsBeside) {
  const [concepts, queue] = await Promise.all([
    get("search", { taxonomy, text, by_meaning: byMeaning }),
    proposalsBeside && get("queue", { taxonomy, text, kind: "concept", order: "shortest", limit: PROPOSALS_SHOWN }),
  ]);
  const proposed = (queue?.rows ?? [])
    .filter((row) => row.id !== proposalsBeside)
    .map(({ id, label, parent_label }) => ({ id: `proposal:${id}`, proposed: id, label, parent_labels: parent_label }));
  const exact = (concept) => concept.label.toLowerCase() === text.toLowerCase();
  return [...concepts, ...proposed].sort((one, other) => exact(other) - exact(one));
}

/** `suggestions` are shown while the box is empty. `proposalsBeside` is the id of a proposal that seeks a parent. */
export function finder(taxonomy, choose, { suggestions = [], proposalsBeside } = {}) {
  const input = el("input", { type: "search", placeholder: "Search labels, synonyms and ids", "aria-label": "Search" });
  const meaning = el("input", { type: "checkbox" });
  const list = el("ul.results", { role: "listbox", "aria-label": "Concepts found" });
  const newest = newestOnly();
  let found = suggestions;
  let active = 0;
  let [asked, answered, answering] = ["", "", null];

  function draw(note) {
    const items = found.map((concept, at) =>
      el(
        "li",
        { role: "option", "aria-selected": `${at === active}`, onclick: () => choose(concept) },
        el("b", concept.label),
        concept.proposal_id && badge("added", "good"),
        concept.proposed && badge("also proposed", "warn"),
        concept.similarity && badge(percent(concept.similarity)),
        el("span.muted", concept.parent_labels.length ? `under ${concept.parent_labels.join(", ")}` : "a root"),
        el("small.clipped", concept.definition || concept.synonyms?.join(" · ")),
      ),
    );
    fill(list, items, note && el("li.muted", note));
    if (items[active]) scrollTo(items[active], list);
  }

  function search() {
    const text = input.value.trim();
    if (text && meaning.checked) {
      found = [];
      draw("Searching. The first search by meaning loads the encoder.");
    }
    asked = text;
    answering = newest(text ? lookUp(taxonomy, text, meaning.checked, proposalsBeside) : suggestions, (concepts) => {
      [found, active, answered] = [concepts, 0, text];
      draw(text && !found.length && "No name matches. Try searching by meaning.");
    });
    return answering;
  }

  // Enter must wait for a search that is on its way, which asking again would discard.
  const searchNew = () => (input.value.trim() === asked ? answering : search());
  const [soon, later] = [debounced(searchNew, 80), debounced(searchNew, 400)];
  input.addEventListener("input", () => (meaning.checked ? later() : soon()));
  meaning.addEventListener("change", () => {
    input.focus();
    search();
  });
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      active = Math.max(0, Math.min(found.length - 1, active + step));
      draw();
    } else if (event.key === "Enter") {
      event.preventDefault();
      event.stopPropagation();
      await searchNew();
      if (found[active] && answered === input.value.trim()) choose(found[active]);
    } else if (event.key === "Escape") {
      input.closest("dialog")?.close();
    }
  });
  draw();
  const node = el("div.finder", el("div.row", input, el("label.nowrap", meaning, " By meaning")), list);
  return Object.assign(node, {
    clear() {
      input.value = "";
      search();
    },
  });
}

/** Resolves to the chosen concept, or to nothing. */
export function pick(taxonomy, title, options) {
  return new Promise((resolve) => {
    function choose(concept) {
      resolve(concept);
      node.close();
    }
    const node = dialog(title, finder(taxonomy, choose, options));
    node.addEventListener("close", () => resolve(null));
  });
}

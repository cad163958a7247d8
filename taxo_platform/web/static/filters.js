// The controls that choose and order the queue's proposals.

import { button, count, debounced, el, fill, select, when } from "./dom.js";
import { pick } from "./finder.js";

const STATUSES = [
  ["open", "Open"],
  ["flagged", "Flagged"],
  ["accepted", "Accepted"],
  ["rejected", "Rejected"],
];
const ORDERS = [
  ["surest", "Surest first"],
  ["least-sure", "Least sure first"],
  ["parent", "By branch"],
  ["kind", "By kind"],
  ["label", "By label"],
  ["shortest", "Shortest label first"],
  ["oldest", "Oldest run first"],
  ["newest", "Newest run first"],
];

export function filterBar(app, filters, tally, onChange) {
  // A control gives the keys back as soon as it has been used.
  const choice = (label, name, options) =>
    select(label, options, filters[name], (value) => {
      document.activeElement.blur();
      onChange({ [name]: value });
    });
  const runs = new Map(
    tally.map((part) => [part.run_id, `Run ${part.run_id}: ${part.step}, ${when(part.started_at)}`]),
  );
  const kinds = new Set(tally.map((part) => part.kind));
  const flagged = tally.reduce((sum, part) => sum + (part.status === "flagged" ? part.proposals : 0), 0);
  const text = el("input", {
    type: "search",
    placeholder: "Filter labels",
    "aria-label": "Filter labels",
    value: filters.text,
  });
  text.addEventListener(
    "input",
    debounced(() => onChange({ text: text.value }), 200),
  );
  const notice = el("a.badge.warn", { href: app.link("review", { status: "flagged" }) }, `${count(flagged)} flagged`);
  return [
    choice("Status", "status", STATUSES),
    choice("Run", "run", [["", "All runs"], ...runs]),
    choice("Kind", "kind", [["", "All kinds"], ...[...kinds].map((kind) => [kind, kind])]),
    el(
      "span.nowrap.muted",
      "Sure ",
      bound("Lowest confidence", "above", 0),
      " to ",
      bound("Highest confidence", "below", 100),
      " %",
    ),
    app.taxonomy && branch(),
    text,
    choice("Order", "order", ORDERS),
    flagged > 0 && filters.status !== "flagged" && notice,
  ];

  function bound(label, name, placeholder) {
    const onchange = ({ target }) => onChange({ [name]: target.value && target.value / 100 });
    const value = filters[name] && Math.round(100 * filters[name]);
    return el("input", {
      type: "number",
      min: 0,
      max: 100,
      placeholder,
      value,
      "aria-label": label,
      title: label,
      onchange,
    });
  }

  function branch() {
    const holder = el("span.nowrap");
    function set(concept) {
      onChange({ branch: concept?.id, branch_label: concept?.label });
      draw();
    }
    async function choose() {
      const concept = await pick(app.taxonomy, "Show one branch");
      if (concept) set(concept);
    }
    const draw = () =>
      fill(
        holder,
        button("", filters.branch ? `Under ${filters.branch_label ?? filters.branch}` : "All branches", null, choose),
        filters.branch && el("button.quiet", { onclick: () => set(null), "aria-label": "Show all branches" }, "×"),
      );
    return draw();
  }
}

// The dialogs of the review page.

import { get, post } from "./api.js";
import { button, count, counted, debounced, dialog, el, field, fill, newestOnly, percent, table } from "./dom.js";

const KEYS = [
  ["j, k, ↓, ↑", "Next and previous proposal"],
  ["a", "Accept"],
  ["r", "Reject"],
  ["1 to 9", "Choose that parent"],
  ["Shift + 1 to 9", "Add or drop that parent"],
  ["p", "Search for another parent"],
  ["f", "Search for a further parent"],
  ["e", "Edit the label, definition and references"],
  ["s", "Accept as a synonym"],
  ["d", "Accept though another concept has its name"],
  ["w", "Say why, before deciding"],
  ["u", "Undo this proposal's decision, or else your last one"],
  ["b", "Accept in bulk"],
  ["/", "Filter labels"],
];

export function keysDialog() {
  dialog(
    "Keys",
    table(
      ["Key", "Does"],
      KEYS.map(([key, meaning]) => [el("kbd", key), meaning]),
    ),
  );
}

export function editDialog(draft, save) {
  const label = el("input", { value: draft.label, required: true, maxlength: 1000 });
  const definition = el("textarea", { rows: 4 }, draft.definition);
  const references = el("textarea", { rows: 2 }, draft.references.join("\n"));
  function finish(andAccept) {
    if (!label.reportValidity()) return;
    node.close();
    const lines = references.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    // An input drops line breaks, which is no edit.
    const untouched = label.value === draft.label.replace(/[\r\n]/g, "");
    save({ label: untouched ? draft.label : label.value, definition: definition.value, references: lines }, andAccept);
  }
  const node = dialog(
    "Edit the term",
    field("Label", label),
    field("Definition", definition),
    field("References", references, "One a line, such as PMID:12345 or a URL."),
    el(
      "footer",
      button("", "Keep", "Enter", () => finish(false)),
      button("primary", "Keep and accept", "Ctrl+Enter", () => finish(true)),
    ),
  );
  node.addEventListener("keydown", (event) => {
    const withControl = event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || !(withControl || event.target === label)) return;
    event.preventDefault();
    finish(withControl);
  });
}

function forecastText({ proposals, duplicates, expected_precision, reviewed, observed_precision }) {
  const taken = proposals - duplicates;
  if (!taken) return el("p", "No open proposal that the filters select reaches this confidence.");
  const wrong = Math.round(taken * (1 - expected_precision));
  return [
    el(
      "p.forecast",
      el("b", percent(expected_precision)),
      ` expected precision: about ${count(wrong)} of ${count(taken)} will be wrong.`,
    ),
    el(
      "p.muted",
      "That is the mean of the model's confidences, which can be off for terms unlike those that the taxonomy has.",
    ),
    reviewed > 0 &&
      el(
        "p",
        `Of ${counted(reviewed, "proposal")} this sure that curators looked at, ${percent(observed_precision)} were right.`,
      ),
    duplicates > 0 && el("p", `${counted(duplicates, "duplicate")} will stay open.`),
  ];
}

export function bulkDialog(filters, surest, done) {
  const suggested = filters.above || Math.min(0.9, Math.floor(10 * surest) / 10) || 0.9;
  const least = el("input", { type: "number", min: 0, max: 100, value: Math.round(100 * suggested) });
  const [summary, confirm, newest] = [el("div"), button("primary", "Accept", "Enter", accept), newestOnly()];
  let previewed;

  function preview() {
    const selection = { ...filters, status: "open", above: least.value / 100 };
    if (!least.value || !least.checkValidity()) return fill(summary, el("p", "Give a confidence from 0 to 100."));
    return newest(get("forecast", selection), (forecast) => {
      const taken = forecast.proposals - forecast.duplicates;
      previewed = Object.entries({ ...selection, through: forecast.through }).filter(([, value]) => value !== "");
      fill(summary, forecastText(forecast));
      fill(confirm, `Accept ${counted(taken, "proposal")}`, confirm.lastChild).disabled = !taken;
    });
  }

  async function accept() {
    confirm.disabled = true;
    const { decided, skipped, reasons } = await post("accept-above", Object.fromEntries(previewed)).finally(() =>
      node.close(),
    );
    done(decided);
    if (skipped)
      dialog(
        `${counted(skipped, "proposal")} stayed open`,
        el(
          "ul",
          reasons.map((reason) => el("li", reason)),
        ),
      );
  }

  const previewSoon = debounced(preview, 150);
  least.addEventListener("input", () => {
    confirm.disabled = true;
    previewSoon();
  });
  least.addEventListener("keydown", ({ key }) => key === "Enter" && confirm.click());
  confirm.disabled = true;
  const node = dialog("Accept in bulk", field("Lowest confidence, in percent", least), summary, el("footer", confirm));
  preview();
}

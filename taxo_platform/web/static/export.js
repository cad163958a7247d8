// Taking the result home, and reviewing in a spreadsheet.

import { download, get, upload } from "./api.js";
import { button, count, counted, el, field, fill, percent, select } from "./dom.js";

const FORMATS = [
  ["", "As it came in"],
  ...[
    ["tsv", "TSV"],
    ["csv", "CSV"],
    ["xlsx", "XLSX"],
    ["paths", "Paths (A > B > C)"],
    ["obo", "OBO"],
    ["owl", "OWL"],
  ],
  ...[
    ["skos", "SKOS"],
    ["robot", "ROBOT template"],
    ["kgcl", "KGCL"],
  ],
];
const SCOPES = [
  ["", "The whole taxonomy, with the additions"],
  ["true", "Only the additions"],
];

function downloader(tone, text, route, parameters) {
  const notes = el("div", { "aria-live": "polite" });
  const start = button(tone, text, null, async () => {
    start.disabled = true;
    fill(notes, el("progress"));
    const file = await download(route, parameters).finally(() => {
      start.disabled = false;
      fill(notes);
    });
    fill(
      notes,
      el("p.muted", `Saved as ${file.name}.`),
      file.notes.map((note) => el("div.notice", note)),
    );
  });
  return [el("p", start), notes];
}

function sheetUpload() {
  const [file, result] = [el("input", { type: "file", accept: ".xlsx,.csv,.tsv" }), el("p", { "aria-live": "polite" })];
  file.addEventListener("change", async () => {
    if (!file.files.length) return;
    const { decided } = await upload("decide", file.files[0]).finally(() => (file.value = ""));
    fill(result, `Made ${counted(decided.length, "decision")}.`);
  });
  return [field("The marked sheet", file), result];
}

export async function exportPage({ root, taxonomy, mayDecide, link }) {
  const [tally, settings] = await Promise.all([get("tally", { taxonomy }), get("settings", { taxonomy })]);
  const total = (status) => count(tally.reduce((sum, part) => sum + (part.status === status ? part.proposals : 0), 0));
  const asked = { taxonomy };
  const { id_range: range, example_id, accept_above } = settings;
  fill(
    root,
    el(
      "div.sheet.narrow",
      el("h1", `Export ${taxonomy}`),
      el(
        "p.row",
        ["accepted", "open", "flagged"].map((status) =>
          el("a", { href: link("review", { status }) }, `${total(status)} ${status}`),
        ),
      ),
      field(
        "Format",
        select("Format", FORMATS, "", (format) => (asked.format = format)),
        "Only the form that it came in keeps all that the source holds.",
      ),
      field(
        "Content",
        select("Content", SCOPES, "", (only) => (asked.additions_only = only)),
      ),
      downloader("primary", "Download", "export", asked),
      el("h2", "Review in a spreadsheet"),
      el(
        "p",
        "Write accept, reject or synonym in the column “decision”, and an id or a label in “other_parent” to change the parent.",
      ),
      downloader("", "Save the open proposals", "sheet", { taxonomy }),
      mayDecide && sheetUpload(),
      el("h2", "Settings"),
      el(
        "p",
        range
          ? `New ids come from the range ${range.first} to ${range.last}, such as `
          : "New ids follow the taxonomy's pattern, such as ",
        el("code", example_id),
        ". See ",
        el("code", "taxo id-range"),
        ".",
      ),
      el(
        "p",
        accept_above == null
          ? "Nothing is accepted automatically"
          : `New proposals are accepted automatically from ${percent(accept_above)}`,
        ". See ",
        el("code", "taxo auto-accept"),
        ".",
      ),
    ),
  );
}

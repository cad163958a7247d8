// Pasting or uploading terms, and following the DAG run that places them.

import { airflow, dagRunLink, get, upload } from "./api.js";
import { button, counted, el, field, fill, select } from "./dom.js";

const DAG = "taxo_place";
const POLL_MILLISECONDS = 1000;
const EFFORTS = [
  ["fast", "Fast"],
  ["best", "Best: adds a language model, and tunes it the first time"],
];

export function addTerms(app) {
  const terms = el("textarea", { rows: 14, wrap: "off", placeholder: "One label a line", spellcheck: "false" });
  const file = el("input", { type: "file", accept: ".txt,.tsv,.csv,.xlsx,.jsonl" });
  const [progress, start] = [el("div", { "aria-live": "polite" }), button("primary", "Find parents", null, place)];
  let effort = "fast";

  file.addEventListener("change", async () => {
    if (!file.files.length) return;
    const read = await upload("terms", file.files[0]);
    terms.value = read.text;
    fill(progress, el("p", `Read ${counted(read.terms, "term")} from ${file.files[0].name}.`));
  });

  async function place() {
    start.disabled = true;
    try {
      // Reading them here first finds a fault at once, and not in a failed run.
      const read = await upload("terms", new File([`${terms.value}\n`], "terms.txt"));
      const conf = { taxonomy: app.taxonomy, terms: read.text, effort };
      await follow((await airflow(`dags/${DAG}/dagRuns`, { logical_date: null, conf })).dag_run_id, read.terms);
    } finally {
      start.disabled = false;
    }
  }

  async function follow(dagRun, asked) {
    const [started, doing, link] = [Date.now(), el("span"), dagRunLink(DAG, dagRun)];
    fill(progress, el("p.row", el("progress"), doing, link));
    while (app.root.isConnected) {
      const { state } = await airflow(`dags/${DAG}/dagRuns/${encodeURIComponent(dagRun)}`);
      const own = (await get("runs", { taxonomy: app.taxonomy })).filter((run) => run.dag_run_id === dagRun);
      const placed = own.find((run) => run.step === "place" && run.status === "succeeded");
      if (placed) return finish(placed, asked);
      if (state === "failed") {
        return fill(progress, el("div.notice", own.find((run) => run.error)?.error ?? "The run failed.", " ", link));
      }
      const training = own.some((run) => run.step === "train" && run.status === "running");
      const activity = training
        ? "Training a model first"
        : state === "queued"
          ? "Waiting for Airflow"
          : `Placing ${counted(asked, "term")}`;
      fill(doing, `${activity} (${Math.round((Date.now() - started) / 1000)} s). You may leave this page.`);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  async function finish(run, asked) {
    const tally = await get("tally", { taxonomy: app.taxonomy });
    const sum = (parts) => parts.reduce((total, part) => total + part.proposals, 0);
    const own = tally.filter((part) => part.run_id === run.id);
    const [open, left] = [sum(own.filter((part) => part.status === "open")), asked - sum(own)];
    const review =
      open > 0 &&
      el("a.button.primary", { href: app.link("review", { run: run.id }) }, `Review ${counted(open, "proposal")}`);
    fill(
      progress,
      el(
        "p.row",
        review || "There is nothing new to review.",
        left > 0 && `Left out as decided before: ${counted(left, "term")}.`,
      ),
    );
    if (review) review.focus();
  }

  start.disabled = file.disabled = !app.mayDecide;
  fill(
    app.root,
    el(
      "div.sheet.narrow",
      el("h1", `Add terms to ${app.taxonomy}`),
      field(
        "Terms",
        terms,
        "Or paste rows of a spreadsheet under the headings label and definition. Terms with a definition are placed better.",
      ),
      field("Or a file", file, "Text, TSV, CSV or XLSX."),
      field(
        "Effort",
        select("Effort", EFFORTS, effort, (value) => (effort = value)),
      ),
      el("p.row", start, !app.mayDecide && el("span.muted", "A viewer cannot start a run.")),
      progress,
    ),
  );
  terms.focus();
}

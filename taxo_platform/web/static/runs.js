// Runs: one run's curves and checks, and its step's metrics over all runs.

import { dagRunLink, get } from "./api.js";
import { chart } from "./charts.js";
import { asText, badge, counted, el, figure, fill, newestOnly, scrollTo, table, when } from "./dom.js";

const TONES = { succeeded: "good", passed: "good", failed: "bad", broken: "bad", warned: "warn" };
const BASELINE = "cosine_";

function curves({ training_loss, held_out_loss, precision_at_coverage, ...others }) {
  const losses = Object.fromEntries(
    Object.entries({ training: training_loss, "held out": held_out_loss }).filter(([, own]) => own),
  );
  const charts = [
    precision_at_coverage &&
      chart("Precision against coverage", "percent accepted, surest first", { precision: precision_at_coverage }),
    Object.keys(losses).length > 0 && chart("Loss", "step", losses),
    ...Object.entries(others).map(([name, points]) => chart(name, "point", { [name]: points })),
  ].filter(Boolean);
  return charts.length > 0 && [el("h2", "Curves"), el("div.charts", charts)];
}

/** Those that have a baseline are the measures of accuracy, and come first. */
function namesOf(metrics) {
  const names = Object.keys(metrics).filter((name) => !name.startsWith(BASELINE));
  return names.sort().sort((one, other) => (BASELINE + other in metrics) - (BASELINE + one in metrics));
}

function overRuns(all, run) {
  const peers = all.filter((own) => own.step === run.step && own.metrics).reverse();
  const points = (name) => peers.filter((own) => name in own.metrics).map((own) => [own.id, own.metrics[name]]);
  const charts = namesOf(run.metrics ?? {})
    .filter((name) => points(name).length > 1 && points(name).some(([, value]) => value))
    .map((name) =>
      chart(
        name,
        "run",
        points(BASELINE + name).length
          ? { model: points(name), cosine: points(BASELINE + name) }
          : { [name]: points(name) },
      ),
    );
  return charts.length > 0 && [el("h2", `Over ${counted(peers.length, `${run.step} run`)}`), el("div.charts", charts)];
}

function tiles(metrics) {
  const tile = (name) =>
    el(
      "div.tile",
      el("small", name),
      el("b", figure(metrics[name])),
      BASELINE + name in metrics && el("small", `cosine ${figure(metrics[BASELINE + name])}`),
    );
  return el("div.tiles", namesOf(metrics).map(tile));
}

function checks(all) {
  function fault({ suite, name, status, failures, sample }) {
    const columns = [...new Set(sample.flatMap(Object.keys))];
    const rows = sample.map((row) => columns.map((column) => asText(row[column] ?? "")));
    return el(
      "div.notice",
      el("p.row", badge(status, TONES[status]), el("b", `${suite}.${name}`), counted(failures, "row")),
      table(columns, rows),
    );
  }
  const passed = all.filter((check) => check.status === "passed").map((check) => check.name);
  const faults = all.filter((check) => check.status !== "passed").map(fault);
  return (
    all.length > 0 && [el("h2", "Checks"), faults, passed.length > 0 && el("p.muted", `Passed: ${passed.join(", ")}`)]
  );
}

export async function runs(app) {
  const all = await get("runs", { taxonomy: app.taxonomy });
  const [detail, newest] = [el("section.detail"), newestOnly()];
  const items = all.map((run) =>
    el(
      "li",
      { role: "option", onclick: () => open(run) },
      el("b", run.step),
      el("span.confidence", `run ${run.id}`),
      el("small", when(run.started_at)),
      run.status === "succeeded" ? run.faults > 0 && badge("warned", "warn") : badge(run.status, TONES[run.status]),
    ),
  );
  let current;

  function open(run) {
    if (!run) return;
    current = all.indexOf(run);
    items.forEach((item, at) => item.setAttribute("aria-selected", `${at === current}`));
    scrollTo(items[current], items[current].parentNode);
    app.remember({ run: run.id });
    const facts = [
      when(run.started_at),
      run.seconds != null && `${figure(run.seconds)} s`,
      run.release && `release ${run.release}`,
      run.model,
    ];
    const proposed =
      run.metrics?.proposals > 0 && el("a", { href: app.link("review", { run: run.id }) }, "Review its proposals");
    return newest(get(`runs/${run.id}`), (parts) =>
      fill(
        detail,
        el(
          "article",
          el("h1", `Run ${run.id}: ${run.step}`, badge(run.status, TONES[run.status])),
          el(
            "p.row",
            el("span.muted", facts.filter(Boolean).join(" · ")),
            run.dag_id && dagRunLink(run.dag_id, run.dag_run_id),
            proposed,
          ),
          run.error && el("div.notice", run.error),
          tiles(run.metrics ?? {}),
          checks(parts.checks),
          curves(parts.curves),
          overRuns(all, run),
        ),
      ),
    );
  }

  fill(
    app.root,
    el("div.split", el("aside", el("ul.queue", { role: "listbox", "aria-label": "Runs" }, items)), detail),
  );
  app.onKeys((event) => open(all[current + { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key]]));
  const telling = (run) => run.status === "failed" || run.step === "train";
  await open(all.find((run) => `${run.id}` === app.parameters.run) ?? all.find(telling) ?? all[0]);
}

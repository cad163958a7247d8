// The frame around the pages. The address holds the page, the taxonomy and the page's own parameters.

import { addTerms } from "./add.js";
import { get, query } from "./api.js";
import { browse } from "./browse.js";
import { badge, count, el, fill, say, select } from "./dom.js";
import { exportPage } from "./export.js";
import { releases } from "./releases.js";
import { review } from "./review.js";
import { runs } from "./runs.js";

const PAGES = {
  review: ["Review", review],
  browse: ["Browse", browse],
  releases: ["Releases", releases],
  add: ["Add terms", addTerms],
  runs: ["Runs", runs],
  export: ["Export", exportPage],
};
// Stands for the proposals that belong to no taxonomy. No taxonomy's name can start so.
const LOOSE = "-";
let keys = () => {};

function header(session, taxonomy, name, link) {
  const choices = session.taxonomies.map((own) => [own.name, own.name]);
  if (session.loose) choices.push([LOOSE, "(no taxonomy)"]);
  const current = session.taxonomies.find((own) => own.name === taxonomy);
  const tabs = Object.entries(PAGES)
    .filter(([key]) => current || key === "review" || key === "runs")
    .map(([key, [title]]) => el("a", { href: link(key), "aria-current": key === name && "page" }, title));
  return [
    select("Taxonomy", choices, taxonomy, (chosen) => (location.hash = `#${name}?${query({ taxonomy: chosen })}`)),
    el("nav", tabs),
    current && el("span.muted", `Release ${current.release} · ${count(current.concepts)} concepts`),
    !session.may_decide && badge("Read only"),
  ];
}

async function show() {
  const [asked, search] = location.hash.slice(1).split("?");
  const { taxonomy: given, ...parameters } = Object.fromEntries(new URLSearchParams(search));
  const root = el("div.page");
  keys = () => {};
  say("");
  fill(document.getElementById("page"), root);
  const session = await get("session");
  if (!root.isConnected) return;
  const names = [...session.taxonomies.map((own) => own.name), ...(session.loose ? [LOOSE] : [])];
  const waiting = session.taxonomies.find((own) => own.waiting)?.name;
  const taxonomy = [given, localStorage.getItem("taxo-taxonomy"), waiting, names[0]].find((own) => names.includes(own));
  if (!taxonomy) {
    const advice = "Load one with the DAG taxo_ingest, or with: taxo ingest SOURCE --name NAME";
    return fill(root, el("div.empty", el("h1", "There is no taxonomy yet"), el("p", advice)));
  }
  localStorage.setItem("taxo-taxonomy", taxonomy);
  const name = Object.hasOwn(PAGES, asked) && (taxonomy !== LOOSE || asked === "runs") ? asked : "review";
  const link = (page, own = {}) => `#${page}?${query({ taxonomy, ...own })}`;
  fill(document.getElementById("top"), header(session, taxonomy, name, link));
  await PAGES[name][1]({
    root,
    taxonomy: taxonomy === LOOSE ? null : taxonomy,
    mayDecide: session.may_decide,
    parameters,
    link,
    remember: (own) => root.isConnected && history.replaceState(null, "", link(name, own)),
    onKeys: (handler) => root.isConnected && (keys = handler),
  });
}

function followTheme() {
  const airflow = window.parent.document.documentElement;
  const follow = () =>
    (document.documentElement.style.colorScheme = airflow.classList.contains("dark") ? "dark" : "light");
  new MutationObserver(follow).observe(airflow, { attributeFilter: ["class"] });
  follow();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  // A dialog that has just closed keeps the focus for a moment, and must not swallow the next key.
  const leftBehind = event.target.closest("dialog") && event.key.length === 1;
  if (leftBehind || !event.target.matches("input:not([type=checkbox]), textarea, select")) keys(event);
  else if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input"))) event.target.blur();
});
window.addEventListener("unhandledrejection", (event) => say(event.reason.message, { error: true }));
window.addEventListener("hashchange", show);
if (window.parent !== window) followTheme();
window.focus();
show();

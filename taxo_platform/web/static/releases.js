// Each release, and what it changed.

import { get } from "./api.js";
import { badge, button, count, el, fill, newestOnly, table, when } from "./dom.js";

const KINDS = ["added", "removed", "obsoleted", "restored", "renamed", "moved", "redefined", "id_changed"];
const PAGE = 200;

export async function releases(app) {
  const all = await get("releases", { taxonomy: app.taxonomy });
  const [listing, newest] = [el("div"), newestOnly()];
  const worded = (kind) => kind.replace("_", " ");

  function list(release, kind, earlier = []) {
    const asked = { taxonomy: app.taxonomy, release: release.release, kind, limit: PAGE, offset: earlier.length };
    return newest(get("changes", asked), (page) => {
      const changes = [...earlier, ...page];
      const compared = changes.some((change) => change.before || change.after);
      const row = ({ id, label, before, after }) => [
        kind === "removed" ? label : el("a", { href: app.link("browse", { id }) }, label),
        el("code", id),
        ...(compared ? [before, after] : []),
      ];
      fill(
        listing,
        el("h2", `Release ${release.release}: ${worded(kind)}`),
        table(["Concept", "Id", ...(compared ? ["Before", "After"] : [])], changes.map(row)),
        changes.length < release.changes[kind] && button("", "Show more", null, () => list(release, kind, changes)),
      );
    });
  }

  const kindsOf = (release) => KINDS.filter((kind) => release.changes?.[kind]);
  const held = [badge("held", "warn"), " It lost many concepts. Confirm or discard it with the DAG taxo_refresh."];
  const row = (release) => [
    el("b", release.release),
    when(release.created_at),
    release.version,
    count(release.concepts),
    release.status === "held"
      ? held
      : el(
          "div.row",
          kindsOf(release).map((kind) =>
            button("", `${count(release.changes[kind])} ${worded(kind)}`, null, () => list(release, kind)),
          ),
        ),
  ];
  fill(
    app.root,
    el(
      "div.sheet",
      el("h1", "Releases"),
      table(["Release", "Loaded", "Version", "Concepts", "Changes"], all.map(row)),
      listing,
    ),
  );
  const latest = all.find((release) => kindsOf(release).length);
  if (latest) await list(latest, kindsOf(latest)[0]);
}

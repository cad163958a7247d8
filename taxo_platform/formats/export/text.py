"""Path files and outlines."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from taxo_platform.formats.draft import Standing
from taxo_platform.formats.export.placement import Placed, merged, needing_rows, rearranged, spliced
from taxo_platform.formats.export.plan import Plan, Route, ending_in_line_break
from taxo_platform.formats.tables.text import item_start, read_outline, read_paths
from taxo_platform.formats.tables.trails import path_separator

_AFTER_ID = re.compile(r'"?( *)([-\u2013:=,;|]?\s*)')
_PLAIN_ID = re.compile(r'[^\s>"#][^\s>"]*')


def write_paths(path: Path, plan: Plan) -> None:
    changes = [change for change in plan.written if change.relocated and not change.after.obsolete]
    own = [concept for concept in plan.after.values() if concept.live]
    keyed = all(_PLAIN_ID.fullmatch(c.id) for c in own) and any(c.id != c.label for c in own)
    routes = [route for change in changes for route in _routes(change.after.id, plan, keyed)]
    lines = sorted((plan.labels(route), f"{route[-1]} : " if keyed else "") for route in routes)
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(f"{start}{' > '.join(labels)}\n" for labels, start in lines)
    _warn_of_what_lines_lack(plan)
    if plan.additions_only:
        plan.warn_of_lost_parents()
        described = [
            c.after.id for c in plan.changes if c.synonyms or c.relations or (not c.before and c.after.definition)
        ]
        plan.warn_of(described, "Paths cannot hold the definitions, synonyms or relations of", "Use --format tsv.")


def patch_paths(path: Path, plan: Plan) -> None:
    assert plan.original
    rows = read_paths(plan.original, plan.source.options).standings
    lines = _lines(plan)
    texts = [lines[row.line - 1] for row in rows]
    start = _id_column(rows, texts)
    separator = spaced_separator(
        [text.replace(row.concept_id, "", row.states_id) for row, text in zip(rows, texts, strict=True)]
    )
    placed = rearranged(rows, plan, keep_obsolete=False)
    _save(path, plan, lines, rows, placed, lambda route: start(route[-1]) + separator.join(plan.labels(route)))


def patch_outline(path: Path, plan: Plan) -> None:
    assert plan.original
    draft = read_outline(plan.original, plan.source.options)
    lines, rows = _lines(plan), draft.standings
    if rows:
        start = _ItemStarts({row.labels: item_start(lines[row.line - 1]) for row in rows})
        placed = rearranged(rows, plan, keep_obsolete=False)
        _save(path, plan, lines, rows, placed, lambda route: start(plan.labels(route)) + plan.label(route[-1]))
        return
    # The section numbers are ids and give the hierarchy, so lines can be added but not moved.
    numbered = sorted((entry.line or 0, key) for key, entry in draft.entries.items())
    rows = [Standing(line, key, plan.labels(plan.routes(key, every=False)[0])) for line, key in numbered]
    new = [Placed(key, None, plan.routes(key, every=False)[0]) for key in needing_rows(plan, draft.entries)]
    indents = {len(row.labels): re.split(r"\S", lines[row.line - 1])[0] for row in rows}
    placed = [row for row in merged(rows, new, plan) if not plan.after[row.concept_id].obsolete]
    _save(path, plan, lines, rows, placed, lambda to: f"{indents.get(len(to), '')}{to[-1]} {plan.label(to[-1])}")


def spaced_separator(paths: Sequence[str]) -> str:
    separator = path_separator(paths)
    return f" {separator} " if any(f" {separator} " in path for path in paths) else separator


class _ItemStarts:
    """The indentation and bullet of a new line: its last sibling's, or else one step under its parent's."""

    def __init__(self, starts: dict[tuple[str, ...], str]) -> None:
        self._starts = starts
        self._of_children = {labels[:-1]: start for labels, start in starts.items()}
        self._steps = {starts.get(parent): start for parent, start in self._of_children.items()}
        indents = [start[: len(start) - len(start.lstrip())] for start in starts.values() if start[:1].isspace()]
        self._indent = min(indents, key=len, default="  ")

    def __call__(self, labels: tuple[str, ...]) -> str:
        parent = self._starts.get(labels[:-1], "")
        deeper = "- " if parent.startswith("#") else self._indent + parent
        start = self._of_children.get(labels[:-1], self._steps.get(parent, deeper))
        if labels[:-1] in self._of_children:
            start = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), start)
        self._starts[labels] = self._of_children[labels[:-1]] = start
        return start


def _routes(concept_id: str, plan: Plan, keyed: bool) -> list[Route]:
    """With ids, one line an edge says all. Without them, a graph is known by its repeated branches."""
    if not keyed:
        return plan.routes(concept_id, every=True)
    parents = filter(plan.owns, plan.after[concept_id].parents)
    return [(*plan.routes(parent, every=False)[0], concept_id) for parent in parents] or [(concept_id,)]


def _id_column(rows: Sequence[Standing], texts: Sequence[str]) -> Callable[[str], str]:
    """What a line has before its path, with the source's joint and alignment."""
    starts = []
    for row, text in zip(rows, texts, strict=True):
        if row.states_id and (found := _AFTER_ID.match(text.partition(row.concept_id)[2])):
            starts.append((len(row.concept_id) + len(found[1]), found[1][:1], found[2]))
    if not starts:
        return lambda concept_id: ""
    column, space, joint = starts[0]
    width = column if space and all(start[0] == column for start in starts) else 0
    return lambda concept_id: (concept_id + space).ljust(width) + joint


def _lines(plan: Plan) -> list[str]:
    assert plan.original
    return plan.original.file.text().removesuffix("\n").split("\n")


def _save(
    path: Path,
    plan: Plan,
    lines: list[str],
    rows: Sequence[Standing],
    placed: list[Placed],
    spelled: Callable[[Route], str],
) -> None:
    spans = [range(row.line - 1, row.line) for row in rows]
    texts = [(None, spelled(row.route)) if row.route else (row.origin, None) for row in placed]
    plan.save_like_original(path, ending_in_line_break(spliced(lines, spans, texts)))
    _warn_of_what_lines_lack(plan)


def _warn_of_what_lines_lack(plan: Plan) -> None:
    changes = plan.written if plan.source.format not in ("paths", "outline") else plan.changes
    obsolete = [change.after.id for change in changes if change.obsoleted]
    plan.warn_of(obsolete, "The file cannot mark a concept as obsolete, so it leaves out")
    referenced = [change.after.id for change in plan.changes if change.references]
    plan.warn_of(referenced, "The file cannot hold the references of", "Use --format tsv.")

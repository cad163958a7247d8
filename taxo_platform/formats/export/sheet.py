"""Adding to a source table in its own layout: which rows it gains or loses, and which cells change."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdPattern, candidates
from taxo_platform.formats.draft import Standing
from taxo_platform.formats.export.containers import Line, save_table
from taxo_platform.formats.export.placement import (
    Placed,
    displaced,
    merged,
    needing_rows,
    rearranged,
    rows_by_concept,
)
from taxo_platform.formats.export.plan import Change, Plan, Route
from taxo_platform.formats.export.table import synonyms_cell
from taxo_platform.formats.export.text import spaced_separator
from taxo_platform.formats.language import primary
from taxo_platform.formats.tables.columns import spelled
from taxo_platform.formats.tables.reader import read_sheet
from taxo_platform.formats.tables.sheet import Sheet

# New texts, by the position of their column.
Cells = dict[int, str]


def patch_table(path: Path, plan: Plan) -> None:
    assert plan.original
    draft, sheet, ids = read_sheet(plan.original, plan.source.options)
    editor = _Editor(plan, sheet, ids)
    if draft.standings:
        lines = list(editor.by_places(draft.standings))
    elif sheet.has("parents") or sheet.has("parent_labels") or not any(c.parents for c in plan.before.values()):
        lines = editor.by_parent_cells()
    else:
        lines = list(editor.by_codes())
    if gained := editor.header[len(sheet.table.header) :]:
        plan.warnings.append(f"To hold the changes, the table has gained columns on the right: {', '.join(gained)}.")
    # A depth column says nothing without the order of the rows.
    ordered = bool(draft.standings) and not (sheet.columns.levels or sheet.has("path"))
    save_table(path, plan, sheet.table, editor.header, lines, ordered=ordered)


class _Editor:
    def __init__(self, plan: Plan, sheet: Sheet, ids: list[str]) -> None:
        self._plan, self._sheet, self._ids = plan, sheet, ids
        self._rows = sheet.table.rows
        self._own_rows = rows_by_concept(ids)
        self._changes = {change.after.id: change for change in plan.changes}
        self._levels = list(sheet.columns.levels)
        self.header = list(sheet.table.header)
        language = primary(plan.source.language)
        self._columns = {role: at for role, tag, at in sheet.columns.translated if tag == language}
        self._columns |= sheet.columns.roles
        if "references" in (names := list(map(spelled, self.header))):
            self._columns["references"] = names.index("references")
        self._separator = spaced_separator(self._cells("path"))
        self._top = min((int(cell) for cell in self._cells("depth") if cell.isdecimal()), default=1)

    def by_places(self, standings: Sequence[Standing]) -> Iterator[Line]:
        """Level columns, paths and depths."""
        labelled = [(row, at) for at, row in enumerate(standings) if self._sheet.cell(self._rows[at], "label")]
        # The label column may name a concept under the path, and not the path's last step.
        below = 2 * sum(self._path_ends_above(row, at) for row, at in labelled) > len(labelled)
        previous = -1
        for concept_id, origin, route in rearranged(standings, self._plan, keep_obsolete=True):
            cells = self._texts(concept_id, origin)
            if route:
                cells |= self._place(route[:-1] if below else route, len(route))
                yield Line(self._template(concept_id, origin), False, cells)
                previous = -2
                continue
            assert origin is not None
            # Blank cells on the left repeat the row above, which is now another.
            if origin != previous + 1 and self._levels and not self._sheet.level_cells(self._rows[origin])[0]:
                labels = standings[origin].labels[: -1 if below else None]
                cells |= {at: label for (at, _), label in zip(self._levels, labels, strict=False)}
            yield Line(origin, True, cells)
            previous = origin

    def by_parent_cells(self) -> list[Line]:
        plan = self._plan
        names = _ParentNames(self._cells("parents"), plan)
        # A table of pairs has a row for each edge.
        pairs = len(self.header) == 2 and not names.joined
        per_edge = pairs or any(len(rows) > 1 for rows in self._own_rows.values())
        lines = {at: Line(at, True, self._texts(key, at)) for at, key in enumerate(self._ids)}
        added = []
        for concept_id in [*sorted(displaced(plan) & self._own_rows.keys()), *needing_rows(plan, self._own_rows)]:
            own = self._own_rows.get(concept_id, [])
            route = plan.routes(concept_id, every=False)[0]
            place = self._place(route, len(route))
            for at in own:
                lines[at].cells.update(place)
            if own and not (concept_id in self._changes and self._changes[concept_id].relocated):
                continue
            parents = plan.after[concept_id].parents
            groups = [(parent,) for parent in parents] if per_edge and parents else [parents]
            wanted = [self._parent_cells(group, names) for group in groups]
            stale = []
            for at in own:
                held = [cells for cells in wanted if all(self._rows[at].cells[c] == cells[c] for c in cells)]
                wanted.remove(held[0]) if held else stale.append(at)
            for cells in wanted:
                if stale:
                    lines[stale.pop(0)].cells.update(cells)
                else:
                    added.append(Line(self._template(concept_id), False, self._texts(concept_id) | place | cells))
            for at in stale:
                del lines[at]
        return [*lines.values(), *added]

    def by_codes(self) -> Iterator[Line]:
        """A published code is not changed, so rows are added but not moved."""
        plan = self._plan
        places = [plan.labels(plan.routes(key, every=False)[0]) if plan.owns(key) else () for key in self._ids]
        rows = [Standing(0, key, labels) for key, labels in zip(self._ids, places, strict=True)]
        codes = self._new_codes() if self._columns.get("code") not in (None, self._columns.get("id")) else None
        routes = (
            list(codes)
            if codes is not None
            else [plan.routes(key, every=False)[0] for key in needing_rows(plan, self._own_rows)]
        )
        for concept_id, origin, route in merged(rows, [Placed(route[-1], None, route) for route in routes], plan):
            cells = self._texts(concept_id, origin)
            if route:
                cells |= self._place(route, len(route)) | ({self._columns["code"]: codes[route]} if codes else {})
            yield Line(self._template(concept_id, origin), not route, cells)

    def _new_codes(self) -> dict[Route, str]:
        """Where codes are places and not ids, as tree numbers are, each new edge gets one."""
        plan = self._plan
        listed = [re.split(r"\s*[|;]\s*", cell) for cell in self._cells("code")]
        taken = {code for codes in listed for code in codes}
        first = {key: codes[0] for key, codes in zip(reversed(self._ids), reversed(listed), strict=True)}
        pattern = IdPattern("nested", joint="." if any("." in code for code in taken) else "")
        routes = [
            (*(plan.routes(parent, every=False)[0] if parent else ()), change.after.id)
            for change in plan.changes
            for parent in change.gained_parents or [""] * (change.before is None)
            if not parent or plan.owns(parent)
        ]
        codes = {}
        for route in sorted(routes, key=len):
            above = first.get(route[-2]) if len(route) > 1 else None
            codes[route] = next(code for code in candidates(pattern, "", above) if code not in taken)
            taken.add(codes[route])
            first.setdefault(route[-1], codes[route])
        return codes

    def _cells(self, role: str) -> list[str]:
        return [self._sheet.cell(row, role) for row in self._rows] if self._sheet.has(role) else []

    def _template(self, concept_id: str, origin: int | None = None) -> int | None:
        """A further row for a concept starts as a copy of its first."""
        return origin if origin is not None else next(iter(self._own_rows.get(concept_id, ())), None)

    def _path_ends_above(self, standing: Standing, at: int) -> bool:
        row = self._rows[at]
        steps = self._sheet.level_cells(row) or self._sheet.cell(row, "path").split(self._separator.strip())
        return any(steps) and [step.strip() for step in steps if step][-1] != standing.labels[-1]

    def _parent_cells(self, parents: Sequence[str], names: "_ParentNames") -> Cells:
        texts = {"parents": names.cell(parents), "parent_labels": names.joint.join(map(self._plan.label, parents))}
        if parents and not texts.keys() & self._columns.keys():
            self._column("parents")
        return {self._columns[role]: text for role, text in texts.items() if role in self._columns}

    def _place(self, route: Route, depth: int) -> Cells:
        labels = self._plan.labels(route)
        cells = {}
        if self._sheet.has("path"):
            cells[self._columns["path"]] = self._separator.join(labels)
        if self._sheet.has("depth"):
            cells[self._columns["depth"]] = str(self._top + depth - 1)
        while 0 < len(self._levels) < len(route):
            self._add_level(route[-1])
        for level, (label_at, id_at) in enumerate(self._levels):
            cells[label_at] = labels[level] if level < len(route) else ""
            if id_at is not None:
                cells[id_at] = route[level] if level < len(route) else ""
        return cells

    def _add_level(self, concept_id: str) -> None:
        last = self.header[self._levels[-1][0]]
        if "levels" in self._plan.source.options.columns or not re.search(r"\d", last):
            raise InputError(
                f"{self._plan.label(concept_id)} lies deeper than '{last}', the table's last level. Put it higher, "
                "or export a table with a parent column by giving another --format of tsv, csv and xlsx."
            )
        positions = []
        for at in self._levels[-1]:
            positions.append(None if at is None else len(self.header))
            if at is not None:
                self.header.append(re.sub(r"\d+", lambda number: str(int(number[0]) + 1), self.header[at]))
        self._levels.append((positions[0] or 0, positions[1]))

    def _texts(self, concept_id: str, origin: int | None = None) -> Cells:
        """The cells that say what a concept is, as far as its row does not hold them yet."""
        texts: dict[str, str] = {}
        change = self._changes.get(concept_id)
        if origin is None and concept_id not in self._own_rows:
            texts |= {"id": concept_id, "label": self._plan.label(concept_id)}
            texts = {role: text for role, text in texts.items() if role in self._columns}
        texts |= _added_texts(change) if change else {}
        return {at: text for role, text in texts.items() if (at := self._column(role)) is not None}

    def _column(self, role: str) -> int | None:
        """A role's column, which is added if the table has a header to name it in."""
        table = self._sheet.table
        headed = bool(table.header_line) or not (table.separator or table.sheet_title)
        # A "description" that serves as the label would be read as one no longer.
        clashes = role == "definition" and "desc" in spelled(self.header[self._columns.get("label", 0)])
        if role not in self._columns and headed and not clashes:
            self._columns[role] = len(self.header)
            self.header.append(role)
        return self._columns.get(role)


class _ParentNames:
    """How a parent column names parents: by id or by label, and with what between several."""

    def __init__(self, cells: Sequence[str], plan: Plan) -> None:
        self._plan = plan
        labels = {concept.label for concept in plan.before.values()}
        self._by_label = sum(cell in labels for cell in cells) > sum(cell in plan.before for cell in cells)
        several = [cell for cell in cells if cell not in labels and cell not in plan.before]
        joints = [found[0] for cell in several if (found := re.search(r" ?[|;,] ?", cell))]
        self.joined = bool(joints)
        self.joint = joints[0] if joints and not self._by_label else "|"

    def cell(self, parents: Sequence[str]) -> str:
        return self.joint.join(map(self._plan.label, parents) if self._by_label else parents)


def _added_texts(change: Change) -> dict[str, str]:
    concept = change.after
    texts = {
        "definition": concept.definition if change.before is None else "",
        "synonyms": synonyms_cell(concept.synonyms) if change.synonyms else "",
        "obsolete": "true" if change.obsoleted else "",
        "replaced_by": "|".join(concept.replaced_by) if change.successors else "",
        "references": "|".join(change.references),
    }
    return {role: text for role, text in texts.items() if text}

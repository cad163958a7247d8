"""Taxonomies kept as tables: rows that name their parents, or give levels, a path, a code or a depth."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import DEFINITION, LABEL, SYNONYM, Draft, ReadOptions, place
from taxo_platform.formats.files import Source
from taxo_platform.formats.tables.codes import parents_by_code
from taxo_platform.formats.tables.columns import TAXONOMY_ROLES, Columns, assign, count_known, listed, spelled
from taxo_platform.formats.tables.grid import Grid, Row, Table, find_table, grids_of, table_under
from taxo_platform.formats.tables.parent_cells import ParentCells
from taxo_platform.formats.tables.trails import IDENTITIES, Trail, add_trails, split_path, trails_by_depth
from taxo_platform.formats.tidy import one_line

_TEXT_KINDS = {"label": LABEL, "synonyms": SYNONYM, "definition": DEFINITION}
_YES = {"true", "t", "yes", "y", "1", "1.0", "x", "obsolete", "deprecated", "wahr", "vrai", "verdadero"}
_NO = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"}
# How databases and statistics programs write an empty cell.
_NULLS = {"NULL", "\\N", "#N/A"}


@dataclass(frozen=True)
class _Sheet:
    table: Table
    columns: Columns

    def has(self, role: str) -> bool:
        return role in self.columns.roles

    def cell(self, row: Row, role: str) -> str:
        position = self.columns.roles.get(role)
        cell = "" if position is None else one_line(row.cells[position])
        return "" if cell in _NULLS and role != "label" else cell

    def key(self, row: Row) -> str:
        """The row's id: from the id column, or the label in a table without one."""
        if not self.has("id"):
            texts = (one_line(row.cells[at]) for role, _, at in self.columns.translated if role == "label")
            return self.cell(row, "label") or next(filter(None, texts), "")
        return self.cell(row, "id")


def read_table(source: Source, options: ReadOptions) -> Draft:
    named = checked_roles(options.columns)
    identity = named.pop("id") if named.get("id") in IDENTITIES else None
    table = _table(grids_of(source.file), named, source.file.name)
    sheet = _Sheet(table, _columns(table, named))
    draft = Draft(table.name)
    for row in table.skipped:
        draft.note("skipped_row", f"'{max(row.cells)[:60]}' was taken for a note and skipped.", row.line)
    for other in table.other_sheets:
        draft.note("other_sheet", f"Only {table.name} was read, not {other}.")

    if sheet.has("parents") or sheet.has("parent_labels") or named.get("parents") == "":
        ids = _declare(draft, sheet)
        _link_named_parents(draft, sheet, ids)
    elif sheet.columns.levels or sheet.has("path"):
        ids = add_trails(draft, _trails(sheet), identity)
    else:
        ids = _read_codes_or_depths(draft, sheet, identity)
    for row, concept_id in zip(table.rows, ids, strict=True):
        if concept_id:
            _describe(draft, sheet, row, concept_id)
    return draft


def checked_roles(columns: Mapping[str, str]) -> dict[str, str]:
    named = {
        {"parent": "parents"}.get(role.lower(), role.lower()): header for role, header in columns.items()
    }
    for role in named.keys() - set(TAXONOMY_ROLES):
        raise InputError(f"--column has no role '{role}'. The roles are: {', '.join(TAXONOMY_ROLES)}.")
    return named


def _table(grids: list[Grid], named: Mapping[str, str], name: str) -> Table:
    def known(header: list[str]) -> int:
        count = count_known(header, named)
        # One familiar word in a row is as likely to be data.
        return count if count > 1 or named else 0

    numbered = bool(named) and all(re.fullmatch(r"[\d, ]*", header) for header in named.values())
    table = find_table(grids, partial(count_known, named={}) if numbered else known)
    if table and (not numbered or count_known(table.header, {}) > 1):
        return table
    widest = max(grids, key=lambda grid: grid.usual_width)
    if numbered:
        return table_under(widest, Row(0, [str(number + 1) for number in range(widest.usual_width)]))
    first = listed(widest.first_rows[0].cells) if widest.first_rows else "nothing"
    raise InputError(
        f"{name} has no header that is understood; its first row holds {first}. Name the columns, as in "
        "--column label=HEADER --column parents=HEADER (by number if there is no header), or give --format."
    )


def _columns(table: Table, named: Mapping[str, str]) -> Columns:
    columns = assign(table.header, named, TAXONOMY_ROLES, table.name)
    roles = columns.roles
    if "parents" not in named and named.keys() & {"levels", "path", "code", "depth"}:
        roles.pop("parents", None)
        roles.pop("parent_labels", None)
    if named.keys() & {"path", "code", "depth"} and "levels" not in named:
        columns.levels = []
    if (
        "id" not in roles
        and "id" not in named
        and "code" in roles
        and "tree" not in spelled(table.header[roles["code"]])
    ):
        roles["id"] = roles["code"]
    labelled = "label" in roles or columns.levels or any(role == "label" for role, _, _ in columns.translated)
    if not labelled and "definition" in roles and "definition" not in named and "path" not in roles:
        # Classifications often call the name of a code its description.
        if "id" in roles and "desc" in spelled(table.header[roles["definition"]]):
            roles["label"] = roles.pop("definition")
    elif not labelled and not roles.keys() & {"id", "path"}:
        raise InputError(
            f"{table.name} has no column of labels among {listed(table.header)}. "
            "Name it with --column label=HEADER."
        )
    return columns


def _declare(draft: Draft, sheet: _Sheet) -> list[str]:
    ids = [sheet.key(row) for row in sheet.table.rows]
    for number, row in enumerate(sheet.table.rows):
        label = sheet.cell(row, "label")
        if not ids[number] and label:
            ids[number] = label
            draft.note("missing_id", f"'{label}' has no id. Its label serves as one.", row.line, label)
        if ids[number]:
            draft.add(ids[number], label if sheet.has("label") else _implied_label(sheet, row), row.line)
        else:
            draft.note("skipped_row", "The row has neither id nor label, and was skipped.", row.line)
    return ids


def _implied_label(sheet: _Sheet, row: Row) -> str:
    levels = [row.cells[position] for position, _ in sheet.columns.levels if row.cells[position]]
    if levels or any(role == "label" for role, _, _ in sheet.columns.translated):
        return levels[-1] if levels else ""
    return sheet.key(row)


def _link_named_parents(draft: Draft, sheet: _Sheet, ids: list[str]) -> None:
    rows = sheet.table.rows
    by_id = sheet.has("parents") and (sheet.has("id") or not sheet.has("parent_labels"))
    cells = [sheet.cell(row, "parents" if by_id else "parent_labels") for row in rows]
    # Where rows are edges, a concept that is only ever a parent still belongs to the table.
    resolver = ParentCells(draft, cells, bare=not (sheet.has("id") and sheet.has("label")))
    for row, concept_id, cell in zip(rows, ids, cells, strict=True):
        if concept_id:
            label = sheet.cell(row, "parent_labels") if by_id else ""
            for parent in resolver.resolve(cell, row.line, label):
                draft.entries[concept_id].parents.setdefault(parent, row.line)
    if sheet.columns.levels:
        _compare_with_levels(draft, sheet, ids)


def _compare_with_levels(draft: Draft, sheet: _Sheet, ids: list[str]) -> None:
    """The parent column wins over the level columns, unless it names no other row."""
    paths = [tuple(filter(None, _level_cells(sheet, row))) for row in sheet.table.rows]
    at_path = defaultdict(set)
    for path, concept_id in zip(paths, ids, strict=True):
        at_path[path].add(concept_id)
    for row, path, child in zip(sheet.table.rows, paths, ids, strict=True):
        by_levels = at_path.get(path[:-1], set()) - {child, ""} if len(path) > 1 else set()
        if not child or not path or (len(path) > 1 and not by_levels):
            continue
        parents = draft.entries[child].parents
        if by_levels & parents.keys() or not (by_levels or parents):
            continue
        sound = any(parent != child and parent in draft.entries for parent in parents)
        message = (
            f"The parent column puts {child} under {', '.join(parents) or 'nothing'}, and the level columns "
            f"under {', '.join(sorted(by_levels)) or 'nothing'}. The {'parent column' if sound else 'levels'} won."
        )
        draft.note("parent_conflict", message, row.line, child)
        if not sound:
            draft.entries[child].parents = dict.fromkeys(sorted(by_levels)[:1], row.line)


def _level_cells(sheet: _Sheet, row: Row) -> list[str]:
    cells = (one_line(row.cells[position]) for position, _ in sheet.columns.levels)
    return ["" if cell in _NULLS or cell == "-" else cell for cell in cells]


def _trails(sheet: _Sheet) -> list[Trail]:
    rows = sheet.table.rows
    if sheet.columns.levels:
        paths = _level_paths(sheet)
    else:
        cells = [sheet.cell(row, "path") for row in rows]
        paths = [[(label, "") for label in path] for path in split_path(cells)]
    labels = [sheet.cell(row, "label") for row in rows]
    # A label column either repeats the last step of each path, or names a concept under it.
    repeated = sum(bool(path) and path[-1][0] == label for path, label in zip(paths, labels, strict=True))
    below = repeated * 2 < sum(map(bool, labels))
    trails = []
    for row, path, label in zip(rows, paths, labels, strict=True):
        if label and (below or not path):
            path = [*path, (label, "")]
        if path and sheet.cell(row, "id"):
            path = [*path[:-1], (path[-1][0], sheet.cell(row, "id"))]
        trails.append(Trail(row.line, tuple(step[0] for step in path), tuple(step[1] for step in path)))
    return trails


def _level_paths(sheet: _Sheet) -> list[list[tuple[str, str]]]:
    """Each row's labels and ids. Blank cells on the left repeat the row above, as merged cells do."""
    paths: list[list[tuple[str, str]]] = []
    above: list[tuple[str, str]] = []
    for row in sheet.table.rows:
        keys = [
            "" if position is None else one_line(row.cells[position]) for _, position in sheet.columns.levels
        ]
        steps = list(zip(_level_cells(sheet, row), keys, strict=True))
        first = next((depth for depth, (label, _) in enumerate(steps) if label), None)
        if first is not None:
            above = steps = above[:first] + steps[first:] if above else steps
        paths.append([step for step in steps if step[0]])
    return paths


def _read_codes_or_depths(draft: Draft, sheet: _Sheet, identity: str | None) -> list[str]:
    table = sheet.table
    codes = [sheet.cell(row, "code" if sheet.has("code") else "id") for row in table.rows]
    above = parents_by_code({code for cell in codes for code in re.split(r"\s*[|;]\s*", cell) if code})
    depths = [sheet.cell(row, "depth") for row in table.rows]
    if depths and all(depth.isdecimal() for depth in depths):
        top = min(map(int, depths))
        # Codes such as section A above division 01 do not spell the whole hierarchy.
        if any(int(depth) > top and code not in above for depth, code in zip(depths, codes, strict=True)):
            steps = [
                (row.line, int(depth), sheet.cell(row, "label") or sheet.key(row), sheet.cell(row, "id"))
                for row, depth in zip(table.rows, depths, strict=True)
            ]
            return add_trails(draft, trails_by_depth(steps, table.name), identity)
    if not above:
        return _read_paths_in_labels(draft, sheet, identity)
    ids = _declare(draft, sheet)
    owners = {
        code: owner for cell, owner in zip(codes, ids, strict=True) for code in re.split(r"\s*[|;]\s*", cell)
    }
    for row, cell, child in zip(table.rows, codes, ids, strict=True):
        for code in re.split(r"\s*[|;]\s*", cell):
            if child and owners[code] != child and code:
                message = f"{child} and {owners[code]} share the code {code}. Its children go to the latter."
                draft.note("repeated_code", message, row.line, child)
            if child and code in above:
                draft.entries[child].parents.setdefault(owners[above[code]], row.line)
    return ids


def _read_paths_in_labels(draft: Draft, sheet: _Sheet, identity: str | None) -> list[str]:
    table = sheet.table
    if table.rows and not any(" > " in sheet.cell(row, "label") for row in table.rows):
        raise InputError(
            f"{table.name} shows no hierarchy in the columns {listed(table.header)}. Name the column that "
            "holds it with --column parents=HEADER (or path=, code=, depth=, levels=A,B,C). "
            "For a flat list, give --column parents= with no header."
        )
    if table.rows:
        sheet.columns.roles["path"] = sheet.columns.roles.pop("label")
    return add_trails(draft, _trails(sheet), identity)


def _describe(draft: Draft, sheet: _Sheet, row: Row, concept_id: str) -> None:
    entry = draft.entries[concept_id]
    texts = [(role, "", sheet.cell(row, role)) for role in ("definition", "synonyms")]
    texts += [(role, language, row.cells[position]) for role, language, position in sheet.columns.translated]
    for role, language, cell in texts:
        if cell:
            parts = re.split(r"\|" if "|" in cell else r";\s", cell) if role == "synonyms" else [cell]
            entry.texts += [(_TEXT_KINDS[role], language, part) for part in parts]
    entry.replaced_by += tuple(filter(None, map(str.strip, sheet.cell(row, "replaced_by").split("|"))))
    flag = sheet.cell(row, "obsolete").lower()
    if flag and flag not in _YES | _NO:
        raise InputError(
            f"{place(draft.name, row.line)}: '{flag}' does not say whether {concept_id} is obsolete. "
            "Write true or false, or ignore the column with --column obsolete= and no header."
        )
    entry.obsolete |= flag in _YES

"""Taxonomies kept as tables: rows that name their parents, or give levels, a path, a code or a depth."""

import re
from collections import defaultdict

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import DEFINITION, LABEL, SYNONYM, Draft, ReadOptions, place
from taxo_platform.formats.files import Source
from taxo_platform.formats.tables.codes import evident_parents, parents_by_code
from taxo_platform.formats.tables.columns import listed
from taxo_platform.formats.tables.grid import Row
from taxo_platform.formats.tables.parent_cells import ParentCells
from taxo_platform.formats.tables.sheet import Sheet, open_sheet
from taxo_platform.formats.tables.trails import IDENTITIES, Trail, add_trails, split_path, trails_by_depth
from taxo_platform.formats.tidy import one_line

_TEXT_KINDS = {"label": LABEL, "synonyms": SYNONYM, "definition": DEFINITION}
_YES = {"true", "t", "yes", "y", "1", "1.0", "x", "obsolete", "deprecated", "wahr", "vrai", "verdadero"}
_NO = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"}


def read_table(source: Source, options: ReadOptions) -> Draft:
    return read_sheet(source, options)[0]


def read_sheet(source: Source, options: ReadOptions) -> tuple[Draft, Sheet, list[str]]:
    """The draft, the table that it comes from, and the id of each row's concept ("" for a row without one)."""
    named = {re.sub("^parent$", "parents", role.lower()): header for role, header in options.columns.items()}
    identity = named.pop("id") if named.get("id") in IDENTITIES else None
    sheet = open_sheet(source.file, named)
    table = sheet.table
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
        ids = _read_codes_or_depths(draft, sheet, identity, code_named="code" in named)
    for row, concept_id in zip(table.rows, ids, strict=True):
        if concept_id:
            _describe(draft, sheet, row, concept_id)
    return draft, sheet, ids


def _declare(draft: Draft, sheet: Sheet) -> list[str]:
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


def _implied_label(sheet: Sheet, row: Row) -> str:
    if levels := list(filter(None, sheet.level_cells(row))):
        return levels[-1]
    if sheet.has("path"):
        return next(reversed(split_path([sheet.cell(row, "path")])[0]), "")
    return "" if sheet.translated_labels(row) else sheet.key(row)


def _link_named_parents(draft: Draft, sheet: Sheet, ids: list[str]) -> None:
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


def _compare_with_levels(draft: Draft, sheet: Sheet, ids: list[str]) -> None:
    """The parent column wins over the level columns, unless it names no other row."""
    paths = [tuple(filter(None, sheet.level_cells(row))) for row in sheet.table.rows]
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
            f"The parent column puts {child} under {', '.join(parents) or 'nothing'}, "
            f"and the level columns under {', '.join(sorted(by_levels)) or 'nothing'}. "
            f"The {'parent column' if sound else 'levels'} won."
        )
        draft.note("parent_conflict", message, row.line, child)
        if not sound:
            draft.entries[child].parents = dict.fromkeys(sorted(by_levels)[:1], row.line)


def _trails(sheet: Sheet) -> list[Trail]:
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


def _level_paths(sheet: Sheet) -> list[list[tuple[str, str]]]:
    """Each row's labels and ids. Blank cells on the left repeat the row above, as merged cells do."""
    paths: list[list[tuple[str, str]]] = []
    above: list[tuple[str, str]] = []
    for row in sheet.table.rows:
        keys = ["" if position is None else one_line(row.cells[position]) for _, position in sheet.columns.levels]
        steps = list(zip(sheet.level_cells(row), keys, strict=True))
        first = next((depth for depth, (label, _) in enumerate(steps) if label), None)
        if first is not None:
            above = steps = above[:first] + steps[first:] if above else steps
        paths.append([step for step in steps if step[0]])
    return paths


def _read_codes_or_depths(draft: Draft, sheet: Sheet, identity: str | None, *, code_named: bool) -> list[str]:
    rows = sheet.table.rows
    cells = (sheet.cell(row, "code" if sheet.has("code") else "id") for row in rows)
    codes = [[code for code in re.split(r"\s*[|;]\s*", cell) if code] for cell in cells]
    known = {code for listed_codes in codes for code in listed_codes}
    above = parents_by_code(known) if code_named else evident_parents(known, called_codes=sheet.has("code"))
    depths = [int(cell) for row in rows if re.fullmatch(r"\d{1,9}", cell := sheet.cell(row, "depth"))]
    if rows and len(depths) == len(rows):
        top = min(depths)
        # Codes such as section A above division 01 do not spell the whole hierarchy.
        if any(depth > top and not above.keys() & own for depth, own in zip(depths, codes, strict=True)):
            steps = [
                (row.line, depth, sheet.cell(row, "label") or sheet.key(row), sheet.cell(row, "id"))
                for row, depth in zip(rows, depths, strict=True)
            ]
            return add_trails(draft, trails_by_depth(steps, draft.name), identity)
    if not above:
        return _read_paths_in_labels(draft, sheet, identity)

    ids = _declare(draft, sheet)
    positions = sorted(
        (code, concept_id, row.line)
        for row, own, concept_id in zip(rows, codes, ids, strict=True)
        for code in own
        if concept_id
    )
    owners: dict[str, str] = {}
    for code, concept_id, line in positions:
        if owners.setdefault(code, concept_id) != concept_id:
            message = f"{owners[code]} and {concept_id} share the code {code}. Its children go to the first."
            draft.note("repeated_code", message, line, concept_id)
    for code, concept_id, line in positions:
        if above.get(code) in owners:
            draft.entries[concept_id].parents.setdefault(owners[above[code]], line)
    return ids


def _read_paths_in_labels(draft: Draft, sheet: Sheet, identity: str | None) -> list[str]:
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


def _describe(draft: Draft, sheet: Sheet, row: Row, concept_id: str) -> None:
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

"""Term lists, and the other small tables that commands take."""

from collections.abc import Sequence
from pathlib import Path

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import File, open_source, text_file
from taxo_platform.formats.tables.columns import assign, listed, role_of, spelled
from taxo_platform.formats.tables.grid import Grid, Row, Table, find_table, grids_of, table_under, unquoted
from taxo_platform.formats.tidy import one_line

_TERM_ROLES = ("id", "label", "definition", "context")
# Alone on a first line, any other word is more likely a term than a header.
_LONE_HEADERS = {"label", "labels", "term", "terms", "name", "names", "new terms", "preferred label"}


def read_terms(path: Path) -> list[Term]:
    """One label a line, or a table with `label` and optionally `id`, `definition` and `context`."""
    return _terms(open_source(path).file)


def parse_terms(text: str) -> list[Term]:
    """Pasted text, in any form that `read_terms` takes."""
    if not text.strip():
        raise InputError("No terms were given. Write one label a line.")
    # Unlike a download, a paste that stops in the middle of a row is whole.
    return _terms(text_file(text + "\n", "the pasted text"))


def read_rows(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a table with a header, keyed by its names in lower case."""
    file = open_source(path).file
    wanted = {spelled(column): column.lower() for column in required}
    grids = grids_of(file)
    table = find_table(grids, lambda header: len(wanted.keys() & set(map(spelled, header))))
    if table is None:
        widest = max(grids, key=lambda grid: grid.usual_width)
        table = table_under(widest, next(iter(widest.first_rows), Row(0, [])))
    keys = [wanted.get(spelled(cell), cell.lower()) for cell in table.header]
    for column in wanted.values():
        if keys.count(column) != 1:
            fault = "more than one" if column in keys else "no"
            raise InputError(
                f"{table.name} has {fault} column '{column}'; its header holds {listed(table.header)}. "
                f"It needs a header with: {', '.join(required)}."
            )
    rows = _with_closing_rows(table, [keys.index(column) for column in wanted.values()])
    return [{key: one_line(cell) for key, cell in zip(keys, row.cells, strict=True) if key} for row in rows]


def _with_closing_rows(table: Table, needed: list[int]) -> list[Row]:
    """A skipped row cannot be reported here, so one that looks like a note stays if it could be data."""
    return [*table.rows, *(row for row in table.skipped if all(row.cells[at] for at in needed))]


def _terms(file: File) -> list[Term]:
    grids = grids_of(file)
    table = find_table(grids, _known) or _without_header(file, grids)
    if len(table.header) == 1 and grids[0].separator and len(grids) > 1:
        table = _lines(file, after=table.rows[0].line - 1) if table.rows else table
    columns = assign(table.header, {}, _TERM_ROLES, table.name)
    positions = {role: position for role, _, position in reversed(columns.translated)} | columns.roles
    if "label" not in positions:
        raise InputError(f"{table.name} has no column of labels among {listed(table.header)}. Call it 'label'.")

    terms: list[Term] = []
    lines: dict[str, int] = {}
    for number, (line, cells) in enumerate(_with_closing_rows(table, [positions["label"]]), 1):
        values = {role: one_line(cells[positions[role]]) if role in positions else "" for role in _TERM_ROLES}
        term = Term(**values | {"id": values["id"] or str(number)})
        if not term.label:
            raise InputError(f"{place(table.name, line)} has no label. Fill it in or delete the row.")
        limits.check_label(max(term.label, term.id, key=len), place(table.name, line))
        if lines.setdefault(term.id, line) != line:
            raise InputError(
                f"{table.name}: lines {lines[term.id]} and {line} both have the id '{term.id}'. "
                "Give each term its own id, or leave the ids out."
            )
        terms.append(term)
    if not terms:
        raise InputError(f"{table.name} holds no terms. Write one label a line.")
    return terms


def _known(header: list[str]) -> int:
    roles = {found[0] for found in map(role_of, header) if found}
    if len(roles) > 1 and roles & set(_TERM_ROLES):
        return len(roles)
    brief = all(len(cell.split()) <= 4 for cell in header)
    return int(brief and any(spelled(cell) in _LONE_HEADERS for cell in header))


def _without_header(file: File, grids: list[Grid]) -> Table:
    """A label and perhaps a definition on each row. Labels hold commas, so those separate nothing."""
    grid = next((grid for grid in grids if grid.first_rows), grids[0])
    rows = grid.all_rows()
    if rows and rows[0].line == 0:
        return table_under(grid, rows[0])
    used = sorted({position for row in rows for position, cell in enumerate(row.cells) if cell})
    if len(used) > 2 or (len(used) == 2 and all(row.cells[used[0]].isdecimal() for row in rows)):
        raise InputError(
            f"{grid.name} has {len(used)} columns and no header that is understood. "
            "Add a first row that names them: label, and optionally id, definition, context."
        )
    if grid.separator and len(used) < 2:
        return _lines(file, after=0)
    cells = [Row(line, [(row[at:] or [""])[0] for at in used] + [""] * (2 - len(used))) for line, row in rows]
    return Table(grid.name, ["label", "definition"], cells)


def _lines(file: File, after: int) -> Table:
    rows = []
    for line, text in enumerate(file.text().split("\n"), 1):
        label = one_line(text)
        if line > after and label.strip(",;") and not label.startswith("# "):
            rows.append(Row(line, [unquoted(label)]))
    return Table(file.name, ["label"], rows)

"""Term lists, and the other small tables that commands take."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import File, open_source, text_file
from taxo_platform.formats.tables.columns import assign, listed, role_of, spelled
from taxo_platform.formats.tables.grid import Grid, Row, find_header, grids_of, rows_under, unquoted
from taxo_platform.formats.tidy import one_line

_TERM_ROLES = ("id", "label", "definition", "context")
# Alone on a first line, any other word is more likely a term than a header.
_LONE_HEADERS = {"label", "labels", "term", "terms", "name", "names", "new terms", "preferred label"}

# The name of a file or sheet, its header, and its rows, each with whether it looks like a closing note.
_Listing = tuple[str, list[str], Iterator[tuple[Row, bool]]]


def read_terms(path: Path) -> list[Term]:
    """One label a line, or a table with `label` and optionally `id`, `definition` and `context`."""
    return _with_unique_ids(open_source(path).file)


def iter_terms(path: Path) -> Iterator[Term]:
    """The terms of `read_terms`, streamed unless the file is a workbook or a JSON array. Ids may repeat."""
    return (term for _, _, term in _terms(open_source(path).file))


def parse_terms(text: str) -> list[Term]:
    """Pasted text, in any form that `read_terms` takes."""
    if not text.strip():
        raise InputError("No terms were given. Write one label a line.")
    # Unlike a download, a paste that stops in the middle of a row is whole.
    return _with_unique_ids(text_file(text + "\n", "the pasted text"))


def read_rows(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a table with a header, keyed by its names in lower case."""
    return [row for _, row in read_numbered_rows(path, required)]


def read_numbered_rows(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The rows of `read_rows`, each after the number of its line."""
    wanted = {spelled(column): column.lower() for column in required}
    grids = grids_of(open_source(path).file)
    if found := find_header(grids, lambda header: len(wanted.keys() & set(map(spelled, header)))):
        grid, header, _ = found
    else:
        grid = max(grids, key=lambda grid: grid.usual_width)
        header = next(iter(grid.first_rows), Row(0, []))
    keys = [wanted.get(spelled(cell), cell.lower()) for cell in header.cells]
    for column in wanted.values():
        if keys.count(column) != 1:
            fault = "more than one" if column in keys else "no"
            raise InputError(
                f"{grid.name} has {fault} column '{column}'; its header holds {listed(header.cells)}. "
                f"It needs a header with: {', '.join(required)}."
            )
    rows = _with_closing_rows(rows_under(grid, header), [keys.index(column) for column in wanted.values()])
    return [(line, {key: one_line(cell) for key, cell in zip(keys, cells, strict=True) if key}) for line, cells in rows]


def _with_closing_rows(rows: Iterable[tuple[Row, bool]], needed: list[int]) -> Iterator[Row]:
    """A skipped row cannot be reported here, so one that looks like a note stays if it could be data."""
    return (row for row, is_note in rows if not is_note or all(row.cells[at] for at in needed))


def _with_unique_ids(file: File) -> list[Term]:
    terms: list[Term] = []
    lines: dict[str, int] = {}
    for name, line, term in _terms(file):
        if lines.setdefault(term.id, line) != line:
            raise InputError(
                f"{name}: lines {lines[term.id]} and {line} both have the id '{term.id}'. "
                "Give each term its own id, or leave the ids out."
            )
        terms.append(term)
    return terms


def _terms(file: File) -> Iterator[tuple[str, int, Term]]:
    """Each term, after the name of its file or sheet and its line."""
    name, header, rows = _listing(file)
    columns = assign(header, {}, _TERM_ROLES, name)
    positions = {role: position for role, _, position in reversed(columns.translated)} | columns.roles
    if "label" not in positions:
        raise InputError(f"{name} has no column of labels among {listed(header)}. Call it 'label'.")

    number = 0
    for number, (line, cells) in enumerate(_with_closing_rows(rows, [positions["label"]]), 1):
        key, label, *texts = [one_line(cells[positions[role]]) if role in positions else "" for role in _TERM_ROLES]
        if not label:
            raise InputError(f"{place(name, line)} has no label. Fill it in or delete the row.")
        limits.check_label(max(label, key, key=len), place(name, line))
        yield name, line, Term(key or str(number), label, *texts)
    if not number:
        raise InputError(f"{name} holds no terms. Write one label a line.")


def _listing(file: File) -> _Listing:
    grids = grids_of(file)
    found = find_header(grids, _known)
    if found is None:
        return _without_header(file, next((grid for grid in grids if grid.first_rows), grids[0]))
    grid, header, _ = found
    rows = rows_under(grid, header)
    if len(header.cells) == 1 and grid.separator and len(grids) > 1:
        # Going through every row finds those that have more cells than the header.
        first = min((row.line for row, _ in rows), default=0)
        if first:
            return _lines(file, after=first - 1)
    return grid.name, header.cells, rows


def _known(header: list[str]) -> int:
    roles = {found[0] for found in map(role_of, header) if found}
    if len(roles) > 1 and roles & set(_TERM_ROLES):
        return len(roles)
    brief = all(len(cell.split()) <= 4 for cell in header)
    return int(brief and any(spelled(cell) in _LONE_HEADERS for cell in header))


def _without_header(file: File, grid: Grid) -> _Listing:
    """A label and perhaps a definition on each row. Labels hold commas, so those separate nothing."""
    if grid.first_rows and grid.first_rows[0].line == 0:
        return grid.name, grid.first_rows[0].cells, rows_under(grid, grid.first_rows[0])
    used = sorted({position for row in grid.all_rows() for position, cell in enumerate(row.cells) if cell})
    if len(used) > 2 or (len(used) == 2 and all(row.cells[used[0]].isdecimal() for row in grid.all_rows())):
        raise InputError(
            f"{grid.name} has {len(used)} columns and no header that is understood. "
            "Add a first row that names them: label, and optionally id, definition, context."
        )
    if grid.separator and len(used) < 2:
        return _lines(file, after=0)
    rows = (Row(line, [(cells[at:] or [""])[0] for at in used]) for line, cells in grid.all_rows())
    return grid.name, ["label", "definition"][: len(used) or 1], ((row, False) for row in rows)


def _lines(file: File, after: int) -> _Listing:
    labels = enumerate(map(one_line, file.text_lines()), 1)
    rows = (
        (Row(line, [unquoted(label)]), False)
        for line, label in labels
        if line > after and label.strip(",;") and not label.startswith("# ")
    )
    return file.name, ["label"], rows

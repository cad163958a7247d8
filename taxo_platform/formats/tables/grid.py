"""The cells of a table, from delimited text, a workbook or JSON records, and the search for its header."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Any, NamedTuple

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import File, parse_json

# Text that a spreadsheet would run as a formula, behind any apostrophes that guard it.
FORMULA = re.compile(r"'*[=+\-@\t\r\n]")
_SEPARATORS = "\t,;|"
_HEADER_SEARCH_ROWS = 200
_COMMENT = re.compile(r"#+(\s|$)")
_JSON_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*"')
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\n')


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    # Each is as wide as the header, and none is blank.
    rows: list[Row]
    # Rows under the header that are no data, such as a closing note.
    skipped: Sequence[Row] = ()
    # Sheets that have such a header too.
    other_sheets: Sequence[str] = ()


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet, or its text split at one separator."""

    name: str
    first_rows: list[Row]
    all_rows: Callable[[], list[Row]]
    separator: str = ""

    @property
    def usual_width(self) -> int:
        widths = Counter(len(row.cells) for row in self.first_rows)
        return max(widths, key=lambda width: (widths[width], width), default=0)


def grids_of(file: File) -> list[Grid]:
    if file.is_workbook:
        return _sheets(file)
    text = file.text().replace("\0", "")
    if _JSON_RECORDS.match(text):
        rows = _records(text, file.name)
        return [Grid(file.name, rows[:1], rows.copy)]
    separators = _SEPARATORS
    if hint := _SEPARATOR_HINT.match(text):
        separators, text = hint[1], text[hint.end() - 1 :]
    return [_delimited(text, separator, file.name) for separator in separators]


def find_table(grids: Sequence[Grid], known: Callable[[list[str]], int]) -> Table | None:
    found = find_header(grids, known)
    return table_under(*found) if found else None


def find_header(grids: Sequence[Grid], known: Callable[[list[str]], int]) -> tuple[Grid, Row, list[str]] | None:
    """The row in which `known` counts the most column names, its grid, and other sheets with such a row."""
    best: dict[int, tuple[tuple[int, bool], Row]] = {}
    for number, grid in enumerate(grids):
        width, data_rows = grid.usual_width, 0
        filled = {row.line for row in grid.first_rows}
        for line, cells in grid.first_rows:
            header = [cells[0].lstrip("#").strip(), *cells[1:]]
            score = (known(header), len(header) > 1)
            # A lone "name" among the terms of a list is a term, unless it stands apart under a title.
            under_title = data_rows == 1 and line - 1 not in filled and line + 1 in filled
            likely = score[0] > 1 or not data_rows or under_title
            if score[0] and likely and (number not in best or score > best[number][0]):
                best[number] = score, Row(line, header)
            # Titles and comments are narrower than data, and no header comes after the data has begun.
            data_rows += sum(map(bool, cells)) >= width and not cells[0].startswith("#")
            if data_rows > (0 if number in best else 10):
                break
    if not best:
        return None
    chosen = max(best, key=lambda number: best[number][0])
    grid, (score, header_row) = grids[chosen], best[chosen]
    others = [grids[n].name for n in best if n != chosen and not grid.separator and best[n][0] == score]
    return grid, header_row, others


def table_under(grid: Grid, header_row: Row, other_sheets: Sequence[str] = ()) -> Table:
    header, width = header_row.cells, len(header_row.cells)
    rows, skipped = [], []
    for row in grid.all_rows():
        line, cells = row
        if line <= header_row.line or cells == header:
            continue
        if _COMMENT.match(cells[0]) and not any(cells[1:]):
            continue
        if len(cells) > width and any(cells[width:]) and grid.separator:
            raise InputError(
                f"{place(grid.name, line)} has {len(cells)} cells, but the header has {width}. "
                f"Put quotes around text that holds {grid.separator!r}, or name the extra column."
            )
        rows.append(row if len(cells) == width else Row(line, (cells + [""] * width)[:width]))
    if closing := _closing_notes(rows):
        rows, skipped = rows[:-closing], rows[-closing:]
    return Table(grid.name, header, rows, skipped, other_sheets)


def _closing_notes(rows: list[Row]) -> int:
    """How many last rows are lone cells that stand apart, under a table whose other rows are all fuller."""
    count = 0
    while count < len(rows) and sum(map(bool, rows[-1 - count].cells)) == 1:
        count += 1
    if not 0 < count < len(rows) or rows[-count].line == rows[-count - 1].line + 1:
        return 0
    body = rows[:-count]
    spaced_out = len(body) > 1 and body[-1].line > body[-2].line + 1
    return 0 if spaced_out or any(sum(map(bool, row.cells)) == 1 for row in body) else count


def _delimited(text: str, separator: str, name: str) -> Grid:
    def split(source: str, **dialect: Any) -> Iterator[Row]:
        reader = csv.reader(io.StringIO(source), delimiter=separator, skipinitialspace=True, **dialect)
        line = 1
        try:
            for raw in reader:
                cells = [cell.strip() for cell in (raw if separator == "\t" else map(_unguarded, raw))]
                if any(cells):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{place(name, line)}: a quoted cell is not closed, or is too long ({error}). "
                'The file may be cut short; otherwise write a quote inside a cell as "".'
            ) from None

    def all_rows() -> list[Row]:
        try:
            rows = list(split(text, strict=True))
        except InputError:
            if separator != "\t":
                raise
            # Tab-separated files are often written with no quoting at all.
            rows = list(split(text, quoting=csv.QUOTE_NONE))
        widths = {len(row.cells) for row in rows[-50:-1]}
        if len(rows) > 5 and not text.endswith("\n") and len(widths) == 1 and len(rows[-1].cells) < min(widths):
            raise InputError(
                f"{place(name, rows[-1].line)}: the file ends in the middle of a row, so it seems cut short. "
                "Download it again, or end the row with a line break."
            )
        return rows

    # The sample is shorter than the csv module's limit on a cell, so that splitting it cannot fail.
    return Grid(name, list(islice(split(text[:100_000]), _HEADER_SEARCH_ROWS)), all_rows, separator)


def unquoted(line: str) -> str:
    """A line as its one cell, since one column saved as CSV has quotes around cells that hold a comma."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', line)
    return _unguarded(quoted[1].replace('""', '"') if quoted else line)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _records(text: str, name: str) -> list[Row]:
    if text.lstrip().startswith("["):
        records = list(enumerate(parse_json(text, name), 1))
    elif re.match(r"\s*\{\s*\n", text):
        records = [(1, parse_json(text, name))]
    else:
        lines = enumerate(text.split("\n"), 1)
        records = [(line, parse_json(record, name, line)) for line, record in lines if record.strip()]
    for line, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{name}: record {line} is not a JSON object. Give one object a line.")
    header = list(dict.fromkeys(key for _, record in records for key in record))
    rows = [Row(line, [_cell_text(record.get(key)) for key in header]) for line, record in records]
    return [Row(0, header), *(row for row in rows if any(row.cells))]


def _sheets(file: File) -> list[Grid]:
    import openpyxl

    grids = []
    try:
        # Its warnings are about styles and extensions, which are not read.
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(file.content()), read_only=True, data_only=True)
            for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
                # Some programs declare a wrong extent, which would hide rows.
                sheet.reset_dimensions()
                lines = ([_shown(cell) for cell in cells] for cells in sheet.iter_rows())
                rows = [Row(line, cells) for line, cells in enumerate(lines, 1) if any(cells)]
                width = max((len(row.cells) for row in rows), default=0)
                for row in rows:
                    row.cells.extend([""] * (width - len(row.cells)))
                name = f"{file.name}, sheet '{sheet.title}'"
                grids.append(Grid(name, rows[:_HEADER_SEARCH_ROWS], rows.copy))
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, IndexError, SyntaxError, OSError) as error:
        raise InputError(f"{file.name} is not a sound XLSX workbook ({error}). Save it as XLSX or CSV.") from None
    return grids


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it, for codes such as 007 that are stored as numbers."""
    value = cell.value
    digits = re.fullmatch(r"0+(?:\.(0+))?", cell.number_format or "") if type(value) in (int, float) else None
    if digits and (digits[1] or value == int(value)):
        return f"{value:0{len(digits[0])}.{len(digits[1] or '')}f}"
    return _cell_text(value)


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return "|".join(map(_cell_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value).replace("\0", "").encode(errors="replace").decode().strip()

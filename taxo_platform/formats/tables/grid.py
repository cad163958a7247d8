"""The cells of a table, from delimited text, a workbook or JSON records, and the search for its header."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import place
from taxo_platform.formats.files import File, parse_json

# Text that a spreadsheet would run as a formula, behind any apostrophes that guard it.
FORMULA = re.compile(r"'*[=+\-@\t\r\n]")
_SEPARATORS = "\t,;|"
_HEADER_SEARCH_ROWS = 200
# Shorter than the csv module's limit on a cell, so that splitting the sample cannot fail.
_SAMPLE_LENGTH = 100_000
_MOST_CLOSING_NOTES = 1_000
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
    # Where the table stands in its file. JSON records and tables without a header have it on line 0.
    header_line: int = 0
    separator: str = ""
    sheet_title: str = ""


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet, or its text split at one separator."""

    name: str
    first_rows: list[Row]
    # Each call starts again from the top. Text is streamed.
    all_rows: Callable[[], Iterator[Row]]
    separator: str = ""
    sheet_title: str = ""

    @property
    def usual_width(self) -> int:
        widths = Counter(len(row.cells) for row in self.first_rows)
        return max(widths, key=lambda width: (widths[width], width), default=0)


def grids_of(file: File) -> list[Grid]:
    if file.is_workbook:
        return _sheets(file)
    sample = _sample(file)
    if _JSON_RECORDS.match(sample):
        return [_records(file, sample)]
    hint = _SEPARATOR_HINT.match(sample)
    return [_delimited(file, sample, separator, bool(hint)) for separator in (hint[1] if hint else _SEPARATORS)]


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
    rows: list[Row] = []
    notes: list[Row] = []
    for row, is_note in rows_under(grid, header_row):
        (notes if is_note else rows).append(row)
    line, header = header_row
    return Table(grid.name, header, rows, notes, other_sheets, line, grid.separator, grid.sheet_title)


def rows_under(grid: Grid, header_row: Row) -> Iterator[tuple[Row, bool]]:
    """Each row, and whether it is a closing note: a lone cell that stands apart, under rows that are all fuller."""
    held: list[Row] = []
    last_line, spaced_out, all_fuller = 0, True, True
    for row in _fitted_rows(grid, header_row):
        lone = all_fuller and sum(map(bool, row.cells)) == 1
        apart = bool(last_line) and row.line > last_line + 1
        if lone and (held or (apart and not spaced_out)) and len(held) < _MOST_CLOSING_NOTES:
            held.append(row)
            continue
        all_fuller &= not (lone or held)
        while held:
            yield held.pop(0), False
        yield row, False
        last_line, spaced_out = row.line, apart
    yield from ((row, True) for row in held)


def _fitted_rows(grid: Grid, header_row: Row) -> Iterator[Row]:
    header, width = header_row.cells, len(header_row.cells)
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
        yield row if len(cells) == width else Row(line, (cells + [""] * width)[:width])


def _lines(file: File) -> Iterator[str]:
    return (line.replace("\0", "") for line in file.text_lines())


def _sample(file: File) -> str:
    lines, length = [], 0
    for line in _lines(file):
        lines.append(line)
        length += len(line)
        if length >= _SAMPLE_LENGTH:
            break
    return "".join(lines)[:_SAMPLE_LENGTH]


def _delimited(file: File, sample: str, separator: str, hinted: bool) -> Grid:
    def split(lines: Iterable[str], **dialect: Any) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
        line = 1
        try:
            for raw in reader:
                cells = [cell.strip() for cell in (raw if separator == "\t" else map(_unguarded, raw))]
                if any(cells) and not (hinted and line == 1):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{place(file.name, line)}: a quoted cell is not closed, or is too long ({error}). "
                'The file may be cut short; otherwise write a quote inside a cell as "".'
            ) from None

    @cache
    def dialect() -> dict[str, Any]:
        try:
            if separator == "\t":
                deque(csv.reader(_lines(file), delimiter=separator, skipinitialspace=True, strict=True), maxlen=0)
        except csv.Error:
            # Tab-separated files are often written with no quoting at all.
            return {"quoting": csv.QUOTE_NONE}
        return {"strict": True}

    def all_rows() -> Iterator[Row]:
        ended = True

        def lines() -> Iterator[str]:
            nonlocal ended
            for line in _lines(file):
                ended = line.endswith("\n")
                yield line

        widths: deque[int] = deque(maxlen=49)
        for row in split(lines(), **dialect()):
            if not ended and len(widths) >= 5 and len(set(widths)) == 1 and len(row.cells) < widths[0]:
                raise InputError(
                    f"{place(file.name, row.line)}: the file ends in the middle of a row, so it seems cut short. "
                    "Download it again, or end the row with a line break."
                )
            widths.append(len(row.cells))
            yield row

    return Grid(file.name, list(islice(split(io.StringIO(sample)), _HEADER_SEARCH_ROWS)), all_rows, separator)


def unquoted(line: str) -> str:
    """A line as its one cell, since one column saved as CSV has quotes around cells that hold a comma."""
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', line)
    return _unguarded(quoted[1].replace('""', '"') if quoted else line)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _records(file: File, sample: str) -> Grid:
    def numbered() -> Iterable[tuple[int, Any]]:
        if sample.lstrip().startswith("["):
            return enumerate(parse_json("".join(_lines(file)), file.name), 1)
        if re.match(r"\s*\{\s*\n", sample):
            return [(1, parse_json("".join(_lines(file)), file.name))]
        lines = enumerate(_lines(file), 1)
        return ((line, parse_json(text.rstrip(), file.name, line)) for line, text in lines if text.strip())

    keys: dict[str, None] = {}
    for line, record in numbered():
        if not isinstance(record, dict):
            raise InputError(f"{file.name}: record {line} is not a JSON object. Give one object a line.")
        keys.update(dict.fromkeys(record))
    header = Row(0, list(keys))

    def all_rows() -> Iterator[Row]:
        yield header
        rows = (Row(line, [_cell_text(record.get(key)) for key in keys]) for line, record in numbered())
        yield from (row for row in rows if any(row.cells))

    return Grid(file.name, [header], all_rows)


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
                grids.append(Grid(name, rows[:_HEADER_SEARCH_ROWS], rows.__iter__, sheet_title=sheet.title))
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

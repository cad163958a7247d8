"""Writing tables as TSV, CSV, JSON Lines or XLSX."""

import csv
import json
import math
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.tables.grid import FORMULA

Rows = Iterable[Sequence[object]]

_XLSX_ROWS = 1_048_576
_XLSX_CELL_LENGTH = 32_767


def check_output(path: Path) -> None:
    """Fail before the work is done if its result could not be written."""
    if path.suffix.lower() not in TABLE_WRITERS:
        raise InputError(f"The format of {path} is unknown. End its name with one of: {', '.join(TABLE_WRITERS)}.")
    _check_writable(path)


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Write in the format that the ending names. The file appears whole or not at all."""
    check_output(path)
    with whole_or_nothing(path) as unfinished:
        TABLE_WRITERS[path.suffix.lower()](unfinished, columns, rows)


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """A file to write to, which takes the place of `path` if all goes well."""
    _check_writable(path)
    unfinished = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield unfinished
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from None
    finally:
        unfinished.unlink(missing_ok=True)


def _check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written. Choose a file name in a folder that you may write to.")


def guarded(value: object) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    text = _text(value)
    return f"'{text}" if FORMULA.match(text) and not _is_number(value) else text


def xlsx_text(value: object) -> str:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    text = ILLEGAL_CHARACTERS_RE.sub("", _text(value))
    if len(text) > _XLSX_CELL_LENGTH:
        raise InputError(f"'{text[:40]}...' is too long for an XLSX cell. Write TSV or CSV instead.")
    return text


def write_tsv(stream: TextIO, columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        cells = [_text(value) for value in row]
        # The csv module quotes only the line ending that it writes, but readers end a row at either.
        if any("\r" in cell for cell in cells):
            csv.writer(stream, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(cells)
        else:
            writer.writerow(cells)


def _tsv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_tsv(stream, columns, rows)


def _csv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(guarded, columns))
        writer.writerows(map(guarded, row) for row in rows)


def _json_lines(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        for row in rows:
            record = dict(zip(columns, map(_json_value, row), strict=True))
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def _xlsx(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if value is None or isinstance(value, bool) or _is_number(value):
            return value
        written = WriteOnlyCell(sheet, xlsx_text(value))
        # openpyxl takes text that starts with "=" for a formula.
        written.data_type = "s"
        return written

    try:
        sheet.append([cell(column) for column in columns])
        for number, row in enumerate(rows, 2):
            if number > _XLSX_ROWS:
                raise InputError(f"An XLSX sheet holds at most {_XLSX_ROWS:,} rows. Write TSV or CSV instead.")
            sheet.append([cell(value) for value in row])
    finally:
        # Saving is also what removes the sheet's own temporary file.
        workbook.save(path)


def _is_number(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, float | Decimal) and math.isfinite(value))


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        return "|".join(map(_text, value))
    if isinstance(value, Mapping):
        return json.dumps(_json_value(value), ensure_ascii=False)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _json_value(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else _text(value)


TABLE_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".tsv": _tsv,
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".xlsx": _xlsx,
}

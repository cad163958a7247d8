"""Writing a source table's changed rows back into its delimited text, JSON records or workbook."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from taxo_platform.formats.export.placement import spliced
from taxo_platform.formats.export.plan import Plan, ending_in_line_break
from taxo_platform.formats.files import File
from taxo_platform.formats.output import guarded, xlsx_text
from taxo_platform.formats.tables.grid import Table

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,14}")
# Parts of a workbook that openpyxl does not write again.
_UNKEPT_PARTS = {
    "xl/charts/": "charts",
    "xl/media/": "pictures",
    "xl/vbaProject": "macros",
    "xl/slicers/": "slicers",
    "xl/threadedComments/": "comment threads",
}


class Line(NamedTuple):
    """A row of the result."""

    # The source's row that it starts as a copy of.
    origin: int | None
    # Whether it keeps that row's place.
    stays: bool
    # New texts, by the position of their column.
    cells: dict[int, str]


def save_table(path: Path, plan: Plan, table: Table, header: list[str], lines: list[Line], *, ordered: bool) -> None:
    assert plan.original
    file = plan.original.file
    if file.is_workbook:
        _save_workbook(path, plan, file, table, header, lines if ordered else _in_old_places(lines))
    elif table.separator:
        plan.save_like_original(path, _delimited(file.text(), table, header, lines))
    else:
        plan.save_like_original(path, _records(file.text(), table, header, lines))


def _delimited(text: str, table: Table, header: list[str], lines: list[Line]) -> str:
    source = text.removesuffix("\n").split("\n")
    separator, gained = table.separator, header[len(table.header) :]
    starts = [row.line - 1 for row in table.rows]
    spans = [_span(source, *bounds, separator) for bounds in zip(starts, [*starts[1:], len(source)], strict=True)]

    def cell(text: str) -> str:
        if separator == "\t":
            # Quotes inside a cell are left alone, as many tab-separated files have no quoting at all.
            needs_quotes = text.startswith('"') or "\t" in text or "\n" in text
        else:
            needs_quotes = any(character in text for character in f'{separator}"\n')
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    def spelled(line: Line) -> str | None:
        if line.stays and not line.cells and line.origin is not None:
            return "\n".join(source[at] for at in spans[line.origin]) + separator * len(gained) if gained else None
        cells = [] if line.origin is None else _raw_cells(source, spans[line.origin], table, line.origin)
        cells += [""] * (len(header) - len(cells))
        for at, new in line.cells.items():
            cells[at] = new if separator == "\t" else guarded(new)
        return separator.join(map(cell, cells))

    if gained:
        end = _span(source, table.header_line - 1, starts[0], separator)[-1]
        source[end] = separator.join([source[end], *map(cell, gained)])
    rows = [(line.origin if line.stays else None, spelled(line)) for line in lines]
    return ending_in_line_break(spliced(source, spans, rows))


def _span(source: Sequence[str], start: int, limit: int, separator: str) -> range:
    """The lines of a row, of which a quoted cell can make several."""
    if '"' not in source[start]:
        return range(start, start + 1)
    reader = csv.reader(source[start:limit], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        next(reader)
    except csv.Error:
        return range(start, start + 1)
    return range(start, start + reader.line_num)


def _raw_cells(source: Sequence[str], span: range, table: Table, origin: int) -> list[str]:
    """A row's cells with the spaces and the apostrophes that reading takes off."""
    cells = next(csv.reader((f"{source[at]}\n" for at in span), delimiter=table.separator))
    read = table.rows[origin].cells
    agree = all(known in cell for cell, known in zip(cells, read, strict=False)) and not any(cells[len(read) :])
    return cells[: len(read)] if agree else list(read)


def _records(text: str, table: Table, header: list[str], lines: list[Line]) -> str:
    source = text.removesuffix("\n").split("\n")
    is_array = text.lstrip().startswith("[") or source[0].strip() == "{"
    if is_array:
        parsed = json.loads(text)
        source = [json.dumps(record) for record in (parsed if isinstance(parsed, list) else [parsed])]
    records = [json.loads(source[row.line - 1]) for row in table.rows]
    kinds = {key: type(value) for record in records for key, value in record.items() if value is not None}

    def spelled(line: Line) -> str | None:
        if line.stays and not line.cells:
            return None
        record = {} if line.origin is None else dict(records[line.origin])
        record |= {header[at]: _typed(line.cells[at], kinds.get(header[at])) for at in sorted(line.cells)}
        return json.dumps(record, ensure_ascii=False)

    spans = [range(row.line - 1, row.line) for row in table.rows]
    result = spliced(source, spans, [(line.origin if line.stays else None, spelled(line)) for line in lines])
    if is_array:
        return json.dumps(list(map(json.loads, result)), ensure_ascii=False, indent=2) + "\n"
    return ending_in_line_break(result)


def _typed(text: str, kind: type | None) -> object:
    """A value of the kind that its column holds."""
    if kind is list:
        return list(filter(None, text.split("|")))
    if kind is bool:
        return text == "true"
    return int(text) if kind is int and _WHOLE_NUMBER.fullmatch(text) else text or None


def _in_old_places(lines: list[Line]) -> list[Line]:
    """Formulas point at a workbook's rows, so where order says nothing, rows stay and new ones come last."""
    held = {line.origin: line for line in lines if line.stays}
    added = []
    for line in lines:
        if line.origin is not None and line.origin not in held:
            held[line.origin] = line._replace(stays=True)
        elif not line.stays:
            added.append(line)
    return [*sorted(held.values(), key=lambda line: line.origin or 0), *added]


def _save_workbook(path: Path, plan: Plan, file: File, table: Table, header: list[str], lines: list[Line]) -> None:
    import openpyxl
    from openpyxl.formula.translate import Translator

    content = io.BytesIO(file.content())
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(content, rich_text=True)
    sheet = workbook[table.sheet_title]
    _warn_of_unkept(plan, workbook, zipfile.ZipFile(content).namelist())
    numbers = [row.line for row in table.rows]
    targets = _target_rows(lines, numbers)
    if (extra := max(targets) - numbers[-1]) > 0 and table.skipped:
        sheet.insert_rows(numbers[-1] + 1, extra)
    columns = range(1, len(header) + 1)
    kinds = {at: type(cell.value) for n in numbers[:50] for at in columns if (cell := sheet.cell(n, at)).value}

    changed = [
        (line, to) for line, to in zip(lines, targets, strict=True) if line.cells or not _is_at(line, to, numbers)
    ]
    emptied = set(numbers).difference(targets)
    _unmerge(sheet, emptied.union(to for _, to in changed))
    # A new row looks like the last one. All are copied before any is overwritten.
    models = [
        [copy(sheet.cell(numbers[-1 if line.origin is None else line.origin], at)) for at in columns]
        for line, _ in changed
    ]
    for number in emptied:
        for at in columns:
            sheet.cell(number, at).value = None
    for (line, number), cells in zip(changed, models, strict=True):
        for at, model in zip(columns, cells, strict=True):
            cell = sheet.cell(number, at)
            cell._style = copy(model._style)
            if at - 1 in line.cells:
                _set(cell, _typed(xlsx_text(line.cells[at - 1]), int if kinds.get(at) is int else None))
            elif model.data_type == "f" and isinstance(model.value, str):
                cell.value = Translator(model.value, model.coordinate).translate_formula(cell.coordinate)
            elif model.row != number:
                _set(cell, None if line.origin is None else model.value)
    for at in columns[len(table.header) :]:
        sheet.cell(table.header_line, at).value = header[at - 1]
    workbook.save(path)


def _is_at(line: Line, number: int, numbers: Sequence[int]) -> bool:
    return line.origin is not None and numbers[line.origin] == number


def _target_rows(lines: Sequence[Line], numbers: Sequence[int]) -> list[int]:
    """The sheet's row for each line: its own, unless the lines before it have pushed it down."""
    targets = [numbers[0] - 1]
    for line in lines:
        own = numbers[line.origin] if line.stays and line.origin is not None else 0
        targets.append(max(own, targets[-1] + 1))
    return targets[1:]


def _set(cell: Any, value: object) -> None:
    cell.value = value
    if isinstance(value, str):
        # openpyxl takes text that starts with "=" for a formula.
        cell.data_type = "s"


def _unmerge(sheet: Any, numbers: set[int]) -> None:
    for merged in list(sheet.merged_cells.ranges):
        if not numbers.isdisjoint(range(merged.min_row, merged.max_row + 1)):
            sheet.unmerge_cells(merged.coord)


def _warn_of_unkept(plan: Plan, workbook: Any, parts: Sequence[str]) -> None:
    lost = [name for start, name in _UNKEPT_PARTS.items() if any(part.startswith(start) for part in parts)]
    plan.warn_of(lost, "The workbook keeps its sheets, cells and styles, but may lose its")
    calculated = [
        sheet.title
        for sheet in workbook.worksheets
        if any(cell.data_type == "f" for row in sheet.iter_rows() for cell in row)
    ]
    plan.warn_of(calculated, "Formulas show no results until a spreadsheet saves the file again, on the sheets")

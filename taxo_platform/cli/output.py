"""Tables for people on a terminal, as TSV in a pipe, and in files."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, islice
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from taxo_platform.domain.table import Table
from taxo_platform.progress import log

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_ROWS_ON_A_TERMINAL = 2000


def show(table: Table, output: Path | None = None, *, for_people: Table | None = None) -> None:
    """`for_people` is a narrower form of the table, for a terminal."""
    shown = for_people if for_people and not output and sys.stdout.isatty() else table
    show_rows(shown.columns, shown.rows, output)


def show_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], output: Path | None) -> None:
    from taxo_platform.formats import write_table, write_tsv

    if output:
        counter = count()
        write_table(output, columns, (row for row, _ in zip(rows, counter, strict=False)))
        log.info("Wrote %s rows to %s", f"{next(counter):,}", output)
    elif sys.stdout.isatty():
        draw(Table(columns, list(islice(rows, _ROWS_ON_A_TERMINAL + 1))))
    else:
        write_tsv(sys.stdout, columns, rows)


def draw(table: Table) -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        drawn.add_column(Text(printable(column)), overflow="fold")
    for row in table.rows[:_ROWS_ON_A_TERMINAL]:
        drawn.add_row(*(Text(printable(_cell(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else 120).print(drawn)
    if len(table.rows) > _ROWS_ON_A_TERMINAL:
        log.info("... and more rows. Get them all with --output, or through a pipe.")


def metrics_table(metrics: Mapping[str, float]) -> Table:
    """Each figure beside that of plain cosine, where there is one."""
    rows = [
        (name, round(value, 4), round(metrics[f"cosine_{name}"], 4) if f"cosine_{name}" in metrics else None)
        for name, value in metrics.items()
        if not name.startswith("cosine_")
    ]
    return Table(("metric", "value", "cosine"), rows)


def say_metrics(metrics: Mapping[str, float]) -> None:
    log.info("%s", ", ".join(f"{name} {round(value, 3):g}" for name, value in metrics.items()))


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Labels come from files and models, and must not be able to steer the terminal."""
    return _CONTROL.sub(" ", text if keep_lines else text.replace("\n", " "))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 3):.12g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)

"""Rows under named columns: what a query gives, and how results are shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def only(self, *columns: str) -> "Table":
        positions = [self.columns.index(column) for column in columns]
        return Table(columns, [[row[position] for position in positions] for row in self.rows])

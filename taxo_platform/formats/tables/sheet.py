"""A table together with the roles of its columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.files import File
from taxo_platform.formats.tables.columns import TAXONOMY_ROLES, Columns, assign, count_known, listed, spelled
from taxo_platform.formats.tables.grid import Row, Table, find_table, grids_of, table_under
from taxo_platform.formats.tidy import one_line

# How databases and spreadsheets write an empty cell.
_NULLS = {"NULL", "\\N", "#N/A"}
_FLOAT_ID = re.compile(r"\d+\.0")


@dataclass(frozen=True)
class Sheet:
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
        if self.has("id"):
            return self.cell(row, "id")
        return self.cell(row, "label") or next(filter(None, self.translated_labels(row)), "")

    def other_columns(self) -> dict[int, str]:
        """The header of each filled column that says something of a concept which is not read."""
        columns, table = self.columns, self.table
        read: set[int | None] = {at for role, at in columns.roles.items() if role != "code"}
        read.update(*columns.levels, (at for _, _, at in columns.translated))
        filled = (at for at in range(len(table.header)) if at not in read and any(row.cells[at] for row in table.rows))
        return {at: table.header[at] or f"unnamed {at + 1}" for at in filled}

    def translated_labels(self, row: Row) -> list[str]:
        return [one_line(row.cells[at]) for role, _, at in self.columns.translated if role == "label"]

    def level_cells(self, row: Row) -> list[str]:
        cells = (one_line(row.cells[position]) for position, _ in self.columns.levels)
        return ["" if cell in _NULLS or cell == "-" else cell for cell in cells]


def open_sheet(file: File, named: Mapping[str, str]) -> Sheet:
    """`named` gives the headers, or the numbers, of the columns that the user chose."""
    for role in named:
        if role not in TAXONOMY_ROLES:
            raise InputError(f"--column has no role '{role}'. The roles are: {', '.join(TAXONOMY_ROLES)}.")
    table = _table(file, named)
    columns = _columns(table, named)
    # Data frames turn whole numbers into 12.0.
    if (at := columns.roles.get("id")) is not None and all(_FLOAT_ID.fullmatch(row.cells[at]) for row in table.rows):
        for row in table.rows:
            row.cells[at] = row.cells[at].removesuffix(".0")
    return Sheet(table, columns)


def _table(file: File, named: Mapping[str, str]) -> Table:
    headers = {role: header for role, header in named.items() if not re.fullmatch(r"[\d, ]*", header)}
    numbered = any(named.values()) and not headers

    def known(header: list[str]) -> int:
        count = count_known(header, headers)
        # One familiar word in a row is as likely to be data.
        return count if count > 1 or (named and not numbered) else 0

    grids = grids_of(file)
    if table := find_table(grids, known):
        return table
    widest = max(grids, key=lambda grid: grid.usual_width)
    if numbered:
        width = max((len(row.cells) for row in widest.all_rows()), default=0)
        return table_under(widest, Row(0, [str(number + 1) for number in range(width)]))
    first = listed(widest.first_rows[0].cells) if widest.first_rows else "nothing"
    raise InputError(
        f"{file.name} has no header that is understood; its first row holds {first}. Name the columns, as in "
        "--column label=HEADER --column parents=HEADER (by number if there is no header), or give --format."
    )


def _columns(table: Table, named: Mapping[str, str]) -> Columns:
    # A hierarchy column that the user names overrules those that are only recognised.
    chosen = {role for role in ("levels", "path", "code", "depth") if named.get(role)}
    overruled = {"parents", "parent_labels", "levels", "path", "depth"} - named.keys() if chosen else set()
    roles_sought = [role for role in TAXONOMY_ROLES if role not in overruled]
    columns = assign(table.header, named, roles_sought, table.name)
    roles = columns.roles
    # A concept has one code, but may have several tree numbers.
    if "code" in roles and "id" not in named and "tree" not in spelled(table.header[roles["code"]]):
        coded_parents = "parents" in roles and "code" in spelled(table.header[roles["parents"]])
        if "id" not in roles or coded_parents:
            roles["id"] = roles["code"]
    if roles.keys() & {"label", "path"} or columns.levels or any(role == "label" for role, _, _ in columns.translated):
        return columns
    if "id" not in roles:
        raise InputError(
            f"{table.name} has no column of labels among {listed(table.header)}. Name it with --column label=HEADER."
        )
    # Classifications often call the name of a code its description.
    if "definition" in roles and "definition" not in named and "desc" in spelled(table.header[roles["definition"]]):
        roles["label"] = roles.pop("definition")
    return columns

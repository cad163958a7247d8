"""Statements, typed examples and known answers, from the files or values that a user gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.statements import IS_A, Statement
from taxo_platform.formats import limits, read_numbered_rows
from taxo_platform.steps.context import Context
from taxo_platform.steps.inputs import File, parts, path_of

if TYPE_CHECKING:
    from taxo_platform.tasks.placement.catalogue import Catalogue

# A file, or rows as mappings from column names to values.
Rows = File | Iterable[Mapping[str, object]]
PAIR = ("child", "parent")
TRIPLE = ("head", "relation", "tail")

_VERDICTS = dict.fromkeys(("true", "yes", "y", "t", "1", "correct"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "incorrect"), False
)
_TYPE_COLUMNS = ("types", "type", "type_id", "type_ids")


def rows_of(context: Context, given: Rows, required: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row with its place, for messages. None lacks a required value."""
    if isinstance(given, str | PathLike):
        rows = [(f"{given}, line {n}", row) for n, row in read_numbered_rows(path_of(context, given), required)]
    else:
        rows = [(f"Row {n}", {key: _cell(value) for key, value in row.items()}) for n, row in enumerate(given, 1)]
    if not rows:
        raise InputError(f"{name_of(given)} holds no rows. It needs a header with {', '.join(required)}, then rows.")
    for place, row in rows:
        for column in required:
            if not row.get(column):
                raise InputError(f"{place} has no {column}. Fill it in or delete the row.")
            limits.check_label(row[column], place)
    return rows


def name_of(given: Rows) -> str:
    return str(given) if isinstance(given, str | PathLike) else "The list"


def statements(context: Context, given: Rows, columns: Sequence[str]) -> dict[str, Statement]:
    """By their ids, or else their numbers."""
    found = {}
    for number, (place, row) in enumerate(rows_of(context, given, columns), 1):
        if (id_ := row.get("id") or str(number)) in found:
            raise InputError(f"{place} repeats the id {id_!r}. Give each row its own, or leave the ids out.")
        found[id_] = _statement(row, columns)
    return found


def verdicts(context: Context, given: Rows, columns: Sequence[str]) -> dict[Statement, bool]:
    """Examples of both kinds. One that stands as both true and false teaches nothing, and is left out."""
    said: dict[Statement, set[bool]] = {}
    for place, row in (rows := rows_of(context, given, [*columns, "holds"])):
        said.setdefault(_statement(row, columns), set()).add(holds(place, row))
    if len(kinds := set().union(*said.values())) < 2:
        only = str(kinds.pop()).lower()
        raise InputError(f"{rows[0][0]}, and every example after it, is {only}. Give both true and false examples.")
    return {statement: found.pop() for statement, found in said.items() if len(found) == 1}


def holds(place: str, row: Mapping[str, str]) -> bool:
    if (verdict := _VERDICTS.get(row.get("holds", "").lower())) is None:
        raise InputError(f"{place}: `holds` must be true or false, not {row.get('holds', '')!r}.")
    return verdict


def type_ids(catalogue: "Catalogue", place: str, row: Mapping[str, str]) -> tuple[str, ...]:
    """A row's types, which it names by id or label."""
    names = parts(next((row[column] for column in _TYPE_COLUMNS if column in row), ""))
    if not names:
        raise InputError(f"{place} has no types. Give ids or labels in a column `types`, separated by |.")
    return tuple(dict.fromkeys(_one_type(catalogue, place, name) for name in names))


def with_answers(
    context: Context, rows: Sequence[tuple[str, dict[str, str]]], gold: Rows | None
) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows, joined by id with a table of answers if those stand apart."""
    answers = {row["id"]: (place, row) for place, row in rows_of(context, gold, ["id"])} if gold else None
    for number, (place, row) in enumerate(rows, 1):
        if answers is None:
            yield place, row
        elif found := answers.get(row.get("id") or str(number)):
            yield place, row | found[1]


def _one_type(catalogue: "Catalogue", place: str, name: str) -> str:
    found = catalogue.resolve(name)
    if not found:
        raise InputError(f"{place}: the type {name!r} is no id or label of a live concept. Mend it, or add the type.")
    if len(found) > 1:
        raise InputError(f"{place}: several types are called {name!r}. Give one of their ids: {', '.join(found[:5])}.")
    return found[0]


def _statement(row: Mapping[str, str], columns: Sequence[str]) -> Statement:
    return Statement(row[columns[0]], row["relation"] if "relation" in columns else IS_A, row[columns[-1]])


def _cell(value: object) -> str:
    text = "|".join(map(str, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)
    return " ".join(text.replace("\0", "").split())

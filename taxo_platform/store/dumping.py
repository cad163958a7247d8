"""Whole tables out of the store and into it, in the formats of COPY."""

from collections.abc import Sequence
from shutil import copyfileobj
from typing import IO

from psycopg.sql import SQL, Composed, Identifier
from sqlalchemy import Connection

from taxo_platform.store.database import cursor, run
from taxo_platform.store.tables import StoreTable

_BLOCK_BYTES = 2**20
_CONTENT = {
    "taxonomies": "taxo_store.taxonomies",
    "proposals": "taxo_store.proposals",
    "uploads": "taxo_store.uploads WHERE dag_id IS NULL",
    "runs": "taxo_store.runs WHERE status <> 'failed'",
}


def begin_snapshot(connection: Connection) -> None:
    run(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
    # Whatever the server prefers, what is written must read the same on any other.
    for setting in ("DateStyle = ISO", "TimeZone = UTC", "extra_float_digits = 3", "statement_timeout = 0"):
        run(connection, f"SET LOCAL {setting}")


def dump(connection: Connection, table: StoreTable, target: IO[bytes], *, binary: bool) -> int:
    with cursor(connection) as rows:
        with rows.copy(_copy(table, table.columns, "TO STDOUT", binary)) as copy:
            # Postgres sends a row at a time, and a zip file is slow to take pieces so small.
            block = bytearray()
            for row in copy:
                block += row
                if len(block) > _BLOCK_BYTES:
                    target.write(block)
                    block.clear()
            target.write(block)
        return rows.rowcount


def load(connection: Connection, table: StoreTable, columns: Sequence[str], source: IO[bytes], *, binary: bool) -> int:
    with cursor(connection) as rows:
        with rows.copy(_copy(table, columns, "FROM STDIN", binary)) as copy:
            copyfileobj(source, copy, _BLOCK_BYTES)
        count = rows.rowcount
    for column in table.counted:
        counter = f"SELECT setval(pg_get_serial_sequence(:table, :column), max({column})) FROM {table.name}"
        run(connection, counter, table=table.name, column=column)
    run(connection, f"ANALYZE {table.name}")
    return count


def content(connection: Connection, tables: Sequence[StoreTable]) -> list[str]:
    """What the store holds that would be missed. Nothing can be added to it until the transaction ends."""
    run(connection, f"LOCK TABLE {', '.join(table.name for table in tables)} IN EXCLUSIVE MODE")
    return [what for what, rows in _CONTENT.items() if _any(connection, rows)]


def clear(connection: Connection, tables: Sequence[StoreTable]) -> None:
    """For a store without content, which may still have failed runs and vectors."""
    for table in reversed(tables):
        if _any(connection, table.name):
            run(connection, f"DELETE FROM {table.name}")


def model_folders(connection: Connection) -> set[str]:
    return set(run(connection, "SELECT folder FROM taxo_store.models").scalars())


def _any(connection: Connection, rows: str) -> bool:
    return run(connection, f"SELECT EXISTS (SELECT FROM {rows})").scalar_one()


def _copy(table: StoreTable, columns: Sequence[str], direction: str, binary: bool) -> Composed:
    options = "FORMAT binary" if binary else "FORMAT text, ENCODING 'UTF8'"
    return SQL(f"COPY {table.name} ({{}}) {direction} ({options})").format(SQL(", ").join(map(Identifier, columns)))

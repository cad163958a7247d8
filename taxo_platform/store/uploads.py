"""Files in the database, for workers that share no folder."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from uuid import UUID

from sqlalchemy import Connection

from taxo_platform.domain.table import Table
from taxo_platform.store.database import copy_rows, cursor, run
from taxo_platform.store.runs import Origin

_PART_BYTES = 8 * 2**20
_THIS_ONE = "name = :name AND dag_id IS NOT DISTINCT FROM :dag_id AND dag_run_id IS NOT DISTINCT FROM :dag_run_id"
# The origin of an upload that every DAG run may read.
EVERYONE = Origin()


def save(connection: Connection, name: str, origin: Origin, files: Mapping[str, Path]) -> int:
    """Takes the place of an upload of that name, under a new id. Gives its size."""
    size = sum(file.stat().st_size for file in files.values())
    remove(connection, name, origin)
    upload_id = run(
        connection,
        """INSERT INTO taxo_store.uploads (name, dag_id, dag_run_id, bytes)
           VALUES (:name, :dag_id, :dag_run_id, :size) RETURNING id""",
        size=size,
        **_key(name, origin),
    ).scalar_one()
    types = {"upload_id": "uuid", "path": "text", "number": "int4", "content": "bytea"}
    rows = ((upload_id, path, *part) for path, file in files.items() for part in enumerate(_parts(file)))
    copy_rows(connection, "taxo_store.upload_parts", types, rows)
    return size


def find(connection: Connection, name: str, origin: Origin) -> UUID | None:
    """It cannot be replaced or removed until the transaction ends."""
    query = f"SELECT id FROM taxo_store.uploads WHERE {_THIS_ONE} FOR SHARE"
    # If the upload was being replaced, the first look waits for that and then sees neither the old nor the new.
    return next(filter(None, (run(connection, query, **_key(name, origin)).scalar() for _ in range(2))), None)


def parts(connection: Connection, upload_id: UUID) -> Iterator[tuple[str, bytes]]:
    """Each file's path with a piece of its content, in order."""
    query = "SELECT path, content FROM taxo_store.upload_parts WHERE upload_id = %s ORDER BY path, number"
    with cursor(connection, binary=True) as rows:
        yield from rows.stream(query, (upload_id,))


def remove(connection: Connection, name: str, origin: Origin) -> bool:
    return bool(run(connection, f"DELETE FROM taxo_store.uploads WHERE {_THIS_ONE}", **_key(name, origin)).rowcount)


def named(connection: Connection) -> Table:
    found = run(connection, "SELECT name, bytes, created_at FROM taxo_store.uploads WHERE dag_id IS NULL ORDER BY 1")
    return Table(list(found.keys()), [tuple(row) for row in found])


def remove_carried(connection: Connection, older_than: timedelta) -> list[int]:
    """Gives their sizes. A DAG run with a step that is running keeps its files."""
    statement = """DELETE FROM taxo_store.uploads u WHERE dag_id IS NOT NULL AND created_at < now() - :age
                   AND NOT EXISTS (SELECT FROM taxo_store.runs r
                                   WHERE (r.dag_id, r.dag_run_id, r.status) = (u.dag_id, u.dag_run_id, 'running'))
                   RETURNING bytes"""
    return list(run(connection, statement, age=older_than).scalars())


def _key(name: str, origin: Origin) -> dict[str, str | None]:
    return {"name": name, "dag_id": origin.dag_id, "dag_run_id": origin.dag_run_id}


def _parts(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        # An empty file has one part too.
        yield stream.read(_PART_BYTES)
        yield from iter(partial(stream.read, _PART_BYTES), b"")

"""A taxonomy's settings for review, and the turn that curators take at it."""

from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from taxo_platform.store.database import run
from taxo_platform.store.locks import Lock, lock


@dataclass(frozen=True)
class Curation:
    release: int
    accept_above: float | None
    id_range: dict[str, Any] | None
    minted: int
    id_pattern: dict[str, Any] | None
    id_pattern_release: int
    names_release: int
    edition: int


def take_turn(connection: Connection, taxonomy: str) -> None:
    """Until the transaction ends, no release, batch of proposals or other decision can arrive."""
    lock(connection, Lock.RELEASES, taxonomy, shared=True)
    lock(connection, Lock.PROPOSALS, taxonomy)


def read(connection: Connection, taxonomy: str) -> Curation:
    row = run(
        connection,
        """SELECT t.release, accept_above, id_range, coalesce(minted, 0), id_pattern, coalesce(id_pattern_release, 0),
                  coalesce(names_release, 0), coalesce(edition, 0)
           FROM taxo_store.taxonomies t LEFT JOIN taxo_store.curation c ON c.taxonomy = t.name WHERE t.name = :name""",
        name=taxonomy,
    )
    return Curation(*row.one())


def update(connection: Connection, taxonomy: str, **fields: object) -> None:
    run(
        connection,
        f"""INSERT INTO taxo_store.curation (taxonomy, {", ".join(fields)}) VALUES (:taxonomy, :{", :".join(fields)})
            ON CONFLICT (taxonomy) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in fields)}""",
        taxonomy=taxonomy,
        **{name: Jsonb(value) if isinstance(value, dict) else value for name, value in fields.items()},
    )


def note_change(connection: Connection, taxonomy: str) -> None:
    run(connection, "UPDATE taxo_store.curation SET edition = edition + 1 WHERE taxonomy = :name", name=taxonomy)

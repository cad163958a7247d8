"""Taxonomies, and the sources that they follow."""

from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any

from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from taxo_platform.domain.errors import NotFoundError
from taxo_platform.domain.schedule import next_due
from taxo_platform.store.database import run


@dataclass(frozen=True)
class Taxonomy:
    name: str
    release: int
    language: str
    encoder: str


@dataclass(frozen=True)
class Source:
    address: str
    read_options: dict[str, Any]
    confined: bool
    schedule: str | None
    etag: str = ""
    last_modified: str = ""
    sha256: str = ""


def find(connection: Connection, name: str) -> Taxonomy | None:
    query = "SELECT name, release, language, encoder FROM taxo_store.taxonomies WHERE name = :name"
    row = run(connection, query, name=name).first()
    return Taxonomy(*row) if row else None


def require(connection: Connection, name: str) -> Taxonomy:
    if taxonomy := find(connection, name):
        return taxonomy
    known = names(connection)
    if not known:
        raise NotFoundError(f"There is no taxonomy {name!r}. Load one with `taxo ingest SOURCE --name NAME`.")
    suggested = get_close_matches(name, known, n=10, cutoff=0)
    raise NotFoundError(f"There is no taxonomy {name!r}. The store has: {', '.join(suggested)}.")


def names(connection: Connection) -> list[str]:
    return list(run(connection, "SELECT name FROM taxo_store.taxonomies ORDER BY name").scalars())


def save(connection: Connection, taxonomy: Taxonomy) -> None:
    run(
        connection,
        """INSERT INTO taxo_store.taxonomies (name, release, language, encoder)
           VALUES (:name, :release, :language, :encoder)
           ON CONFLICT (name) DO UPDATE SET release = :release, language = :language, encoder = :encoder""",
        **asdict(taxonomy),
    )
    # A model that was trained on another encoder's vectors no longer speaks for the taxonomy.
    run(
        connection,
        """UPDATE taxo_store.models SET active = false
           WHERE taxonomy = :name AND effort = 'fast' AND active AND encoder <> :encoder""",
        name=taxonomy.name,
        encoder=taxonomy.encoder,
    )


def source_of(connection: Connection, name: str) -> Source:
    query = """SELECT address, read_options, confined, schedule, etag, last_modified, sha256
               FROM taxo_store.sources WHERE taxonomy = :name"""
    return Source(*run(connection, query, name=name).one())


def save_source(connection: Connection, name: str, source: Source) -> None:
    """Also notes that the source has just been looked at, and when that is next due."""
    run(connection, "DELETE FROM taxo_store.sources WHERE taxonomy = :name", name=name)
    run(
        connection,
        """INSERT INTO taxo_store.sources
               (taxonomy, address, read_options, confined, schedule, etag, last_modified, sha256, due_at)
           VALUES (:name, :address, :read_options, :confined, :schedule, :etag, :last_modified, :sha256, :due_at)""",
        name=name,
        due_at=next_due(source.schedule),
        **asdict(source) | {"read_options": Jsonb(source.read_options)},
    )


def note_checked(connection: Connection, name: str) -> None:
    statement = "UPDATE taxo_store.sources SET checked_at = now(), due_at = :due_at WHERE taxonomy = :name"
    run(connection, statement, name=name, due_at=next_due(source_of(connection, name).schedule))


def due(connection: Connection) -> list[str]:
    query = "SELECT taxonomy FROM taxo_store.sources WHERE due_at <= now() ORDER BY due_at"
    return list(run(connection, query).scalars())

"""Reading the expanded taxonomy: the newest release with what has been accepted."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from taxo_platform.domain.concepts import Concept, Relation
from taxo_platform.domain.decisions import Addition
from taxo_platform.domain.edits import Edit, applied
from taxo_platform.domain.neighbourhood import Neighbourhood
from taxo_platform.store import releases
from taxo_platform.store.database import run
from taxo_platform.store.review import names

ADDITION_COLUMNS = [field.name for field in fields(Addition)]


def concepts(connection: Connection, taxonomy: str, release: int) -> list[Concept]:
    published, accepted = releases.concepts(connection, taxonomy, release), edits(connection, taxonomy)
    return applied(published, accepted) if accepted else published


def edits(connection: Connection, taxonomy: str) -> list[Edit]:
    standing = additions(connection, "taxonomy = :taxonomy AND state = 'standing'", taxonomy=taxonomy)
    return [edit for addition in standing for edit in addition.edits()]


def additions(connection: Connection, condition: str, **values: object) -> list[Addition]:
    """In the order in which they take effect."""
    query = f"SELECT {', '.join(ADDITION_COLUMNS)} FROM taxo_store.accepted WHERE {condition} ORDER BY position"
    return [addition_of(row) for row in run(connection, query, **values)]


def addition_of(row: Sequence[Any]) -> Addition:
    values: list[Any] = [tuple(value) if isinstance(value, list) else value for value in row]
    return Addition(*values)


def neighbourhood(
    connection: Connection, taxonomy: str, ids: Iterable[str], labels: Collection[str] = (), retired: Sequence[str] = ()
) -> Neighbourhood:
    """The concepts with these ids or names, the children of those to be retired, and all their ancestors."""
    holders = names.holders(connection, taxonomy, labels) if labels else {}
    wanted = {*ids, *chain.from_iterable(holders.values())}
    if retired:
        query = "SELECT child_id FROM taxo.expanded_edges WHERE taxonomy = :taxonomy AND parent_id = ANY(:ids)"
        wanted.update(run(connection, query, taxonomy=taxonomy, ids=list(retired)).scalars())
    # The views know what has become of concepts and links, but not the names and relations that they have gained.
    kinds = "state = 'standing' AND kind IN ('synonym', 'relation')"
    values = {"taxonomy": taxonomy, "ids": list(wanted)}
    gains = additions(connection, f"concept_id = ANY(:ids) AND taxonomy = :taxonomy AND {kinds}", **values)
    wanted.update(gain.target_id for gain in gains if gain.target_id)
    rows = run(connection, "SELECT * FROM taxo_store.lineage(:taxonomy, :ids)", taxonomy=taxonomy, ids=list(wanted))
    found = Neighbourhood(map(_concept, rows), holders)
    for gain in gains:
        found.apply(gain)
    return found


def _concept(row: Any) -> Concept:
    return Concept(
        *(row.id, row.label, tuple(sorted(row.parents)), row.definition, tuple(row.synonyms), row.obsolete),
        *(tuple(row.replaced_by), row.external),
        relations=tuple(map(Relation._make, row.relations or ())),
    )

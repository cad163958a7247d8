"""Releases, each stored as its difference from the one before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from taxo_platform.domain.changes import Change
from taxo_platform.domain.concepts import Concept, Finding, Relation, Translation, TypedExample
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.staging import create_staged, staged_table

_CONTENT = {
    "id": "text",
    "label": "text",
    "parents": "text[]",
    "definition": "text",
    "synonyms": "text[]",
    "obsolete": "bool",
    "replaced_by": "text[]",
    "external": "bool",
    "translations": "jsonb",
    "relations": "jsonb",
}
_COLUMNS = ", ".join(_CONTENT)


def _content(alias: str) -> str:
    return ", ".join(f"{alias}.{column}" for column in _CONTENT)


def _in_release(alias: str, release: str) -> str:
    return f"({alias}.since <= {release} AND coalesce({alias}.until > {release}, true))"


@dataclass(frozen=True)
class Release:
    taxonomy: str
    release: int
    source: str
    sha256: str
    format: str
    language: str
    version: str
    license: str
    concepts: int
    edges: int
    roots: int
    depth: int
    findings: Sequence[Finding]


def stage(connection: Connection, run_id: int, concepts: Iterable[Concept], levels: Mapping[str, int]) -> str:
    types = _CONTENT | {"level": "int4"}
    table = create_staged(connection, run_id, "concepts", ", ".join(map(" ".join, types.items())))
    rows = (
        (
            *(c.id, c.label, list(c.parents), c.definition, list(c.synonyms), c.obsolete, list(c.replaced_by)),
            *(c.external, c.translations or None, c.relations or None, levels.get(c.id)),
        )
        for c in concepts
    )
    copy_rows(connection, table, types, rows)
    # The planner needs the size and the spread of the ids, not statistics of the long texts.
    run(connection, f"ANALYZE {table} (id, obsolete, external)")
    return table


def staged_differences(
    connection: Connection, run_id: int, taxonomy: str, release: int
) -> tuple[list[Concept], list[Concept]]:
    """The old and the new form of each concept in which the staged release differs from a stored one."""
    rows = run(
        connection,
        f"""SELECT {_content("o")}, {_content("n")}
            FROM (
                SELECT * FROM taxo_store.concept_versions v
                WHERE taxonomy = :taxonomy AND {_in_release("v", ":release")}
            ) o
            FULL JOIN {staged_table(run_id, "concepts")} n ON n.id = o.id
            WHERE ({_content("o")}) IS DISTINCT FROM ({_content("n")})""",
        taxonomy=taxonomy,
        release=release,
    ).all()
    old, new = ([row[at : at + len(_CONTENT)] for row in rows] for at in (0, len(_CONTENT)))
    return [_concept(row) for row in old if row[0]], [_concept(row) for row in new if row[0]]


def add(
    connection: Connection, run_id: int, release: Release, edited: Sequence[str] | None, changes: Iterable[Change]
) -> None:
    """Store the staged release. `edited` holds the ids that differ from the last one; None for a first."""
    run(
        connection,
        """INSERT INTO taxo_store.releases (taxonomy, release, run_id, source, sha256, format, language, version,
                                            license, concepts, edges, roots, depth, findings)
           VALUES (:taxonomy, :release, :run_id, :source, :sha256, :format, :language, :version, :license,
                   :concepts, :edges, :roots, :depth, :findings)""",
        run_id=run_id,
        **vars(release) | {"findings": Jsonb([asdict(finding) for finding in release.findings])},
    )
    new = staged_table(run_id, "concepts")
    values = {"taxonomy": release.taxonomy, "release": release.release, "edited": edited}
    if edited is not None:
        new = f"(SELECT * FROM {new} WHERE id = ANY(:edited))"
        standing = "taxonomy = :taxonomy AND until IS NULL"
        run(
            connection,
            f"UPDATE taxo_store.concept_versions SET until = :release WHERE {standing} AND id = ANY(:edited)",
            **values,
        )
        run(
            connection,
            f"UPDATE taxo_store.edge_versions SET until = :release WHERE {standing} AND child_id = ANY(:edited)",
            **values,
        )
    run(
        connection,
        f"""INSERT INTO taxo_store.concept_versions ({_COLUMNS}, taxonomy, since)
            SELECT {_COLUMNS}, :taxonomy, :release FROM {new} n""",
        **values,
    )
    run(
        connection,
        f"""INSERT INTO taxo_store.edge_versions (taxonomy, child_id, parent_id, since)
            SELECT :taxonomy, id, unnest(parents), :release FROM {new} n""",
        **values,
    )
    types = {"taxonomy": "text", "release": "int4", **dict.fromkeys(Change._fields, "text")}
    copy_rows(connection, "taxo_store.changes", types, ((release.taxonomy, release.release, *c) for c in changes))


def update_statistics(connection: Connection) -> None:
    """Until autovacuum gets to it, queries on a new taxonomy would be planned as if it had no rows."""
    run(
        connection, "ANALYZE (SKIP_LOCKED) taxo_store.concept_versions (taxonomy, id, since, until, obsolete, external)"
    )
    run(connection, "ANALYZE (SKIP_LOCKED) taxo_store.edge_versions, taxo_store.taxonomies, taxo_store.releases")


def find(connection: Connection, taxonomy: str, release: int) -> Release | None:
    row = run(
        connection,
        """SELECT taxonomy, release, source, sha256, format, language, version, license, concepts, edges, roots,
                  depth, findings
           FROM taxo_store.releases WHERE taxonomy = :taxonomy AND release = :release""",
        taxonomy=taxonomy,
        release=release,
    ).first()
    return replace(Release(*row), findings=[Finding(**finding) for finding in row.findings]) if row else None


def discard(connection: Connection, taxonomy: str, release: int) -> None:
    """Take back a held release, which no reader has seen."""
    values = {"taxonomy": taxonomy, "release": release}
    statement = "DELETE FROM taxo_store.releases WHERE taxonomy = :taxonomy AND release = :release"
    if run(connection, statement, **values).rowcount:
        for table in ("taxo_store.concept_versions", "taxo_store.edge_versions"):
            run(connection, f"DELETE FROM {table} WHERE taxonomy = :taxonomy AND since = :release", **values)
            run(
                connection, f"UPDATE {table} SET until = NULL WHERE taxonomy = :taxonomy AND until = :release", **values
            )


def concepts(connection: Connection, taxonomy: str, release: int, *, unless_in: int = 0) -> list[Concept]:
    """The concepts of a release, without those that stand unchanged in another."""
    rows = run(
        connection,
        f"""SELECT {_COLUMNS} FROM taxo_store.concept_versions v
            WHERE taxonomy = :taxonomy AND {_in_release("v", ":release")} AND NOT {_in_release("v", ":other")}""",
        taxonomy=taxonomy,
        release=release,
        other=unless_in,
    )
    return [_concept(row) for row in rows]


def wordings(connection: Connection, taxonomy: str, release: int, shard: int, shards: int) -> Sequence[Any]:
    """The id, label and definition of a share of the live concepts."""
    return run(
        connection,
        f"""SELECT id, label, definition FROM taxo_store.concept_versions v
            WHERE taxonomy = :taxonomy AND {_in_release("v", ":release")} AND NOT obsolete AND NOT external
              AND mod(hashtext(id) & 2147483647, :shards) = :shard""",
        taxonomy=taxonomy,
        release=release,
        shard=shard,
        shards=shards,
    ).all()


def changed_count(connection: Connection, taxonomy: str, release: int) -> int:
    query = "SELECT count(*) FROM taxo_store.concept_versions WHERE taxonomy = :taxonomy AND since = :release"
    return run(connection, query, taxonomy=taxonomy, release=release).scalar_one()


def replace_examples(connection: Connection, taxonomy: str, file_name: str, examples: Iterable[TypedExample]) -> int:
    statement = "DELETE FROM taxo_store.examples WHERE taxonomy = :taxonomy AND file_name = :file_name"
    run(connection, statement, taxonomy=taxonomy, file_name=file_name)
    types = dict.fromkeys(("taxonomy", "file_name", "id", "label", "vocabulary"), "text") | {"type_ids": "text[]"}
    rows = ((taxonomy, file_name, e.id, e.label, e.vocabulary, list(e.type_ids)) for e in examples)
    return copy_rows(connection, "taxo_store.examples", types, rows)


def examples_of_unknown_type(connection: Connection, taxonomy: str, file_name: str) -> int:
    return run(
        connection,
        """SELECT count(*) FROM taxo_store.examples e
           WHERE taxonomy = :taxonomy AND file_name = :file_name
             AND e.type_ids[1] NOT IN (SELECT id FROM taxo.concepts WHERE taxonomy = :taxonomy)""",
        taxonomy=taxonomy,
        file_name=file_name,
    ).scalar_one()


def _concept(row: Sequence[Any]) -> Concept:
    id_, label, parents, definition, synonyms, obsolete, replaced_by, external, translations, relations = row
    return Concept(
        *(id_, label, tuple(parents), definition, tuple(synonyms), obsolete, tuple(replaced_by), external),
        translations=tuple(map(Translation._make, translations or ())),
        relations=tuple(map(Relation._make, relations or ())),
    )

"""The vector index of a large taxonomy, and the part of the taxonomy that lies around some terms."""

from collections.abc import Collection

import numpy as np
from pgvector import HalfVector
from sqlalchemy import Connection

from taxo_platform.domain.concepts import Concept
from taxo_platform.progress import log
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.review import expanded

_LINKS, _BUILD_BREADTH = 12, 48
_BYTES_PER_ROW_BESIDE_VECTOR = 700
_MOST_BUILD_MIB = 6000
# Past this share of changed or dead rows, building anew is quicker and searches better.
_REBUILD_SHARE = 0.2
_ROWS = """SELECT m.id, m.encoder_id, m.text_key, e.embedding
           FROM taxo_store.concept_embeddings m JOIN taxo_store.embeddings e USING (encoder_id, text_key)
           WHERE m.taxonomy = :taxonomy"""


def table_of(connection: Connection, taxonomy: str) -> tuple[str, bool]:
    """The name of the taxonomy's table, and whether it exists."""
    query = "SELECT name, to_regclass(name) IS NOT NULL AS exists FROM taxo_store.search_table(:taxonomy) name"
    found = run(connection, query, taxonomy=taxonomy).one()
    return found.name, found.exists


def drop(connection: Connection, taxonomy: str) -> None:
    run(connection, f"DROP TABLE IF EXISTS {table_of(connection, taxonomy)[0]}")


def update(connection: Connection, taxonomy: str, concepts: int) -> None:
    """Bring the index in line with the taxonomy's linked embeddings."""
    table, exists = table_of(connection, taxonomy)
    if exists:
        same = "m.taxonomy = :taxonomy AND (m.id, m.encoder_id, m.text_key) = (s.id, s.encoder_id, s.text_key)"
        stale = f"{table} s WHERE NOT EXISTS (SELECT FROM taxo_store.concept_embeddings m WHERE {same})"
        missing = f"NOT EXISTS (SELECT FROM {table} s WHERE {same})"
        changed = run(
            connection,
            f"""SELECT (SELECT count(*) FROM {stale}) + pg_stat_get_dead_tuples(to_regclass(:table))
                       + (SELECT count(*) FROM ({_ROWS} AND {missing}) arriving)""",
            taxonomy=taxonomy,
            table=table,
        ).scalar_one()
        if changed < _REBUILD_SHARE * concepts:
            run(connection, f"DELETE FROM {stale}", taxonomy=taxonomy)
            run(connection, f"INSERT INTO {table} {_ROWS} AND {missing}", taxonomy=taxonomy)
            return
    _build(connection, taxonomy, table, concepts)


def _build(connection: Connection, taxonomy: str, table: str, concepts: int) -> None:
    """Under another name, so that searches go on meanwhile."""
    log.info("Building the vector index of %s concepts", f"{concepts:,}")
    size = run(connection, f"SELECT vector_dims(embedding) FROM ({_ROWS} LIMIT 1) one", taxonomy=taxonomy).scalar_one()
    draft, memory = f"{table}_draft", concepts * (2 * size + _BYTES_PER_ROW_BESIDE_VECTOR) // 2**20
    # Before 0.8.4, pgvector can damage an index as it vacuums it or builds it in parallel.
    run(connection, "SET LOCAL max_parallel_maintenance_workers = 0")
    run(connection, f"SET LOCAL maintenance_work_mem = '{min(max(memory, 64), _MOST_BUILD_MIB)}MB'")
    columns = f"id text, encoder_id integer, text_key uuid, embedding halfvec({size:d}) STORAGE PLAIN"
    run(connection, f"CREATE TABLE {draft} ({columns}) WITH (autovacuum_enabled = false, vacuum_index_cleanup = off)")
    run(connection, f"INSERT INTO {draft} {_ROWS}", taxonomy=taxonomy)
    settings = f"m = {_LINKS}, ef_construction = {_BUILD_BREADTH}"
    run(connection, f"CREATE INDEX ON {draft} USING hnsw (embedding halfvec_ip_ops) WITH ({settings})")
    run(connection, f"CREATE INDEX ON {draft} (text_key)")
    run(connection, f"ANALYZE {draft} (id, encoder_id, text_key)")
    drop(connection, taxonomy)
    run(connection, f"ALTER TABLE {draft} RENAME TO {table.partition('.')[2]}")


def serves(connection: Connection, taxonomy: str, encoder_id: int) -> bool:
    table, exists = table_of(connection, taxonomy)
    return exists and run(connection, f"SELECT encoder_id FROM {table} LIMIT 1").scalar() == encoder_id


def sample(connection: Connection, taxonomy: str, count: int) -> list[str]:
    """Always the same concepts, drawn by the digests of their texts."""
    query = f"SELECT id FROM {table_of(connection, taxonomy)[0]} ORDER BY text_key, id LIMIT :count"
    return list(run(connection, query, count=count).scalars())


def near(connection: Connection, taxonomy: str, vectors: np.ndarray, count: int) -> set[str]:
    run(connection, "CREATE TEMPORARY TABLE sought (vector halfvec)")
    copy_rows(connection, "sought", {"vector": "bytea"}, ((HalfVector(vector).to_binary(),) for vector in vectors))
    query = "SELECT DISTINCT n.id FROM sought, taxo_store.near(:taxonomy, vector, :count) n"
    found = set(run(connection, query, taxonomy=taxonomy, count=count).scalars())
    run(connection, "DROP TABLE sought")
    return found


def families(connection: Connection, taxonomy: str, ids: Collection[str], children: int) -> set[str]:
    """These concepts with their parents, and some children of each of those."""
    run(connection, "SET LOCAL jit = off")
    kin = """SELECT DISTINCT unnest(ARRAY(
                 SELECT {0} FROM taxo.expanded_edges WHERE taxonomy = :taxonomy AND {1} = given.id
                 ORDER BY 1 LIMIT :most
             )) FROM unnest(CAST(:ids AS text[])) AS given(id)"""
    found = set(ids)
    for ends in (("parent_id", "child_id"), ("child_id", "parent_id")):
        found.update(run(connection, kin.format(*ends), taxonomy=taxonomy, ids=list(found), most=children).scalars())
    return found


def with_ancestors(connection: Connection, taxonomy: str, ids: Collection[str]) -> list[Concept]:
    return list(expanded.neighbourhood(connection, taxonomy, ids).concepts.values())


def accepted(connection: Connection, taxonomy: str) -> list[str]:
    """The new concepts, which the index does not hold."""
    query = """SELECT concept_id FROM taxo_store.accepted
               WHERE (taxonomy, kind, state) = (:taxonomy, 'concept', 'standing')"""
    return list(run(connection, query, taxonomy=taxonomy).scalars())

"""The expanded taxonomy, a level or a search at a time."""

from collections.abc import Sequence
from typing import Any

from pgvector import HalfVector
from sqlalchemy import Connection

from taxo_platform.store.database import run
from taxo_platform.store.embeddings import text_key

_NODE = """c.id, c.label, c.obsolete, c.proposal_id,
           (SELECT true FROM taxo.expanded_edges k WHERE k.taxonomy = :taxonomy AND k.parent_id = c.id LIMIT 1)
               IS NOT NULL AS has_children"""


def children(
    connection: Connection, taxonomy: str, parent_id: str | None, limit: int, offset: int
) -> list[dict[str, Any]]:
    """Without a parent, the live concepts that have no live one. `linked_by` is the proposal that made the link."""
    level = """SELECT c.*, e.proposal_id AS linked_by FROM taxo.expanded_edges e,
               LATERAL (SELECT * FROM taxo_store.expanded WHERE taxonomy = :taxonomy AND id = e.child_id LIMIT 1) c
               WHERE e.taxonomy = :taxonomy AND e.parent_id = :parent AND NOT c.obsolete AND NOT c.external"""
    if parent_id is None:
        level = """WITH live AS MATERIALIZED (
                       SELECT id, label, obsolete, proposal_id FROM taxo_store.expanded
                       WHERE taxonomy = :taxonomy AND NOT obsolete AND NOT external
                   )
                   SELECT c.*, NULL AS linked_by FROM live c WHERE NOT EXISTS (
                       SELECT FROM taxo.expanded_edges e JOIN live p ON p.id = e.parent_id
                       WHERE e.taxonomy = :taxonomy AND e.child_id = c.id
                   )"""
    rows = run(
        connection,
        f"""SELECT {_NODE}, c.linked_by, c.total FROM (
                SELECT *, count(*) OVER () AS total FROM ({level}) level
                ORDER BY lower(label), id LIMIT :limit OFFSET :offset
            ) c ORDER BY lower(c.label), c.id""",
        taxonomy=taxonomy,
        parent=parent_id,
        limit=limit,
        offset=offset,
    )
    return [row._asdict() for row in rows]


def described(connection: Connection, taxonomy: str, ids: Sequence[str]) -> list[dict[str, Any]]:
    """Those of the concepts that are not obsolete, in the given order, with their parents' labels."""
    rows = run(
        connection,
        """SELECT c.id, c.label, c.definition, c.synonyms, c.proposal_id,
                  ARRAY(SELECT taxo_store.label_of(:taxonomy, parent_id) FROM taxo.expanded_edges
                        WHERE taxonomy = :taxonomy AND child_id = c.id ORDER BY 1) AS parent_labels
           FROM unnest(CAST(:ids AS text[])) WITH ORDINALITY AS given(id, at),
                LATERAL (SELECT * FROM taxo_store.expanded WHERE taxonomy = :taxonomy AND id = given.id LIMIT 1) c
           WHERE NOT c.obsolete ORDER BY given.at""",
        taxonomy=taxonomy,
        ids=list(ids),
    )
    return [row._asdict() for row in rows]


def any_parent(connection: Connection, taxonomy: str) -> str | None:
    query = "SELECT parent_id FROM taxo.edges WHERE taxonomy = :taxonomy LIMIT 1"
    return run(connection, query, taxonomy=taxonomy).scalar()


def encoder_of(connection: Connection, taxonomy: str) -> Any:
    """The id, name and revision of the encoder whose vectors the taxonomy has, or None before it is embedded."""
    query = """SELECT id, name, revision FROM taxo_store.encoders
               WHERE id = (SELECT encoder_id FROM taxo_store.concept_embeddings WHERE taxonomy = :taxonomy LIMIT 1)"""
    return run(connection, query, taxonomy=taxonomy).first()


def stored_vector(connection: Connection, encoder_id: int, text: str) -> str | None:
    query = "SELECT CAST(embedding AS text) FROM taxo_store.embeddings WHERE encoder_id = :id AND text_key = :key"
    return run(connection, query, id=encoder_id, key=text_key(text)).scalar()


def vector_text(vector: Any) -> str:
    return HalfVector(vector).to_text()


def nearest(connection: Connection, taxonomy: str, encoder_id: int, vector: str, limit: int) -> dict[str, float]:
    """Ids of the release and of accepted concepts, with their cosine similarity. Some may no longer be live."""
    rows = run(
        connection,
        """SELECT id, similarity FROM taxo_store.near(:taxonomy, CAST(:vector AS halfvec), CAST(:limit AS integer))
           UNION ALL
           SELECT a.concept_id, 1 - (e.embedding <=> CAST(:vector AS halfvec))
           FROM taxo_store.accepted a
           JOIN taxo_store.embeddings e ON (e.encoder_id, e.text_key) = (:encoder, a.text_key)
           WHERE a.taxonomy = :taxonomy AND a.state = 'standing'
           ORDER BY 2 DESC, 1 LIMIT :limit""",
        taxonomy=taxonomy,
        encoder=encoder_id,
        vector=vector,
        limit=limit,
    )
    return {row.id: row.similarity for row in rows}

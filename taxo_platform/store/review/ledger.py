"""Proposals as a decision finds them, and the rows that a decision leaves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from taxo_platform.domain.decisions import Addition, Signature
from taxo_platform.domain.errors import NotFoundError
from taxo_platform.domain.neighbourhood import LinkEdit, Neighbourhood
from taxo_platform.domain.text import described
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.embeddings import text_key
from taxo_platform.store.review import curation, names
from taxo_platform.store.review.expanded import ADDITION_COLUMNS, addition_of

_LISTS = ("citations", "parent_ids", "children", "namesakes")
_ADDITION_TYPES = {name: "text[]" if name in _LISTS else "text" for name in ADDITION_COLUMNS} | {"proposal_id": "int8"}
_STATUS_AFTER = {"accept": "accepted", "reject": "rejected", "undo": "open"}
_LARGEST_ID = 2**63 - 1
_MANY = 200


@dataclass(frozen=True)
class Entry:
    taxonomy: str | None
    status: str
    duplicate_of: Sequence[str]
    new_id: str | None
    # As it was accepted, if it is; else as it is proposed.
    addition: Addition

    def __str__(self) -> str:
        return f"{self.addition.proposal_id} ({self.addition.label!r})"


def entries(connection: Connection, ids: Iterable[int]) -> dict[int, Entry]:
    rows = run(
        connection,
        f"""SELECT p.taxonomy, p.status, p.duplicate_of, p.new_id,
                   p.id, p.kind, p.label, p.definition, CAST('{{}}' AS text[]), p.concept_id,
                   array_remove(p.parent_id || p.further_parents, NULL), p.children, p.relation, p.target_id,
                   {", ".join(f"a.{column}" for column in ADDITION_COLUMNS)}
            FROM taxo_store.proposals p
            LEFT JOIN LATERAL (SELECT * FROM taxo_store.accepted WHERE proposal_id = p.id LIMIT 1) a ON true
            WHERE p.id = ANY(CAST(:ids AS bigint[]))""",
        ids=[id_ for id_ in ids if 0 < id_ <= _LARGEST_ID],
    )
    return {
        row[4]: Entry(row[0], row[1], row[2], row[3], addition_of(row[14:] if row[14] else row[4:14])) for row in rows
    }


def require(connection: Connection, ids: Sequence[int]) -> dict[int, Entry]:
    found = entries(connection, ids)
    if unknown := [id_ for id_ in ids if id_ not in found]:
        raise NotFoundError(f"There is no proposal {unknown[0]}. `taxo review NAME` lists them with their ids.")
    return {id_: found[id_] for id_ in ids}


def record(connection: Connection, verdict: str, signatures: Mapping[int, Signature]) -> None:
    """An acceptance must have been entered first, since its decision keeps a copy of it."""
    run(
        connection,
        """WITH decided AS (
               INSERT INTO taxo_store.decisions (proposal_id, verdict, curator, reason, kind, concept_id, parent_ids,
                                                 label, definition, citations, release, scored_by)
               SELECT p.id, :verdict, s.curator, s.reason, a.kind, a.concept_id, a.parent_ids, a.label, a.definition,
                      a.citations, t.release, p.scored_by
               FROM unnest(CAST(:ids AS bigint[]), CAST(:curators AS text[]), CAST(:reasons AS text[]))
                    WITH ORDINALITY AS s(id, curator, reason, position)
               JOIN taxo_store.proposals p USING (id)
               LEFT JOIN LATERAL (SELECT * FROM taxo_store.accepted WHERE proposal_id = p.id LIMIT 1) a ON true
               LEFT JOIN taxo_store.taxonomies t ON t.name = p.taxonomy
               ORDER BY s.position
               RETURNING proposal_id, CASE WHEN kind = 'concept' THEN concept_id END AS new_id
           )
           UPDATE taxo_store.proposals p SET status = :status, new_id = coalesce(d.new_id, p.new_id)
           FROM decided d WHERE p.id = d.proposal_id""",
        verdict=verdict,
        status=_STATUS_AFTER[verdict],
        ids=list(signatures),
        curators=[signature.curator for signature in signatures.values()],
        reasons=[signature.reason for signature in signatures.values()],
    )


def enter(
    connection: Connection,
    taxonomy: str,
    additions: Sequence[Addition],
    links: Sequence[LinkEdit],
    graph: Neighbourhood,
) -> None:
    """Make additions part of the expanded taxonomy, after all that is in it."""

    def row(addition: Addition) -> Sequence[object]:
        values = (list(value) if isinstance(value, tuple) else value for value in vars(addition).values())
        key = text_key(described(addition.label, addition.definition)) if addition.kind == "concept" else None
        return *values, taxonomy, key

    types = _ADDITION_TYPES | {"taxonomy": "text", "text_key": "uuid"}
    copy_rows(connection, "taxo_store.accepted", types, map(row, additions))
    types = {"taxonomy": "text", "proposal_id": "int8", "child_id": "text", "parent_id": "text", "present": "bool"}
    copy_rows(connection, "taxo_store.link_edits", types, ((taxonomy, *link) for link in links))
    given = ((a, name) for a in additions if a.state == "standing" and (name := graph.name_given(a)))
    names.add(connection, taxonomy, ((id_, a.proposal_id, a.kind != "concept", text) for a, (id_, text) in given))
    curation.note_change(connection, taxonomy)
    if len(additions) > _MANY:
        run(connection, "ANALYZE (SKIP_LOCKED) taxo_store.accepted, taxo_store.link_edits")


def withdraw(connection: Connection, taxonomy: str, ids: Sequence[int]) -> list[LinkEdit]:
    """Take accepted proposals out of the expanded taxonomy, and give the link edits that went with them."""
    chosen = "proposal_id = ANY(CAST(:ids AS bigint[]))"
    for table in ("accepted", "names"):
        run(connection, f"DELETE FROM taxo_store.{table} WHERE {chosen}", ids=list(ids))
    curation.note_change(connection, taxonomy)
    statement = f"DELETE FROM taxo_store.link_edits WHERE {chosen} RETURNING {', '.join(LinkEdit._fields)}"
    return [LinkEdit(*row) for row in run(connection, statement, ids=list(ids))]

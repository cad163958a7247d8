"""Proposals: staging a batch, making it visible, and the terms that wait to be placed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.proposals import Proposal
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.embeddings import text_key
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.staging import create_staged, staged_table

_TYPES = {
    "id": "int8",
    "run_id": "int8",
    "scored_by": "int8",
    "taxonomy": "text",
    "kind": "text",
    "fingerprint": "uuid",
    "term_id": "text",
    "label": "text",
    "definition": "text",
    "context": "text",
    "parent_id": "text",
    "duplicate_of": "text[]",
    "confidence": "float8",
    "generated": "bool",
    "alternatives": "jsonb",
    "evidence": "jsonb",
}


@dataclass(frozen=True)
class StaleProposal:
    term: Term  # its id is the proposal's
    effort: str
    method: str
    alternatives: int


def new_ids(connection: Connection, count: int) -> list[int]:
    query = "SELECT nextval('taxo_store.proposals_id_seq') FROM generate_series(1, :count)"
    return list(run(connection, query, count=count).scalars())


def stage(
    connection: Connection,
    run_id: int,
    taxonomy: str | None,
    proposals: Mapping[int, Proposal],
    term_ids: Sequence[str],
) -> dict[str, str]:
    """Write the proposals, and beside them the terms that they must account for. Gives both tables."""

    def row(proposal: Proposal, id_: int) -> Sequence[object]:
        term = proposal.term
        ranked = [
            {"id": a.id, "label": a.label, "confidence": a.confidence, "path": a.path, "siblings": a.siblings}
            for a in proposal.alternatives
        ]
        # Outside a taxonomy, a term is the same question only in the same class.
        scope = "" if taxonomy else proposal.evidence.get("class", "")
        values = {
            "id": id_,
            "run_id": run_id,
            "scored_by": run_id,
            "taxonomy": taxonomy,
            "kind": "concept",
            "fingerprint": text_key(json.dumps([term.label, term.definition, term.context, proposal.generated, scope])),
            "term_id": term.id,
            "label": term.label,
            "definition": term.definition,
            "context": term.context,
            "parent_id": ranked[0]["id"] if ranked else None,
            "duplicate_of": list(proposal.duplicate_of),
            "confidence": proposal.confidence,
            "generated": proposal.generated,
            "alternatives": ranked,
            "evidence": dict(proposal.evidence),
        }
        return [values[column] for column in _TYPES]

    batch = create_staged(connection, run_id, "proposals", "LIKE taxo_store.proposals INCLUDING DEFAULTS")
    copy_rows(connection, batch, _TYPES, map(row, proposals.values(), proposals))
    terms = create_staged(connection, run_id, "terms", "term_id text")
    copy_rows(connection, terms, {"term_id": "text"}, zip(term_ids))
    run(connection, f"ANALYZE {batch} (id, taxonomy, term_id, parent_id), {terms}")
    return {"proposals": batch, "terms": terms}


def publish(connection: Connection, run_id: int, taxonomy: str | None) -> None:
    batch = staged_table(run_id, "proposals")
    lock(connection, Lock.PROPOSALS, taxonomy or "")
    run(
        connection,
        f"""CREATE TEMPORARY TABLE succession ON COMMIT DROP AS
            SELECT o.id, min(n.id) AS successor FROM taxo_store.proposals o JOIN {batch} n USING (fingerprint)
            WHERE o.status = 'open' AND o.taxonomy {"= :taxonomy" if taxonomy else "IS NULL"} GROUP BY o.id""",
        taxonomy=taxonomy,
    )
    run(connection, "UPDATE taxo_store.proposals SET status = 'superseded' WHERE id IN (SELECT id FROM succession)")
    run(connection, f"INSERT INTO taxo_store.proposals SELECT * FROM {batch}")
    run(connection, "UPDATE taxo.inbox i SET proposal_id = s.successor FROM succession s WHERE i.proposal_id = s.id")


def publish_scores(connection: Connection, run_id: int) -> None:
    """Give open proposals the staged parents, under the ids that curators already know them by."""
    run(
        connection,
        f"""UPDATE taxo_store.proposals p
            SET (scored_by, parent_id, duplicate_of, confidence, alternatives) =
                (n.scored_by, n.parent_id, n.duplicate_of, n.confidence, n.alternatives)
            FROM {staged_table(run_id, "proposals")} n WHERE p.id = n.id AND p.status = 'open'""",
    )


def stale(connection: Connection, taxonomy: str, release: int) -> list[StaleProposal]:
    """Open proposals from an older release. A generated one keeps the parent it was made for while that lives."""
    rows = run(
        connection,
        """SELECT p.id, p.label, p.definition, p.context, coalesce(m.effort, 'fast'), coalesce(m.method, 'default'),
                  jsonb_array_length(p.alternatives)
           FROM taxo_store.proposals p
           JOIN taxo_store.runs r ON r.id = p.scored_by
           LEFT JOIN taxo_store.models m ON m.id = r.model_id AND NOT p.generated
           WHERE p.taxonomy = :taxonomy AND p.status = 'open' AND p.kind = 'concept' AND r.release < :release
             AND p.parent_id IS NOT NULL
             AND NOT (p.generated AND p.parent_id IN (
                 SELECT id FROM taxo.concepts WHERE taxonomy = :taxonomy AND NOT obsolete
             ))
           ORDER BY p.id""",
        taxonomy=taxonomy,
        release=release,
    )
    return [StaleProposal(Term(str(row[0]), *row[1:4]), *row[4:]) for row in rows]


def with_waiting_terms(connection: Connection) -> list[str]:
    query = "SELECT DISTINCT taxonomy FROM taxo.inbox WHERE proposal_id IS NULL ORDER BY 1"
    return list(run(connection, query).scalars())


def waiting_terms(connection: Connection, taxonomy: str) -> list[Term]:
    query = """SELECT id, label, coalesce(definition, '') FROM taxo.inbox
               WHERE taxonomy = :taxonomy AND proposal_id IS NULL ORDER BY id"""
    rows = run(connection, query, taxonomy=taxonomy)
    return [Term(str(id_), " ".join(label.split()) or label, definition.strip()) for id_, label, definition in rows]


def mark_placed(connection: Connection, proposal_of_term: Mapping[str, int]) -> None:
    run(
        connection,
        """UPDATE taxo.inbox i SET proposal_id = n.proposal_id
           FROM unnest(CAST(:terms AS bigint[]), CAST(:proposals AS bigint[])) AS n(id, proposal_id)
           WHERE i.id = n.id""",
        terms=list(map(int, proposal_of_term)),
        proposals=list(proposal_of_term.values()),
    )

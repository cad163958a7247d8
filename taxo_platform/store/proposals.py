"""Proposals: making a staged batch visible, and the terms that wait to be placed."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from taxo_platform.domain.concepts import Term
from taxo_platform.store.database import run
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.staging import staged_table


@dataclass(frozen=True)
class StaleProposal:
    term: Term  # its id is the proposal's
    effort: str
    method: str
    alternatives: int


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

"""Proposals: making a staged batch visible, and the terms that wait to be placed."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.decisions import AUTOMATIC, Choice, Signature
from taxo_platform.domain.proposals import proposed_id
from taxo_platform.progress import log
from taxo_platform.store.database import run
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.review import accepting, curation
from taxo_platform.store.review.references import repoint
from taxo_platform.store.review.repeats import decided_before
from taxo_platform.store.staging import staged_table

_MANY = 1000


@dataclass(frozen=True)
class StaleProposal:
    term: Term  # its id is the proposal's
    effort: str
    method: str
    alternatives: int


def publish(connection: Connection, run_id: int, taxonomy: str | None) -> dict[int, int]:
    """What was decided before is left out. Gives, for each such staged id, the proposal that stands for it."""
    batch = staged_table(run_id, "proposals")
    lock(connection, Lock.PROPOSALS, taxonomy or "")
    if repeats := decided_before(connection, batch, taxonomy):
        run(connection, f"DELETE FROM {batch} WHERE id = ANY(CAST(:ids AS bigint[]))", ids=list(repeats))
        repoint(connection, batch, taxonomy, {proposed_id(new): proposed_id(old) for new, old in repeats.items()})
    run(
        connection,
        f"""CREATE TEMPORARY TABLE succession ON COMMIT DROP AS
            SELECT o.id, min(n.id) AS successor FROM taxo_store.proposals o JOIN {batch} n USING (fingerprint)
            WHERE o.status = 'open' AND o.taxonomy {"= :taxonomy" if taxonomy else "IS NULL"} GROUP BY o.id""",
        taxonomy=taxonomy,
    )
    superseded = run(
        connection,
        """UPDATE taxo_store.proposals p SET status = 'superseded' FROM succession s WHERE p.id = s.id
           RETURNING p.id, s.successor, p.kind""",
    )
    successors = {proposed_id(old): proposed_id(new) for old, new, kind in superseded if kind == "concept"}
    relying = "starts_with(parent_id, 'proposal:') OR further_parents || children || duplicate_of <> '{}'"
    repoint(connection, "taxo_store.proposals", taxonomy, successors, relying)
    if run(connection, f"INSERT INTO taxo_store.proposals SELECT * FROM {batch}").rowcount > _MANY:
        run(connection, "ANALYZE (SKIP_LOCKED) taxo_store.proposals (id, taxonomy, status, kind, run_id, confidence)")
    run(connection, "UPDATE taxo.inbox i SET proposal_id = s.successor FROM succession s WHERE i.proposal_id = s.id")
    if taxonomy:
        _accept_automatically(connection, batch, taxonomy)
    return repeats


def _accept_automatically(connection: Connection, batch: str, taxonomy: str) -> None:
    """Only if the user has set that up, and only what adds. One that is refused stays open."""
    if (threshold := curation.read(connection, taxonomy).accept_above) is None:
        return
    query = f"""SELECT id FROM {batch} WHERE confidence >= :threshold AND kind NOT IN ('move', 'merge', 'obsoletion')
                ORDER BY confidence DESC, id"""
    decision = (Choice(), Signature(AUTOMATIC, f"Its confidence is at least {threshold:g}."))
    if ids := run(connection, query, threshold=threshold).scalars().all():
        accepted = accepting.accept(connection, taxonomy, dict.fromkeys(ids, decision)).accepted
        log.info("Accepted %s proposals automatically, at a confidence of %g or more", f"{len(accepted):,}", threshold)


def publish_scores(connection: Connection, run_id: int) -> None:
    """Give open proposals the staged parents, under the ids that curators already know them by."""
    batch = staged_table(run_id, "proposals")
    lock(connection, Lock.PROPOSALS, run(connection, f"SELECT min(taxonomy) FROM {batch}").scalar() or "")
    run(
        connection,
        f"""UPDATE taxo_store.proposals p
            SET (scored_by, parent_id, further_parents, children, duplicate_of, confidence, alternatives, evidence) =
                (n.scored_by, n.parent_id, n.further_parents, n.children, n.duplicate_of, n.confidence,
                 n.alternatives, p.evidence || n.evidence)
            FROM {batch} n WHERE p.id = n.id AND p.status = 'open'""",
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
                 SELECT id FROM taxo.expanded_concepts WHERE taxonomy = :taxonomy AND NOT obsolete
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
    """A term that was decided before must be given with the proposal that `publish` names for it."""
    run(
        connection,
        """UPDATE taxo.inbox i SET proposal_id = n.proposal_id
           FROM unnest(CAST(:terms AS bigint[]), CAST(:proposals AS bigint[])) AS n(id, proposal_id)
           WHERE i.id = n.id""",
        terms=list(map(int, proposal_of_term)),
        proposals=list(proposal_of_term.values()),
    )

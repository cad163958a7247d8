"""Rejecting proposals, and taking decisions back."""

from collections.abc import Mapping

from sqlalchemy import Connection

from taxo_platform.domain.decisions import RefusedError, Signature
from taxo_platform.store.database import run
from taxo_platform.store.review import curation, expanded, ledger
from taxo_platform.store.review.ledger import Entry


def reject(connection: Connection, taxonomy: str | None, signatures: Mapping[int, Signature]) -> None:
    curation.take_turn(connection, taxonomy or "")
    for entry in ledger.require(connection, list(signatures)).values():
        if entry.status != "open":
            raise _refusal(entry, "rejected", already(entry))
    ledger.record(connection, "reject", signatures)


def undo(connection: Connection, taxonomy: str | None, signatures: Mapping[int, Signature]) -> None:
    """The newest acceptance goes first, so that proposals which depend on each other can be undone together."""
    curation.take_turn(connection, taxonomy or "")
    entries = ledger.require(connection, list(signatures))
    for entry in entries.values():
        if entry.status not in ("accepted", "rejected"):
            raise _refusal(entry, "undone", f"It is {entry.status}, so no decision stands.")
    waiting = expanded.additions(connection, "proposal_id = ANY(CAST(:ids AS bigint[]))", ids=list(signatures))
    for addition in reversed(waiting):
        entry = entries[addition.proposal_id]
        try:
            withdraw(connection, taxonomy or "", entry, leaving_too=list(signatures))
        except RefusedError as refusal:
            raise _refusal(entry, "undone", str(refusal)) from None
    ledger.record(connection, "undo", signatures)


def withdraw(
    connection: Connection,
    taxonomy: str,
    entry: Entry,
    *,
    returning: bool = False,
    leaving_too: list[int] | None = None,
) -> None:
    """With `returning`, the caller enters the concept again under the same id, so others may go on naming it."""
    addition = entry.addition
    dependents = _later_edits_of_its_links(connection, addition.proposal_id)
    if (addition.kind, addition.state) == ("concept", "standing"):
        users = _reshaping if returning else _naming
        dependents += users(connection, taxonomy, addition.concept_id or "", leaving_too or [addition.proposal_id])
    if dependents:
        [other] = ledger.entries(connection, dependents[:1]).values()
        raise RefusedError(f"The accepted proposal {other} depends on it. Undo that first.")
    restored = [link for link in ledger.withdraw(connection, taxonomy, [addition.proposal_id]) if not link.present]
    if not restored:
        return
    ids = [id_ for link in restored for id_ in (link.child_id, link.parent_id)]
    retiring = "taxonomy = :taxonomy AND concept_id = ANY(:ids) AND state = 'standing'"
    for later in expanded.additions(connection, retiring, taxonomy=taxonomy, ids=ids):
        if later.retired:
            raise RefusedError(
                f"It would bring back a link of a concept that proposal {later.proposal_id} has retired."
            )
    graph = expanded.neighbourhood(connection, taxonomy, ids)
    for link in restored:
        if link.child_id in graph.lineage(link.parent_id):
            raise RefusedError(
                f"Back under {graph.shown(link.parent_id)}, {graph.shown(link.child_id)} would close a cycle with "
                "what was accepted later. Undo that first."
            )


def already(entry: Entry) -> str:
    if entry.status == "superseded":
        return "A later run has proposed it again. Decide on that proposal."
    return f"It is {entry.status} already. Undo that first."


def _refusal(entry: Entry, participle: str, cause: str) -> RefusedError:
    refusal = RefusedError(f"Proposal {entry} cannot be {participle}. {cause}")
    refusal.proposal_id = entry.addition.proposal_id
    return refusal


def _later_edits_of_its_links(connection: Connection, proposal_id: int) -> list[int]:
    """What a move, a merge or a new concept does to a child depends on the parents that the child had then."""
    query = """SELECT later.proposal_id FROM taxo_store.link_edits own
               JOIN taxo_store.link_edits later USING (child_id, taxonomy)
               JOIN taxo_store.accepted a ON a.proposal_id = later.proposal_id
               WHERE own.proposal_id = :id AND later.proposal_id <> :id AND later.id > own.id
                 AND (later.parent_id = own.parent_id OR a.kind <> 'edge')
               ORDER BY later.id DESC LIMIT 1"""
    return list(run(connection, query, id=proposal_id).scalars())


def _reshaping(connection: Connection, taxonomy: str, concept_id: str, but: list[int]) -> list[int]:
    query = """SELECT proposal_id FROM (
                   SELECT proposal_id FROM taxo_store.accepted
                   WHERE (concept_id, taxonomy, state) = (:id, :taxonomy, 'standing')
                     AND kind IN ('merge', 'obsoletion')
                   UNION ALL
                   SELECT proposal_id FROM taxo_store.link_edits WHERE child_id = :id AND taxonomy = :taxonomy
               ) reshaping WHERE proposal_id <> ALL(CAST(:but AS bigint[])) LIMIT 1"""
    return list(run(connection, query, taxonomy=taxonomy, id=concept_id, but=but).scalars())


def _naming(connection: Connection, taxonomy: str, concept_id: str, but: list[int]) -> list[int]:
    query = """SELECT proposal_id FROM (
                   SELECT proposal_id FROM taxo_store.accepted
                   WHERE taxonomy = :taxonomy AND state <> 'merged'
                     AND CAST(:id AS text) = ANY(concept_id || (target_id || parent_ids || children))
                   UNION ALL
                   SELECT proposal_id FROM taxo_store.link_edits WHERE parent_id = :id AND taxonomy = :taxonomy
               ) naming WHERE proposal_id <> ALL(CAST(:but AS bigint[])) LIMIT 1"""
    return list(run(connection, query, taxonomy=taxonomy, id=concept_id, but=but).scalars())

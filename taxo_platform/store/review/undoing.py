"""Rejecting proposals, and taking decisions back."""

from collections.abc import Mapping

from sqlalchemy import Connection

from taxo_platform.domain.decisions import RefusedError, Signature
from taxo_platform.store.database import run
from taxo_platform.store.review import curation, expanded, ledger
from taxo_platform.store.review.ledger import Entry

# Each query finds one of the proposals `ids`, with another accepted one that depends on it.
_OWN = "own.proposal_id = ANY(CAST(:ids AS bigint[]))"
_OTHER = "other.taxonomy = :taxonomy AND other.proposal_id NOT IN (SELECT unnest(CAST(:ids AS bigint[])))"
# What a move, a merge or a new concept does to a child depends on the parents that the child had then.
_LATER_LINKS = f"""SELECT own.proposal_id, other.proposal_id
                   FROM taxo_store.link_edits own JOIN taxo_store.link_edits other USING (child_id)
                   JOIN taxo_store.accepted a ON a.proposal_id = other.proposal_id
                   WHERE {_OWN} AND {_OTHER} AND other.id > own.id
                     AND (other.parent_id = own.parent_id OR a.kind <> 'edge')
                   ORDER BY other.id DESC LIMIT 1"""
_USING_CONCEPT = f"""SELECT own.proposal_id, other.proposal_id
                     FROM taxo_store.accepted own JOIN ({{}}) other ON other.id = own.concept_id
                     WHERE {_OWN} AND {_OTHER} AND (own.kind, own.state) = ('concept', 'standing')
                     ORDER BY other.proposal_id DESC LIMIT 1"""
_NAMING = _USING_CONCEPT.format(
    """SELECT taxonomy, proposal_id, unnest(concept_id || (target_id || parent_ids || children)) AS id
       FROM taxo_store.accepted WHERE state <> 'merged'
       UNION ALL SELECT taxonomy, proposal_id, parent_id FROM taxo_store.link_edits"""
)
_RESHAPING = _USING_CONCEPT.format(
    """SELECT taxonomy, proposal_id, concept_id AS id
       FROM taxo_store.accepted WHERE state = 'standing' AND kind IN ('merge', 'obsoletion')
       UNION ALL SELECT taxonomy, proposal_id, child_id FROM taxo_store.link_edits"""
)


def reject(connection: Connection, taxonomy: str | None, signatures: Mapping[int, Signature]) -> None:
    curation.take_turn(connection, taxonomy or "")
    for entry in ledger.require(connection, list(signatures)).values():
        if entry.status != "open":
            raise _refusal(entry, "rejected", already(entry))
    ledger.record(connection, "reject", signatures)


def undo(connection: Connection, taxonomy: str | None, signatures: Mapping[int, Signature]) -> None:
    """Proposals that depend on each other can be undone together."""
    curation.take_turn(connection, taxonomy or "")
    entries = ledger.require(connection, list(signatures))
    for entry in entries.values():
        if entry.status not in ("accepted", "rejected"):
            raise _refusal(entry, "undone", f"It is {entry.status}, so no decision stands.")
    accepted = [id_ for id_, entry in entries.items() if entry.status == "accepted"]
    if accepted and (obstacle := withdraw(connection, taxonomy or "", accepted)):
        raise _refusal(entries[obstacle[0]], "undone", obstacle[1])
    ledger.record(connection, "undo", signatures)


def withdraw(
    connection: Connection, taxonomy: str, ids: list[int], *, returning: bool = False
) -> tuple[int, str] | None:
    """Gives a proposal that cannot go and the cause, if there is one. The caller must then roll back.

    With `returning`, the caller enters a concept again under the same id, so others may go on naming it.
    """
    for query in (_LATER_LINKS, _RESHAPING if returning else _NAMING):
        if dependency := run(connection, query, taxonomy=taxonomy, ids=ids).first():
            [other] = ledger.entries(connection, [dependency[1]]).values()
            return dependency[0], f"The accepted proposal {other} depends on it. Undo that first."
    if not (restored := [link for link in ledger.withdraw(connection, taxonomy, ids) if not link.present]):
        return None
    ends = [id_ for link in restored for id_ in (link.child_id, link.parent_id)]
    standing = "taxonomy = :taxonomy AND concept_id = ANY(:ids) AND state = 'standing'"
    later = expanded.additions(connection, standing, taxonomy=taxonomy, ids=ends)
    retired_by = {id_: addition.proposal_id for addition in later for id_ in addition.retired}
    graph = expanded.neighbourhood(connection, taxonomy, ends)
    for proposal_id, child, parent, _ in restored:
        if child not in graph.concepts or parent not in graph.concepts[child].parents:
            continue
        back = f"It would put {graph.shown(child)} back under {graph.shown(parent)}"
        if retiring := retired_by.get(child) or retired_by.get(parent):
            return proposal_id, f"{back}, but proposal {retiring} has retired one of them. Undo that first."
        if child in graph.lineage(parent):
            return proposal_id, f"{back}, and close a cycle with what was accepted later. Undo that first."
    return None


def already(entry: Entry) -> str:
    if entry.status == "superseded":
        return "A later run has proposed it again. Decide on that proposal."
    return f"It is {entry.status} already. Undo that first."


def _refusal(entry: Entry, participle: str, cause: str) -> RefusedError:
    refusal = RefusedError(f"Proposal {entry} cannot be {participle}. {cause}")
    refusal.proposal_id = entry.addition.proposal_id
    return refusal

"""Decisions, each set of them in one transaction, and the settings that they go by."""

import getpass
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import Connection

from taxo_platform.domain.decisions import AUTOMATIC, IN_BULK, Choice, RefusedError, Signature, proposal_number
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdRange
from taxo_platform.domain.queue import Selection, check_confidence
from taxo_platform.domain.table import Table
from taxo_platform.steps.browse import resolved
from taxo_platform.steps.context import Context
from taxo_platform.store import taxonomies
from taxo_platform.store.review import accepting, curation, ledger, queue, undoing
from taxo_platform.store.review.ledger import Entry


@dataclass(frozen=True)
class Decided:
    # As they stand after the decision, by proposal id.
    entries: Mapping[int, Entry]
    # Why each proposal that a bulk acceptance left open was left.
    skipped: Sequence[RefusedError] = ()

    def table(self) -> Table:
        rows = [
            (id_, entry.status, a.kind, a.label, a.concept_id, a.parent_ids)
            for id_, entry in self.entries.items()
            for a in [entry.addition]
        ]
        return Table(("proposal_id", "status", "kind", "label", "concept_id", "parent_ids"), rows)


def signature(curator: str | None, reason: str) -> Signature:
    """By default the curator is the user that this process runs as."""
    if curator is None:
        try:
            curator = getpass.getuser()
        except (KeyError, OSError):
            raise InputError("This account has no name. Say who decides, with --curator.") from None
    if curator.strip() in ("", AUTOMATIC):
        raise InputError(f"{curator!r} cannot name a curator. Give your own name.")
    return Signature(curator.strip(), reason.strip())


def decide(
    context: Context,
    *,
    accepts: Mapping[int, tuple[Choice, Signature]] | None = None,
    rejects: Mapping[int, Signature] | None = None,
    undos: Mapping[int, Signature] | None = None,
    with_parents: bool = False,
) -> Decided:
    """All of the decisions are made, or none."""
    accepts, rejects, undos = dict(accepts or {}), rejects or {}, undos or {}
    if not (accepts or rejects or undos):
        raise InputError("No proposal was named. `taxo review NAME` lists them with their ids.")
    with context.database.transaction() as connection:
        if with_parents:
            accepts |= _open_parents(connection, accepts)
        ids = [*undos, *rejects, *accepts]
        by_taxonomy = defaultdict(list)
        for id_, entry in ledger.require(connection, ids).items():
            by_taxonomy[entry.taxonomy or ""].append(id_)
        # In one order for everyone, so that two curators cannot each wait for the other.
        for name, own in sorted(by_taxonomy.items()):
            if chosen := {id_: undos[id_] for id_ in own if id_ in undos}:
                undoing.undo(connection, name, chosen)
            if chosen := {id_: rejects[id_] for id_ in own if id_ in rejects}:
                undoing.reject(connection, name, chosen)
            if choices := {id_: accepts[id_] for id_ in own if id_ in accepts}:
                _accept_all(connection, name, choices)
        return Decided(ledger.require(connection, ids))


def _accept_all(connection: Connection, name: str, choices: Mapping[int, tuple[Choice, Signature]]) -> None:
    if not name:
        raise RefusedError(
            f"Proposal {next(iter(choices))} belongs to no taxonomy, so it can only be rejected. To add its term to "
            "one, place it with `taxo place`."
        )
    if refused := accepting.accept(connection, name, choices).refused:
        if len(refused) > 1:
            refused[0].args = (f"{refused[0]} {len(refused) - 1:,} more cannot be accepted either.",)
        raise refused[0]


def _open_parents(
    connection: Connection, accepts: Mapping[int, tuple[Choice, Signature]]
) -> dict[int, tuple[Choice, Signature]]:
    """The open proposals that these hang under, and so on upwards, each to be accepted as it is proposed."""
    found: dict[int, tuple[Choice, Signature]] = {}
    signed = next(iter(accepts.values()))[1]
    level = ledger.require(connection, list(accepts))
    while level:
        parents = [
            parent
            for id_, entry in level.items()
            for parent in (accepts[id_][0].parents if id_ in accepts else None) or entry.addition.parent_ids
        ]
        above = ledger.entries(connection, set(filter(None, map(proposal_number, parents))) - {*accepts, *found})
        level = {id_: entry for id_, entry in above.items() if entry.status == "open"}
        found |= dict.fromkeys(level, (Choice(), signed))
    return found


def accept_selection(context: Context, name: str, selection: Selection, signed: Signature) -> Decided:
    """Accept what can be, and leave the rest open."""
    if selection.above is None or selection.status != "open":
        raise InputError("Bulk acceptance takes open proposals, and a confidence that they must reach.")
    reason = f"{IN_BULK}, at a confidence of {selection.above:g} or more. {signed.reason}".strip()
    with context.database.transaction() as connection:
        taxonomies.require(connection, name)
        curation.take_turn(connection, name)
        ids = queue.ids(connection, name, resolved(connection, name, selection))
        choices = dict.fromkeys(ids, (Choice(), replace(signed, reason=reason)))
        result = accepting.accept(connection, name, choices)
        return Decided(ledger.require(connection, [a.proposal_id for a in result.accepted]), result.refused)


def set_id_range(context: Context, name: str, id_range: IdRange | None) -> None:
    if id_range and not (0 <= id_range.first <= id_range.last < 10**15 and 0 < id_range.digits <= 15):
        raise InputError("An id range needs a first number that is no higher than its last, of up to 15 digits.")
    _set(context, name, id_range=id_range and asdict(id_range), minted=0)


def set_automatic_acceptance(context: Context, name: str, above: float | None) -> None:
    check_confidence(above)
    _set(context, name, accept_above=above)


def _set(context: Context, name: str, **fields: object) -> None:
    with context.database.transaction() as connection:
        taxonomies.require(connection, name)
        curation.take_turn(connection, name)
        curation.update(connection, name, **fields)

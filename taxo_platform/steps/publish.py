"""Write, audit, publish for a batch of proposals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Connection

from taxo_platform.checks.suites import PROPOSALS
from taxo_platform.domain.proposals import PROPOSED, Proposal, proposed_id, term_as_parent
from taxo_platform.steps.context import Context
from taxo_platform.steps.run import Run
from taxo_platform.store import batches
from taxo_platform.store import proposals as stored
from taxo_platform.store.locks import Lock, lock

# Proposals by their ids, and the ids of the terms that they must account for.
Lot = tuple[Mapping[int, Proposal], Iterable[str]]


@contextmanager
def checked(context: Context, run: Run, taxonomy: str | None, lots: Iterable[Lot]) -> Iterator[Connection]:
    """Stage and check the batch, then give the transaction that publishes it."""
    with context.database.transaction() as connection:
        batches.begin(connection, run.id)
    for lot, term_ids in lots:
        with context.database.transaction() as connection:
            batches.stage(connection, run.id, taxonomy, lot, term_ids)
    with context.database.transaction() as connection:
        tables, figures = batches.close(connection, run.id)
    run.metrics |= figures
    with run.publishing() as connection:
        # No release may arrive between the check and the commit.
        lock(connection, Lock.RELEASES, taxonomy or "", shared=True)
        run.check(PROPOSALS, tables)
        yield connection


def numbered(context: Context, proposals: Sequence[Proposal]) -> dict[int, Proposal]:
    """By their ids in the store."""
    with context.database.transaction() as connection:
        return renamed(dict(zip(batches.new_ids(connection, len(proposals)), proposals, strict=True)))


def renamed(batch: Mapping[int, Proposal]) -> dict[int, Proposal]:
    """A parent that is another of the terms is named by its proposal's id from here on."""
    new_names = {term_as_parent(proposal.term): proposed_id(id_) for id_, proposal in batch.items()}

    def with_new_names(proposal: Proposal) -> Proposal:
        if not any(parent.id.startswith(PROPOSED) for parent in proposal.alternatives):
            return proposal
        return replace(
            proposal,
            alternatives=tuple(replace(a, id=new_names.get(a.id, a.id)) for a in proposal.alternatives),
            further_parents=tuple(new_names.get(parent, parent) for parent in proposal.further_parents),
        )

    return {id_: with_new_names(proposal) for id_, proposal in batch.items()}


def publish(
    context: Context, run: Run, taxonomy: str | None, proposals: Sequence[Proposal], term_ids: Sequence[str]
) -> dict[int, Proposal]:
    batch = numbered(context, proposals)
    with checked(context, run, taxonomy, [(batch, term_ids)]) as connection:
        decided = stored.publish(connection, run.id, taxonomy)
    # A term that was decided before still gets its answer, under the id of the proposal that was decided.
    shown: dict[int, Proposal] = {}
    for id_, proposal in batch.items():
        shown[id_ if decided.get(id_, id_) in shown else decided.get(id_, id_)] = proposal
    return shown

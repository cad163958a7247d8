"""Write, audit, publish for a batch of proposals."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import fmean

from sqlalchemy import Connection

from taxo_platform.checks.suites import PROPOSALS
from taxo_platform.domain.proposals import Proposal
from taxo_platform.steps.context import Context
from taxo_platform.steps.run import Run
from taxo_platform.store import proposals as stored
from taxo_platform.store.locks import Lock, lock


@contextmanager
def checked(
    context: Context, run: Run, taxonomy: str | None, batch: Mapping[int, Proposal], term_ids: Sequence[str]
) -> Iterator[Connection]:
    """Stage and check the batch, then give the transaction that publishes it."""
    with context.database.transaction() as connection:
        tables = stored.stage(connection, run.id, taxonomy, batch, term_ids)
    run.metrics |= {
        "proposals": len(batch),
        "duplicates": sum(bool(proposal.duplicate_of) for proposal in batch.values()),
        "mean_confidence": fmean(proposal.confidence for proposal in batch.values()),
    }
    with run.publishing() as connection:
        # No release may arrive between the check and the commit.
        lock(connection, Lock.RELEASES, taxonomy or "", shared=True)
        run.check(PROPOSALS, tables)
        yield connection


def numbered(context: Context, proposals: Sequence[Proposal]) -> dict[int, Proposal]:
    with context.database.transaction() as connection:
        return dict(zip(stored.new_ids(connection, len(proposals)), proposals, strict=True))


def publish(
    context: Context, run: Run, taxonomy: str | None, proposals: Sequence[Proposal], term_ids: Sequence[str]
) -> dict[int, Proposal]:
    batch = numbered(context, proposals)
    with checked(context, run, taxonomy, batch, term_ids) as connection:
        stored.publish(connection, run.id, taxonomy)
    return batch

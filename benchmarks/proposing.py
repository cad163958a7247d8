"""Publishing proposals that no model made, to measure and test what comes after them."""

from collections.abc import Sequence
from typing import Any

from taxo_platform import Term, Workspace
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.steps.publish import numbered
from taxo_platform.steps.run import recorded
from taxo_platform.store import batches, proposals


def proposal(label: str, *parents: str, confidence: float = 0.9, definition: str = "", **parts: Any) -> Proposal:
    """Its term's id is its label, so that another of the batch can name it as the parent `proposal:term:LABEL`."""
    ranked = tuple(Alternative(parent, parent, confidence / rank) for rank, parent in enumerate(parents, 1))
    return Proposal(Term(label, label, definition), confidence, ranked, **parts)


def published(workspace: Workspace, name: str | None, batch: Sequence[Proposal]) -> list[int]:
    """Their ids in the store. The checks are left out, so a batch may hold what only a decision would refuse."""
    context = workspace._context
    with recorded(context, "place", name, {}) as run:
        lot = numbered(context, batch)
        run.note(release=context.taxonomy(name).release if name else None)
        with run.publishing() as connection:
            batches.begin(connection, run.id)
            batches.stage(connection, run.id, name, lot, [])
            decided = proposals.publish(connection, run.id, name)
    return [decided.get(id_, id_) for id_ in lot]

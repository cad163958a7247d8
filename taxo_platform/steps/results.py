"""What the steps give back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.table import Table
from taxo_platform.store.registry import Model
from taxo_platform.store.releases import Release


@dataclass(frozen=True)
class Outcome:
    run_id: int
    metrics: Mapping[str, float]


@dataclass(frozen=True)
class Ingested(Outcome):
    status: Literal["published", "unchanged", "held", "discarded"]
    release: Release


@dataclass(frozen=True)
class TrainedModel(Outcome):
    model: Model


@dataclass(frozen=True)
class Proposed(Outcome):
    # By their ids in `taxo.proposals`.
    proposals: Mapping[int, Proposal]


class Placed(Proposed):
    def table(self) -> Table:
        columns = ("id", "label", "rank", "parent_id", "parent_label", "confidence", "children", "duplicate_of")
        rows = [
            (
                *(p.term.id, p.term.label, rank, parent.id, parent.label, parent.confidence, (), p.duplicate_of),
                *(" > ".join(parent.path), parent.siblings, proposal_id),
            )
            for proposal_id, p in self.proposals.items()
            for rank, parent in enumerate(p.alternatives, 1)
        ]
        return Table((*columns, "path", "siblings", "proposal_id"), rows)


class Expanded(Proposed):
    def table(self) -> Table:
        rows = [
            (p.evidence["set"], p.evidence["rank"], p.term.label, p.confidence, p.evidence["class"], *_parent(p), id_)
            for id_, p in self.proposals.items()
        ]
        return Table(("id", "rank", "label", "confidence", "class", "parent_id", "parent_label", "proposal_id"), rows)


@dataclass(frozen=True)
class Constructed(Proposed):
    # The seed taxonomy that the proposals hang in: each id's label and parents.
    sketch: Mapping[str, tuple[str, Sequence[str]]]

    def table(self) -> Table:
        rows = [
            (p.evidence["level"], p.evidence["rank"], p.term.label, *_parent(p), p.confidence, id_)
            for id_, p in self.proposals.items()
        ]
        return Table(("level", "rank", "label", "parent_id", "parent_label", "confidence", "proposal_id"), rows)


def _parent(proposal: Proposal) -> tuple[str | None, str | None]:
    return next(((parent.id, parent.label) for parent in proposal.alternatives), (None, None))

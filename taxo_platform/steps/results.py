"""What the steps give back."""

import json
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.statements import Verdict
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
                *(p.term.id, p.term.label, rank, parent.id, parent.label, parent.confidence),
                *(p.children if rank == 1 else (), p.duplicate_of, rank == 1 or parent.id in p.further_parents),
                *(" > ".join(parent.path), parent.siblings, proposal_id),
            )
            for proposal_id, p in self.proposals.items()
            for rank, parent in enumerate(p.alternatives, 1)
        ]
        return Table((*columns, "proposed", "path", "siblings", "proposal_id"), rows)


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


class Audited(Proposed):
    def table(self) -> Table:
        rows = [
            (
                *(p.kind, p.concept_id, p.term.label, p.confidence, p.evidence.get("now_under", ())),
                *(_parent(p) if p.kind == "move" else (p.target_id, p.evidence["target"])),
                id_,
            )
            for id_, p in self.proposals.items()
        ]
        return Table(("kind", "id", "label", "confidence", "now_under", "to_id", "to_label", "proposal_id"), rows)


@dataclass(frozen=True)
class Replayed(Outcome):
    # The share of first parents that are right, by the percentage of additions, surest first.
    precision_at_coverage: Mapping[int, float]


class Induced(Proposed):
    def table(self) -> Table:
        rows = [
            (p.term.label, _parent(p)[1], p.confidence, p.term.id, _parent(p)[0], i) for i, p in self.proposals.items()
        ]
        return Table(("child", "parent", "confidence", "child_id", "parent_id", "proposal_id"), rows)


class Extracted(Proposed):
    def table(self) -> Table:
        rows = [
            (
                *(
                    p.term.id,
                    p.term.label,
                    p.evidence.get("term_confidence", p.confidence),
                    p.evidence["document"],
                    p.term.context,
                ),
                *(p.evidence["mentions"], *_parent(p), p.confidence if p.alternatives else None, id_),
            )
            for id_, p in self.proposals.items()
        ]
        placed = ("placed_under_id", "placed_under", "placed_confidence")
        return Table(("id", "label", "confidence", "document", "evidence", "mentions", *placed, "proposal_id"), rows)


@dataclass(frozen=True)
class Judged(Proposed):
    # The names of a statement's parts: two for is-a pairs, and three for other relations.
    parts: Sequence[str]
    verdicts: Mapping[str, Verdict]

    def table(self) -> Table:
        proposed = {proposal.term.id: id_ for id_, proposal in self.proposals.items()}
        rows = [
            (
                *(id_, v.statement.head, *[v.statement.relation] * ("relation" in self.parts), v.statement.tail),
                *(v.holds, v.confidence, "unreadable" if v.holds is None else v.ground, proposed.get(id_)),
            )
            for id_, v in self.verdicts.items()
        ]
        return Table(("id", *self.parts, "holds", "confidence", "ground", "proposal_id"), rows)


class Spool:
    """Rows that wait on disk, not in memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        self._file.write(json.dumps(list(rows)).encode() + b"\n")

    def __iter__(self) -> Iterator[list[Any]]:
        position = 0
        while self._file.seek(position) >= 0 and (line := self._file.readline()):
            position += len(line)
            yield from json.loads(line)


@dataclass(frozen=True)
class Typed(Outcome):
    COLUMNS = ("id", "label", "rank", "type_id", "type_label", "confidence", "proposed", "like", "proposal_id")

    _spool: Spool
    # The decided proposals that stand for some of the new ones.
    _decided: Mapping[int, int]

    @staticmethod
    def rows_of(batch: Mapping[int, Proposal]) -> Iterator[Sequence[Any]]:
        for id_, p in batch.items():
            for rank, found in enumerate(p.alternatives, 1):
                proposed = rank == 1 or found.id in p.further_parents
                yield (
                    p.term.id,
                    p.term.label,
                    rank,
                    found.id,
                    found.label,
                    found.confidence,
                    proposed,
                    found.siblings,
                    id_,
                )

    def rows(self) -> Iterator[Sequence[Any]]:
        """The table's rows, a few at a time."""
        return ((*row[:-1], self._decided.get(row[-1], row[-1])) for row in self._spool)

    def table(self) -> Table:
        return Table(self.COLUMNS, list(self.rows()))


@dataclass(frozen=True)
class Probed(Outcome):
    # A template's name and text, a model, its score, and how many of its answers could not be read.
    cells: Sequence[Sequence[Any]]

    def table(self) -> Table:
        """A row for each template, and a column for each model."""
        models = list(dict.fromkeys(model for _, _, model, _, _ in self.cells))
        rows: dict[tuple[str, str], list[Any]] = {}
        for name, text, _, score, _ in self.cells:
            rows.setdefault((name, text), []).append(round(score, 4))
        return Table(("template", "text", *models), [(*key, *scores) for key, scores in rows.items()])


def _parent(proposal: Proposal) -> tuple[str | None, str | None]:
    return next(((parent.id, parent.label) for parent in proposal.alternatives), (None, None))

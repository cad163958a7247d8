"""How good ranked parents are. All rates run from 0 to 1."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import fmean

from taxo_platform.domain.graph import Parents, levels, lineage

RANKS_SCORED = 10
_CONFIDENCE_GROUPS = 5


@dataclass(frozen=True)
class Attempt:
    ranked_ids: Sequence[str]
    true_ids: Collection[str]
    confidence: float = 0.0

    @property
    def rank(self) -> float:
        ranked = enumerate(self.ranked_ids[:RANKS_SCORED], 1)
        return next((rank for rank, parent in ranked if parent in self.true_ids), float("inf"))


def placement_metrics(
    attempts: Sequence[Attempt], parents: Parents, by_cosine: Sequence[Attempt] = ()
) -> dict[str, float]:
    baseline = _ranking_metrics(by_cosine, parents) if by_cosine else {}
    own = _ranking_metrics(attempts, parents) | _confidence_metrics(attempts)
    return own | {f"cosine_{name}": value for name, value in baseline.items()}


def _ranking_metrics(attempts: Sequence[Attempt], parents: Parents) -> dict[str, float]:
    level = levels(parents)
    above = cache(lambda concept: lineage(parents, concept))

    def depth(concept: str) -> int:
        return level.get(concept, 0) + 1

    def wu_palmer(first: str, second: str) -> float:
        shared = max(map(depth, above(first) & above(second)), default=0)
        return 2 * shared / (depth(first) + depth(second))

    ranks = [attempt.rank for attempt in attempts]
    return {
        "hit@1": fmean(rank == 1 for rank in ranks),
        "hit@5": fmean(rank <= 5 for rank in ranks),
        "mrr": fmean(1 / rank for rank in ranks),
        "wu_palmer": fmean(
            max((wu_palmer(first, true) for first in a.ranked_ids[:1] for true in a.true_ids), default=0)
            for a in attempts
        ),
    }


def _confidence_metrics(attempts: Sequence[Attempt]) -> dict[str, float]:
    """The gap between confidence and accuracy in five equal groups, and the accuracy of the surest."""
    surest_first = sorted(attempts, key=lambda attempt: -attempt.confidence)
    bounds = [part * len(attempts) // _CONFIDENCE_GROUPS for part in range(_CONFIDENCE_GROUPS + 1)]
    groups = [group for start, end in pairwise(bounds) if (group := surest_first[start:end])]
    gaps = (abs(fmean(a.confidence - (a.rank == 1) for a in group)) for group in groups)
    return {
        "calibration_error": fmean(gaps),
        "precision_surest_fifth": fmean(attempt.rank == 1 for attempt in groups[0]),
    }


def precision_at_coverage(confidences: Sequence[float], right: Sequence[bool]) -> dict[int, float]:
    """For each percentage of the terms, surest first, the share of them whose first parent is right."""
    hits = [hit for _, hit in sorted(zip(confidences, right, strict=True), key=lambda pair: -pair[0])]
    return {percent: fmean(hits[:count]) for percent in range(5, 101, 5) if (count := len(hits) * percent // 100)}


def coverage_curve(attempts: Sequence[Attempt]) -> dict[int, float]:
    return precision_at_coverage([a.confidence for a in attempts], [a.rank == 1 for a in attempts])

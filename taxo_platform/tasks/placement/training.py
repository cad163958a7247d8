"""Fitting the ranker and its confidences to one taxonomy, and measuring them on held-out concepts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from taxo_platform.evaluation.placement import RANKS_SCORED, Attempt, placement_metrics, precision_at_coverage
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.progress import log
from taxo_platform.tasks.placement.calibration import FIRMNESS, Calibration
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.practice import GROUPS, Practice
from taxo_platform.tasks.placement.ranking import Ranking
from taxo_platform.tasks.placement.rescoring import DEFAULT_BLEND, blended, fit_blend, opinions
from taxo_platform.tasks.placement.weights import Weights, default_weights

FEWEST_TO_LEARN_FROM = 40
_PASSES_PER_CONCEPT = 24
_RATE = 3e-3
# With fewer concepts than this, training keeps closer to the shipped weights.
_PLENTY = 2000
# The ranker's calibration rests on many more concepts than a language model has time for.
_BLEND_FIRMNESS = 100.0


@dataclass(frozen=True)
class Trained:
    weights: Weights
    metrics: dict[str, float]
    curves: Mapping[str, Mapping[int, float]] = field(default_factory=dict)


def train(catalogue: Catalogue, practice: Practice | None, seed: int) -> Trained:
    defaults = default_weights()
    if practice is None or practice.concept_count < FEWEST_TO_LEARN_FROM:
        log.warning("The taxonomy is too small to learn from, so the shipped default weights are used.")
        return Trained(defaults, assess(catalogue, practice, defaults) | {"default_weights": 1})
    groups = practice.groups
    subsets = [groups != group for group in range(GROUPS)]
    epochs = _PASSES_PER_CONCEPT * practice.concept_count // len(practice.terms)
    rate = _RATE * min(1, practice.concept_count / _PLENTY) ** 0.5
    ranker = defaults.ranker.fitted(practice.shortlists, practice.right, subsets, epochs=epochs, rate=rate, seed=seed)
    ranking = ranker.rank(practice.shortlists, groups)
    calibration, confidences = calibrate(defaults.calibration, ranking, practice)
    metrics = held_out_metrics(catalogue, practice, ranking, confidences)
    return Trained(
        Weights(ranker, calibration), metrics | {"default_weights": 0}, _curves(practice, ranking, confidences)
    )


def train_blend(
    catalogue: Catalogue, practice: Practice | None, fast: Weights, model: LanguageModel, labels: Sequence[str] = ()
) -> Trained:
    """Learn how far to trust the language model, on concepts that neither it nor the ranker was fitted to."""
    if practice is None:
        return Trained(replace(fast, blend=DEFAULT_BLEND), {"held_out": 0})
    ranking = fast.ranker.rank(practice.shortlists, practice.groups)
    heard, right = (
        opinions(model, labels or catalogue.labels, practice.terms, ranking),
        ranking.arranged(practice.right),
    )
    blend = fit_blend(heard, right)
    calibration, confidences = calibrate(fast.calibration, blended(ranking, heard, blend), practice, _BLEND_FIRMNESS)
    # The reported ranks come from blends that were fitted to the other half.
    blends = np.empty((len(heard), len(blend)))
    for half in practice.halves:
        blends[half] = fit_blend(heard[~half], right[~half])
    ranking = blended(ranking, heard, blends)
    metrics = held_out_metrics(catalogue, practice, ranking, confidences)
    metrics |= {"ranker_hit@1": assess(catalogue, practice, fast)["hit@1"], "language_model_weight": blend[1]}
    return Trained(Weights(fast.ranker, calibration, blend), metrics, _curves(practice, ranking, confidences))


def assess(
    catalogue: Catalogue, practice: Practice | None, weights: Weights, model: LanguageModel | None = None
) -> dict[str, float]:
    if practice is None:
        return {"held_out": 0}
    ranking = weights.ranker.rank(practice.shortlists, practice.groups)
    if model and weights.blend is not None:
        ranking = blended(ranking, opinions(model, catalogue.labels, practice.terms, ranking), weights.blend)
    return held_out_metrics(catalogue, practice, ranking, weights.calibration.confidences(ranking))


def calibrate(
    start: Calibration, ranking: Ranking, practice: Practice, firmness: float = FIRMNESS
) -> tuple[Calibration, np.ndarray]:
    """The calibration from all held-out concepts, and each one's confidences from the other half alone."""
    confidences = np.empty(ranking.scores.shape)
    for half in practice.halves:
        from_the_rest = start.fitted(ranking.take(~half), practice.right[~half], firmness)
        confidences[half] = from_the_rest.confidences(ranking.take(half))
    return start.fitted(ranking, practice.right, firmness), confidences


def held_out_metrics(
    catalogue: Catalogue, practice: Practice, ranking: Ranking, confidences: np.ndarray
) -> dict[str, float]:
    ids = catalogue.hierarchy.ids

    def attempts(ranked_rows: np.ndarray) -> list[Attempt]:
        return [
            Attempt([ids[c] for c in ranked_rows[row, :RANKS_SCORED]], practice.answers[row], confidences[row, 0])
            for row in np.flatnonzero(~practice.bare)
        ]

    nearest = practice.shortlists.neighbours
    # Where the nearest is an example and no concept, plain cosine answers with that example's type.
    by_cosine = np.where(nearest < len(ids), nearest, practice.shortlists.neighbour_parents)
    metrics = placement_metrics(attempts(ranking.parents), catalogue.parents, attempts(by_cosine))
    if practice.bare.any():
        metrics["labels_only_hit@1"] = float(ranking.arranged(practice.right)[practice.bare, 0].mean())
    return metrics | {"held_out": practice.concept_count}


def _curves(practice: Practice, ranking: Ranking, confidences: np.ndarray) -> dict[str, dict[int, float]]:
    hits = ranking.arranged(practice.right)[~practice.bare, 0]
    return {"precision_at_coverage": precision_at_coverage(confidences[~practice.bare, 0].tolist(), hits.tolist())}

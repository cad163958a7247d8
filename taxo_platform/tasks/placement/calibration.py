"""From a ranking's scores to the chance that each parent is right."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from taxo_platform.tasks.placement.ranking import Ranking

_RANKS_FITTED = 10
# How firmly a few held-out concepts are kept from moving the weights away from their start.
FIRMNESS = 4.0
_NEVER_CERTAIN = 1e-3
_LONGEST_LEAD = 7.0
# A term whose nearest concept has this cosine is as likely as not from another field.
_STRANGER, _STRANGER_WIDTH = 0.27, 0.035
# New terms are right less often than held-out concepts with the same signs, by this much in log-odds.
_NEWNESS = 0.1
_CONSTANT = 3  # its place among the signs


@dataclass(frozen=True)
class Calibration:
    """Two logistic curves: one for the first parent, one for the runners-up."""

    weights: np.ndarray

    @classmethod
    def neutral(cls) -> Self:
        return cls(np.array([[1.0, 0, 0, 0, 0]] * 2))

    def for_new_terms(self) -> Self:
        weights = self.weights.copy()
        weights[0, _CONSTANT] -= _NEWNESS
        return type(self)(weights)

    def confidences(self, ranking: Ranking) -> np.ndarray:
        signs = _signs(ranking)
        odds = np.concatenate([signs[:, :1] @ self.weights[0], signs[:, 1:] @ self.weights[1]], axis=1)
        # Held-out concepts all belong somewhere, so they cannot teach that a term from another field does not.
        belongs = special.expit((ranking.shortlists.nearness[:, None] - _STRANGER) / _STRANGER_WIDTH)
        return np.minimum.accumulate(np.minimum(belongs * special.expit(odds), 1 - _NEVER_CERTAIN), axis=1)

    def fitted(self, ranking: Ranking, right: np.ndarray, firmness: float = FIRMNESS) -> Self:
        signs, ranked_right = _signs(ranking), ranking.arranged(right)
        ranks = (slice(0, 1), slice(1, _RANKS_FITTED))
        curves = [
            _fit(start, signs[:, part].reshape(-1, len(start)), ranked_right[:, part].ravel(), firmness)
            for start, part in zip(self.weights, ranks, strict=True)
        ]
        return type(self)(np.array(curves))


def _signs(ranking: Ranking) -> np.ndarray:
    odds = special.logit(np.clip(np.exp(ranking.scores.astype(np.float64)), 1e-9, 1 - _NEVER_CERTAIN))
    # A softmax is sure of something even when nothing is near, so nearness has a say of its own.
    per_term = (4 * (ranking.shortlists.nearness - 0.7), ranking.shortlists.defined, np.ones(len(odds)))
    # A second true parent has little of the softmax, but stands far above all that come after it.
    after = np.logaddexp.accumulate(ranking.scores[:, ::-1], axis=1)[:, -2::-1]
    lead = np.pad(np.clip(ranking.scores[:, :-1] - after, -_LONGEST_LEAD, _LONGEST_LEAD), ((0, 0), (0, 1)))
    lead[:, 0] = 0
    return np.stack(np.broadcast_arrays(odds, *(values[:, None] for values in per_term), lead), axis=-1)


def _fit(start: np.ndarray, signs: np.ndarray, right: np.ndarray, firmness: float) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, drift = signs @ weights, weights - start
        value = (np.logaddexp(0, odds) - right * odds).sum() + firmness / 2 * drift @ drift
        return value, signs.T @ (special.expit(odds) - right) + firmness * drift

    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x

"""Candidate parents in order of their scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from taxo_platform.tasks.placement.shortlists import Shortlists


@dataclass(frozen=True)
class Ranking:
    shortlists: Shortlists
    order: np.ndarray  # positions in each short list, best first
    scores: np.ndarray  # log-probabilities, best first

    @classmethod
    def of(cls, shortlists: Shortlists, scores: np.ndarray) -> Self:
        order = np.argsort(-scores, axis=1, kind="stable")
        return cls(shortlists, order, np.take_along_axis(scores, order, axis=1))

    @property
    def parents(self) -> np.ndarray:
        return self.arranged(self.shortlists.candidates)

    def arranged(self, per_candidate: np.ndarray) -> np.ndarray:
        return np.take_along_axis(per_candidate, self.order, axis=1)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.shortlists.take(rows), self.order[rows], self.scores[rows])

    def rescored(self, scores: np.ndarray) -> Self:
        """The ranking after each place in this one has been given a new score."""
        again = self.of(self.shortlists, scores)
        return type(self)(self.shortlists, again.arranged(self.order), again.scores)

"""The candidate parents of some terms, with all that is needed to rank them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Options:
    """What a ranker chooses among."""

    feature_names: tuple[str, ...]
    features: np.ndarray  # terms x candidates x features


def stacked(features: Mapping[str, np.ndarray]) -> tuple[tuple[str, ...], np.ndarray]:
    return tuple(features), np.stack(np.broadcast_arrays(*features.values()), axis=-1, dtype=np.float32)


@dataclass(frozen=True)
class Shortlists(Options):
    """Every array has one row for each term. Concepts are named by their rows in the index."""

    candidates: np.ndarray
    namesakes: np.ndarray  # which candidates have the term's own label
    neighbours: np.ndarray  # the nearest concepts by plain cosine
    neighbour_parents: np.ndarray
    nearness: np.ndarray  # the cosine of the nearest concept
    defined: np.ndarray  # whether the term has a definition

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS)
        return cls(parts[0].feature_names, *arrays)

    def __len__(self) -> int:
        return len(self.candidates)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _ARRAYS})

    def renumbered(self, new_rows: np.ndarray) -> Self:
        names = ("candidates", "neighbours", "neighbour_parents")
        return replace(self, **{name: new_rows[getattr(self, name)] for name in names})


_ARRAYS = [field.name for field in fields(Shortlists)][1:]

"""A hierarchy as sparse matrices over the rows of its concepts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from taxo_platform.domain.graph import Parents


class Hierarchy:
    def __init__(self, parents: Parents) -> None:
        """Rows follow the mapping's order. Parents that are not among its keys are ignored."""
        self.ids = list(parents)
        self.row_of = {id_: row for row, id_ in enumerate(self.ids)}
        edges = [
            (row, self.row_of[parent])
            for row, above in enumerate(parents.values())
            for parent in above
            if parent in self.row_of
        ]
        cells = tuple(np.array(edges, dtype=np.int64).reshape(-1, 2).T)
        self.parents = sparse.csr_matrix((np.ones(len(edges), np.float32), cells), shape=(len(self),) * 2)
        self.children = self.parents.T.tocsr()
        self.parent_counts = np.diff(self.parents.indptr)
        self.child_counts = np.diff(self.children.indptr)
        # A root stands as its own first parent.
        self.first_parents = np.arange(len(self.ids))
        below = self.parent_counts > 0
        self.first_parents[below] = self.parents.indices[self.parents.indptr[:-1][below]]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def ancestors(self) -> sparse.csr_matrix:
        found = frontier = self.parents
        while frontier.nnz:
            frontier = (frontier @ self.parents).sign()
            found = found + frontier
        return found.sign()

    @cached_property
    def descendant_counts(self) -> np.ndarray:
        return np.bincount(self.ancestors.indices, minlength=len(self))

    def children_of(self, row: int) -> np.ndarray:
        return self.children.indices[self.children.indptr[row] : self.children.indptr[row + 1]]

    def path(self, row: int) -> list[int]:
        """The rows from a root down to this one, through each concept's first parent."""
        path = [row]
        while self.parent_counts[path[-1]]:
            path.append(int(self.first_parents[path[-1]]))
        return path[::-1]


@dataclass(frozen=True)
class Relatives:
    """The children, or the parents, of every candidate of every term, laid end to end."""

    term_rows: np.ndarray
    concept_rows: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, candidates: np.ndarray, links: sparse.csr_matrix) -> "Relatives":
        listed = links[candidates.ravel()]
        counts = np.diff(listed.indptr).reshape(candidates.shape)
        return cls(np.repeat(np.arange(len(candidates)), counts.sum(axis=1)), listed.indices, counts)

    def pick(self, scores: np.ndarray) -> np.ndarray:
        """Each relative's entry in a terms-by-concepts matrix."""
        return scores[self.term_rows, self.concept_rows]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.add, values) / np.maximum(self.counts, 1)

    def max(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.maximum, values)

    def _reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        """One value for each candidate; 0 where it has no relatives."""
        reduced = np.zeros(self.counts.shape, np.float32)
        sizes = self.counts[self.counts > 0]
        reduced[self.counts > 0] = operation.reduceat(values.astype(np.float32), np.cumsum(sizes) - sizes)
        return reduced

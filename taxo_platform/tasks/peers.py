"""Candidate parents for the terms of a list among the list's other terms."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse, special

from taxo_platform.domain.graph import lineage
from taxo_platform.tasks.pairs import pair_features
from taxo_platform.tasks.placement.index import cells_at, top_columns
from taxo_platform.tasks.placement.mentions import Mentions
from taxo_platform.tasks.placement.texts import Texts

_NEIGHBOURS = 20
_SHARPNESS = 10.0
_CELLS_PER_BLOCK = 5_000_000


class Peers:
    """For two or more terms."""

    def __init__(self, texts: Texts) -> None:
        self._texts, count = texts, len(texts)
        self._mentions = {kind: _without_self(found) for kind, found in Mentions(texts).find(texts).items()}
        self._neighbours, self._nearness = self._best(texts.whole_vectors, None, _NEIGHBOURS)
        self._voters = chances_matrix(self._neighbours, special.softmax(_SHARPNESS * self._nearness, axis=1))
        # A parent resembles the whole family more than it resembles any one child.
        self._family = self._voters @ texts.whole_vectors
        self._traits = {
            "density": self._nearness.mean(axis=1),
            "centrality": texts.whole_vectors @ texts.whole_vectors.mean(axis=0),
            "like_its_family": np.einsum("ij,ij->i", self._family, texts.whole_vectors),
            "neighbour_of": np.log1p(np.bincount(self._neighbours.ravel(), minlength=count)),
            **{f"times_{kind}": np.log1p(found.getnnz(axis=0)) for kind, found in self._mentions.items()},
        }

    def by_name(self) -> sparse.csr_matrix:
        """A first guess at the hierarchy: each term under the longest name that ends its own."""
        endings = self._mentions["ends_label"]
        longest = endings.argmax(axis=1).A1[:, None]
        return chances_matrix(longest, (endings.getnnz(axis=1) > 0).astype(np.float32)[:, None])

    def options(self, guess: sparse.csr_matrix, width: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each term's candidates and their features. `guess` holds the chance of each child and parent so far."""
        texts, votes = self._texts, self._voters @ guess
        links = {
            "guessed": guess,
            "guessed_reverse": guess.T.tocsr(),
            "guessed_grandparent": guess @ guess,
            "votes": votes,
            "votes_from_grandchildren": votes @ guess,
        }
        hints = guess + votes + 0.5 * sum(found.sign() for found in self._mentions.values())
        children = guess.sum(axis=0).A1
        fame = 0.04 * (np.log1p(children) + self._traits["times_ends_label"])
        candidates, _ = self._best((texts.whole_vectors + self._family) / 2, hints, width, fame)
        features = pair_features(texts, np.arange(len(texts))[:, None], texts, candidates)
        features |= {name: np.sqrt(cells_at(matrix, candidates)) for name, matrix in links.items()}
        for kind, found in self._mentions.items():
            strength = features[kind] = cells_at(found, candidates)
            features[f"{kind}.best"] = (strength > 0) & (strength == strength.max(axis=1, keepdims=True))
        features["gap"] = features["whole"] - self._nearness[:, :1]
        features["like_family"] = np.einsum("ij,ikj->ik", self._family, texts.whole_vectors[candidates])
        features["other_children"] = np.log1p(np.maximum(children[candidates] - features["guessed"] ** 2, 0))
        features["has_parent"] = guess.sum(axis=1).A1[candidates]
        features["same_guess"] = overlap(guess, guess, candidates)
        for name, values in self._traits.items():
            features |= {name: values[candidates], f"{name}.gap": values[candidates] - values[:, None]}
        return candidates, features

    def _best(
        self, vectors: np.ndarray, hints: sparse.csr_matrix | None, count: int, bonus: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        size, found = max(1, _CELLS_PER_BLOCK // len(vectors)), []
        for start in range(0, len(vectors), size):
            scores = vectors[start : start + size] @ self._texts.whole_vectors.T
            if hints is not None:
                scores += hints[start : start + size].toarray() + bonus
            np.fill_diagonal(scores[:, start:], -np.inf)
            found.append(top_columns(scores, min(count, len(vectors) - 1)))
        return np.concatenate([columns for columns, _ in found]), np.concatenate([values for _, values in found])


def chances_matrix(candidates: np.ndarray, chances: np.ndarray) -> sparse.csr_matrix:
    starts = np.arange(0, candidates.size + 1, candidates.shape[1])
    cells = (chances.ravel().astype(np.float32), candidates.ravel(), starts)
    matrix = sparse.csr_matrix(cells, shape=(len(candidates),) * 2, copy=True)
    matrix.eliminate_zeros()
    return matrix


def overlap(own: sparse.csr_matrix, other: sparse.csr_matrix, candidates: np.ndarray) -> np.ndarray:
    """The product of each term's row of one matrix with each of its candidates' rows of another."""
    rows = np.repeat(np.arange(len(candidates)), candidates.shape[1])
    return own[rows].multiply(other[candidates.ravel()]).sum(axis=1).A.reshape(candidates.shape)


def acyclic(links: Iterable[tuple[float, str, str]]) -> dict[str, Sequence[str]]:
    """Of (chance, child, parent), each child's likeliest link that closes no cycle with likelier ones."""
    chosen: dict[str, Sequence[str]] = {}
    for _, child, parent in sorted(links, key=lambda link: -link[0]):
        if child not in chosen and child not in lineage(chosen, parent):
            chosen[child] = (parent,)
    return chosen


def _without_self(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    return (sparse.triu(matrix, 1) + sparse.tril(matrix, -1)).tocsr()

"""A linear classifier for each type that has examples."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.text import plain_words
from taxo_platform.tasks.placement.texts import Texts, counted

_CONTEXT_CHARACTERS = 1000
_STEM = 4
# Smaller weights change no ranking, and are most of a model's size.
_NEGLIGIBLE = 0.004
# Letters, the label's words and the context, beside an embedding of length 1.
_SHARES = (1.0, 0.6, 0.7)
UNKNOWN = -1.0


@dataclass(frozen=True)
class Clues:
    """What is known of some terms: a row of each matrix for each."""

    vectors: np.ndarray
    counts: tuple[sparse.csr_matrix, ...]

    @classmethod
    def of(cls, terms: Sequence[Term], texts: Texts) -> Self:
        shapes, uses = counted([_shape(term.label) for term in terms]), counted([_use(term) for term in terms])
        return cls(texts.whole_vectors, (texts.label_grams, shapes + texts.whole_counts, uses))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.vectors[rows], tuple(counts[rows] for counts in self.counts))


@dataclass(frozen=True)
class Classifier:
    rarity: np.ndarray  # kinds of count x hashed features
    dense: np.ndarray  # the embedding's dimensions and a constant, x types
    lexical: sparse.csr_matrix  # all hashed features x types

    @classmethod
    def fit(cls, clues: Clues, types: sparse.csr_matrix) -> Self:
        """`types` is examples x types."""
        seen = np.stack([np.bincount(counts.indices, minlength=counts.shape[1]) for counts in clues.counts])
        rarity = (np.log((1 + types.shape[0]) / (1 + seen)) + 1).astype(np.float32)
        weighted = _weighted(clues, rarity)
        used = np.unique(weighted.indices)
        inputs = sparse.hstack([weighted[:, used], sparse.csr_matrix(clues.vectors)], format="csr", dtype=np.float64)
        members, size = types.tocsc(), clues.vectors.shape[1]
        dense = np.zeros((size + 1, types.shape[1]), np.float32)
        dense[-1] = UNKNOWN
        learnable = np.flatnonzero((members.getnnz(axis=0) > 0) & (members.getnnz(axis=0) < types.shape[0]))

        def fit_one(column: int) -> sparse.csr_matrix:
            svm = LinearSVC(tol=0.1, max_iter=30, dual=True, random_state=0)
            svm.fit(inputs, members[:, column].toarray().ravel() > 0)
            dense[:, column] = np.append(svm.coef_[0, len(used) :], svm.intercept_)
            kept = np.flatnonzero(np.abs(svm.coef_[0, : len(used)]) > _NEGLIGIBLE)
            return sparse.coo_matrix(
                (svm.coef_[0, kept].astype(np.float32), (used[kept], np.full(len(kept), column))), shape
            )

        shape = (weighted.shape[1], types.shape[1])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # One after another: liblinear's threads would share one random generator, and differ from run to run.
            parts = [sparse.coo_matrix(shape, dtype=np.float32), *map(fit_one, learnable.tolist())]
        cells = [np.concatenate([getattr(part, name) for part in parts]) for name in ("data", "row", "col")]
        return cls(rarity, dense, sparse.csr_matrix((cells[0], (cells[1], cells[2])), shape))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        shape = (arrays["rarity"].size, arrays["dense"].shape[1])
        lexical = sparse.csr_matrix((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
        return cls(arrays["rarity"], arrays["dense"], lexical)

    def arrays(self) -> dict[str, np.ndarray]:
        parts = {name: getattr(self.lexical, name) for name in ("data", "indices", "indptr")}
        return {"rarity": self.rarity, "dense": self.dense, **parts}

    def margins(self, clues: Clues) -> np.ndarray:
        lexical = (_weighted(clues, self.rarity) @ self.lexical).toarray()
        return lexical + clues.vectors @ self.dense[:-1] + self.dense[-1]


def _weighted(clues: Clues, rarity: np.ndarray) -> sparse.csr_matrix:
    parts = []
    for counts, weights, share in zip(clues.counts, rarity, _SHARES, strict=True):
        values = (1 + np.log(counts.data)) * weights[counts.indices]
        parts.append(share * normalize(sparse.csr_matrix((values, counts.indices, counts.indptr), counts.shape)))
    return sparse.hstack(parts, format="csr")


def _shape(label: str) -> list[str]:
    """How a label begins and ends, and its pairs of words."""
    parts = plain_words(label) or [""]
    ends = [f"ends {parts[-1][-size:]}" for size in (1, 2, 3, 40)]
    return [f"starts {parts[0]}", f"size {len(parts)}", *ends, *map(" ".join, pairwise(parts))]


def _use(term: Term) -> list[str]:
    """The context's words, and how the term stands among them: its ending there, and its neighbours."""
    context, label = plain_words(term.context[:_CONTEXT_CHARACTERS]), plain_words(term.label) or [""]
    found = ["has context" if context else "has no context", *context]
    stem = label[0][: max(_STEM, len(label[0]) - 2)] if len(label[0]) > _STEM else label[0].rstrip("e")
    at = next((position for position, word in enumerate(context) if word.startswith(stem)), None)
    if at is not None:
        padded = ["", "", *context, *[""] * (len(label) + 1)]
        before, after = padded[at + 1], padded[at + 2 + len(label)]
        ending = context[at].removeprefix(label[0])[-3:]
        near = [f"before {before}", f"after {after}", f"ending {ending}", f"two before {padded[at]} {before}"]
        found += [*near, f"around {before} {bool(after)}", f"after ends {after[-2:]}", f"before ends {before[-2:]}"] * 3
    return found

"""Several ways to measure how near a term is to each concept."""

import numpy as np
from scipy import linalg, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from taxo_platform.tasks.placement.hierarchy import Hierarchy
from taxo_platform.tasks.placement.texts import Texts

_RIDGE = 1.0
# With few edges to learn from, a parent is expected to resemble its child.
_PRIOR_LIKENESS = 0.3


class Views:
    def __init__(self, texts: Texts, hierarchy: Hierarchy) -> None:
        self._texts = texts
        self._grams = WordSpace(texts.label_grams)
        self._words = WordSpace(texts.whole_counts)
        blended = _blend(texts)
        self._centre = blended.mean(axis=0)
        centred = blended - self._centre
        self._to_parent = _parent_map(centred, hierarchy)
        self._centred = normalize(centred)

    def similarities(self, terms: Texts) -> dict[str, np.ndarray]:
        """For each view, the cosine of every term with every concept."""
        centred = _blend(terms) - self._centre
        return {
            "label": terms.label_vectors @ self._texts.label_vectors.T,
            "whole": terms.whole_vectors @ self._texts.whole_vectors.T,
            "whole_to_label": terms.whole_vectors @ self._texts.label_vectors.T,
            "expected_parent": normalize(centred @ self._to_parent) @ self._centred.T,
            "grams": self._grams.similarities(terms.label_grams),
            "words": self._words.similarities(terms.whole_counts),
        }


class WordSpace:
    """TF-IDF over counts, with the weights of the taxonomy's own concepts."""

    def __init__(self, counts: sparse.csr_matrix) -> None:
        self._weighting = TfidfTransformer(sublinear_tf=True).fit(counts)
        self._concepts = self._weighting.transform(counts).T.tocsr()

    def similarities(self, counts: sparse.csr_matrix) -> np.ndarray:
        return safe_sparse_dot(self._weighting.transform(counts), self._concepts, dense_output=True)


def _blend(texts: Texts) -> np.ndarray:
    return normalize(texts.label_vectors + 2 * texts.whole_vectors)


def _parent_map(vectors: np.ndarray, hierarchy: Hierarchy) -> np.ndarray:
    """The linear map that best takes a child's vector to its parent's."""
    edges = hierarchy.parents.tocoo()
    children, parents = vectors[edges.row], vectors[edges.col]
    ridge = _RIDGE * np.eye(vectors.shape[1], dtype=np.float32)
    targets = children.T @ parents + _PRIOR_LIKENESS * ridge
    return linalg.solve(children.T @ children + ridge, targets, assume_a="pos")

"""Finding each term's candidate parents, and describing each candidate by features."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse, special

from taxo_platform.tasks.placement.hierarchy import Hierarchy, Relatives
from taxo_platform.tasks.placement.mentions import Mentions
from taxo_platform.tasks.placement.shortlists import Shortlists, stacked
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.views import Views
from taxo_platform.tasks.placement.wording import Wording

CANDIDATES = 60
_VOTERS = 40
_NEIGHBOURS = 10
_SHARPNESS = 15.0
# Bounds the terms-by-concepts matrices that are in memory at once.
_CELLS_PER_BLOCK = 3_000_000


class Index:
    def __init__(self, texts: Texts, hierarchy: Hierarchy) -> None:
        self.texts, self.hierarchy = texts, hierarchy
        self._views = Views(texts, hierarchy)
        self._mentions = Mentions(texts)
        self._wording = Wording(texts, hierarchy)
        self._names = _names(texts)
        self._traits = self._concept_traits()

    def shortlists(
        self, terms: Texts, width: int, allowed: np.ndarray | None = None
    ) -> Iterator[tuple[Shortlists, np.ndarray]]:
        """For one block of terms after another: their candidates, and their cosine with every concept."""
        size = max(8, min(512, _CELLS_PER_BLOCK // len(self.hierarchy)))
        for start in range(0, len(terms), size):
            yield self._shortlist(terms.take(range(start, min(start + size, len(terms)))), width, allowed)

    def _shortlist(self, terms: Texts, width: int, allowed: np.ndarray | None) -> tuple[Shortlists, np.ndarray]:
        similarities = self._views.similarities(terms)
        votes = {view: self._votes(scores) for view, scores in similarities.items()}
        mentions = self._mentions.find(terms)
        voted: sparse.csr_matrix = sum(
            v["own"] + v["from_children"] + 0.3 * v["from_grandchildren"] for v in votes.values()
        )
        support = sum((0.2 * strengths for strengths in mentions.values()), start=voted).toarray()
        if allowed is None:
            candidates, _ = top_columns(support, width)
        else:
            candidates = allowed[top_columns(support[:, allowed], width)[0]]

        children = Relatives.of(candidates, self.hierarchy.children)
        parents = Relatives.of(candidates, self.hierarchy.parents)
        features: dict[str, np.ndarray] = {}
        for view, scores in similarities.items():
            own = np.take_along_axis(scores, candidates, axis=1)
            best = own.max(axis=1, keepdims=True)
            of_children, has_children = children.pick(scores), children.counts > 0
            measures = {
                "own": own,
                "gap": own - best,
                "child_mean": (children.mean(of_children) - best) * has_children,
                "child_max": (children.max(of_children) - best) * has_children,
                "parent_max": (parents.max(parents.pick(scores)) - own) * (parents.counts > 0),
                **{f"vote_{kind}": np.log(cells_at(v, candidates) + 1e-3) for kind, v in votes[view].items()},
            }
            features |= {f"{view}.{name}": values for name, values in measures.items()}
        for kind, strengths in mentions.items():
            strength = cells_at(strengths, candidates)
            features[kind] = strength
            features[f"{kind}.best"] = (strength > 0) & (strength == strength.max(axis=1, keepdims=True))
        features |= self._wording.features(terms, candidates, children) | self._by_phrases(terms, candidates, children)
        features |= {name: values[candidates] for name, values in self._traits.items()}
        neighbours, nearness = top_columns(similarities["whole"], min(width, _NEIGHBOURS))
        shortlists = Shortlists(
            *stacked(features),
            candidates=candidates,
            namesakes=_names(terms)[:, None] == self._names[candidates],
            neighbours=neighbours,
            neighbour_parents=self.hierarchy.first_parents[neighbours],
            nearness=nearness[:, 0],
            defined=features["term_defined"][:, 0],
        )
        return shortlists, similarities["whole"]

    def _votes(self, scores: np.ndarray) -> dict[str, sparse.csr_matrix]:
        """The nearest concept is more often a sibling than the parent, so neighbours vote upwards."""
        nearest, nearness = top_columns(scores, _VOTERS)
        # A view that finds nothing in common must not vote for arbitrary concepts.
        weights = special.softmax(_SHARPNESS * nearness, axis=1) * (nearness > 0)
        starts = np.arange(0, nearest.size + 1, nearest.shape[1])
        own = sparse.csr_matrix((weights.ravel(), nearest.ravel(), starts), shape=scores.shape)
        from_children = own @ self.hierarchy.parents
        return {
            "own": own,
            "from_children": from_children,
            "from_grandchildren": from_children @ self.hierarchy.parents,
        }

    def _by_phrases(self, terms: Texts, candidates: np.ndarray, children: Relatives) -> dict[str, np.ndarray]:
        scores = self._wording.phrase_similarities(terms)
        own, of_children = np.take_along_axis(scores, candidates, axis=1), children.pick(scores)
        return {
            "phrases.own": own,
            "phrases.gap": own - own.max(axis=1, keepdims=True),
            "phrases.child_mean": children.mean(of_children),
            "phrases.child_max": children.max(of_children),
            "phrases.vote_from_children": np.log(cells_at(self._votes(scores)["from_children"], candidates) + 1e-3),
        }

    def _concept_traits(self) -> dict[str, np.ndarray]:
        tree, texts = self.hierarchy, self.texts
        edges = tree.parents.tocoo()
        families = np.maximum(tree.child_counts, 1)

        def child_mean(per_edge: np.ndarray) -> np.ndarray:
            return np.bincount(edges.col, per_edge, minlength=len(tree)) / families

        likeness = np.einsum("ij,ij->i", texts.whole_vectors[edges.row], texts.whole_vectors[edges.col])
        is_leaf = tree.child_counts == 0
        leafy_children = child_mean(is_leaf[edges.row])
        depth = np.diff(tree.ancestors.indptr)
        return {
            "is_leaf": is_leaf,
            "is_root": tree.parent_counts == 0,
            "children": np.log1p(tree.child_counts),
            "descendants": np.log1p(tree.descendant_counts),
            "relative_depth": np.log((1 + depth) / (1 + depth.mean())),
            "leafy_children": leafy_children,
            "leafy_siblings": tree.parents @ leafy_children / np.maximum(tree.parent_counts, 1),
            # A family's habits say how much a missing hint should count against it.
            "children_named_after_it": child_mean(self._wording.inherited),
            "children_likeness": child_mean(likeness),
            "concept_defined": np.array([bool(definition) for definition in texts.definition_words]),
        }


def top_columns(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's largest entries, largest first."""
    count = min(count, scores.shape[1])
    values, columns = torch.from_numpy(scores).topk(count, dim=1)
    return columns.numpy(), values.numpy()


def cells_at(matrix: sparse.csr_matrix, candidates: np.ndarray) -> np.ndarray:
    rows = np.repeat(np.arange(len(candidates)), candidates.shape[1])
    matrix.sum_duplicates()  # Sorts each row, so that look-ups can bisect.
    return np.asarray(matrix[rows, candidates.ravel()]).reshape(candidates.shape)


def _names(texts: Texts) -> np.ndarray:
    """Numbers that are equal for equal labels."""
    return np.array([hash(label) for label in texts.label_words])

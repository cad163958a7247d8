"""The existing concepts that belong under a term."""

import numpy as np
from scipy import special

from taxo_platform.tasks.pairs import pair_features, with_none
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.shortlists import Options
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import shipped_ranker

_CHILDREN = 6
_LIKELY_ABOVE = 0.5
_NEARLY_AS_LIKELY = 0.6
_WITH_PARENT = ("label", "whole", "child.has_its_words", "child.whole_has_its_words", "child.whole_to_label")


def children(catalogue: Catalogue, terms: Texts, parents: np.ndarray, cosines: np.ndarray) -> list[tuple[str, ...]]:
    """For each term, those children of its parent that are kinds of the term. Mostly none."""
    candidates, options = child_options(catalogue, terms, parents, cosines)
    scores = shipped_ranker("children").scores(options)
    scores[:, :-1][candidates == parents[:, None]] = -np.inf
    chances = special.softmax(scores, axis=1)
    own, inner = chances[:, :-1], 1 - chances[:, -1:] >= _LIKELY_ABOVE
    return catalogue.ids_where(candidates, inner & (own >= _NEARLY_AS_LIKELY * own.max(axis=1, keepdims=True)))


def child_options(
    catalogue: Catalogue, terms: Texts, parents: np.ndarray, cosines: np.ndarray
) -> tuple[np.ndarray, Options]:
    """A parent with too few children stands in for the rest itself."""
    tree, texts = catalogue.hierarchy, catalogue.texts
    candidates = np.repeat(parents[:, None], _CHILDREN, axis=1)
    for row, parent in enumerate(parents):
        family = tree.children_of(parent)
        nearest = family[(-cosines[row, family]).argsort(kind="stable")[:_CHILDREN]]
        candidates[row, : len(nearest)] = nearest
    rows = np.arange(len(terms))[:, None]
    features = pair_features(texts, candidates, terms, rows)
    under_parent = pair_features(texts, candidates, texts, parents[:, None])
    features |= {f"gain.{name}": features[name] - under_parent[name] for name in _WITH_PARENT}
    features |= {
        "stand_in": candidates == parents[:, None],
        "is_leaf": tree.child_counts[candidates] == 0,
        "gap": features["whole"] - features["whole"][:, :1],
    }
    own = pair_features(terms, rows, texts, parents[:, None])
    of_term = {f"term.{name}": own[name][:, 0] for name in _WITH_PARENT}
    return candidates, with_none(features, of_term | {"family": np.log1p(tree.child_counts[parents])})

"""Beside a term's parents: the concepts that belong under it, and those that it only paraphrases."""

import numpy as np
from scipy import special

from taxo_platform.domain.text import variant_key
from taxo_platform.tasks.pairs import pair_features, with_none
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.index import top_columns
from taxo_platform.tasks.placement.shortlists import Options
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import shipped_ranker

_CHILDREN = 6
_NAMESAKES = 3
_LIKELY_ABOVE = 0.5
_NEARLY_AS_LIKELY = 0.6
# Most new terms are no duplicates, so a paraphrase is flagged only when it is far more likely than not.
_LIKELY_SAME = 0.8
_OF_DEFINITION = ("whole", "child.whole", "child.defined")
_WITH_PARENT = ("label", "whole", "child.has_its_words", "child.whole_has_its_words", "child.whole_to_label")


def children(catalogue: Catalogue, terms: Texts, parents: np.ndarray, cosines: np.ndarray) -> list[tuple[str, ...]]:
    """For each term, those children of its parent that are kinds of the term. Mostly none."""
    candidates, options = child_options(catalogue, terms, parents, cosines)
    scores = shipped_ranker("children").scores(options)
    scores[:, :-1][candidates == parents[:, None]] = -np.inf
    chances = special.softmax(scores, axis=1)
    own, inner = chances[:, :-1], 1 - chances[:, -1:] >= _LIKELY_ABOVE
    return _ids(catalogue, candidates, inner & (own >= _NEARLY_AS_LIKELY * own.max(axis=1, keepdims=True)))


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


def paraphrases(catalogue: Catalogue, terms: Texts) -> list[tuple[str, ...]]:
    """For each term, the concept that its label is probably another name for, if there is one."""
    candidates, options = namesake_options(catalogue, terms)
    chances = special.softmax(shipped_ranker("duplicates").scores(options), axis=1)
    own = [variant_key(" ".join(label)) for label in terms.label_words]
    reordered = [
        [variant_key(catalogue.labels[row]) == key for row in rows] for key, rows in zip(own, candidates, strict=True)
    ]
    return _ids(catalogue, candidates, (chances[:, :-1] >= _LIKELY_SAME) | np.array(reordered))


def namesake_options(
    catalogue: Catalogue, terms: Texts, *, own_rows: np.ndarray | None = None
) -> tuple[np.ndarray, Options]:
    """By the term's label alone, since the synonyms that this was learned from have no definitions."""
    texts = catalogue.texts
    cosines = terms.label_vectors @ texts.label_vectors.T
    if own_rows is not None:
        cosines[np.arange(len(terms)), own_rows] = -1
    candidates, nearness = top_columns(cosines, _NAMESAKES)
    features = pair_features(terms, np.arange(len(terms))[:, None], texts, candidates)
    features = {name: values for name, values in features.items() if not name.startswith(_OF_DEFINITION)}
    features |= {"gap": nearness - nearness[:, :1], "is_leaf": catalogue.hierarchy.child_counts[candidates] == 0}
    return candidates, with_none(features, {"lead": nearness[:, 0] - nearness[:, -1]})


def _ids(catalogue: Catalogue, candidates: np.ndarray, chosen: np.ndarray) -> list[tuple[str, ...]]:
    ids = catalogue.hierarchy.ids
    return [tuple(ids[row] for row in rows[mask]) for rows, mask in zip(candidates, chosen, strict=True)]

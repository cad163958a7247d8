"""Each term's candidate types, described by features for the ranker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from taxo_platform.domain.concepts import Term
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.index import top_columns
from taxo_platform.tasks.placement.mentions import Mentions
from taxo_platform.tasks.placement.shortlists import Shortlists, stacked
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.views import WordSpace
from taxo_platform.tasks.typing.classifier import Classifier, Clues

CANDIDATES = 12
NEIGHBOURS = 16
_SHARPNESS = 15.0
_CELLS_PER_BLOCK = 6_000_000

# What each feature counts for until examples say more. They are all that a taxonomy without examples gets.
PRIOR = {
    "margin": 4.0,
    "votes": 1.0,
    "nearest_example": 0.0,
    "like_label": 4.0,
    "like_whole": 6.0,
    "like_letters": 2.0,
    "ends_label": 2.0,
    "starts_label": 1.0,
    "inside_label": 1.0,
    "early_in_definition": 1.0,
    "genus": 1.0,
    "examples": 0.0,
    "has_examples": 0.0,
    "is_leaf": 0.5,
}


@dataclass(frozen=True)
class Learned:
    """What examples have taught: a classifier, and the examples themselves to compare terms with."""

    classifier: Classifier
    vectors: np.ndarray
    types: sparse.csr_matrix  # examples x types
    # Where these examples stand among all.
    rows: np.ndarray


class TypeIndex:
    """In a short list's neighbours, the examples are numbered on from the last type."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._texts = catalogue, catalogue.texts
        self._mentions, self._letters = Mentions(self._texts), WordSpace(self._texts.label_grams)

    def shortlists(
        self, terms: Sequence[Term], texts: Texts, learned: Learned | None, width: int
    ) -> Iterator[Shortlists]:
        size = max(8, _CELLS_PER_BLOCK // (len(PRIOR) * len(self._texts) + (len(learned.rows) if learned else 0)))
        clues = Clues.of(terms, texts) if learned else None
        margins = (lambda rows: learned.classifier.margins(clues.take(rows))) if learned and clues else None
        for start in range(0, len(terms), size):
            rows = np.arange(start, min(start + size, len(terms)))
            yield self._shortlist(texts.take(rows), learned, margins(rows) if margins else None, width)

    def _shortlist(self, terms: Texts, learned: Learned | None, margins: np.ndarray | None, width: int) -> Shortlists:
        own, count = self._texts, len(self._texts)
        nothing = np.zeros((len(terms), count), np.float32)
        features = dict.fromkeys(PRIOR, nothing) | {
            "like_label": terms.label_vectors @ own.label_vectors.T,
            "like_whole": terms.whole_vectors @ own.whole_vectors.T,
            "like_letters": self._letters.similarities(terms.label_grams),
            **{kind: np.sqrt(found.toarray()) for kind, found in self._mentions.find(terms).items()},
            "is_leaf": nothing + (self._catalogue.hierarchy.child_counts == 0),
        }
        nearness = features["like_whole"].max(axis=1)
        neighbours = neighbour_types = np.zeros((len(terms), 0), np.int64)
        if learned and margins is not None:
            nearest, cosines = top_columns(terms.whole_vectors @ learned.vectors.T, NEIGHBOURS)
            voters = learned.types[nearest.ravel()].tocoo()
            cells = (voters.row // nearest.shape[1], voters.col)
            votes, closest, examples = nothing.copy(), nothing.copy(), learned.types.getnnz(axis=0)
            np.add.at(votes, cells, special.softmax(_SHARPNESS * cosines, axis=1).ravel()[voters.row])
            np.maximum.at(closest, cells, cosines.ravel()[voters.row])
            features |= {
                "margin": margins,
                "votes": np.sqrt(votes),
                "nearest_example": closest,
                "examples": nothing + np.log1p(examples) / 4,
                "has_examples": nothing + (examples > 0),
            }
            nearness = np.maximum(nearness, cosines[:, 0])
            neighbours = count + learned.rows[nearest]
            neighbour_types = learned.types.indices[learned.types.indptr[nearest]]
        promise = sum((weight * features[name] for name, weight in PRIOR.items() if weight), start=nothing)
        candidates, _ = top_columns(promise, width)
        return Shortlists(
            *stacked({name: np.take_along_axis(values, candidates, axis=1) for name, values in features.items()}),
            candidates=candidates,
            # An instance may well have the name of its type.
            namesakes=np.zeros(candidates.shape, bool),
            neighbours=neighbours,
            neighbour_parents=neighbour_types,
            nearness=nearness,
            defined=np.array([bool(definition) for definition in terms.definition_words], np.float32),
        )

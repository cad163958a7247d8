"""Concepts and terms in the forms that are compared: vectors, n-gram counts and words."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from taxo_platform.domain.concepts import Concept, Term
from taxo_platform.domain.text import described, prose, spoken, words
from taxo_platform.models.encoder import Embed

Words = tuple[str, ...]

_DEFINITION_CHARACTERS = 600


@dataclass(frozen=True)
class Texts:
    """One row for each concept or term."""

    label_vectors: np.ndarray
    whole_vectors: np.ndarray
    label_grams: sparse.csr_matrix
    label_counts: sparse.csr_matrix
    whole_counts: sparse.csr_matrix
    label_words: list[Words]
    synonym_words: list[list[Words]]
    definition_words: list[Words]

    @classmethod
    def of(cls, items: Sequence[Concept | Term], embed: Embed) -> Self:
        labels = [spoken(item.label) for item in items]
        wholes = [described(item.label, item.definition) for item in items]
        row_of = {text: row for row, text in enumerate(dict.fromkeys(labels + wholes))}
        vectors = embed(list(row_of)).astype(np.float32)
        label_words = [tuple(words(item.label)) for item in items]
        synonym_words = [
            [tuple(words(name)) for name in item.synonyms] if isinstance(item, Concept) else [] for item in items
        ]
        definition_words = [tuple(words(prose(item.definition[:_DEFINITION_CHARACTERS]))) for item in items]
        return cls(
            label_vectors=vectors[[row_of[text] for text in labels]],
            whole_vectors=vectors[[row_of[text] for text in wholes]],
            label_grams=counted([[gram for word in label for gram in _grams(word)] for label in label_words]),
            label_counts=counted(label_words),
            whole_counts=counted(
                [
                    (*label, *label, *{word for name in names for word in name}, *definition)
                    for label, names, definition in zip(label_words, synonym_words, definition_words, strict=True)
                ]
            ),
            label_words=label_words,
            synonym_words=synonym_words,
            definition_words=definition_words,
        )

    def __len__(self) -> int:
        return len(self.label_words)

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        def pick(column: Any) -> Any:
            return [column[row] for row in rows] if isinstance(column, list) else column[np.asarray(rows)]

        return type(self)(*(pick(getattr(self, field.name)) for field in fields(self)))


@lru_cache(maxsize=100_000)
def _grams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + n] for n in (3, 4, 5) for start in range(len(padded) - n + 1)]


def counted(documents: Sequence[Sequence[str]]) -> sparse.csr_matrix:
    # Hashing gives a word that the taxonomy has never seen its due share of a term's weight.
    vectorizer = HashingVectorizer(analyzer=iter, n_features=2**19, alternate_sign=False, norm=None, dtype=np.float32)
    return vectorizer.transform(documents)

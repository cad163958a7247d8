"""What the words of a term have in common with a candidate parent's, and with its family's."""

from zlib import crc32

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from taxo_platform.domain.text import head_word
from taxo_platform.tasks.placement.hierarchy import Hierarchy, Relatives
from taxo_platform.tasks.placement.texts import Texts, counted
from taxo_platform.tasks.placement.views import WordSpace

_OPENING_WORDS = 14


class Wording:
    def __init__(self, texts: Texts, tree: Hierarchy) -> None:
        self._outline, words = _Outline(texts), texts.label_counts.sign()
        self._rarity = np.log((len(texts) + 1) / (words.getnnz(axis=0) + 0.5)).astype(np.float32)
        self._label_rarity = words @ self._rarity
        self._phrases = WordSpace(_phrases(texts))
        self._family_words = WordSpace(tree.children @ texts.whole_counts.sign())
        self._family_grams = WordSpace(tree.children @ texts.label_grams + texts.label_grams)
        self._branch_words = WordSpace(tree.ancestors.T @ words + words)
        self._words, self._path_words, self._child_words, self._whole_words = (
            counts.sign().T.tocsr()
            for counts in (words, tree.ancestors @ words + words, tree.children @ words, texts.whole_counts)
        )
        edges = tree.parents.tocoo()
        shared = words[edges.row].multiply(words[edges.col]).getnnz(axis=1)
        # For each edge, the share of the parent's words that the child has.
        self.inherited = shared / self._outline.lengths[edges.col]

    def phrase_similarities(self, terms: Texts) -> np.ndarray:
        """Siblings are often named and defined after one pattern, whatever they are about."""
        return self._phrases.similarities(_phrases(terms))

    def features(self, terms: Texts, candidates: np.ndarray, children: Relatives) -> dict[str, np.ndarray]:
        term, concept = _Outline(terms), self._outline
        return {
            **self._shared_words(terms, candidates, term.lengths[:, None]),
            **self._family_likeness(terms, candidates),
            **_outlines_alike(term, concept, candidates, children),
        }

    def _shared_words(self, terms: Texts, candidates: np.ndarray, lengths: np.ndarray) -> dict[str, np.ndarray]:
        def shared(own: sparse.csr_matrix, theirs: sparse.csr_matrix) -> np.ndarray:
            return np.take_along_axis(safe_sparse_dot(own, theirs, dense_output=True), candidates, axis=1)

        label, whole = terms.label_counts.sign(), terms.whole_counts.sign()
        rare_label, rare_whole = (_weighted(words, self._rarity) for words in (label, whole))
        in_label, rare_in_label = shared(label, self._words), shared(rare_label, self._words)
        total, its_total = np.maximum(rare_label.sum(axis=1).A, 1e-3), self._label_rarity[candidates]
        return {
            "its_words_in_label": in_label / self._outline.lengths[candidates],
            "its_words_in_whole": shared(whole, self._words) / self._outline.lengths[candidates],
            "label_words_in_it": in_label / lengths,
            "rare_words.in_it": rare_in_label / total,
            "rare_words.in_its_path": shared(rare_label, self._path_words) / total,
            "rare_words.in_its_children": shared(rare_label, self._child_words) / total,
            "rare_words.in_its_whole": shared(rare_label, self._whole_words) / total,
            "rare_words.missing_from_label": np.sqrt(np.maximum(its_total - rare_in_label, 0)),
            "rare_words.missing_from_whole": np.sqrt(np.maximum(its_total - shared(rare_whole, self._words), 0)),
        }

    def _family_likeness(self, terms: Texts, candidates: np.ndarray) -> dict[str, np.ndarray]:
        """To all of a candidate's children, or its whole branch, taken as one text."""
        features: dict[str, np.ndarray] = {}
        for name, space, counts in (
            ("family_words", self._family_words, terms.whole_counts),
            ("family_grams", self._family_grams, terms.label_grams),
            ("branch_words", self._branch_words, terms.label_counts.sign()),
        ):
            own = np.take_along_axis(space.similarities(counts), candidates, axis=1)
            features |= {f"{name}.own": own, f"{name}.gap": own - own.max(axis=1, keepdims=True)}
        return features


class _Outline:
    """Each label's first, last and head word as numbers, and the lengths of labels and definitions."""

    def __init__(self, texts: Texts) -> None:
        labels = [label or ("",) for label in texts.label_words]
        marks = [[crc32(word.encode()) for word in (label[0], label[-1], head_word(label))] for label in labels]
        self.first, self.last, self.head = np.array(marks).T
        self.lengths = np.array([len(label) for label in labels], np.float32)
        self.definition_sizes = np.log1p([len(words) for words in texts.definition_words], dtype=np.float32)


def _outlines_alike(
    term: _Outline, concept: _Outline, candidates: np.ndarray, children: Relatives
) -> dict[str, np.ndarray]:
    own, theirs, defined = children.term_rows, children.concept_rows, term.definition_sizes[:, None] > 0
    definition_gap = np.abs(term.definition_sizes[own] - concept.definition_sizes[theirs])
    return {
        "same_last_word": term.last[:, None] == concept.last[candidates],
        "same_first_word": term.first[:, None] == concept.first[candidates],
        "same_head": term.head[:, None] == concept.head[candidates],
        "length_ratio": np.log(term.lengths[:, None] / concept.lengths[candidates]),
        "children_ending_alike": children.mean(term.last[own] == concept.last[theirs]),
        "children_starting_alike": children.mean(term.first[own] == concept.first[theirs]),
        "children_with_its_head": children.mean(term.head[own] == concept.head[theirs]),
        "children_length_gap": children.mean(np.abs(np.log(term.lengths[own] / concept.lengths[theirs]))),
        "children_definition_gap": children.mean(definition_gap) * defined,
        "term_defined": np.broadcast_to(defined, candidates.shape),
    }


def _phrases(texts: Texts) -> sparse.csr_matrix:
    """The pairs of words that open and close a label, and those near the start of a definition."""
    return counted(
        [
            [f"^{label[:2]}", f"${label[-2:]}"]
            + [f"{at < 3} {' '.join(definition[at : at + 2])}" for at in range(min(len(definition), _OPENING_WORDS))]
            for label, definition in zip(texts.label_words, texts.definition_words, strict=True)
        ]
    )


def _weighted(words: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((weights[words.indices], words.indices, words.indptr), words.shape)

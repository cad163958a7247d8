"""Where a concept's name stands inside a term's label or definition."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from taxo_platform.tasks.placement.texts import Texts, Words

_DEFINITION_WORDS = 40


class Mentions:
    def __init__(self, texts: Texts) -> None:
        self._concept_count = len(texts)
        self._rows: dict[Words, list[int]] = defaultdict(list)
        for row, (label, synonyms) in enumerate(zip(texts.label_words, texts.synonym_words, strict=True)):
            for name in {label, *synonyms}:
                self._rows[name].append(row)
        self._prefixes = {name[:end] for name in self._rows for end in range(1, len(name) + 1)}

    def find(self, terms: Texts) -> dict[str, sparse.csr_matrix]:
        """Terms-by-concepts matrices, with values from 0 to 1 that grow with the strength of the hint."""
        kinds = ("ends_label", "starts_label", "inside_label", "early_in_definition", "genus")
        cells: dict[str, dict[tuple[int, int], float]] = {kind: {} for kind in kinds}
        for term, (label, definition) in enumerate(zip(terms.label_words, terms.definition_words, strict=True)):
            for start, end, row in self._names_in(label):
                # The whole label is a duplicate's name, which is no hint of a parent.
                if end - start < len(label):
                    kind = "ends_label" if end == len(label) else "inside_label" if start else "starts_label"
                    cells[kind][term, row] = (end - start) / len(label)
            genus_span = None
            for start, end, row in self._names_in(_after_subject(definition, label)[:_DEFINITION_WORDS]):
                cells["early_in_definition"].setdefault((term, row), 4 / (4 + start))
                # The first name in a definition, at its longest, tends to be the kind of thing defined.
                if genus_span is None or start == genus_span:
                    genus_span = start
                    cells["genus"][term, row] = min(end - start, 4) / 4
        shape = (len(terms), self._concept_count)
        return {kind: _matrix(values, shape) for kind, values in cells.items()}

    def _names_in(self, text: Words) -> Iterator[tuple[int, int, int]]:
        for start in range(len(text)):
            end = start + 1
            while end <= len(text) and (span := text[start:end]) in self._prefixes:
                for row in self._rows.get(span, ()):
                    yield start, end, row
                end += 1


def _after_subject(definition: Words, label: Words) -> Words:
    """Many definitions open by repeating the label, perhaps after an article."""
    for start in (0, 1):
        if definition[start : start + len(label)] == label:
            return definition[start + len(label) :]
    return definition


def _matrix(values: dict[tuple[int, int], float], shape: tuple[int, int]) -> sparse.csr_matrix:
    rows, columns = np.array(list(values), dtype=np.int64).reshape(-1, 2).T
    return sparse.csr_matrix((np.fromiter(values.values(), np.float32), (rows, columns)), shape=shape)

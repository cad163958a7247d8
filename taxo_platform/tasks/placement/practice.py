"""A taxonomy's own concepts, hidden and then treated as new terms."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Self
from zlib import crc32

import numpy as np

from taxo_platform.domain.concepts import Term
from taxo_platform.evaluation.splits import Split, splits
from taxo_platform.progress import Progress
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.hierarchy import Hierarchy
from taxo_platform.tasks.placement.index import CANDIDATES, Index
from taxo_platform.tasks.placement.shortlists import Shortlists
from taxo_platform.tasks.placement.texts import Texts

GROUPS = 4
_CONCEPTS = 3000
# A small taxonomy is gone through again, with other concepts hidden alongside.
_ROUNDS = 3
_SMALL = 800
# Users often give bare labels, also to a taxonomy that has definitions.
_BARE_EVERY = 3


def group_of(concept_id: str) -> int:
    """Fixed for good, so that any two models of a taxonomy can be compared on concepts new to both."""
    return crc32(concept_id.encode()) % GROUPS


@dataclass(frozen=True)
class Practice:
    terms: list[Term]
    answers: list[tuple[str, ...]]
    shortlists: Shortlists
    right: np.ndarray  # which candidates are true parents
    bare: np.ndarray  # which terms are repeats with their definition left out

    @property
    def groups(self) -> np.ndarray:
        return np.array([group_of(term.id) for term in self.terms])

    @property
    def halves(self) -> tuple[np.ndarray, np.ndarray]:
        """Two masks that never part a concept from its repeats."""
        first = np.array([crc32(term.id.encode()) // GROUPS % 2 == 0 for term in self.terms])
        return first, ~first

    @property
    def concept_count(self) -> int:
        return len({term.id for term in self.terms})

    def take(self, rows: np.ndarray) -> Self:
        terms, answers = [self.terms[row] for row in rows], [self.answers[row] for row in rows]
        return type(self)(terms, answers, self.shortlists.take(rows), self.right[rows], self.bare[rows])


def practise(
    catalogue: Catalogue,
    seed: int,
    count: int = _CONCEPTS,
    *,
    among: Collection[str] | None = None,
    singly: bool = False,
) -> Practice | None:
    """None if no concept has a parent to find again."""
    rounds = _ROUNDS if len(catalogue.concepts) < _SMALL else 1
    hide = partial(splits, catalogue.parents, count, among=among or catalogue.focus, singly=singly)
    held_out = [split for turn in range(rounds) for split in hide(seed * _ROUNDS + turn)]
    if not held_out:
        return None
    width = min(CANDIDATES, *(len(split.kept) for split in held_out))
    progress = Progress("Holding out concepts", sum(len(split.answers) for split in held_out))
    terms: list[Term] = []
    bare: list[bool] = []
    answers: list[tuple[str, ...]] = []
    parts: list[Shortlists] = []
    for split in held_out:
        whole = [catalogue.term(concept_id) for concept_id in split.answers]
        stripped = [replace(term, definition="") for term in whole[::_BARE_EVERY] if term.definition and not singly]
        parts += _shortlists(catalogue, split, whole + stripped, width)
        terms += whole + stripped
        bare += [False] * len(whole) + [True] * len(stripped)
        answers += [split.answers[term.id] for term in whole + stripped]
        progress.advance(len(whole))
    shortlists, ids = Shortlists.join(parts), catalogue.hierarchy.ids
    right = [[ids[c] in true for c in row] for row, true in zip(shortlists.candidates, answers, strict=True)]
    return Practice(terms, answers, shortlists, np.array(right), np.array(bare))


def _shortlists(catalogue: Catalogue, split: Split, terms: list[Term], width: int) -> list[Shortlists]:
    kept_rows = [catalogue.hierarchy.row_of[concept_id] for concept_id in split.kept]
    index = Index(catalogue.texts.take(kept_rows), Hierarchy(split.kept))
    blocks = index.shortlists(Texts.of(terms, catalogue.embed), width)
    return [block.renumbered(np.array(kept_rows)) for block, _ in blocks]

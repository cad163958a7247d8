"""Ranked types for terms, with confidences and the nearest examples as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import SIBLINGS_SHOWN, further
from taxo_platform.tasks.placement.rescoring import blended, opinions
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import Weights
from taxo_platform.tasks.typing.index import CANDIDATES, Learned, TypeIndex


@dataclass(frozen=True)
class TypedTerm:
    term: Term
    type_ids: tuple[str, ...]


def type_matrix(catalogue: Catalogue, examples: Sequence[TypedTerm]) -> sparse.csr_matrix:
    cells = [(row, catalogue.hierarchy.row_of[t]) for row, e in enumerate(examples) for t in set(e.type_ids)]
    shape = (len(examples), len(catalogue.concepts))
    return sparse.csr_matrix((np.ones(len(cells), np.float32), tuple(np.array(cells).T)), shape)


@dataclass
class Typer:
    catalogue: Catalogue
    examples: Sequence[TypedTerm]
    learned: Learned | None
    weights: Weights
    language_model: LanguageModel | None = None

    @cached_property
    def labels(self) -> list[str]:
        return [*self.catalogue.labels, *(example.term.label for example in self.examples)]

    def assign(self, terms: Sequence[Term], texts: Texts, top: int) -> list[Proposal]:
        proposals: list[Proposal] = []
        for shortlists in self._index.shortlists(terms, texts, self.learned, max(CANDIDATES, top)):
            block = terms[len(proposals) : len(proposals) + len(shortlists)]
            ranking = self.weights.ranker.rank(shortlists)
            if self.language_model and self.weights.blend is not None:
                ranking = blended(
                    ranking, opinions(self.language_model, self.labels, block, ranking), self.weights.blend
                )
            confidences = self.weights.calibration.confidences(ranking)[:, :top].round(4)
            parts = (ranking.parents[:, :top], confidences, shortlists.neighbours, shortlists.neighbour_parents)
            proposals += map(self._proposal, block, *(part.tolist() for part in parts))
        return proposals

    def _proposal(
        self, term: Term, rows: list[int], confidences: list[float], neighbours: list[int], their_types: list[int]
    ) -> Proposal:
        catalogue, labels = self.catalogue, self.labels
        like: dict[int, list[str]] = {row: [] for row in rows}
        for neighbour, row in zip(neighbours, their_types, strict=True):
            if row in like:
                like[row].append(labels[neighbour])
        types = tuple(
            Alternative(
                catalogue.concepts[row].id, labels[row], chance, catalogue.path(row), tuple(like[row][:SIBLINGS_SHOWN])
            )
            for row, chance in zip(rows, confidences, strict=True)
        )
        return Proposal(term, confidences[0], types, kind="type", further_parents=further(types))

    @cached_property
    def _index(self) -> TypeIndex:
        return TypeIndex(self.catalogue)

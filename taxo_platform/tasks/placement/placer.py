"""Ranked parents for terms, with confidences and evidence."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.progress import Progress
from taxo_platform.tasks.placement import kinship
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.index import CANDIDATES
from taxo_platform.tasks.placement.paraphrase import paraphrases
from taxo_platform.tasks.placement.ranking import Ranking
from taxo_platform.tasks.placement.rescoring import blended, opinions
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import Weights

TERMS_PER_NEIGHBOURHOOD = 1000
_TERMS_PER_LOT = 10_000
SIBLINGS_SHOWN = 3
_LIKELY = 0.5


class Placer(Protocol):
    catalogue: Catalogue

    def place(self, terms: Sequence[Term], top: int, among: Collection[str] | None = None) -> list[Proposal]:
        """One proposal for each term, with up to `top` parents, taken from the ids `among` if given."""


@dataclass
class RankingPlacer:
    catalogue: Catalogue
    weights: Weights
    language_model: LanguageModel | None = None

    def place(self, terms: Sequence[Term], top: int, among: Collection[str] | None = None) -> list[Proposal]:
        proposals: list[Proposal] = []
        progress = Progress("Placing terms", len(terms))
        allowed = None if among is None else self.catalogue.rows_of(among)
        calibration = self.weights.calibration.for_new_terms()
        for start in range(0, len(terms), _TERMS_PER_LOT):
            texts = Texts.of(terms[start : start + _TERMS_PER_LOT], self.catalogue.embed)
            for shortlists, cosines in self.catalogue.index.shortlists(texts, max(CANDIDATES, top), allowed):
                rows = np.arange(len(proposals), len(proposals) + len(shortlists))
                block, own = terms[rows[0] : rows[-1] + 1], texts.take(rows - start)
                ranking = self._reconsidered(block, self.weights.ranker.rank(shortlists))
                parents, confidences = ranking.parents[:, :top], calibration.confidences(ranking)[:, :top]
                placed = map(partial(proposal, self.catalogue), block, parents, confidences, cosines)
                below = kinship.children(self.catalogue, own, parents[:, 0], cosines)
                proposals += map(_with_kin, placed, below, paraphrases(self.catalogue, own))
                progress.advance(len(block))
        return proposals

    def _reconsidered(self, terms: Sequence[Term], ranking: Ranking) -> Ranking:
        if self.language_model is None or self.weights.blend is None:
            return ranking
        return blended(
            ranking, opinions(self.language_model, self.catalogue.labels, terms, ranking), self.weights.blend
        )


@dataclass
class NearbyPlacer:
    """For a taxonomy too large to search whole: each lot of terms meets only the part that is near it."""

    catalogue_near: Callable[[Sequence[Term]], Catalogue]
    weights: Weights
    language_model: LanguageModel | None = None

    def place(self, terms: Sequence[Term], top: int) -> list[Proposal]:
        proposals, progress = [], Progress("Placing terms", len(terms))
        for lot in in_lots(terms, TERMS_PER_NEIGHBOURHOOD):
            proposals += RankingPlacer(self.catalogue_near(lot), self.weights, self.language_model).place(lot, top)
            progress.advance(len(lot))
        return proposals


def _with_kin(placed: Proposal, children: tuple[str, ...], paraphrased: tuple[str, ...]) -> Proposal:
    same = placed.duplicate_of or paraphrased
    # A concept cannot be both above the term and under it.
    return replace(placed, duplicate_of=same, children=() if same or placed.further_parents else children)


def proposal(
    catalogue: Catalogue, term: Term, parents: np.ndarray, confidences: np.ndarray, cosines: np.ndarray
) -> Proposal:
    """`cosines` holds the term's nearness to every concept."""
    concepts, alternatives = catalogue.concepts, []
    for row, confidence in zip(parents.tolist(), confidences.round(4).tolist(), strict=True):
        children = catalogue.hierarchy.children_of(row)
        nearest = children[(-cosines[children]).argsort(kind="stable")[:SIBLINGS_SHOWN]].tolist()
        siblings = tuple(concepts[child].label for child in nearest)
        alternatives.append(
            Alternative(concepts[row].id, concepts[row].label, confidence, catalogue.path(row), siblings)
        )
    return Proposal(
        term,
        alternatives[0].confidence,
        tuple(alternatives),
        catalogue.named(term.label),
        evidence={"nearness": round(float(cosines.max()), 3)},
        further_parents=further(alternatives),
    )


def further(alternatives: Sequence[Alternative]) -> tuple[str, ...]:
    """The runners-up that are more likely right than not, as a term may have several parents."""
    chosen = list(alternatives[:1])
    for parent in (parent for parent in alternatives[1:] if parent.confidence >= _LIKELY):
        # An ancestor of another parent would add nothing.
        if not any(parent.label in other.path or other.label in parent.path for other in chosen):
            chosen.append(parent)
    return tuple(parent.id for parent in chosen[1:])

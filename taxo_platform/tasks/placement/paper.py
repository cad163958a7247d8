"""TaxoInstruct's placement as published: retrieve the nearest labels, and have the model write the parent."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.text import name_key
from taxo_platform.evaluation.placement import RANKS_SCORED, Attempt, placement_metrics
from taxo_platform.models.prompts import Example, LanguageModel, Prompt
from taxo_platform.progress import Progress
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.index import top_columns
from taxo_platform.tasks.placement.placer import proposal

_NAME_TOKENS = 16
_TERMS_PER_CALL = 16


def parent_prompt(candidates: Sequence[str], label: str) -> Prompt:
    return Prompt(
        f"Given a set of candidate parent classes: {', '.join(candidates)}, output the most likely parent "
        "class for the entity given by user.",
        f"Find the parent for {label}.",
        "The parent class is",
    )


class Retriever:
    """The k concepts whose labels are nearest to a term's."""

    def __init__(self, catalogue: Catalogue, k: int) -> None:
        self._catalogue, self._k = catalogue, k
        self._vectors = catalogue.embed([concept.label for concept in catalogue.concepts]).astype(np.float32)

    def cosines(self, label_vector: np.ndarray, among: Collection[str] | None = None) -> np.ndarray:
        """Minus infinity for a concept that may not be chosen."""
        cosines = self._vectors @ label_vector.astype(np.float32)
        if among is not None:
            cosines[np.setdiff1d(np.arange(len(cosines)), self._catalogue.rows_of(among))] = -np.inf
        return cosines

    def cosines_of_concept(self, concept_id: str) -> np.ndarray:
        row = self._catalogue.hierarchy.row_of[concept_id]
        cosines = self.cosines(self._vectors[row])
        cosines[row] = -np.inf
        return cosines

    def nearest(self, cosines: np.ndarray) -> dict[int, str]:
        """Their rows and labels."""
        rows, nearness = top_columns(cosines[None], self._k)
        return {row: self._catalogue.concepts[row].label for row in rows[np.isfinite(nearness)].tolist()}

    def examples(self, concept_ids: Sequence[str], shuffles: int, seed: int) -> list[Example]:
        chance, examples = random.Random(seed), []
        for concept_id in concept_ids:
            label = self._catalogue.term(concept_id).label
            parent = self._catalogue.term(self._catalogue.parents[concept_id][0]).label
            candidates = list(dict.fromkeys([*self.nearest(self.cosines_of_concept(concept_id)).values(), parent]))
            orders = (chance.sample(candidates, len(candidates)) for _ in range(shuffles))
            examples += [Example(parent_prompt(order, label), f" {parent}.") for order in orders]
        return examples


@dataclass
class PaperPlacer:
    catalogue: Catalogue
    language_model: LanguageModel
    k: int
    # A written name has no probability, so every answer gets the accuracy that was measured in training.
    accuracy: float = 0.0

    def place(self, terms: Sequence[Term], top: int, among: Collection[str] | None = None) -> list[Proposal]:
        vectors = self.catalogue.embed([term.label for term in terms])
        return self._answer(terms, (self._retriever.cosines(vector, among) for vector in vectors), top)

    def assess(self, concept_ids: Sequence[str]) -> dict[str, float]:
        """Find the parents of the taxonomy's own concepts again."""
        if not concept_ids:
            return {"held_out": 0}
        terms = [self.catalogue.term(concept_id) for concept_id in concept_ids]
        proposals = self._answer(terms, map(self._retriever.cosines_of_concept, concept_ids), RANKS_SCORED)
        parents = self.catalogue.parents
        attempts = [Attempt([a.id for a in p.alternatives], parents[p.term.id], p.confidence) for p in proposals]
        nearest = (self._retriever.nearest(self._retriever.cosines_of_concept(term.id)) for term in terms)
        plain = [
            Attempt([self.catalogue.concepts[row].id for row in rows], parents[term.id])
            for term, rows in zip(terms, nearest, strict=True)
        ]
        return placement_metrics(attempts, parents, plain) | {"held_out": len(terms)}

    def _answer(self, terms: Sequence[Term], all_cosines: Iterator[np.ndarray], top: int) -> list[Proposal]:
        proposals, progress = [], Progress("Placing terms", len(terms))
        for start in range(0, len(terms), _TERMS_PER_CALL):
            block = list(zip(terms[start : start + _TERMS_PER_CALL], all_cosines, strict=False))
            retrieved = [self._retriever.nearest(cosines) for _, cosines in block]
            prompts = [
                parent_prompt(list(near.values()), term.label) for near, (term, _) in zip(retrieved, block, strict=True)
            ]
            written = self.language_model.generate(prompts, max_tokens=_NAME_TOKENS, stop=(".", "\n"))
            for (term, cosines), near, text in zip(block, retrieved, written, strict=True):
                name = text.split("\n")[0].split(".")[0].strip(' "*:')
                parents = np.array(list(dict.fromkeys([self._meant(name, near, cosines), *near]))[:top])
                confidences = self.accuracy * (np.arange(len(parents)) == 0)
                found = proposal(self.catalogue, term, parents, confidences, cosines)
                proposals.append(replace(found, evidence={**found.evidence, "written_parent": name}))
            progress.advance(len(block))
        return proposals

    def _meant(self, name: str, retrieved: dict[int, str], cosines: np.ndarray) -> int:
        """The concept of that name or, as the model may invent one, the candidate that is spelled most like it."""
        named = [self.catalogue.hierarchy.row_of[concept_id] for concept_id in self.catalogue.named(name)]
        if allowed := [row for row in named if np.isfinite(cosines[row])]:
            return next((row for row in allowed if row in retrieved), allowed[0])
        return max(retrieved, key=lambda row: SequenceMatcher(None, name_key(name), name_key(retrieved[row])).ratio())

    @cached_property
    def _retriever(self) -> Retriever:
        return Retriever(self.catalogue, self.k)

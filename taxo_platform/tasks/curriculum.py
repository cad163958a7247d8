"""Tuning examples for both skills, from a taxonomy alone."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taxo_platform.models.prompts import Example
from taxo_platform.progress import log
from taxo_platform.tasks.expansion import paper, prompts
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.paper import Retriever
from taxo_platform.tasks.placement.practice import Practice, group_of
from taxo_platform.tasks.placement.ranker import Ranker
from taxo_platform.tasks.placement.rescoring import parent_examples

# No model is tuned on the concepts of this group, so any two can be compared on them.
UNTUNED_GROUP = 0
_FEWEST_EXAMPLES = 16
_FEWEST_HELD_OUT = 4
_SIBLING_SHARE = 0.25
_PAPER_CONCEPTS = 3000
_TERMS_JUDGED = 200


@dataclass(frozen=True)
class Curriculum:
    examples: Sequence[Example]
    held_out: Sequence[Example]
    epochs: int


def default_curriculum(
    catalogue: Catalogue, practice: Practice | None, ranker: Ranker, shuffles: int | None, seed: int
) -> Curriculum | None:
    if practice is None:
        return None

    def examples(chosen: np.ndarray, shuffles: int) -> list[Example]:
        part = practice.take(np.flatnonzero(chosen))
        return parent_examples(catalogue, part, ranker.rank(part.shortlists, part.groups), shuffles, seed)

    tuned = practice.groups != UNTUNED_GROUP
    siblings = prompts.sibling_examples(catalogue, _tuned_on(catalogue), prompts.listing, seed)
    return _mixed(examples(tuned, shuffles or 2), siblings, examples(~tuned, 1), epochs=1, seed=seed)


def paper_curriculum(catalogue: Catalogue, k: int, shuffles: int | None, seed: int) -> Curriculum | None:
    retriever, tuned = Retriever(catalogue, k), _tuned_on(catalogue)
    children = [concept_id for concept_id, parents in catalogue.parents.items() if parents]
    children = random.Random(seed).sample(children, min(len(children), _PAPER_CONCEPTS))
    parents = retriever.examples([child for child in children if child in tuned], shuffles or 10, seed)
    held_out = retriever.examples([child for child in children if child not in tuned], 1, seed)
    return _mixed(
        parents, prompts.sibling_examples(catalogue, tuned, paper.listing, seed), held_out, epochs=5, seed=seed
    )


def _tuned_on(catalogue: Catalogue) -> set[str]:
    return {concept_id for concept_id in catalogue.parents if group_of(concept_id) != UNTUNED_GROUP}


def _mixed(
    parents: list[Example], siblings: list[Example], held_out: list[Example], epochs: int, seed: int
) -> Curriculum | None:
    if len(parents) < _FEWEST_EXAMPLES or len(held_out) < _FEWEST_HELD_OUT:
        log.warning("The taxonomy is too small to tune a language model on.")
        return None
    chance = random.Random(seed)
    siblings = chance.sample(siblings, min(len(siblings), int(_SIBLING_SHARE * len(parents))))
    return Curriculum(parents + siblings, chance.sample(held_out, len(held_out)), epochs)


def untuned_part(practice: Practice | None) -> Practice | None:
    """The held-out terms on which a language model is judged, as many as there is time for."""
    if practice is None or UNTUNED_GROUP not in practice.groups:
        return None
    return practice.take(np.flatnonzero(practice.groups == UNTUNED_GROUP)[:_TERMS_JUDGED])


def untuned_concepts(catalogue: Catalogue, seed: int) -> list[str]:
    ids = [i for i, parents in catalogue.parents.items() if parents and group_of(i) == UNTUNED_GROUP]
    return random.Random(seed).sample(ids, min(len(ids), _TERMS_JUDGED // 2))

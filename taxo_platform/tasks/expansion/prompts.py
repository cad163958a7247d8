"""What the model is asked about a class, in use and in tuning alike."""

import random
from collections.abc import Callable, Collection, Sequence
from itertools import zip_longest

from taxo_platform.domain.graph import children_of
from taxo_platform.domain.text import spoken
from taxo_platform.models.prompts import Example, Prompt, Question
from taxo_platform.tasks.expansion.cleaning import separator_for
from taxo_platform.tasks.expansion.seeds import SeedSet
from taxo_platform.tasks.placement.catalogue import Catalogue

SEEDS_SHOWN = 6
_INSTRUCTION = "You are an expert who builds taxonomies."
_NAMED_LISTS = """oboe, bassoon, clarinet => woodwind instruments
Nantes, Lille, Dijon => cities in France
glaucoma, cataract, uveitis => eye diseases
Snowdon, Denali, Kilimanjaro => mountains
"""
_TUNING_SEEDS = 4
_TUNING_ANSWERS = 5


def naming(seeds: Sequence[str]) -> Prompt:
    listed = f"{separator_for(seeds)} ".join(seeds)
    query = "For each list, name the most specific category that includes all of its members."
    return Prompt(_INSTRUCTION, query, f"{_NAMED_LISTS}{listed} =>")


def recalling(class_name: str, seeds: Sequence[str]) -> Question:
    """A class name is good if it makes every seed likely, each without help from the others."""
    prompt = Prompt(_INSTRUCTION, "Give some examples.", f"Some {class_name}:")
    return Question(prompt, tuple(f" {seed}," for seed in seeds))


def listing(seed_set: SeedSet, order: Sequence[str]) -> Prompt:
    """Only the start of the answer varies with the order, so that all orders share one pass over the rest."""
    separator = separator_for(seed_set.seeds)
    unwanted = f" Leave out things like {', '.join(seed_set.negatives[:SEEDS_SHOWN])}." if seed_set.negatives else ""
    query = (
        f"List many members of the category {_subject(seed_set)}, all at the same level of detail.{unwanted} "
        f"Give only their names, on one line, separated by {'commas' if separator == ',' else 'semicolons'}."
    )
    return Prompt(_INSTRUCTION, query, f"{seed_set.class_name}:" + "".join(f" {seed}{separator}" for seed in order))


def membership(seed_set: SeedSet, label: str) -> Question:
    seeds = [f"{seed}: yes\n" for seed in seed_set.seeds[:SEEDS_SHOWN]]
    # Without a refusal among the examples, a small model says yes to everything.
    strangers = [f"{name}: no\n" for name in (*seed_set.negatives[:SEEDS_SHOWN], "miscellaneous", "Tuesday morning")]
    lines = [line for pair in zip_longest(seeds, strangers, fillvalue="") for line in pair]
    query = f"Is each of these a real, well-known member of the category {_subject(seed_set)}? Answer yes or no."
    return Question(Prompt(_INSTRUCTION, query, f"{''.join(lines)}{label}:"), (" yes", " no"))


def sibling_examples(
    catalogue: Catalogue, usable: Collection[str], prompt: Callable[[SeedSet, Sequence[str]], Prompt], seed: int
) -> list[Example]:
    """Find-siblings examples: a few of a parent's usable children are shown, and others are the answer."""
    chance, examples = random.Random(seed), []
    for parent, children in children_of(catalogue.parents).items():
        labels = [spoken(catalogue.term(child).label) for child in children if child in usable]
        chance.shuffle(labels)
        for start in range(0, len(labels) - 2, _TUNING_SEEDS + _TUNING_ANSWERS):
            group = labels[start : start + _TUNING_SEEDS + _TUNING_ANSWERS]
            shown = tuple(group[: min(_TUNING_SEEDS, len(group) // 2)])
            separator = separator_for(shown)
            # The list is left open: a family's end says nothing of where a class ends.
            answer = "".join(f" {label}{separator}" for label in group[len(shown) :])
            examples.append(Example(prompt(SeedSet(shown, spoken(catalogue.term(parent).label)), shown), answer))
    return examples


def _subject(seed_set: SeedSet) -> str:
    return f'"{seed_set.class_name}"' + (f" (in {seed_set.topic})" if seed_set.topic else "")

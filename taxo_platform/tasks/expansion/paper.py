"""TaxoInstruct's set expansion as published: the union over seed orders, ranked by nearness to the class."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import factorial

import numpy as np

from taxo_platform.domain.text import name_key
from taxo_platform.models.encoder import Embed
from taxo_platform.models.prompts import LanguageModel, Prompt
from taxo_platform.tasks.expansion.cleaning import first_name, names_in
from taxo_platform.tasks.expansion.seeds import Member, SeedSet

PAPER_ORDERS = 50
_ENOUGH = 400
_ORDERS_PER_CALL = 16


def listing(seed_set: SeedSet, order: Sequence[str]) -> Prompt:
    return Prompt(
        "Given a category and an entity set belonging to this category, output other entities of this "
        "category that share the same granularity as the seeds.",
        f"Find other entities belonging to category {seed_set.class_name} and sharing the same granularity as "
        f"the seeds {', '.join(order)}.",
        "The expanded entities are",
    )


@dataclass
class PaperExpander:
    model: LanguageModel
    embed: Embed
    orders: int = PAPER_ORDERS
    seed: int = 0

    def expand(
        self, seed_set: SeedSet, top: int, known: Callable[[str], object], vocabulary: Sequence[str] = ()
    ) -> list[Member]:
        seed_set = replace(seed_set, class_name=seed_set.class_name or self._name(seed_set.seeds))
        given, allowed = (set(map(name_key, (*seed_set.seeds, *seed_set.negatives))), set(map(name_key, vocabulary)))
        orders, spellings, votes = self._orders(seed_set.seeds), dict[str, str](), Counter[str]()
        for start in range(0, len(orders), _ORDERS_PER_CALL):
            asked = [listing(seed_set, order) for order in orders[start : start + _ORDERS_PER_CALL]]
            for text in self.model.generate(asked, max_tokens=64):
                for key, name in {name_key(name): name for name in names_in(text, ",")}.items():
                    if key not in given and not known(name) and (key in allowed or not allowed):
                        votes[spellings.setdefault(key, name)] += 1
            if len(votes) > _ENOUGH:
                break
        vectors = self.embed([seed_set.class_name, *votes]).astype(np.float32)
        nearest = sorted(zip((vectors[1:] @ vectors[0]).tolist(), votes, strict=True), reverse=True)[:top]
        return [
            Member(name, round(min(max(cosine, 0), 1), 4), votes[name] / len(orders), {"class": seed_set.class_name})
            for cosine, name in nearest
        ]

    def _name(self, seeds: Sequence[str]) -> str:
        prompt = Prompt(
            "Given a list of entities, output the most likely parent class for the entity given by user.",
            f"Find the parent for {', '.join(seeds)}.",
            "The parent class is",
        )
        [written] = self.model.generate([prompt], max_tokens=12, stop=(".", "\n"))
        return first_name(written) or seeds[0]

    def _orders(self, seeds: Sequence[str]) -> list[tuple[str, ...]]:
        chance, orders = random.Random(self.seed), dict[tuple[str, ...], None]()
        while len(orders) < min(self.orders, factorial(len(set(seeds)))):
            orders[tuple(chance.sample(seeds, len(seeds)))] = None
        return list(orders)

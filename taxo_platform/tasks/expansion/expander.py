"""Set expansion: name the class, list members over many seed orders, then merge, check and rank them."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from taxo_platform.domain.text import variant_key, words
from taxo_platform.models.encoder import Embed
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.progress import log
from taxo_platform.tasks.expansion import prompts
from taxo_platform.tasks.expansion.cleaning import first_name, names_in, separator_for
from taxo_platform.tasks.expansion.seeds import Member, SeedSet

DEFAULT_ORDERS = 16
_NAMINGS_PER_SIZE = 4
_LIST_TOKENS = 48
_TEMPERATURE = 0.8
_ROUNDS = 3
_CHECKED_PER_RESULT = 3
_SAME_MEANING = 0.93

# Chosen on classes of WordNet and on non-cardiovascular branches of MeSH; negative seeds were not among them.
_WEIGHTS = {"votes": 1.0, "membership": 0.7, "near_seeds": 6.0, "other_grain": -0.5, "near_negatives": -10.0}
_BIAS = 0.5
_NAME_NEARNESS = 40.0


@dataclass
class Candidate:
    spellings: Counter[str] = field(default_factory=Counter)
    # Where it stood in each list that named it.
    positions: list[int] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.spellings.most_common(1)[0][0]


@dataclass
class ListingExpander:
    model: LanguageModel
    embed: Embed
    orders: int = DEFAULT_ORDERS
    seed: int = 0

    def expand(
        self, seed_set: SeedSet, top: int, known: Callable[[str], object], vocabulary: Sequence[str] = ()
    ) -> list[Member]:
        if not seed_set.class_name:
            seed_set = replace(seed_set, class_name=self._name(seed_set.seeds[: prompts.SEEDS_SHOWN]))
        log.info("Listing members of %r", seed_set.class_name)
        given = set(map(variant_key, (*seed_set.seeds, *seed_set.negatives, seed_set.class_name)))

        def is_new(name: str) -> bool:
            return variant_key(name) not in given and not known(name)

        listed, lists = self._listed(seed_set, top, is_new)
        candidates = sorted(listed.values(), key=lambda c: (-len(c.positions), min(c.positions)))
        if vocabulary:
            candidates = self._picked([name for name in vocabulary if is_new(name)], listed, seed_set)
        candidates = candidates[: max(top, 20) * _CHECKED_PER_RESULT]
        return self._ranked(seed_set, candidates, lists)[:top] if candidates else []

    def _name(self, seeds: Sequence[str]) -> str:
        # A few of the seeds at a time suggest narrower names than all of them do.
        chance, sizes = random.Random(self.seed), [len(seeds), min(3, len(seeds)), min(3, len(seeds))]
        asked = [prompts.naming(chance.sample(seeds, size)) for size in sizes * _NAMINGS_PER_SIZE]
        written = self.model.generate(asked, max_tokens=10, temperature=0.7, stop=(",", "\n"), seed=self.seed)
        given = set(map(variant_key, seeds))
        names = Counter(name for name in map(first_name, written) if name and variant_key(name) not in given)
        if not names:
            return f"things like {seeds[0]}"
        fits = np.mean(self.model.score([prompts.recalling(name, seeds) for name in names]), axis=1)
        nearness = self._vectors(list(names)) @ self._vectors(seeds).mean(axis=0)
        return list(names)[int(np.argmax(fits + _NAME_NEARNESS * nearness + np.log(list(names.values()))))]

    def _listed(self, seed_set: SeedSet, top: int, is_new: Callable[[str], bool]) -> tuple[dict[str, Candidate], int]:
        """Candidates by their variant key, and the number of lists that were generated."""
        chance, separator = random.Random(self.seed), separator_for(seed_set.seeds)
        found: dict[str, Candidate] = defaultdict(Candidate)
        for turn in range(_ROUNDS):
            # Showing what is already found leads the model on to the rest.
            sure = [c.label for c in found.values() if len(c.positions) > 1 and separator not in c.label]
            orders = [
                chance.sample(seed_set.seeds, min(len(seed_set.seeds), prompts.SEEDS_SHOWN))
                + chance.sample(sure, min(len(sure), prompts.SEEDS_SHOWN))
                for _ in range(self.orders)
            ]
            asked = [prompts.listing(seed_set, order) for order in orders]
            for text in self.model.generate(
                asked, max_tokens=_LIST_TOKENS, temperature=_TEMPERATURE, seed=self.seed + turn
            ):
                names = {variant_key(name): name for name in names_in(text, separator) if is_new(name)}
                for position, (key, name) in enumerate(names.items()):
                    found[key].spellings[name] += 1
                    found[key].positions.append(position)
            if len(found) >= 1.25 * top:
                break
        return found, (turn + 1) * self.orders

    def _picked(self, vocabulary: Sequence[str], listed: dict[str, Candidate], seed_set: SeedSet) -> list[Candidate]:
        """The vocabulary's entries: first those that the model named, then those nearest to the seeds."""
        entries = list({variant_key(name): name for name in vocabulary}.items())
        if not entries:
            return []
        nearness = self._vectors([name for _, name in entries]) @ self._vectors(
            [*seed_set.seeds, seed_set.class_name]
        ).mean(0)
        picked = [
            Candidate(Counter([name]), listed[key].positions if key in listed else [])
            for key, name in (entries[row] for row in np.argsort(-nearness, kind="stable"))
        ]
        return sorted(picked, key=lambda candidate: -len(candidate.positions))

    def _ranked(self, seed_set: SeedSet, candidates: Sequence[Candidate], lists: int) -> list[Member]:
        vectors = self._vectors([candidate.label for candidate in candidates])
        signs = self._signs(seed_set, candidates, vectors, lists)
        confidences = special.expit(_BIAS + sum(_WEIGHTS[name] * values for name, values in signs.items()))
        taken = list(self._vectors([*seed_set.seeds, *seed_set.negatives, seed_set.class_name]))
        members = []
        for row in np.argsort(-confidences, kind="stable"):
            if (np.stack(taken) @ vectors[row]).max() >= _SAME_MEANING:
                continue
            taken.append(vectors[row])
            candidate = candidates[row]
            evidence = {"class": seed_set.class_name, "listed": len(candidate.positions), "lists": lists}
            members.append(
                Member(candidate.label, round(float(confidences[row]), 4), len(candidate.positions) / lists, evidence)
            )
        return members

    def _signs(
        self, seed_set: SeedSet, candidates: Sequence[Candidate], vectors: np.ndarray, lists: int
    ) -> dict[str, np.ndarray]:
        labels, examples = [c.label for c in candidates], seed_set.seeds or (seed_set.class_name,)
        answers = np.stack(self.model.score([prompts.membership(seed_set, label) for label in labels]))
        near_seeds = vectors @ self._vectors(examples).T
        near_negatives = vectors @ self._vectors(seed_set.negatives or examples).T
        return {
            "votes": np.log([(len(c.positions) + 0.25) / lists for c in candidates]),
            "membership": np.clip(answers[:, 0] - answers[:, 1], -4, 4),
            # Names are nearer to each other in some fields than in others, so only the lead over the rest counts.
            "near_seeds": near_seeds.mean(axis=1) - np.median(near_seeds.mean(axis=1)),
            "other_grain": np.array([_differs_in_grain(label, seed_set.seeds) for label in labels]),
            "near_negatives": np.maximum(near_negatives.max(axis=1) - near_seeds.max(axis=1), 0),
        }

    def _vectors(self, texts: Sequence[str]) -> np.ndarray:
        return self.embed(texts).astype(np.float32)


def _differs_in_grain(label: str, others: Sequence[str]) -> bool:
    """A name that ends in another, as "acute heart failure" does, is its child and not its sibling."""
    own = words(label)
    return any(own[-len(other) :] == other or other[-len(own) :] == own for other in map(words, others))

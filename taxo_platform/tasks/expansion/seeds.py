"""What is to be expanded, and what comes of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.text import name_key

MAX_SEEDS = 200
MAX_SEED_LENGTH = 300


@dataclass(frozen=True)
class SeedSet:
    seeds: tuple[str, ...]
    class_name: str = ""
    negatives: tuple[str, ...] = ()
    # A broader subject, which tells apart the senses of a class name such as "Accessories".
    topic: str = ""
    id: str = "1"

    def check(self) -> None:
        """For seeds that a user gave; a taxonomy's own may repeat, or be none."""
        names = (*self.seeds, *self.negatives)
        if not self.seeds or not all(name.strip() for name in names):
            raise InputError("Seeds are missing or empty. Give a few examples of the class, or a concept.")
        if len(names) > MAX_SEEDS or max(map(len, (*names, self.class_name))) > MAX_SEED_LENGTH:
            raise InputError(f"Give at most {MAX_SEEDS} seeds of at most {MAX_SEED_LENGTH} characters each.")
        keys = [name_key(name) for name in names]
        if repeated := [name for at, name in enumerate(names) if keys[at] in keys[:at]]:
            raise InputError(f"The seed {repeated[0]!r} is given more than once. Give each seed once.")


@dataclass(frozen=True)
class Member:
    label: str
    confidence: float
    # The share of the generated lists that named it.
    share: float
    evidence: Mapping[str, object] = field(default_factory=dict)


class Expander(Protocol):
    def expand(
        self, seed_set: SeedSet, top: int, known: Callable[[str], object], vocabulary: Sequence[str] = ()
    ) -> list[Member]:
        """Up to `top` new members, best first. None is `known`, and all are in the vocabulary if there is one."""

"""How good generated members are, judged against lists of known names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from taxo_platform.domain.text import stems


@dataclass(frozen=True, eq=False)
class KnownMember:
    names: Collection[str]
    parents: Collection[str] = ()


def matches(labels: Sequence[str], gold: Iterable[KnownMember], seeds: Iterable[str]) -> list[KnownMember | None]:
    """The member that each label names. A seed, or a member under a second name, does not count."""
    by_name = defaultdict(list)
    for member in gold:
        for key in {stems(name) for name in member.names}:
            by_name[key].append(member)
    used: set[KnownMember | None] = set()

    def claim(label: str) -> KnownMember | None:
        member = next((member for member in by_name.pop(stems(label), ()) if member not in used), None)
        used.add(member)
        return member

    for seed in sorted(seeds):
        claim(seed)
    return [claim(label) for label in labels]


def precision_at(hits: Sequence[object], k: int) -> float:
    return sum(map(bool, hits[:k])) / k


def average_precision_at(hits: Sequence[object], k: int) -> float:
    return sum(precision_at(hits, rank) for rank, hit in enumerate(hits[:k], 1) if hit) / k

"""Turning a taxonomy's own concepts into terms whose parents are known."""

import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from taxo_platform.domain.graph import Parents, children_of, lineage, nearest_kept

# More than this, and what is left no longer looks like the taxonomy that new terms will meet.
_HIDDEN_SHARE = 0.12
_SINGLY_HIDDEN_SHARE = 0.04
_LARGEST_HIDDEN_FAMILY = 8


@dataclass(frozen=True)
class Split:
    """A hierarchy with some concepts taken out, and the parents that those should find again."""

    kept: dict[str, tuple[str, ...]]
    answers: dict[str, tuple[str, ...]]


def splits(
    parents: Parents, count: int, seed: int, among: Collection[str] | None = None, *, singly: bool = False
) -> Iterator[Split]:
    """Hold out up to `count` concepts, each once, a few at a time. `singly`, none takes its family with it."""
    chance = random.Random(seed)
    children = children_of(parents)
    queue = [concept for concept, above in parents.items() if above and (among is None or concept in among)]
    # New terms are mostly leaves, and seldom the heads of large branches.
    queue = [c for c in queue if singly or len(children.get(c, ())) <= _LARGEST_HIDDEN_FAMILY]
    chance.shuffle(queue)
    del queue[count:]
    while queue:
        asked: list[str] = []
        hidden: set[str] = set()
        while queue and len(hidden) <= (_SINGLY_HIDDEN_SHARE if singly else _HIDDEN_SHARE) * len(parents):
            asked.append(concept := queue.pop())
            hidden |= {concept} if singly else _leaving_with(concept, parents, children, chance)
        yield Split(
            kept={c: nearest_kept(parents, c, hidden) for c in parents if c not in hidden},
            answers={c: nearest_kept(parents, c, hidden) for c in asked},
        )


def _leaving_with(concept: str, parents: Parents, children: Parents, chance: random.Random) -> set[str]:
    """Curators add whole branches and whole families of siblings, not only single concepts."""
    draw = chance.random()
    if draw < 0.1:
        group = lineage(children, parents[concept][0]) - {parents[concept][0]}
    elif draw < 0.7:
        group = lineage(children, concept)
    else:
        group = {concept}
    return group if len(group) <= _LARGEST_HIDDEN_FAMILY else {concept}

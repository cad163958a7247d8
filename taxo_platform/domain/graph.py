"""Rules of a hierarchy, given as a mapping from each id to the ids of its parents."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

Parents = Mapping[str, Sequence[str]]


def children_of(parents: Parents) -> dict[str, list[str]]:
    children: dict[str, list[str]] = defaultdict(list)
    for child, above in parents.items():
        for parent in above:
            children[parent].append(child)
    return dict(children)


def levels(parents: Parents) -> dict[str, int]:
    """Each id's longest distance from a root, parents first. Ids in or under a cycle are left out."""
    children = children_of(parents)
    waiting = {child: sum(parent in parents for parent in above) for child, above in parents.items()}
    found: dict[str, int] = {}
    frontier, level = [child for child, count in waiting.items() if not count], 0
    while frontier:
        found.update(dict.fromkeys(frontier, level))
        freed = []
        for parent in frontier:
            for child in children.get(parent, ()):
                waiting[child] -= 1
                if not waiting[child]:
                    freed.append(child)
        frontier, level = freed, level + 1
    return found


def lineage(parents: Parents, start: str) -> set[str]:
    """An id and all its ancestors."""
    found, frontier = {start}, [start]
    while frontier:
        new = set(parents.get(frontier.pop(), ())) - found
        found |= new
        frontier += new
    return found


def nearest_kept(parents: Parents, start: str, dropped: Collection[str]) -> tuple[str, ...]:
    """The parents that an id has once the dropped ids are spliced out of the hierarchy."""
    seen = list(parents.get(start, ()))
    for parent in seen:
        if parent in dropped:
            seen += [above for above in parents.get(parent, ()) if above not in seen]
    return tuple(parent for parent in seen if parent not in dropped)

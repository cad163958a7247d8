"""What differs between two releases."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.text import name_key

KINDS = ("added", "removed", "obsoleted", "restored", "renamed", "moved", "redefined", "id_changed")


class Change(NamedTuple):
    kind: str
    id: str
    label: str
    before: str | None = None
    after: str | None = None


def changes(before: Iterable[Concept], after: Iterable[Concept]) -> list[Change]:
    """Concepts that are the same in both releases may be left out of both arguments."""
    old, new = ({c.id: c for c in concepts if not c.external} for concepts in (before, after))
    gone = {i: c for i, c in old.items() if c.live and i not in new}
    arrived = {i: c for i, c in new.items() if c.live and i not in old}
    found = [Change("removed", i, c.label) for i, c in gone.items()]
    found += [Change("added", i, c.label) for i, c in arrived.items()]
    # Beside those two, not in their place: whatever holds the old id must still hear that it is gone.
    found += [Change("id_changed", now, new[now].label, was, now) for was, now in _new_ids(gone, arrived).items()]
    for concept_id in old.keys() & new.keys():
        found += _edits(old[concept_id], new[concept_id])
    return sorted(found, key=lambda change: (KINDS.index(change.kind), change.id))


def _edits(old: Concept, new: Concept) -> Iterator[Change]:
    if old.live and not new.live:
        yield Change("obsoleted", new.id, old.label, after="|".join(new.replaced_by) or None)
    elif new.live and not old.live:
        yield Change("restored", new.id, new.label)
    elif new.live:
        if old.label != new.label:
            yield Change("renamed", new.id, new.label, old.label, new.label)
        if set(old.parents) != set(new.parents):
            yield Change("moved", new.id, new.label, "|".join(old.parents), "|".join(new.parents))
        if old.definition != new.definition:
            yield Change("redefined", new.id, new.label, old.definition, new.definition)


def _new_ids(gone: Mapping[str, Concept], arrived: Mapping[str, Concept]) -> dict[str, str]:
    """Pair a concept that went with one that came, where the two alone share a label or more."""
    paired: dict[str, str] = {}

    def pair_by(old_key: Callable[[Concept], Hashable], new_key: Callable[[Concept], Hashable]) -> bool:
        taken = set(paired.values())
        olds = _grouped((c for c in gone.values() if c.id not in paired), old_key)
        news = _grouped((c for c in arrived.values() if c.id not in taken), new_key)
        pairs = {ids[0]: news[key][0] for key, ids in olds.items() if len(ids) == len(news.get(key, ())) == 1}
        paired.update(pairs)
        return bool(pairs)

    def label(concept: Concept) -> Hashable:
        return name_key(concept.label)

    def wording(concept: Concept) -> Hashable:
        return label(concept), concept.definition

    pair_by(label, label)
    pair_by(wording, wording)
    # Repeated labels, such as "Accessories", are told apart by parents, which may have been paired just now.
    while pair_by(
        lambda old: (label(old), frozenset(paired.get(parent, parent) for parent in old.parents)),
        lambda new: (label(new), frozenset(new.parents)),
    ):
        pass
    return paired


def _grouped(concepts: Iterable[Concept], key: Callable[[Concept], Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for concept in concepts:
        groups[key(concept)].append(concept.id)
    return groups

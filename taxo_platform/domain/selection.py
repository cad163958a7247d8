"""Leaving concepts out of what is learned from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.graph import children_of, lineage, nearest_kept
from taxo_platform.domain.text import name_key


def leave_out(concepts: Sequence[Concept], labels: Iterable[str], branches: Iterable[str] = ()) -> list[Concept]:
    """Drop concepts that have one of the labels as a name, and all that lies under the branches' labels."""
    names, heads = set(map(name_key, labels)), set(map(name_key, branches))
    if not names and not heads:
        return list(concepts)
    parents = {concept.id: concept.parents for concept in concepts}
    children = children_of(parents)
    dropped: set[str] = set()
    for concept in concepts:
        if name_key(concept.label) in heads:
            dropped |= lineage(children, concept.id)
        elif not names.isdisjoint(map(name_key, (concept.label, *concept.synonyms))):
            dropped.add(concept.id)
    return [replace(c, parents=nearest_kept(parents, c.id, dropped)) for c in concepts if c.id not in dropped]

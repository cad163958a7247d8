"""Set expansion within a taxonomy: where the seeds stand in it, and where their new siblings go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError, NotFoundError
from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.text import name_key, spoken
from taxo_platform.tasks.expansion.seeds import Member, SeedSet
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import Placer

_ALTERNATIVES = 5
_ROOT_NAMES = {"root", "top", "thing", "owl thing", "all", "entity", "taxonomy", "category", "concept", "topic"}
_MEANINGLESS = set(map(name_key, _ROOT_NAMES))


def family(catalogue: Catalogue, parent: str | None, children: Sequence[str]) -> SeedSet:
    """A concept's children as seeds. A parent whose name says nothing leaves the class to be named."""
    seeds = tuple(dict.fromkeys(spoken(catalogue.term(child).label) for child in children))
    path = catalogue.path(catalogue.hierarchy.row_of[parent]) if parent else ()
    if not path or (seeds and name_key(path[-1]) in _MEANINGLESS):
        return SeedSet(seeds)
    above = [label for label in path[:-1] if name_key(label) not in _MEANINGLESS]
    return SeedSet(seeds, spoken(path[-1]), topic=spoken(above[-1]) if above else "")


def situated(catalogue: Catalogue, seed_set: SeedSet, concept: str | None) -> tuple[SeedSet, str | None]:
    """The seeds with their class, and its id: the given concept, or the parent that most of them have."""
    parent = _concept_id(catalogue, concept) if concept else _common_parent(catalogue, seed_set.seeds)
    if parent is None:
        return seed_set, None
    own = family(catalogue, parent, catalogue.children(parent))
    seeds, class_name = seed_set.seeds or own.seeds, seed_set.class_name or own.class_name
    return replace(seed_set, seeds=seeds, class_name=class_name, topic=own.topic), parent


def proposed_members(
    seed_set: SeedSet, members: Sequence[Member], placer: Placer | None, parent: str | None
) -> list[Proposal]:
    """Under the class's own concept if there is one, else wherever the placer puts them, if there is one."""
    terms = [Term(f"{seed_set.id}.{rank}", member.label) for rank, member in enumerate(members, 1)]
    placed = (
        placer.place(terms, _ALTERNATIVES, [parent] if parent else None) if placer else [Proposal(t, 0) for t in terms]
    )
    proposals = []
    for rank, (member, proposal) in enumerate(zip(members, placed, strict=True), 1):
        parents = tuple(replace(a, confidence=member.confidence) if parent else a for a in proposal.alternatives)
        evidence = {**member.evidence, "set": seed_set.id, "rank": rank}
        proposals.append(Proposal(proposal.term, member.confidence, parents, generated=True, evidence=evidence))
    return proposals


def _concept_id(catalogue: Catalogue, concept: str) -> str:
    labelled = catalogue.resolve(concept)
    if not labelled:
        raise NotFoundError(f"The taxonomy has no live concept with the id or label {concept!r}.")
    if len(labelled) > 1:
        raise InputError(f"Several concepts are called {concept!r}. Give one of their ids: {', '.join(labelled[:10])}.")
    return labelled[0]


def _common_parent(catalogue: Catalogue, seeds: Sequence[str]) -> str | None:
    counts = Counter(
        parent for seed in seeds for parent in sorted({p for i in catalogue.named(seed) for p in catalogue.parents[i]})
    )
    return next((parent for parent, count in counts.most_common(1) if 2 * count > len(seeds)), None)

"""Fitting accepted proposals onto a new release."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.decisions import Addition, AlreadyThereError, RefusedError
from taxo_platform.domain.neighbourhood import LinkEdit, Neighbourhood


def reconciled(
    additions: Sequence[Addition],
    release: Neighbourhood,
    changed_ids: Mapping[str, str],
    mint: Callable[[Addition], str],
) -> tuple[list[Addition], list[LinkEdit], dict[str, str]]:
    """The additions as they now stand, their links, and the new id of each concept that has got one."""
    new_ids = dict(changed_ids)
    concepts = {a.concept_id or "": a for a in additions if a.kind == "concept"}
    matched: dict[int, Addition] = {}
    # Parents first: a child is recognised upstream by its parent, which upstream may have added with it.
    for old_id in TopologicalSorter({i: a.parent_ids for i, a in concepts.items()}).static_order():
        if addition := concepts.get(old_id):
            found = _matched(replace(addition.renamed(new_ids), concept_id=old_id), release, mint)
            matched[found.proposal_id] = replace(addition, state=found.state, flag=found.flag)
            new_ids[old_id] = found.concept_id or old_id
    fitted = [matched.get(a.proposal_id, a).renamed(new_ids) for a in additions]
    for at, addition in enumerate(fitted):
        if addition.kind == "concept" and addition.state == "standing":
            fitted[at] = replace(addition, namesakes=tuple(release.named(addition.label)))
            release.put(Concept(addition.concept_id or "", addition.label))
    links: list[LinkEdit] = []
    for at, addition in enumerate(fitted):
        if addition.state != "merged":
            fitted[at] = _relinked(addition, release) if addition.kind == "concept" else _tried(addition, release)
        if fitted[at].state == "standing":
            links += release.apply(fitted[at])
    return fitted, links, {old: new for old, new in new_ids.items() if old != new}


def _matched(addition: Addition, release: Neighbourhood, mint: Callable[[Addition], str]) -> Addition:
    if twin := _twin(addition, release):
        return replace(addition, concept_id=twin, state="merged", flag=None)
    if strangers := [i for i in release.named(addition.label) if i not in addition.namesakes]:
        addition = _flagged(addition, f"Upstream has added {release.shown(strangers[0])} elsewhere, with this name.")
    if (old_id := addition.concept_id or "") in release.concepts:
        new_id = mint(addition)
        note = f"Upstream has taken its id for {release.shown(old_id)}, so it is now {new_id}."
        addition = replace(_flagged(addition, note), concept_id=new_id)
    return addition


def _twin(addition: Addition, release: Neighbourhood) -> str | None:
    """Labels repeat, so one alone identifies a concept only if no other concept has it."""
    holder, named = release.concepts.get(addition.concept_id or ""), release.named(addition.label)
    if holder and (
        holder.id in named or holder.label == addition.label or holder.definition == addition.definition != ""
    ):
        return holder.id
    arrived = [id_ for id_ in named if id_ not in addition.namesakes]
    nearby = [id_ for id_ in arrived if not set(release.concepts[id_].parents).isdisjoint(addition.parent_ids)]
    return next(iter(nearby or (arrived if len(named) == 1 else ())), None)


def _relinked(addition: Addition, release: Neighbourhood) -> Addition:
    """A new concept always stays, with those of its links that still can."""
    own_id, parents, children = addition.concept_id or "", [], []
    for parent in addition.parent_ids:
        if parent not in release.concepts:
            addition = _flagged(addition, f"Upstream has removed its parent {parent!r}.")
        elif own_id in release.lineage(parent):
            addition = _flagged(addition, f"Its parent {release.shown(parent)} now lies below it, and was dropped.")
        else:
            parents.append(parent)
            if (concept := release.concepts[parent]).obsolete:
                successors = f", in favour of {', '.join(concept.replaced_by)}" if concept.replaced_by else ""
                addition = _flagged(addition, f"Upstream has obsoleted its parent {parent}{successors}.")
    above = release.lineage(own_id).union(*map(release.lineage, parents))
    for child in addition.children:
        if child in release.concepts and release.concepts[child].live and child not in above:
            children.append(child)
        else:
            addition = _flagged(addition, f"{release.shown(child)} can no longer be its child.")
    return replace(addition, parent_ids=tuple(parents), children=tuple(children))


def _tried(addition: Addition, release: Neighbourhood) -> Addition:
    try:
        release.check(addition, allow_duplicate=True)
    except AlreadyThereError:
        return replace(addition, state="merged", flag=None)
    except RefusedError as refusal:
        return replace(addition, state="suspended", flag=f"It no longer fits. {refusal}")
    return replace(addition, state="standing", flag=None)


def _flagged(addition: Addition, note: str) -> Addition:
    """A flag stays until a curator has looked at it, however many releases pass."""
    flag = addition.flag or ""
    return addition if note in flag else replace(addition, flag=f"{flag} {note}".strip())

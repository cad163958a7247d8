"""The part of an expanded taxonomy that some decisions touch, and the rules that a change to it must keep."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from taxo_platform.domain import edits
from taxo_platform.domain.concepts import Concept, Relation
from taxo_platform.domain.decisions import Addition, AlreadyThereError, DuplicateError, RefusedError
from taxo_platform.domain.graph import lineage
from taxo_platform.domain.text import name_key


class LinkEdit(NamedTuple):
    proposal_id: int
    child_id: str
    parent_id: str
    present: bool


class Neighbourhood:
    """Must hold the ancestors of each of its concepts, and the children of any that is to be retired."""

    def __init__(self, concepts: Iterable[Concept], ids_by_name: Mapping[str, Iterable[str]] | None = None) -> None:
        self.concepts: dict[str, Concept] = {}
        self._parents: dict[str, tuple[str, ...]] = {}
        self._children: dict[str, set[str]] = defaultdict(set)
        self._ids_by_name = defaultdict(set, {key: set(ids) for key, ids in (ids_by_name or {}).items()})
        for concept in concepts:
            self.put(concept)

    def put(self, concept: Concept) -> None:
        for parent in self._parents.get(concept.id, ()):
            self._children[parent].discard(concept.id)
        for parent in concept.parents:
            self._children[parent].add(concept.id)
        self.concepts[concept.id], self._parents[concept.id] = concept, concept.parents

    def lineage(self, concept_id: str) -> set[str]:
        return lineage(self._parents, concept_id)

    def path(self, concept_id: str) -> list[Concept]:
        """One way from a root down to the concept, through live parents where it has them."""
        path = [self.concepts[concept_id]]
        while parents := [self.concepts[p] for p in path[-1].parents if p in self.concepts]:
            path.append(min(parents, key=lambda parent: (not parent.live, parent.id)))
        return path[::-1]

    def named(self, label: str) -> list[str]:
        """The live concepts with this label or synonym, in any letter case or number."""
        return sorted(i for i in self._ids_by_name[name_key(label)] if i in self.concepts and self.concepts[i].live)

    def shown(self, concept_id: str) -> str:
        concept = self.concepts.get(concept_id)
        return f"{concept.label!r} ({concept_id})" if concept and concept.label != concept_id else repr(concept_id)

    def check(self, addition: Addition, *, allow_duplicate: bool = False) -> None:
        subject, parents = addition.concept_id or "", addition.parent_ids
        if addition.retired and subject in self.concepts and self.concepts[subject].obsolete:
            raise AlreadyThereError(f"{self.shown(subject)} is obsolete already.")
        for concept_id in addition.named:
            # A move may well lead away from an obsolete parent.
            if (addition.kind, concept_id) != ("move", addition.target_id):
                self.require_usable(concept_id)
        if addition.kind in ("edge", "move"):
            self._check_new_links(addition)
        for parent in parents if addition.kind != "type" else ():
            for child in (subject, *addition.children):
                self.require_no_cycle(child, parent)
        for child in addition.children:
            self.require_no_cycle(child, subject)
        if addition.kind in ("concept", "synonym"):
            self._check_name(addition, allow_duplicate)
        elif addition.target_id and addition.kind != "move":
            self._check_target(addition, self.concepts[subject], addition.target_id)

    def require_usable(self, concept_id: str) -> None:
        concept = self.concepts.get(concept_id)
        if concept is None:
            raise RefusedError(f"{concept_id!r} is not in the taxonomy. Choose another concept.")
        if concept.obsolete:
            advice = (
                f"Upstream replaces it by {', '.join(concept.replaced_by)}."
                if concept.replaced_by
                else "Choose another."
            )
            raise RefusedError(f"{self.shown(concept_id)} is obsolete. {advice}")

    def require_no_cycle(self, child: str, parent: str) -> None:
        if child in self.lineage(parent):
            raise RefusedError(
                f"{self.shown(child)} cannot go under {self.shown(parent)}, which is itself or lies below it: "
                "that would make a cycle. Choose another parent."
            )

    def apply(self, addition: Addition) -> list[LinkEdit]:
        """Make the change, and give the links that it adds or takes away."""
        subject = addition.concept_id or ""
        touched = {subject, *addition.named, *(self._children[subject] if addition.retired else ())}
        before = [self.concepts[id_] for id_ in touched if id_ in self.concepts]
        links = []
        for concept in edits.applied(before, addition.edits()):
            old, new = set(self._parents.get(concept.id, ())), set(concept.parents)
            links += [LinkEdit(addition.proposal_id, concept.id, parent, parent in new) for parent in old ^ new]
            self.put(concept)
        if name := self.name_given(addition):
            self._ids_by_name[name_key(name[1])].add(name[0])
        return sorted(links)

    def name_given(self, addition: Addition) -> tuple[str, str] | None:
        """The id that gains a name by the change, and the name."""
        if addition.kind == "merge" and addition.concept_id and addition.target_id:
            return addition.target_id, self.concepts[addition.concept_id].label
        if addition.kind in ("concept", "synonym") and addition.concept_id:
            return addition.concept_id, addition.label
        return None

    def _check_new_links(self, addition: Addition) -> None:
        child = self.concepts[addition.concept_id or ""]
        leaves = addition.kind == "move" and addition.target_id
        if not addition.parent_ids or (leaves and leaves in addition.parent_ids):
            raise RefusedError(f"{self.shown(child.id)} needs a new parent. Choose one, or reject the proposal.")
        if leaves and leaves in child.parents:
            return
        if set(addition.parent_ids) <= set(child.parents):
            raise AlreadyThereError(f"{self.shown(child.id)} is under {self.shown(addition.parent_ids[0])} already.")
        if leaves:
            raise RefusedError(f"{self.shown(child.id)} is no longer under {self.shown(leaves)}. Reject the move.")

    def _check_name(self, addition: Addition, allow_duplicate: bool) -> None:
        if addition.kind == "synonym":
            concept = self.concepts[addition.concept_id or ""]
            if addition.label in (concept.label, *concept.synonyms):
                raise AlreadyThereError(f"{self.shown(concept.id)} has that very name already. Reject the proposal.")
        others = [id_ for id_ in self.named(addition.label) if id_ not in (addition.concept_id, *addition.namesakes)]
        if others and not allow_duplicate:
            raise DuplicateError(
                f"It is a duplicate: {self.shown(others[0])} has that label or synonym. Reject it, change its label, "
                "or allow the duplicate if the two differ."
            )

    def _check_target(self, addition: Addition, concept: Concept, target: str) -> None:
        if target == concept.id:
            raise RefusedError(f"{self.shown(target)} stands on both sides of the {addition.kind}. Reject it.")
        if addition.kind == "relation" and Relation(addition.relation or "", target) in concept.relations:
            raise AlreadyThereError(f"{self.shown(concept.id)} has that relation already.")
        if addition.kind == "merge":
            for child in self._children[concept.id] - {target}:
                self.require_no_cycle(child, target)

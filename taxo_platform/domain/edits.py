"""What curators have accepted, with final ids, and what it does to a release."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from taxo_platform.domain.concepts import Concept, Relation
from taxo_platform.domain.graph import lineage


@dataclass(frozen=True, slots=True)
class NewConcept:
    """Each child gets the new concept as a parent, and loses those of its parents that are the new concept's."""

    id: str
    label: str
    parents: tuple[str, ...]
    definition: str = ""
    references: tuple[str, ...] = ()
    children: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class NewEdge:
    child_id: str
    parent_id: str


@dataclass(frozen=True, slots=True)
class Move:
    """Other parents stay. Without an old parent, as for a root, no edge is removed."""

    child_id: str
    old_parent_id: str | None
    parent_id: str


@dataclass(frozen=True, slots=True)
class NewSynonym:
    concept_id: str
    text: str


@dataclass(frozen=True, slots=True)
class NewRelation:
    concept_id: str
    relation: str
    target_id: str


@dataclass(frozen=True, slots=True)
class Obsoletion:
    """The concept leaves the hierarchy, and its children move up to its parents."""

    concept_id: str
    replaced_by: str | None


@dataclass(frozen=True, slots=True)
class Merge:
    """Obsoletes the concept in favour of the target, which gains its label as a synonym, and its children."""

    concept_id: str
    target_id: str


Edit = NewConcept | NewEdge | Move | NewSynonym | NewRelation | Obsoletion | Merge


def applied(concepts: Iterable[Concept], edits: Iterable[Edit]) -> list[Concept]:
    """The concepts after the edits, which take effect in order. New concepts come last.

    A later release may have dropped a concept that an edit names. Such an edit does nothing, except that a new
    concept only loses that parent or child. A new concept that the release already holds keeps the release's texts.
    """
    edits = list(edits)
    graph = _Graph(concepts)
    # A new concept may stand under one that was accepted after it.
    for edit in edits:
        if isinstance(edit, NewConcept):
            graph.concepts.setdefault(edit.id, Concept(edit.id, edit.label, definition=edit.definition))
    for edit in edits:
        if isinstance(edit, NewConcept) or all(named in graph.concepts for named in ids_named(edit)):
            graph.apply(edit)
    return list(graph.concepts.values())


def ids_named(edit: Edit) -> tuple[str, ...]:
    """The concepts that must exist for an edit to have its full effect."""
    match edit:
        case NewConcept():
            return *edit.parents, *edit.children
        case NewEdge() | Move():
            return edit.child_id, edit.parent_id
        case NewRelation() | Merge():
            return edit.concept_id, edit.target_id
        case NewSynonym() | Obsoletion():
            return (edit.concept_id,)


class _Graph:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts = {concept.id: concept for concept in concepts}
        self._parents = {concept.id: concept.parents for concept in self.concepts.values()}
        self._children: dict[str, set[str]] = defaultdict(set)
        for child, parents in self._parents.items():
            for parent in parents:
                self._children[parent].add(child)

    def apply(self, edit: Edit) -> None:
        match edit:
            case NewConcept():
                self._relink(edit.id, gained=[parent for parent in edit.parents if parent in self.concepts])
                for child in edit.children:
                    if child in self.concepts:
                        self._relink(child, gained=[edit.id], lost=edit.parents)
            case NewEdge():
                self._relink(edit.child_id, gained=[edit.parent_id])
            case Move():
                self._relink(edit.child_id, gained=[edit.parent_id], lost=[edit.old_parent_id or ""])
            case NewSynonym():
                self._add_synonym(edit.concept_id, edit.text)
            case NewRelation():
                concept = self.concepts[edit.concept_id]
                relations = {*concept.relations, Relation(edit.relation, edit.target_id)}
                self.concepts[concept.id] = replace(concept, relations=tuple(sorted(relations)))
            case Obsoletion():
                self._retire(edit.concept_id, edit.replaced_by)
            case Merge():
                self._add_synonym(edit.target_id, self.concepts[edit.concept_id].label)
                # A child that leads down to the target cannot go under it, so it moves up instead.
                for child in self._children[edit.concept_id] - lineage(self._parents, edit.target_id):
                    self._relink(child, gained=[edit.target_id], lost=[edit.concept_id])
                self._retire(edit.concept_id, edit.target_id)

    def _relink(self, child: str, gained: Iterable[str] = (), lost: Iterable[str] = ()) -> None:
        concept = self.concepts[child]
        parents = set(concept.parents).difference(lost).union(gained) - {child}
        for parent in concept.parents:
            self._children[parent].discard(child)
        for parent in parents:
            self._children[parent].add(child)
        self._parents[child] = tuple(sorted(parents))
        self.concepts[child] = replace(concept, parents=self._parents[child])

    def _add_synonym(self, concept_id: str, text: str) -> None:
        concept = self.concepts[concept_id]
        if text != concept.label:
            self.concepts[concept_id] = replace(concept, synonyms=tuple(sorted({*concept.synonyms, text})))

    def _retire(self, concept_id: str, successor: str | None) -> None:
        parents = self.concepts[concept_id].parents
        for child in list(self._children[concept_id]):
            self._relink(child, gained=parents, lost=[concept_id])
        self._relink(concept_id, lost=parents)
        concept = self.concepts[concept_id]
        successors = {*concept.replaced_by, successor} if successor else set(concept.replaced_by)
        self.concepts[concept_id] = replace(concept, obsolete=True, replaced_by=tuple(sorted(successors)))

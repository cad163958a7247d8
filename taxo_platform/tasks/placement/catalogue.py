"""The live concepts of a taxonomy, ready to be searched."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

import numpy as np

from taxo_platform.domain.concepts import Concept, Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import nearest_kept
from taxo_platform.domain.text import name_key
from taxo_platform.models.encoder import Embed, joined
from taxo_platform.tasks.placement.hierarchy import Hierarchy
from taxo_platform.tasks.placement.index import Index
from taxo_platform.tasks.placement.texts import Texts


class Catalogue:
    def __init__(self, concepts: Iterable[Concept], embed: Embed, focus: Collection[str] | None = None) -> None:
        """Of a part of a taxonomy, only the concepts in `focus` have all their surroundings, and can be held out."""
        self.focus = focus
        # A fixed order, so that results do not depend on the order of a file's rows.
        self._everything = everything = sorted(concepts, key=lambda concept: concept.id)
        self.concepts = [concept for concept in everything if concept.live]
        if not self.concepts:
            raise InputError("The taxonomy has no live concept that could be a parent.")
        links = {concept.id: concept.parents for concept in everything}
        not_live = {concept.id for concept in everything if not concept.live}
        self.parents = {concept.id: nearest_kept(links, concept.id, not_live) for concept in self.concepts}
        self.embed = embed
        self._widened: dict[str, Catalogue] = {}
        self._paths: dict[int, tuple[str, ...]] = {}

    @cached_property
    def labels(self) -> list[str]:
        return [concept.label for concept in self.concepts]

    @cached_property
    def texts(self) -> Texts:
        return Texts.of(self.concepts, self.embed)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.parents)

    @cached_property
    def index(self) -> Index:
        return Index(self.texts, self.hierarchy)

    @cached_property
    def word_uses(self) -> Counter[str]:
        """How often each word stands in the labels."""
        return Counter(word for label in self.texts.label_words for word in label)

    def widened(self, name: str, second: Callable[[], Embed]) -> "Catalogue":
        """The same concepts as a further encoder sees them too."""
        if name not in self._widened:
            self._widened[name] = Catalogue(self._everything, joined(self.embed, second()), self.focus)
        return self._widened[name]

    def rows_of(self, ids: Iterable[str]) -> np.ndarray:
        return np.array(sorted(self.hierarchy.row_of[concept_id] for concept_id in ids))

    def ids_where(self, rows: np.ndarray, chosen: np.ndarray) -> list[tuple[str, ...]]:
        ids = self.hierarchy.ids
        return [tuple(ids[row] for row in own[mask]) for own, mask in zip(rows, chosen, strict=True)]

    def term(self, concept_id: str) -> Term:
        """A concept as it would arrive if it were new."""
        concept = self.concepts[self.hierarchy.row_of[concept_id]]
        return Term(concept.id, concept.label, concept.definition)

    def children(self, concept_id: str) -> list[str]:
        return [self.hierarchy.ids[row] for row in self.hierarchy.children_of(self.hierarchy.row_of[concept_id])]

    def path(self, row: int) -> tuple[str, ...]:
        """The labels from a root down to a concept."""
        if row not in self._paths:
            self._paths[row] = tuple(self.concepts[step].label for step in self.hierarchy.path(row))
        return self._paths[row]

    def named(self, label: str) -> tuple[str, ...]:
        """The concepts that have this label, and then those that have it as a synonym."""
        return tuple(dict.fromkeys(self._ids_by_name.get(name_key(label), ())))

    def resolve(self, name: str) -> tuple[str, ...]:
        """The concept with this id, or else those with this label, or else those with this synonym."""
        if name in self.parents:
            return (name,)
        named = self.named(name)
        exact = [i for i in named if self.term(i).label.casefold() == name.casefold()]
        return tuple(exact or [i for i in named if name_key(self.term(i).label) == name_key(name)] or named)

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        ids = defaultdict(list)
        for concept in self.concepts:
            ids[name_key(concept.label)].append(concept.id)
        for concept in self.concepts:
            for synonym in concept.synonyms:
                ids[name_key(synonym)].append(concept.id)
        return ids

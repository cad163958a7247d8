"""Concepts, terms, and what reading a source gives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Translation(NamedTuple):
    """A text of a concept in another language than the working one."""

    language: str
    kind: Literal["label", "synonym", "definition"]
    text: str


class Relation(NamedTuple):
    """A link from a concept other than to a parent, such as `part_of`."""

    name: str
    target_id: str


@dataclass(frozen=True, slots=True)
class Concept:
    id: str
    label: str
    parents: tuple[str, ...] = ()
    definition: str = ""
    synonyms: tuple[str, ...] = ()
    obsolete: bool = False
    replaced_by: tuple[str, ...] = ()
    # Named or imported by the source but owned by another vocabulary.
    external: bool = False
    translations: tuple[Translation, ...] = ()
    relations: tuple[Relation, ...] = ()

    @property
    def live(self) -> bool:
        """Only live concepts are counted, embedded and proposed as parents."""
        return not (self.obsolete or self.external)


@dataclass(frozen=True, slots=True)
class Term:
    """A label that is not in the taxonomy yet."""

    id: str
    label: str
    definition: str = ""
    context: str = ""


@dataclass(frozen=True, slots=True)
class TypedExample:
    """A thing with known types, such as a place with its feature code."""

    id: str
    label: str
    type_ids: tuple[str, ...]
    vocabulary: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """Something odd in a source that did not stop it being read, and what was done about it."""

    code: str
    message: str
    line: int | None = None
    concept_id: str | None = None

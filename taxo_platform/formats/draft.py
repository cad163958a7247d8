"""What goes into a reader and what comes out: options, a draft as the source states it, and the result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from taxo_platform.domain.concepts import Concept, Finding, Relation, TypedExample
from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what is otherwise worked out from the file."""

    format: str | None = None
    language: str | None = None
    # Role to header, such as {"label": "Name", "parents": "Broader"}.
    columns: Mapping[str, str] = field(default_factory=dict)
    # UMLS source vocabularies, separated by commas.
    vocabulary: str | None = None
    # Beginnings of the file's own ids, separated by commas, or "*" for every declared concept.
    namespace: str | None = None


@dataclass(frozen=True)
class Reading:
    format: str
    concepts: list[Concept]
    findings: list[Finding]
    language: str = "en"
    version: str = ""
    license: str = ""
    # Streamed from the file: consume it once, while the file exists.
    examples: Iterable[TypedExample] = ()
    # Each concept's longest distance from a root, if reading has worked that out.
    levels: Mapping[str, int] = field(default_factory=dict, compare=False)


# What a text is to its concept. A spare one serves only where the language has no proper one.
LABEL, SPARE_LABEL, SYNONYM, DEFINITION, SPARE_DEFINITION = range(5)

# A kind from above, a lower-case language tag or "", and the text.
Text = tuple[int, str, str]


@dataclass(slots=True)
class Entry:
    """All that a source says about one id, with repeats and faults."""

    line: int | None = None
    texts: list[Text] = field(default_factory=list)
    # Each parent's id, and the line that states the edge.
    parents: dict[str, int | None] = field(default_factory=dict)
    relations: tuple[Relation, ...] = ()
    replaced_by: tuple[str, ...] = ()
    obsolete: bool = False
    external: bool = False


class Standing(NamedTuple):
    """A line that gives its concept's place as the labels on the way down to it."""

    line: int
    concept_id: str
    labels: tuple[str, ...]
    states_id: bool = False


@dataclass
class Draft:
    name: str
    entries: dict[str, Entry] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    # The language of untagged text, where the format or the file settles it.
    language: str = ""
    version: str = ""
    license: str = ""
    examples: Iterable[TypedExample] | None = None
    levels: Mapping[str, int] = field(default_factory=dict)
    # Of level columns, paths and outlines, for an export to add to them.
    standings: list[Standing] = field(default_factory=list)

    def entry(self, concept_id: str, line: int | None = None) -> Entry:
        entry = self.entries.get(concept_id)
        if entry is None:
            if len(self.entries) >= limits.MAX_CONCEPTS:
                raise InputError(f"{self.name} has more than {limits.MAX_CONCEPTS:,} concepts, the limit. Split it.")
            entry = self.entries[concept_id] = Entry(line)
        return entry

    def add(self, concept_id: str, label: str, line: int | None = None, definition: str = "") -> Entry:
        """Declare a concept whose text has no language tag."""
        entry = self.entry(concept_id, line)
        entry.texts.append((LABEL, "", label))
        if definition:
            entry.texts.append((DEFINITION, "", definition))
        return entry

    def note(self, code: str, message: str, line: int | None = None, concept_id: str | None = None) -> None:
        self.findings.append(Finding(code, message.replace("\0", ""), line, concept_id))


def place(name: str, line: int | None) -> str:
    return f"{name}, line {line}" if line else name

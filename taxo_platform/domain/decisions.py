"""What a curator decides, and what an accepted proposal then amounts to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from taxo_platform.domain import edits
from taxo_platform.domain.errors import InputError, TaxoError
from taxo_platform.domain.proposals import PROPOSED

# The curator of what is accepted by a setting, and how the reason starts for what is accepted by its confidence.
AUTOMATIC = "automatic"
IN_BULK = "In bulk"
_LONGEST_LABEL = 1000
_LONGEST_TEXT = 20_000


class RefusedError(TaxoError):
    """A decision does not fit the taxonomy or the proposal as they are now, and nothing was changed."""

    proposal_id: int | None = None


class DuplicateError(RefusedError):
    """Another concept has the name. A curator who knows the two to differ can insist."""


class AlreadyThereError(RefusedError):
    """The taxonomy has the change without the proposal."""


@dataclass(frozen=True)
class Signature:
    """Who decides, and why."""

    curator: str
    reason: str = ""

    def __post_init__(self) -> None:
        _check_texts(self.curator, self.reason)


@dataclass(frozen=True)
class Choice:
    """What a curator changes in accepting. A field that is None stays as it was proposed."""

    # Ids, or labels that only one concept has. An empty tuple makes a root.
    parents: tuple[str, ...] | None = None
    label: str | None = None
    definition: str | None = None
    references: tuple[str, ...] | None = None
    children: tuple[str, ...] | None = None
    # Of the one concept in `parents`, or else of the term's duplicate, or else of its best parent.
    as_synonym: bool = False
    allow_duplicate: bool = False
    # Change a proposal that is already accepted, without an undo.
    amend: bool = False

    def __post_init__(self) -> None:
        lists = (*(self.parents or ()), *(self.references or ()), *(self.children or ()))
        _check_texts(self.label or "", self.definition or "", *lists)
        if self.label is not None and not 0 < len(self.label.strip()) <= _LONGEST_LABEL:
            raise InputError(f"A label needs 1 to {_LONGEST_LABEL:,} characters.")


@dataclass(frozen=True)
class Addition:
    """A proposal's change, by the parts that docs/sql.md gives for its kind."""

    proposal_id: int
    kind: str
    label: str
    definition: str = ""
    citations: tuple[str, ...] = ()
    concept_id: str | None = None
    parent_ids: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    relation: str | None = None
    target_id: str | None = None
    namesakes: tuple[str, ...] = ()
    state: Literal["standing", "merged", "suspended"] = "standing"
    flag: str | None = None

    @property
    def named(self) -> tuple[str, ...]:
        """The concepts that it needs, without the one that it makes."""
        subject = None if self.kind == "concept" else self.concept_id
        return tuple(filter(None, (subject, *self.parent_ids, *self.children, self.target_id)))

    @property
    def retired(self) -> tuple[str, ...]:
        return (self.concept_id,) if self.concept_id and self.kind in ("merge", "obsoletion") else ()

    def renamed(self, new_ids: Mapping[str, str]) -> "Addition":
        def one(id_: str | None) -> str | None:
            return id_ and new_ids.get(id_, id_)

        def each(ids: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(new_ids.get(id_, id_) for id_ in ids))

        return replace(
            self,
            concept_id=one(self.concept_id),
            parent_ids=each(self.parent_ids),
            children=each(self.children),
            target_id=one(self.target_id),
            namesakes=each(self.namesakes),
        )

    def edits(self) -> list[edits.Edit]:
        """None for a type, which is a fact about a thing and leaves the taxonomy as it is."""
        subject, target, parents = self.concept_id or "", self.target_id, self.parent_ids
        match self.kind:
            case "concept":
                return [edits.NewConcept(subject, self.label, parents, self.definition, self.citations, self.children)]
            case "edge":
                return [edits.NewEdge(subject, parent) for parent in parents]
            case "move":
                return [edits.Move(subject, target, parents[0]), *(edits.NewEdge(subject, p) for p in parents[1:])]
            case "synonym":
                return [edits.NewSynonym(subject, self.label)]
            case "relation":
                return [edits.NewRelation(subject, self.relation or "", target or "")]
            case "merge":
                return [edits.Merge(subject, target or "")]
            case "obsoletion":
                return [edits.Obsoletion(subject, target)]
        return []


def proposal_number(concept_id: str) -> int | None:
    """The proposal that an id such as `proposal:12` names."""
    number = concept_id.removeprefix(PROPOSED)
    return int(number) if number != concept_id and number.isascii() and number.isdigit() and len(number) < 19 else None


def _check_texts(*texts: str) -> None:
    for text in texts:
        if len(text) > _LONGEST_TEXT:
            raise InputError(f"{text[:40]!r}... is longer than {_LONGEST_TEXT:,} characters. Shorten it.")
        if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
            raise InputError(f"{text[:40]!r} holds a NUL or a broken character. Type it again.")

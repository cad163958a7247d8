"""Suggested changes to a taxonomy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from taxo_platform.domain.concepts import Term

Kind = Literal["concept", "type", "edge", "move", "synonym", "relation", "merge", "obsoletion"]
PROPOSED = "proposal:"


@dataclass(frozen=True, slots=True)
class Alternative:
    """A possible parent, with the evidence that a curator needs to judge it."""

    id: str
    label: str
    confidence: float
    path: tuple[str, ...] = ()
    siblings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Proposal:
    """By default a new concept, with its possible parents best first. docs/sql.md gives each kind's parts."""

    term: Term
    confidence: float
    alternatives: tuple[Alternative, ...] = ()
    duplicate_of: tuple[str, ...] = ()
    generated: bool = False
    evidence: Mapping[str, object] = field(default_factory=dict)
    kind: Kind = "concept"
    # Those of the alternatives that are proposed beside the first, not in its place.
    further_parents: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    concept_id: str | None = None
    relation: str | None = None
    target_id: str | None = None


def proposed_id(key: object) -> str:
    """The id by which a concept that is only proposed is named as a parent."""
    return f"{PROPOSED}{key}"


def term_as_parent(term: Term) -> str:
    """The same for another term of one batch, until the batch has its ids in the store."""
    return proposed_id(f"term:{term.id}")


def shortened(proposal: Proposal, top: int) -> Proposal:
    kept = proposal.alternatives[:top]
    further = tuple(parent.id for parent in kept if parent.id in proposal.further_parents)
    return replace(proposal, alternatives=kept, further_parents=further)

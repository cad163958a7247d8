"""Suggested changes to a taxonomy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from taxo_platform.domain.concepts import Term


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
    """A new concept, with its possible parents best first."""

    term: Term
    confidence: float
    alternatives: tuple[Alternative, ...] = ()
    duplicate_of: tuple[str, ...] = ()
    generated: bool = False
    evidence: Mapping[str, object] = field(default_factory=dict)

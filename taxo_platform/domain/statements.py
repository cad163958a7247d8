"""Claims about two things, such as "a barn owl is an owl" or "a wing is part of a bird"."""

from dataclasses import dataclass

IS_A = "is a"


@dataclass(frozen=True, slots=True)
class Statement:
    """Its ends are ids or labels of concepts, or other labels."""

    head: str
    relation: str
    tail: str


@dataclass(frozen=True, slots=True)
class Verdict:
    statement: Statement
    # The chance that it holds. None where a model's answer could not be read.
    confidence: float | None
    # "stated" by an example, "implied" by the taxonomy, or "judged".
    ground: str = "judged"

    @property
    def holds(self) -> bool | None:
        return None if self.confidence is None else self.confidence >= 0.5

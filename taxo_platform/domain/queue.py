"""Which proposals a curator is looking at."""

from dataclasses import dataclass
from typing import get_args

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.proposals import Kind

KINDS: tuple[str, ...] = get_args(Kind)
STATUSES = ("open", "accepted", "rejected", "superseded", "flagged")
ORDERS = ("surest", "least-sure", "oldest", "newest", "label", "shortest", "kind", "parent")


@dataclass(frozen=True)
class Selection:
    # `flagged` is those of the accepted proposals that a later release has put in doubt.
    status: str = "open"
    kind: str | None = None
    run: int | None = None
    # Both bounds on the confidence are included.
    above: float | None = None
    below: float | None = None
    # The id of a concept. What is proposed at or under it is selected.
    branch: str | None = None
    # A part of the label.
    text: str | None = None
    # The highest proposal id, so that a batch which arrives after a preview is not accepted unseen.
    through: int | None = None
    order: str = "surest"

    def __post_init__(self) -> None:
        for name, known in (("status", STATUSES), ("kind", (*KINDS, None)), ("order", ORDERS)):
            if (value := getattr(self, name)) not in known:
                raise InputError(f"{value!r} is not a known {name}. Give one of: {', '.join(filter(None, known))}.")
        for bound in (self.above, self.below):
            check_confidence(bound)


def check_confidence(value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise InputError(f"A confidence lies between 0 and 1, such as 0.9, and {value:g} does not.")

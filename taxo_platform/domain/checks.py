"""The outcome of checking staged results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class CheckResult:
    suite: str
    name: str
    # "warned" is a fault of the source that only its publisher can mend; "broken" is a check that could not run.
    status: Literal["passed", "warned", "failed", "broken"]
    failures: int
    sample: Sequence[Mapping[str, object]]

    @property
    def blocks(self) -> bool:
        return self.status in ("failed", "broken")

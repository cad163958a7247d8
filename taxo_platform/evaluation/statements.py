"""How good verdicts and found sets are. All rates run from 0 to 1."""

from collections.abc import Hashable, Sequence, Set
from statistics import fmean


def statement_metrics(said: Sequence[bool | None], true: Sequence[bool]) -> dict[str, float]:
    """An answer that could not be read is neither true nor false, and so always wrong."""

    def rows(verdicts: Sequence[bool | None], wanted: bool) -> set[int]:
        return {row for row, verdict in enumerate(verdicts) if verdict is wanted}

    return {
        "macro_f1": fmean(set_metrics(rows(said, kind), rows(true, kind))["f1"] for kind in (True, False)),
        "accuracy": fmean(verdict is answer for verdict, answer in zip(said, true, strict=True)),
    }


def set_metrics(said: Set[Hashable], true: Set[Hashable]) -> dict[str, float]:
    right = len(said & true)
    return {
        "precision": right / max(len(said), 1),
        "recall": right / max(len(true), 1),
        "f1": 2 * right / max(len(said) + len(true), 1),
    }

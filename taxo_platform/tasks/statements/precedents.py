"""What examples say about a statement. For an example itself, it is what all the others say."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from taxo_platform.tasks.statements.ends import Ends, Likeness

_NOISE = 0.3
_LARGEST_FAMILY = 100


class Precedents:
    def __init__(self, examples: Ends, holds: np.ndarray) -> None:
        self._examples, self._holds = examples, holds
        likeness, signs = Likeness(examples, examples), np.where(holds, 1, -1).astype(np.float32)
        # Examples often come in families, such as a true and a false parent for one child. A new statement may
        # have such kin among them or none, so each example is seen both ways.
        heads, tails = examples.heads, examples.tails
        kin = (heads[:, None] == heads) | ((heads[:, None] == tails) & (tails[:, None] == heads))
        kin &= likeness.same_relation
        self._weights, alone, estranged = [], [], []
        for kernel in _kernels(likeness):
            inverse = linalg.inv(kernel + _NOISE * np.eye(len(signs), dtype=np.float32), assume_a="pos")
            self._weights.append(weights := inverse @ signs)
            # Kernel ridge regression has its predictions for left-out examples in closed form.
            alone.append(signs - weights / inverse.diagonal())
            estranged.append(signs - [_surprise(inverse, weights, row, family) for row, family in enumerate(kin)])
        likeness.same_relation &= ~np.eye(len(signs), dtype=bool)
        self.without_itself = np.column_stack([*alone, *self._cases(likeness)])
        likeness.same_relation &= ~kin
        self.without_kin = np.column_stack([*estranged, *self._cases(likeness)])

    def features(self, statements: Ends) -> np.ndarray:
        likeness = Likeness(statements, self._examples)
        opinions = [kernel @ weights for kernel, weights in zip(_kernels(likeness), self._weights, strict=True)]
        return np.column_stack([*opinions, *self._cases(likeness)])

    def _cases(self, like: Likeness) -> Iterator[np.ndarray]:
        """Inheritance, domain and range, and the nearest example: once among the true, once among the false."""
        heads, tails = like.heads(like.wording), like.tails(like.wording)
        cases = (
            like.heads(like.under) & like.tails(like.under),
            like.heads(like.above) & like.tails(like.above),
            like.heads(like.under) & like.tails(like.above),
            like.heads(like.under),
            like.tails(like.under),
            like.head_to_tail(like.same),
            like.tail_to_head(like.same),
            like.head_to_tail(like.same) & like.tail_to_head(like.same),
            heads * like.tails(like.same),
            tails * like.heads(like.same),
            heads * tails,
            like.heads(like.place) * like.tails(like.place),
        )
        for among in (like.same_relation & self._holds, like.same_relation & ~self._holds):
            yield from ((case * among).max(axis=1) for case in cases)
            yield from (np.log1p((ends & among).sum(axis=1)) for ends in (like.heads(like.same), like.tails(like.same)))


def _surprise(inverse: np.ndarray, weights: np.ndarray, row: int, family: np.ndarray) -> float:
    """How far an example's sign lies from what is predicted for it without its family."""
    rows = np.flatnonzero(family)[:_LARGEST_FAMILY]
    rows = np.append(rows[rows != row], row)
    return np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])[-1]


def _kernels(like: Likeness) -> Iterator[np.ndarray]:
    relation = 0.75 * like.same_relation.astype(np.float32) + 0.25 * like.like_relation
    for between in (like.wording, 0.7 * like.place**2 + 0.3 * like.wording):
        heads, tails = like.heads(between), like.tails(between)
        yield relation * (heads * tails + 0.15 * (heads + tails) + 0.05)
    # Changes its sign with the statement's direction, so a true example also speaks against its reverse.
    heads, tails = like.heads(like.wording), like.tails(like.wording)
    across, back = like.head_to_tail(like.wording), like.tail_to_head(like.wording)
    yield like.same_relation * (heads * tails - across * back + 0.5 * (heads + tails - across - back))

"""Small networks that score a candidate parent from its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy import special

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.tasks.placement.ranking import Ranking
from taxo_platform.tasks.placement.shortlists import Options, Shortlists

Network = dict[str, torch.Tensor]

_HIDDEN = 48
_BATCH = 64
_NEVER = -1e4
_WEIGHT_DECAY = 0.05
# A concept with the term's own label is its duplicate, and only a last resort as its parent.
_NAMESAKE_PENALTY = 20.0


@dataclass(frozen=True)
class Ranker:
    """One network for each group of concepts, which was kept from that group and so can be tested on it."""

    feature_names: tuple[str, ...]
    centre: torch.Tensor
    spread: torch.Tensor
    members: Sequence[Network]

    @classmethod
    def untrained(cls, options: Options, seed: int) -> Self:
        features = torch.from_numpy(options.features).flatten(0, 1)
        return cls(options.feature_names, features.mean(0), features.std(0) + 1e-3, [_new(features.shape[1], seed)])

    @classmethod
    def linear(cls, weights: Mapping[str, float]) -> Self:
        """A weighted sum of features as they are, from which training can go on."""
        count = len(weights)
        network = _new(count, 0) | {"output": torch.zeros(_HIDDEN), "direct": torch.tensor(list(weights.values()))}
        return cls(tuple(weights), torch.zeros(count), torch.ones(count), [network])

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, torch.Tensor]) -> Self:
        stacked = {key.removeprefix("member."): t for key, t in tensors.items() if key.startswith("member.")}
        members = [dict(zip(stacked, parts, strict=True)) for parts in zip(*stacked.values(), strict=True)]
        names = tuple(tensors["feature_names"].numpy().tobytes().decode().split())
        return cls(names, tensors["centre"], tensors["spread"], members)

    def tensors(self) -> dict[str, torch.Tensor]:
        names = torch.tensor(list(" ".join(self.feature_names).encode()), dtype=torch.uint8)
        members = {f"member.{key}": torch.stack([m[key] for m in self.members]) for key in self.members[0]}
        return members | {"feature_names": names, "centre": self.centre, "spread": self.spread}

    def scores(self, options: Options, groups: np.ndarray | None = None) -> np.ndarray:
        """By all members together or, given the terms' groups, by the one that was kept from each."""
        inputs = self._standardised(options)
        by_member = torch.stack([_forward(weights, inputs) for weights in self.members])
        if groups is None:
            return by_member.mean(0).numpy()
        return by_member[torch.from_numpy(groups % len(self.members)), torch.arange(len(groups))].numpy()

    def rank(self, shortlists: Shortlists, groups: np.ndarray | None = None) -> Ranking:
        scores = self.scores(shortlists, groups) - np.float32(_NAMESAKE_PENALTY) * shortlists.namesakes
        return Ranking.of(shortlists, special.log_softmax(scores, axis=1))

    def fitted(
        self,
        options: Options,
        right: np.ndarray,
        subsets: Sequence[np.ndarray],
        *,
        epochs: int,
        rate: float,
        seed: int,
    ) -> Self:
        """Go on from the first member's weights, once for each subset of the terms."""
        inputs, answerable = self._standardised(options), right.any(axis=1)
        members = []
        for subset in subsets:
            rows = torch.from_numpy(np.flatnonzero(subset & answerable))
            members.append(_fit(self.members[0], inputs, torch.from_numpy(right), rows, epochs, rate, seed))
        return replace(self, members=members)

    def _standardised(self, options: Options) -> torch.Tensor:
        """A ranker reads the features that it was trained on, so a stored one serves when others are added."""
        if not set(self.feature_names) <= set(options.feature_names):
            raise UnavailableError("This model was trained by another version of Taxo Platform. Train again.")
        columns = [options.feature_names.index(name) for name in self.feature_names]
        return torch.from_numpy(options.features.take(columns, axis=-1)).sub_(self.centre).div_(self.spread)


def listwise_loss(scores: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Each true parent should beat the false ones, and need not beat another true one."""
    false = scores.masked_fill(right, _NEVER).clamp(min=_NEVER).logsumexp(1, keepdim=True)
    misses = torch.nn.functional.softplus(false - scores.masked_fill(~right, 0)) * right
    return (misses.sum(1) / right.sum(1)).mean()


def _new(count: int, seed: int) -> Network:
    chance = torch.Generator().manual_seed(seed)
    return {
        "hidden": torch.randn(count, _HIDDEN, generator=chance) / (3 * count) ** 0.5,
        "bias": torch.zeros(_HIDDEN),
        "output": torch.randn(_HIDDEN, generator=chance) / (3 * _HIDDEN) ** 0.5,
        "direct": torch.zeros(count),
    }


def _forward(weights: Network, inputs: torch.Tensor) -> torch.Tensor:
    hidden = torch.relu(inputs @ weights["hidden"] + weights["bias"])
    return hidden @ weights["output"] + inputs @ weights["direct"]


def _fit(
    start: Network, inputs: torch.Tensor, right: torch.Tensor, rows: torch.Tensor, epochs: int, rate: float, seed: int
) -> Network:
    weights = {name: values.clone().requires_grad_() for name, values in start.items()}
    optimiser = torch.optim.AdamW(weights.values(), rate, weight_decay=_WEIGHT_DECAY)
    chance = torch.Generator().manual_seed(seed)
    steps = epochs * len(rows) // _BATCH
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
        batch = rows[torch.randint(len(rows), (_BATCH,), generator=chance)]
        optimiser.zero_grad()
        listwise_loss(_forward(weights, inputs[batch]), right[batch]).backward()
        optimiser.step()
    return {name: values.detach() for name, values in weights.items()}

"""All that is learned for placement, and its file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
import torch

from taxo_platform.tasks.placement.calibration import Calibration
from taxo_platform.tasks.placement.ranker import Ranker

DEFAULTS_FILE = Path(__file__).with_name("default_weights.safetensors")


@dataclass(frozen=True)
class Weights:
    ranker: Ranker
    calibration: Calibration
    # How a language model's scores join the ranker's, at effort `best`.
    blend: np.ndarray | None = None

    def to_bytes(self) -> bytes:
        ranker = self.ranker
        tensors = {f"member.{key}": torch.stack([m[key] for m in ranker.members]) for key in ranker.members[0]}
        tensors |= {
            "feature_names": torch.tensor(list(" ".join(ranker.feature_names).encode()), dtype=torch.uint8),
            "centre": ranker.centre,
            "spread": ranker.spread,
            "calibration": torch.from_numpy(self.calibration.weights),
        }
        if self.blend is not None:
            tensors["blend"] = torch.from_numpy(self.blend)
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors = safetensors.torch.load(data)
        stacked = {key.removeprefix("member."): t for key, t in tensors.items() if key.startswith("member.")}
        members = [dict(zip(stacked, parts, strict=True)) for parts in zip(*stacked.values(), strict=True)]
        names = tuple(tensors["feature_names"].numpy().tobytes().decode().split())
        return cls(
            Ranker(names, tensors["centre"], tensors["spread"], members),
            Calibration(tensors["calibration"].numpy()),
            tensors["blend"].numpy() if "blend" in tensors else None,
        )


@cache
def default_weights() -> Weights:
    """Learned from other taxonomies: where all training starts, and all that a tiny taxonomy gets."""
    return Weights.from_bytes(DEFAULTS_FILE.read_bytes())

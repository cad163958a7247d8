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


@dataclass(frozen=True)
class Weights:
    ranker: Ranker
    calibration: Calibration
    # How a language model's scores join the ranker's, at effort `best`.
    blend: np.ndarray | None = None

    def tensors(self) -> dict[str, torch.Tensor]:
        arrays = {"calibration": self.calibration.weights} | ({} if self.blend is None else {"blend": self.blend})
        return self.ranker.tensors() | {name: torch.from_numpy(values) for name, values in arrays.items()}

    def to_bytes(self) -> bytes:
        return safetensors.torch.save(self.tensors())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors = safetensors.torch.load(data)
        blend = tensors["blend"].numpy() if "blend" in tensors else None
        return cls(Ranker.from_tensors(tensors), Calibration(tensors["calibration"].numpy()), blend)


@cache
def default_weights() -> Weights:
    """Learned from other taxonomies: where all training starts, and all that a tiny taxonomy gets."""
    return Weights.from_bytes(shipped_file("placement").read_bytes())


@cache
def shipped_ranker(name: str) -> Ranker:
    return Ranker.from_tensors(safetensors.torch.load(shipped_file(name).read_bytes()))


def shipped_file(name: str) -> Path:
    return Path(__file__).parents[1] / "shipped" / f"{name}.safetensors"

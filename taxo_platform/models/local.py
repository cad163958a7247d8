"""What the Hugging Face language models on this machine share: loading, adapters and scoring."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import psutil
import torch
from safetensors import SafetensorError, safe_open
from transformers import AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.device import best_device, best_precision
from taxo_platform.models.hub import ModelFiles
from taxo_platform.models.prompts import Prompt, Question
from taxo_platform.progress import log

_WORKING_ROOM = 1.2
_GIB = 2**30


class LocalModel(ABC):
    kind: ClassVar[str]
    loader: ClassVar[Any]
    fills_gaps = False

    def __init__(self, files: ModelFiles, adapter: bytes | None = None) -> None:
        self.files, self.device = files, best_device()
        precision = best_precision(self.device)
        _require_memory(files, self.device, precision)
        log.info("Loading the language model %s", files.name)
        disable_progress_bar()
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
            self.network: Any = self.loader.from_pretrained(
                files.folder, dtype=precision, use_safetensors=True, device_map=self.device, trust_remote_code=False
            )
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise UnavailableError(f"{files.name!r} cannot be loaded as a {self.kind} model: {cause}") from None
        if adapter:
            from taxo_platform.models.adapters import attach

            self.network = attach(self.network, adapter).merge_and_unload()
        self.network.eval()

    @abstractmethod
    def passes(self, questions: Iterable[Question]) -> Iterator[torch.Tensor]:
        """The log-probabilities of all continuations in order, as many at a time as one pass gives."""

    @abstractmethod
    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]: ...

    def score(self, questions: Sequence[Question]) -> list[np.ndarray]:
        with torch.inference_mode():
            scores = [found.cpu().numpy() for found in self.passes(questions)]
        ends = np.cumsum([len(question.continuations) for question in questions])
        return np.split(np.concatenate(scores), ends[:-1]) if questions else []

    def encode(self, answer: str) -> list[int]:
        """An answer's tokens, as they come after other text."""
        # Alone, a text may be given a leading space token that it would not have in context.
        before, after = self._plain(":"), self._plain(f":{answer}")
        return after[len(before) :] if after[: len(before)] == before else self._plain(answer)

    def _plain(self, text: str) -> list[int]:
        """A control token's name in a user's text stays text."""
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _padded(self, rows: Sequence[Sequence[int]]) -> dict[str, Any]:
        return dict(self.tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(self.device))


def sampling(temperature: float) -> dict[str, Any]:
    return (
        {"do_sample": True, "temperature": temperature, "top_p": 0.95, "top_k": 0}
        if temperature
        else {"do_sample": False}
    )


def _require_memory(files: ModelFiles, device: torch.device, precision: torch.dtype) -> None:
    parameters = 0
    for path in files.weights:
        try:
            with safe_open(path, "pt") as weights:
                parameters += sum(math.prod(weights.get_slice(key).get_shape()) for key in weights.keys())  # noqa: SIM118
        except SafetensorError as error:
            raise UnavailableError(f"The weights in {path} are damaged: {error}") from None
    needed = parameters * precision.itemsize * _WORKING_ROOM
    free = torch.cuda.mem_get_info()[0] if device.type == "cuda" else psutil.virtual_memory().available
    if needed > free:
        raise UnavailableError(
            f"The model {files.name!r} needs about {needed / _GIB:.1f} GiB of {device.type.upper()} memory, "
            f"and {free / _GIB:.1f} GiB are free. Choose a smaller one with --model."
        )

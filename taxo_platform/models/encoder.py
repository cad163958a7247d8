"""Texts to unit vectors, with any sentence-transformers model that is built on a transformer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.hub import ModelFiles
from taxo_platform.progress import Progress

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Embed = Callable[[Sequence[str]], np.ndarray]

# A definition says what kind of thing it defines at its start, and the rest is most of the cost.
MAX_TOKENS = 80
_TOKENS_PER_BATCH = {"cpu": 4096, "cuda": 65536}
_TEXTS_PER_CHUNK = 20_000


class Encoder:
    """Loads its model on first use, so that work on stored vectors never pays for torch."""

    def __init__(self, files: ModelFiles) -> None:
        self.files = files

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """One float16 row for each text, which is also how vectors are stored."""
        import torch

        model = self._model
        vectors = np.empty((len(texts), model.get_embedding_dimension() or 0), np.float16)
        progress = Progress("Embedding texts", len(texts))
        with torch.inference_mode():
            for rows, tokens in self._batches(texts):
                ids = torch.tensor(tokens, device=model.device)
                pooled = model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
                unit = torch.nn.functional.normalize(pooled["sentence_embedding"].float())
                vectors[rows] = unit.cpu().numpy()
                progress.advance(len(rows))
        return vectors

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], list[list[int]]]]:
        """Texts of one token count go together: no work is spent on padding, and none can sway a result."""
        model = self._model
        budget = _TOKENS_PER_BATCH[model.device.type]
        for start in range(0, len(texts), _TEXTS_PER_CHUNK):
            chunk = list(texts[start : start + _TEXTS_PER_CHUNK])
            tokens = model.tokenizer(chunk, truncation=True, max_length=MAX_TOKENS, return_attention_mask=False)[
                "input_ids"
            ]
            by_length = defaultdict(list)
            for row, ids in enumerate(tokens):
                by_length[len(ids)].append(row)
            for length, rows in by_length.items():
                size = budget // length
                for batch in (rows[i : i + size] for i in range(0, len(rows), size)):
                    yield [start + row for row in batch], [tokens[row] for row in batch]

    @cached_property
    def _model(self) -> "SentenceTransformer":
        from safetensors import SafetensorError
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        from taxo_platform.models.device import best_device, best_precision

        disable_progress_bar()
        device = best_device()
        try:
            model = SentenceTransformer(
                str(self.files.folder), device=device.type, model_kwargs={"use_safetensors": True}
            )
        except (OSError, ValueError, SafetensorError) as error:
            raise UnavailableError(f"{self.files.name!r} cannot be loaded as an encoder: {error}") from None
        return model.to(best_precision(device)).eval()


def joined(first: Embed, second: Embed) -> Embed:
    """Unit vectors whose cosine is about a third the first encoder's, and two thirds the second's."""
    return lambda texts: np.hstack([0.6 * first(texts), 0.8 * second(texts)])


def remembering(embed: Embed) -> Embed:
    """Embed each text once, for as long as the returned function is kept."""
    known: dict[str, np.ndarray] = {}

    def embed_once(texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return np.stack([known[text] for text in texts])

    return embed_once

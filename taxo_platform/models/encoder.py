"""Texts to unit vectors, with any sentence-transformers model that is built on a transformer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.domain.lots import in_lots
from taxo_platform.models import defaults
from taxo_platform.models.hub import ModelFiles
from taxo_platform.progress import Progress

if TYPE_CHECKING:
    from taxo_platform.models.quantised import QuantisedBert
    from taxo_platform.models.transformer import Transformer

Embed = Callable[[Sequence[str]], np.ndarray]

# A definition says what kind of thing it defines at its start, and the rest is most of the cost.
MAX_TOKENS = 80
_TEXTS_PER_CHUNK = 20_000


class Encoder:
    """Loads its model on first use, so that work on stored vectors never pays for it."""

    def __init__(self, files: ModelFiles) -> None:
        self.files = files

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """One float16 row for each text, which is also how vectors are stored."""
        model = self._model
        vectors, progress = np.empty((len(texts), model.dimension), np.float16), Progress("Embedding texts", len(texts))
        with ThreadPoolExecutor(model.threads) as threads:
            for start in range(0, len(texts), _TEXTS_PER_CHUNK):
                tokens = model.tokens(list(texts[start : start + _TEXTS_PER_CHUNK]))
                batches = list(_batches(tokens, model.tokens_per_batch))
                found = threads.map(model.pooled, [[tokens[row] for row in rows] for rows in batches])
                for rows, pooled in zip(batches, found, strict=True):
                    vectors[start:][rows] = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
                    progress.advance(len(rows))
        return vectors

    @cached_property
    def _model(self) -> "QuantisedBert | Transformer":
        from safetensors import SafetensorError

        from taxo_platform.models.device import best_device

        try:
            if self.files.name in defaults.QUANTISED_ENCODERS and best_device().type == "cpu":
                from taxo_platform.models.quantised import QuantisedBert

                return QuantisedBert(self.files.folder, MAX_TOKENS)
            from taxo_platform.models.transformer import Transformer

            return Transformer(self.files.folder, MAX_TOKENS)
        except (OSError, ValueError, SafetensorError) as error:
            raise UnavailableError(f"{self.files.name!r} cannot be loaded as an encoder: {error}") from None


def _batches(tokens: Sequence[Sequence[int]], budget: int) -> Iterator[list[int]]:
    """Rows of one token count go together: no work is spent on padding, and none can sway a result."""
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    for length, rows in by_length.items():
        yield from in_lots(rows, budget // length)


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

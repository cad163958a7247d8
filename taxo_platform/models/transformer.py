"""Any sentence-transformers model that is built on a transformer, on torch."""

from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils.logging import disable_progress_bar

from taxo_platform.models.device import best_device, best_precision

_TOKENS_PER_BATCH = {"cpu": 4096, "cuda": 65536}


class Transformer:
    # Torch spreads one batch over the cores by itself.
    threads = 1

    def __init__(self, folder: Path, max_tokens: int) -> None:
        disable_progress_bar()
        device = best_device()
        model = SentenceTransformer(str(folder), device=device.type, model_kwargs={"use_safetensors": True})
        self._model, self._max_tokens = model.to(best_precision(device)).eval(), max_tokens
        self.dimension = model.get_embedding_dimension() or 0
        self.tokens_per_batch = _TOKENS_PER_BATCH[device.type]

    def tokens(self, texts: list[str]) -> list[list[int]]:
        cut = self._model.tokenizer(texts, truncation=True, max_length=self._max_tokens, return_attention_mask=False)
        return cut["input_ids"]

    @torch.inference_mode()
    def pooled(self, tokens: list[list[int]]) -> np.ndarray:
        ids = torch.tensor(tokens, device=self._model.device)
        found = self._model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        return found["sentence_embedding"].float().cpu().numpy()

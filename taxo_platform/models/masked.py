"""A model that fills masks, such as BERT or BART, as a `LanguageModel`."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from transformers import AutoModelForMaskedLM

from taxo_platform.domain.lots import in_lots
from taxo_platform.models.local import LocalModel
from taxo_platform.models.prompts import Prompt, Question

_PROMPTS_PER_BATCH = {"cpu": 16, "cuda": 128}
_LONGEST_PROMPT = 400
_LONGEST_ANSWER = 32


class MaskedModel(LocalModel):
    kind, loader, fills_gaps = "masked", AutoModelForMaskedLM, True

    def passes(self, questions: Iterable[Question]) -> Iterator[torch.Tensor]:
        """An answer gets a mask for each of its tokens, all filled at once. Answers of one length share a row."""
        for batch in in_lots(questions, _PROMPTS_PER_BATCH[self.device.type]):
            answers = [
                (question.prompt, self.encode(text)[:_LONGEST_ANSWER] or [self.tokenizer.unk_token_id])
                for question in batch
                for text in question.continuations
            ]
            gaps = list(dict.fromkeys((prompt, len(tokens)) for prompt, tokens in answers))
            filled = dict(zip(gaps, self._filled(gaps), strict=True))
            yield torch.stack(
                [filled[prompt, len(tokens)][range(len(tokens)), tokens].sum() for prompt, tokens in answers]
            )

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]:
        """One token, which is all that such a model can write."""
        chance = torch.Generator().manual_seed(seed)
        with torch.inference_mode():
            options = (found[0].cpu() for found in self._filled([(prompt, 1) for prompt in prompts]))
            tokens = [
                (scores / temperature).softmax(0).multinomial(1, generator=chance) if temperature else scores.argmax()
                for scores in options
            ]
        return [self.tokenizer.decode([int(token)]) for token in tokens]

    def _filled(self, gaps: Sequence[tuple[Prompt, int]]) -> Iterator[torch.Tensor]:
        """For each prompt and number of masks, the log-probability of every token at each mask."""
        mask, (opening, *_, closing) = self.tokenizer.mask_token_id, self.tokenizer.encode("a")
        for batch in in_lots(gaps, _PROMPTS_PER_BATCH[self.device.type]):
            rows = [
                [opening, *self._plain(p.text)[-_LONGEST_PROMPT:], *[mask] * count, *self._plain(p.close), closing]
                for p, count in batch
            ]
            inputs = self._padded(rows)
            for logits, tokens in zip(self.network(**inputs).logits, inputs["input_ids"], strict=True):
                yield logits[tokens == mask].float().log_softmax(-1)

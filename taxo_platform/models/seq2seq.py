"""An encoder-decoder model such as Flan-T5, as a `LanguageModel`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from transformers import AutoModelForSeq2SeqLM

from taxo_platform.domain.lots import in_lots
from taxo_platform.models.local import LocalModel, sampling
from taxo_platform.models.prompts import Prompt, Question

_PROMPTS_PER_BATCH = {"cpu": 24, "cuda": 128}
_ANSWERS_PER_BATCH = {"cpu": 128, "cuda": 1024}
_LONGEST_PROMPT = 500
# How T5 was shown a gap when it was pretrained: in the text, and again before the answer.
_GAP = "<extra_id_0>"


class Seq2SeqModel(LocalModel):
    kind, loader, fills_gaps = "sequence-to-sequence", AutoModelForSeq2SeqLM, True

    def passes(self, questions: Iterable[Question]) -> Iterator[torch.Tensor]:
        for batch in in_lots(questions, _PROMPTS_PER_BATCH[self.device.type]):
            inputs = self._padded([self._tokens(question.prompt) for question in batch])
            read = self.network.get_encoder()(**inputs).last_hidden_state
            # The last token is predicted and predicts nothing, so answers of one token share a row.
            rows: dict[tuple[int, ...], list[tuple[int, int, list[int]]]] = {}
            count = 0
            for number, question in enumerate(batch):
                start = self._start(question.prompt)
                for answer in map(self.encode, question.continuations):
                    rows.setdefault((number, *start, *answer[:-1]), []).append((count, len(start) - 1, answer))
                    count += 1
            scores = torch.zeros(count, device=self.device)
            for keys in in_lots(rows, _ANSWERS_PER_BATCH[self.device.type]):
                prompts = [key[0] for key in keys]
                logits = self.network(
                    encoder_outputs=(read[prompts],),
                    attention_mask=inputs["attention_mask"][prompts],
                    decoder_input_ids=self._padded([list(key[1:]) for key in keys])["input_ids"],
                    use_cache=False,
                ).logits
                targets = [
                    (row, first + offset, token, owner)
                    for row, key in enumerate(keys)
                    for owner, first, answer in rows[key]
                    for offset, token in enumerate(answer)
                ]
                at_row, at_step, tokens, owners = torch.tensor(targets, device=self.device).T
                scores = scores.index_add(0, owners, logits.float().log_softmax(-1)[at_row, at_step, tokens])
            yield scores

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]:
        texts = []
        with torch.random.fork_rng(), torch.inference_mode():
            torch.manual_seed(seed)
            for batch in in_lots(prompts, _PROMPTS_PER_BATCH[self.device.type]):
                tokens = self.network.generate(
                    **self._padded([self._tokens(replace(prompt, close="")) for prompt in batch]),
                    max_new_tokens=max_tokens,
                    **sampling(temperature),
                    stop_strings=list(stop) or None,
                    tokenizer=self.tokenizer,
                )
                texts += self.tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return texts

    def encode(self, answer: str) -> list[int]:
        return self._plain(answer.strip()) or [self.tokenizer.eos_token_id]

    def _gap(self, prompt: Prompt) -> list[int]:
        token = self.tokenizer.convert_tokens_to_ids(_GAP)
        return [token] if prompt.close and token != self.tokenizer.unk_token_id else []

    def _tokens(self, prompt: Prompt) -> list[int]:
        before = self._plain(prompt.text)[-_LONGEST_PROMPT:]
        return [*before, *self._gap(prompt), *self._plain(prompt.close), self.tokenizer.eos_token_id]

    def _start(self, prompt: Prompt) -> list[int]:
        return [self.network.config.decoder_start_token_id, *self._gap(prompt)]

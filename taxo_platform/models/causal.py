"""A causal Hugging Face model on this machine, as a `LanguageModel`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.hub import ModelFiles
from taxo_platform.models.local import LocalModel, sampling
from taxo_platform.models.prompts import Prompt, Question
from taxo_platform.models.token_tree import TokenTree

# Attention over a whole tree is paid for even where it is masked, so larger trees are not faster.
_TOKENS_PER_TREE = {"cpu": 384, "cuda": 2048}
_PROMPTS_PER_BATCH = {"cpu": 16, "cuda": 64}


class CausalModel(LocalModel):
    kind, loader = "causal", AutoModelForCausalLM

    def __init__(self, files: ModelFiles, adapter: bytes | None = None) -> None:
        super().__init__(files, adapter)
        if not is_causal(self.network.config):
            raise UnavailableError(f"{files.name!r} is not a causal language model. Name one that is.")
        self.tokenizer.padding_side = "left"
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        self._follows_trees = self._probe_trees()

    def passes(self, questions: Iterable[Question]) -> Iterator[torch.Tensor]:
        return (tree.log_probabilities(self.network) for tree in self.trees(questions))

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]:
        size, texts = _PROMPTS_PER_BATCH[self.device.type], []
        with torch.random.fork_rng(), torch.inference_mode():
            torch.manual_seed(seed)
            for start in range(0, len(prompts), size):
                inputs = self._inputs([self._tokens(prompt) for prompt in prompts[start : start + size]])
                tokens = self.network.generate(
                    **inputs,
                    max_new_tokens=max_tokens,
                    **sampling(temperature),
                    stop_strings=list(stop) or None,
                    tokenizer=self.tokenizer,
                    pad_token_id=self.tokenizer.pad_token_id,
                )
                answers = tokens[:, inputs["input_ids"].shape[1] :]
                texts += self.tokenizer.batch_decode(answers, skip_special_tokens=True)
        return texts

    def trees(self, questions: Iterable[Question]) -> Iterator[TokenTree]:
        """The questions' continuations in order, packed so that what they share is computed once."""
        tree = TokenTree()
        for question in questions:
            prompt = self._tokens(question.prompt)
            for number, continuation in enumerate(question.continuations):
                full = len(tree) >= _TOKENS_PER_TREE[self.device.type] and number == 0
                if len(tree) and (full or not self._follows_trees):
                    yield tree
                    tree = TokenTree()
                tree.add(prompt, self.encode(continuation))
        if len(tree):
            yield tree

    def _tokens(self, prompt: Prompt) -> list[int]:
        if not self.tokenizer.chat_template:
            return self.tokenizer.encode(prompt.text + "\n" * (not prompt.lead), split_special_tokens=True)
        try:
            turns = self._chat(system=prompt.instruction, user=prompt.query)
        except TemplateError:
            # Some templates have no system turn.
            turns = self._chat(user=replace(prompt, lead="").text)
        return turns + self._plain(prompt.lead)

    def _chat(self, **turns: str) -> list[int]:
        return self.tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns.items() if content],
            add_generation_prompt=True,
            enable_thinking=False,
            sanitize_control_tokens=True,
            return_dict=False,
        )

    def _inputs(self, batch: list[list[int]]) -> dict[str, Any]:
        """Inputs for `generate`, with the beginning that all prompts share already computed, once."""
        columns = zip(*(tokens[:-1] for tokens in batch), strict=False) if self._follows_trees else ()
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        inputs = self._padded([tokens[shared:] for tokens in batch])
        if shared:
            start = torch.tensor([batch[0][:shared]], device=self.device)
            cache = self.network(start, use_cache=True, logits_to_keep=1).past_key_values
            cache.batch_repeat_interleave(len(batch))
            start = start.expand(len(batch), -1)
            inputs = {
                "input_ids": torch.cat([start, inputs["input_ids"]], dim=1),
                "attention_mask": torch.cat([torch.ones_like(start), inputs["attention_mask"]], dim=1),
                "cache": cache,
            }
        return inputs

    def _probe_trees(self) -> bool:
        """Recurrent layers, and positions that are built into attention, let one branch see another."""

        def last_branch(first_branch: str) -> float:
            tree = TokenTree()
            for text in (first_branch, " red apples and pears"):
                tree.add(self.encode(" I like"), self.encode(text))
            return tree.log_probabilities(self.network)[-1].item()

        try:
            with torch.no_grad():
                return abs(last_branch(" big red apples and pears") - last_branch(" a b")) < 0.2
        except (ValueError, RuntimeError, TypeError):
            return False


def is_causal(config: Any) -> bool:
    """`AutoModelForCausalLM` also loads encoders such as BERT, with a head that was never trained."""
    return any(name.endswith(("CausalLM", "LMHeadModel", "Generation")) for name in config.architectures or ())

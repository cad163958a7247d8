"""A causal Hugging Face model on this machine, as a `LanguageModel`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import psutil
import torch
from jinja2 import TemplateError
from safetensors import SafetensorError, safe_open
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.device import best_device, best_precision
from taxo_platform.models.hub import ModelFiles
from taxo_platform.models.prompts import Prompt, Question
from taxo_platform.models.token_tree import TokenTree
from taxo_platform.progress import log

# Attention over a whole tree is paid for even where it is masked, so larger trees are not faster.
_TOKENS_PER_TREE = {"cpu": 384, "cuda": 2048}
_PROMPTS_PER_BATCH = {"cpu": 16, "cuda": 64}
_WORKING_ROOM = 1.2
_GIB = 2**30


class CausalModel:
    def __init__(self, files: ModelFiles, adapter: bytes | None = None) -> None:
        self.files, self.device = files, best_device()
        precision = best_precision(self.device)
        _require_memory(files, self.device, precision)
        log.info("Loading the language model %s", files.name)
        disable_progress_bar()
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(
                files.folder, padding_side="left", trust_remote_code=False
            )
            self.network: Any = AutoModelForCausalLM.from_pretrained(
                files.folder, dtype=precision, use_safetensors=True, device_map=self.device, trust_remote_code=False
            )
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise UnavailableError(f"{files.name!r} cannot be loaded as a causal model: {cause}") from None
        if not _is_causal(self.network.config):
            raise UnavailableError(f"{files.name!r} is not a causal language model. Name one that is.")
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        if adapter:
            from taxo_platform.models.adapters import attach

            self.network = attach(self.network, adapter).merge_and_unload()
        self.network.eval()
        self._follows_trees = self._probe_trees()

    def score(self, questions: Sequence[Question]) -> list[np.ndarray]:
        with torch.inference_mode():
            scores = [tree.log_probabilities(self.network).cpu().numpy() for tree in self.trees(questions)]
        ends = np.cumsum([len(question.continuations) for question in questions])
        return np.split(np.concatenate(scores), ends[:-1]) if questions else []

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]:
        sampling = {"temperature": temperature, "top_p": 0.95, "top_k": 0} if temperature else {}
        size, texts = _PROMPTS_PER_BATCH[self.device.type], []
        with torch.random.fork_rng(), torch.inference_mode():
            torch.manual_seed(seed)
            for start in range(0, len(prompts), size):
                inputs = self._inputs([self._tokens(prompt) for prompt in prompts[start : start + size]])
                tokens = self.network.generate(
                    **inputs,
                    max_new_tokens=max_tokens,
                    do_sample=bool(temperature),
                    **sampling,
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

    def encode(self, answer: str) -> list[int]:
        """An answer's tokens, as they come after other text."""
        # Alone, a text may be given a leading space token that it would not have in context.
        before, after = self._plain(":"), self._plain(f":{answer}")
        return after[len(before) :] if after[: len(before)] == before else self._plain(answer)

    def _tokens(self, prompt: Prompt) -> list[int]:
        whole = f"{prompt.instruction}\n{prompt.query}"
        if not self.tokenizer.chat_template:
            return self.tokenizer.encode(f"{whole}\n{prompt.lead}", split_special_tokens=True)
        try:
            turns = self._chat(system=prompt.instruction, user=prompt.query)
        except TemplateError:
            # Some templates have no system turn.
            turns = self._chat(user=whole)
        return turns + self._plain(prompt.lead)

    def _chat(self, **turns: str) -> list[int]:
        return self.tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns.items()],
            add_generation_prompt=True,
            enable_thinking=False,
            sanitize_control_tokens=True,
            return_dict=False,
        )

    def _plain(self, text: str) -> list[int]:
        """A control token's name in a user's text stays text."""
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _inputs(self, batch: list[list[int]]) -> dict[str, Any]:
        """Inputs for `generate`, with the beginning that all prompts share already computed, once."""
        columns = zip(*(tokens[:-1] for tokens in batch), strict=False) if self._follows_trees else ()
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        rests = self.tokenizer.pad({"input_ids": [tokens[shared:] for tokens in batch]}, return_tensors="pt")
        inputs = dict(rests.to(self.device))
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


def _is_causal(config: Any) -> bool:
    """`AutoModelForCausalLM` also loads encoders such as BERT, with a head that was never trained."""
    return any(name.endswith(("CausalLM", "LMHeadModel", "Generation")) for name in config.architectures or ())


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

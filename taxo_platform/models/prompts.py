"""What a language model is asked, whatever runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Prompt:
    instruction: str
    query: str
    # The first words of the answer, which the model goes on from.
    lead: str = ""


@dataclass(frozen=True)
class Question:
    """A prompt and the continuations to compare."""

    prompt: Prompt
    continuations: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    """A prompt and the answer to learn, perhaps with wrong answers that it should come to beat."""

    prompt: Prompt
    answer: str
    rivals: tuple[str, ...] = ()

    @property
    def question(self) -> Question:
        return Question(self.prompt, (self.answer, *self.rivals))


class LanguageModel(Protocol):
    def score(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """For each question, the log-probability of each of its continuations."""

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]:
        """Each prompt's continuation, up to and with the first stop string. Temperature 0 is greedy."""

"""What a language model is asked, whatever runs it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from taxo_platform.domain.errors import UnavailableError


@dataclass(frozen=True)
class Prompt:
    instruction: str
    query: str
    # The first words of the answer, which the model goes on from.
    lead: str = ""
    # What follows the answer, if that fills a gap in a text. A causal model cannot see it.
    close: str = ""

    @property
    def text(self) -> str:
        """All that comes before the answer."""
        return "\n".join(filter(None, (self.instruction, self.query, self.lead)))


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
    # Whether it was made to fill gaps in a text, not to go on from an instruction.
    fills_gaps: bool

    def score(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """For each question, the log-probability of each continuation. All NaN if its answer cannot be read."""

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


class MalformedAnswerError(UnavailableError):
    """`position` tells which of the prompts it answers."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position


@contextmanager
def naming_rows(rows: Sequence[str]) -> Iterator[None]:
    """Say to which of the rows that were asked about a malformed answer belongs."""
    try:
        yield
    except MalformedAnswerError as error:
        raise UnavailableError(f"For {rows[error.position]}, {error}. Check the endpoint.") from None

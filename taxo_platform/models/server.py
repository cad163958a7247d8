"""A model behind an OpenAI-compatible server, as a `LanguageModel`."""

import hashlib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from taxo_platform.domain.errors import InputError, UnavailableError
from taxo_platform.domain.text import words
from taxo_platform.models.artifacts import ModelStore
from taxo_platform.models.defaults import SERVER
from taxo_platform.models.prompts import MalformedAnswerError, Prompt, Question

KEY_VARIABLE = "TAXO_API_KEY"
_SECONDS = (10, 120)
_AT_ONCE = 4
_ANSWER_TOKENS = 24
# Waits of 0, 2, 4, 8 and 16 seconds, or as long as the server's Retry-After says.
_RETRY = Retry(
    total=5,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
    retry_after_max=300,
)


class ServerModel:
    fills_gaps = False

    def __init__(self, name: str, endpoint: str, cache: ModelStore) -> None:
        try:
            parts = urlsplit(endpoint)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in endpoint or parts.query:
            raise InputError(
                f"The endpoint must look like http://localhost:8000/v1, with no password or query. "
                f"A key goes in {KEY_VARIABLE}."
            )
        self._name, self._endpoint, self._cache = name.removeprefix(SERVER), endpoint.rstrip("/"), cache
        self._session = requests.Session()
        self._session.mount(self._endpoint, HTTPAdapter(max_retries=_RETRY))
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
            self._session.auth = _Bearer(key)

    def score(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """Chat servers do not score given text, so the model picks a continuation, which gets all the chance."""
        choices = ("; ".join(map(str.strip, question.continuations)) for question in questions)
        prompts = [
            Prompt(f"Answer with one of these alone: {listed}.", question.prompt.text)
            for question, listed in zip(questions, choices, strict=True)
        ]
        answers = self.generate(prompts, max_tokens=_ANSWER_TOKENS)
        return [_picked(answer, question.continuations) for answer, question in zip(answers, questions, strict=True)]

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        stop: Sequence[str] = (),
        seed: int = 0,
    ) -> list[str]:
        def ask(position: int) -> str:
            body = {
                "model": self._name,
                "messages": [{"role": "user", "content": prompts[position].text}],
                "max_tokens": max_tokens,
                "temperature": temperature,
            }
            body |= ({"seed": seed + position} if temperature else {}) | ({"stop": list(stop)} if stop else {})
            entry = f"answers/{hashlib.sha256(json.dumps([self._endpoint, body]).encode()).hexdigest()}"
            if self._cache.has(entry):
                return json.loads(self._cache.read(entry))
            answer = self._request(body, position)
            self._cache.write(entry, json.dumps(answer).encode())
            return answer

        # A prompt that stands twice is asked once, unless its answers are meant to differ.
        firsts = {prompt: position for position, prompt in reversed(list(enumerate(prompts)))}
        asked = [position if temperature else firsts[prompt] for position, prompt in enumerate(prompts)]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            answers = dict(zip(sorted(set(asked)), pool.map(ask, sorted(set(asked))), strict=True))
        return [answers[position] for position in asked]

    def _request(self, body: dict[str, Any], position: int) -> str:
        # A server's own words are never shown: some repeat the key that they refuse.
        try:
            response = self._session.post(
                f"{self._endpoint}/chat/completions", json=body, timeout=_SECONDS, allow_redirects=False
            )
        except requests.RequestException as error:
            raise UnavailableError(
                f"The server at {self._endpoint} does not answer ({type(error).__name__}). Check that it is running."
            ) from None
        if response.status_code != requests.codes.ok:
            remedies = dict.fromkeys((401, 403), f"Check {KEY_VARIABLE}.") | {429: "Try again later."}
            remedy = remedies.get(response.status_code, "Check the endpoint and the model's name.")
            raise UnavailableError(
                f"The server at {self._endpoint} answered with status {response.status_code}. {remedy} "
                "The answers so far are kept."
            )
        with suppress(requests.JSONDecodeError):
            match response.json():
                case {"choices": [{"message": {"content": str() | None as content}}, *_]}:
                    return content or ""
        raise MalformedAnswerError(f"the server at {self._endpoint} sent no chat completion", position)


class _Bearer(requests.auth.AuthBase):
    def __init__(self, key: str) -> None:
        self._key = key

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _picked(answer: str, continuations: Sequence[str]) -> np.ndarray:
    """The answer must begin with a continuation, so that "not true" is never taken for "true"."""
    said = words(answer)
    lengths = np.array([len(own) * (said[: len(own)] == own) for own in map(words, continuations)])
    return np.where(lengths == lengths.max(), 0.0, -np.inf) if lengths.any() else np.full(len(lengths), np.nan)

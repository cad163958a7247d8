"""Proposing shard by shard. Any worker may do a shard, and leave it in the model store for the run to find."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.steps.context import Context

Propose = Callable[[Sequence[Term]], list[Proposal]]


class Shards:
    def __init__(self, context: Context, job: object, propose: Propose) -> None:
        """`job` holds all but the terms that a result depends on, so that a shard is never used out of date."""
        self._store, self._job, self._propose = context.model_store, job, propose
        self._found: list[str] = []

    def leave(self, terms: Sequence[Term]) -> None:
        if not self._store.has(file := self._file(terms)):
            self._store.write(file, json.dumps(list(map(asdict, self._propose(terms)))).encode())

    def proposals(self, terms: Sequence[Term]) -> list[Proposal]:
        """Those that a worker has left, or else new ones."""
        if not self._store.has(file := self._file(terms)):
            return self._propose(terms)
        self._found.append(file)
        return list(map(_proposal, json.loads(self._store.read(file))))

    @property
    def metrics(self) -> dict[str, float]:
        return {"shards_from_workers": len(self._found)} if self._found else {}

    def forget(self) -> None:
        for file in self._found:
            self._store.remove(file)

    def _file(self, terms: Sequence[Term]) -> str:
        return f"shards/{hashlib.sha256(repr((self._job, list(terms))).encode()).hexdigest()}.json"


def _proposal(record: dict[str, Any]) -> Proposal:
    def frozen(values: dict[str, Any]) -> dict[str, Any]:
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

    alternatives = [Alternative(**frozen(parent)) for parent in record["alternatives"]]
    return Proposal(**frozen(record | {"term": Term(**record["term"]), "alternatives": alternatives}))

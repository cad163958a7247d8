"""Ranking terms shard by shard. Any worker may do a shard, and leave it in the model store for the run to find."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.steps import saved
from taxo_platform.steps.context import Context
from taxo_platform.store.registry import Model
from taxo_platform.store.review import curation
from taxo_platform.store.taxonomies import Taxonomy


@dataclass
class Shards:
    context: Context
    taxonomy: Taxonomy
    model: Model
    terms: Sequence[Term]
    top: int

    def leave(self, number: int) -> None:
        if not self.context.model_store.has(self._file(number)):
            proposals = self._place(self._terms(number), self.top)
            self.context.model_store.write(self._file(number), json.dumps(list(map(asdict, proposals))).encode())

    def gather(self) -> tuple[list[Proposal], int]:
        """All proposals, and how many shards had been left ready. The others are done here."""
        store, proposals, ready = self.context.model_store, list[Proposal](), 0
        for number in self._numbers:
            if store.has(self._file(number)):
                proposals += map(_proposal, json.loads(store.read(self._file(number))))
                ready += 1
            else:
                proposals += self._place(self._terms(number), self.top)
        return proposals, ready

    def forget(self) -> None:
        for number in self._numbers:
            self.context.model_store.remove(self._file(number))

    @property
    def _numbers(self) -> range:
        return range(-(-len(self.terms) // self.context.settings.shard_size))

    @cached_property
    def _place(self) -> Callable[[Sequence[Term], int], list[Proposal]]:
        return saved.placer_of(self.context, self.taxonomy, self.model).place

    @cached_property
    def _job(self) -> str:
        """Another release, decision or model gives another name, so a shard is never used out of date."""
        with self.context.database.transaction() as connection:
            edition = curation.read(connection, self.taxonomy.name).edition
        settings = self.context.settings
        job = (
            self.taxonomy,
            edition,
            self.model.folder,
            self.terms,
            self.top,
            settings.shard_size,
            settings.exact_up_to,
        )
        return hashlib.sha256(repr(job).encode()).hexdigest()

    def _terms(self, number: int) -> Sequence[Term]:
        size = self.context.settings.shard_size
        return self.terms[number * size : (number + 1) * size]

    def _file(self, number: int) -> str:
        return f"shards/{self._job}-{number}.json"


def _proposal(record: dict[str, Any]) -> Proposal:
    def frozen(values: dict[str, Any]) -> dict[str, Any]:
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

    alternatives = [Alternative(**frozen(parent)) for parent in record["alternatives"]]
    return Proposal(**frozen(record | {"term": Term(**record["term"]), "alternatives": alternatives}))

"""The tasks of LLMs4OL: types, is-a pairs, other relations, and terms from text.

Pairs, triples and examples are a file, or rows as mappings from the file's column names to values.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from taxo_platform.steps.examples import PAIR, TRIPLE, Rows
from taxo_platform.steps.inputs import File, Terms
from taxo_platform.steps.options import DEFAULT_TYPES, ModelOptions, at_best
from taxo_platform.steps.results import Extracted, Induced, Judged, Probed, Typed
from taxo_platform.workspace.base import Base


class Learning(Base):
    def type(
        self,
        name: str,
        terms: Terms,
        *,
        examples: Rows | None = None,
        top: int = DEFAULT_TYPES,
        gold: Rows | None = None,
        **options: Any,
    ) -> Typed:
        """Propose ranked types from a taxonomy for terms."""
        from taxo_platform.steps.typing import assign_types

        return assign_types(self._context, name, terms, examples, top, ModelOptions(**options).settled(), gold)

    def type_shard(
        self,
        name: str,
        terms: Terms,
        number: int,
        *,
        examples: Rows | None = None,
        top: int = DEFAULT_TYPES,
        **options: Any,
    ) -> None:
        """Do one shard, counted from 0, of a later `type` with the same arguments. Any machine may do it."""
        from taxo_platform.steps.typing import type_shard

        type_shard(self._context, name, terms, number, examples, top, ModelOptions(**options).settled())

    def isa(
        self,
        pairs: Rows,
        *,
        taxonomy: str | None = None,
        examples: Rows | None = None,
        gold: Rows | None = None,
        **options: Any,
    ) -> Judged:
        """Judge for each `child` and `parent` whether the one is a kind of the other."""
        from taxo_platform.steps.statements import judge

        return judge(self._context, PAIR, taxonomy, pairs, examples, ModelOptions(**options).settled(), gold)

    def relate(
        self,
        name: str,
        triples: Rows | None = None,
        *,
        examples: Rows | None = None,
        relations: Rows | None = None,
        top: int = 200,
        gold: Rows | None = None,
        **options: Any,
    ) -> Judged:
        """Judge each `head`, `relation` and `tail` or, given none, find up to `top` that the taxonomy lacks."""
        from taxo_platform.steps.statements import judge

        settled = ModelOptions(**options).settled()
        return judge(self._context, TRIPLE, name, triples, examples, settled, gold, relations=relations, top=top)

    def induce(
        self, terms: Terms, name: str, *, examples: Rows | None = None, gold: Rows | None = None, **options: Any
    ) -> Induced:
        """Store a flat list as a new taxonomy, and propose the edges that make it a hierarchy."""
        from taxo_platform.steps.induce import induce

        return induce(self._context, terms, name, examples, ModelOptions(**options).settled(), gold)

    def extract(
        self,
        documents: File | Iterable[str],
        *,
        taxonomy: str | None = None,
        examples: Terms | None = None,
        least: float = 0.5,
        place: bool = False,
        gold: Terms | None = None,
        **options: Any,
    ) -> Extracted:
        """Find new terms in a file or folder of documents, or in a list of texts."""
        from taxo_platform.steps.extract import extract

        settled = ModelOptions(**options).settled()
        return extract(self._context, documents, taxonomy, examples, settled, gold, least=least, place=place)

    def probe(
        self,
        task: str,
        cases: Rows,
        *,
        gold: Rows | None = None,
        taxonomy: str | None = None,
        models: Sequence[str] = (),
        templates: Sequence[File] = (),
        examples: Rows | None = None,
        shots: int = 8,
        limit: int = 500,
        **options: Any,
    ) -> Probed:
        """Score each template on each model, and with `examples` also after tuning the model on a few."""
        from taxo_platform.steps.probe import probe

        settled = at_best(options)
        return probe(
            self._context,
            task.lower(),
            cases,
            gold,
            taxonomy,
            models,
            templates,
            examples,
            settled,
            shots=shots,
            limit=limit,
        )

"""Having a language model think of new terms."""

from collections.abc import Sequence
from typing import Any

from taxo_platform.steps import inputs
from taxo_platform.steps.inputs import File, Terms
from taxo_platform.steps.options import DEFAULT_MEMBERS, at_best
from taxo_platform.steps.results import Constructed, Expanded
from taxo_platform.workspace.base import Base


class Generation(Base):
    def expand(
        self,
        seeds: Sequence[str] = (),
        *,
        file: File | None = None,
        taxonomy: str | None = None,
        concept: str | None = None,
        class_name: str = "",
        negatives: Sequence[str] = (),
        vocabulary: Terms | None = None,
        top: int = DEFAULT_MEMBERS,
        gold: File | None = None,
        **options: Any,
    ) -> Expanded:
        """Propose siblings of seeds, of each row of seeds in a file, or missing children of a concept."""
        sets = inputs.seed_sets(self._context, seeds, file, class_name, negatives)
        from taxo_platform.steps.grow import expand

        settled = at_best(options)
        return expand(self._context, sets, taxonomy, concept, vocabulary, top, settled, gold)

    def construct(
        self, name: str, *, top: int = DEFAULT_MEMBERS, gold: File | None = None, **options: Any
    ) -> Constructed:
        """Grow each level of a seed taxonomy by up to `top` proposals."""
        from taxo_platform.steps.grow import construct

        return construct(self._context, name, top, at_best(options), gold)

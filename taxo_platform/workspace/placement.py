"""Training placement models, and using them."""

from collections.abc import Sequence
from typing import Any

from taxo_platform.domain.table import Table
from taxo_platform.steps import inputs, upkeep
from taxo_platform.steps.inputs import File, Terms
from taxo_platform.steps.options import DEFAULT_PARENTS, ModelOptions, at_best
from taxo_platform.steps.results import Audited, Outcome, Placed, Replayed, TrainedModel
from taxo_platform.workspace.base import Base


class Placement(Base):
    def train(self, name: str, **options: Any) -> TrainedModel:
        """Fit a placement model. It becomes the active one if it is no worse on held-out concepts."""
        settled, encoder = ModelOptions(**options).settled(), self._context.taxonomy(name).encoder
        from taxo_platform.steps.train import train

        result = train(self._context, name, settled)
        if self._context.taxonomy(name).encoder != encoder:
            self.embed(name)
        return result

    def pretrain(
        self,
        name: str,
        adapter_name: str,
        *,
        leave_out: Sequence[Terms] = (),
        leave_out_branches: Sequence[str] = (),
        **options: Any,
    ) -> TrainedModel:
        """Tune an adapter that later training and generation go on from."""
        settled = at_best(options)
        labels = [term.label for terms in leave_out for term in inputs.terms_from(self._context, terms)]
        from taxo_platform.steps.pretrain import pretrain

        return pretrain(self._context, name, adapter_name, settled, labels, leave_out_branches)

    def activate(self, name: str, model_id: int) -> TrainedModel:
        """Make an earlier model the active one."""
        result = upkeep.activate(self._context, name, model_id)
        self.embed(name)
        return result

    def models(self, name: str) -> Table:
        self._context.taxonomy(name)
        return self.sql("SELECT * FROM taxo.models WHERE taxonomy = %s ORDER BY id", [name])

    def place(
        self,
        name: str,
        terms: Terms,
        *,
        top: int = DEFAULT_PARENTS,
        existing_only: bool = False,
        gold: File | None = None,
        **options: Any,
    ) -> Placed:
        """Propose ranked parents for a file of terms, or for a list of labels or `Term`s."""
        from taxo_platform.steps.place import place

        settled = ModelOptions(**options).settled()
        return place(self._context, name, terms, top, settled, gold, existing_only=existing_only)

    def shards_of(self, terms: Terms) -> int:
        """Into how many shards `place` and `type` divide these terms."""
        return -(-sum(1 for _ in inputs.streamed_terms(self._context, terms)) // self.settings.shard_size)

    def place_shard(self, name: str, terms: Terms, number: int, *, top: int = DEFAULT_PARENTS, **options: Any) -> None:
        """Do one shard, counted from 0, of a later `place` with the same arguments. Any machine may do it."""
        from taxo_platform.steps.place import place_shard

        place_shard(self._context, name, terms, number, top, ModelOptions(**options).settled())

    def place_inbox(self, name: str) -> Placed | None:
        """Place the rows of `taxo.inbox` that have no proposal yet, if there are any."""
        if name not in self.with_waiting_terms():
            return None
        from taxo_platform.steps.place import place_inbox

        return place_inbox(self._context, name)

    def rescore(self, name: str) -> list[Outcome]:
        """Rank open proposals from older releases against the newest."""
        if not upkeep.has_stale_proposals(self._context, name):
            return []
        from taxo_platform.steps.place import rescore

        return rescore(self._context, name)

    def evaluate(self, name: str, terms: File | None = None, *, gold: File | None = None, **options: Any) -> Outcome:
        """Measure a model on terms with known parents or, without any, on held-out concepts."""
        from taxo_platform.steps.place import evaluate

        return evaluate(self._context, name, terms, gold, ModelOptions(**options).settled())

    def backtest(self, name: str, first: int | None = None, last: int | None = None, **options: Any) -> Replayed:
        """Learn from an older release, and measure the placing of what a later one added."""
        from taxo_platform.steps.backtest import backtest

        return backtest(self._context, name, first, last, ModelOptions(**options).settled())

    def audit(self, name: str, *, top: int = 100, **options: Any) -> Audited:
        """Propose moving the concepts that are probably misplaced, and merging those that stand twice."""
        from taxo_platform.steps.audit import audit

        return audit(self._context, name, top, ModelOptions(**options).settled())

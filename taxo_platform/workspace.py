"""The Python interface. The command line and the DAGs are thin fronts on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from taxo_platform.domain.table import Table
from taxo_platform.formats import ReadOptions
from taxo_platform.settings import Settings
from taxo_platform.steps import ingest, inputs, refresh, upkeep
from taxo_platform.steps.context import Context
from taxo_platform.steps.inputs import File, Terms
from taxo_platform.steps.options import DEFAULT_MEMBERS, DEFAULT_PARENTS, ModelOptions
from taxo_platform.steps.results import Constructed, Expanded, Ingested, Outcome, Placed, TrainedModel
from taxo_platform.store.runs import Origin

# The steps that need a model are imported by their methods, so that the others start without torch.


class Workspace:
    """One store and its models. `**options` are the fields of `ModelOptions`, such as `effort` and `seed`.

    With `confined`, paths and URLs are held to the allowed folders and hosts, as for input from a form.
    """

    def __init__(
        self,
        home: str | PathLike[str] | None = None,
        *,
        database_url: str | None = None,
        origin: Origin | None = None,
        confined: bool = False,
    ) -> None:
        settings = Settings.from_environment()
        self.settings = replace(
            settings,
            home=Path(home).expanduser().resolve() if home else settings.home,
            database_url=database_url or settings.database_url,
        )
        self._context = Context(self.settings, origin or Origin(), confined)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free connections and models. An embedded Postgres keeps running until `taxo down`."""
        self._context.close()

    def ingest(
        self,
        source: File,
        name: str,
        *,
        schedule: str | None = None,
        encoder: str | None = None,
        confirm: bool = False,
        columns: Mapping[str, str] | Sequence[str] = (),
        catch_up: bool = True,
        **read_options: Any,
    ) -> Ingested:
        """Load a file or URL as the taxonomy's next release. `**read_options` are the fields of `ReadOptions`."""
        options = ReadOptions(columns=inputs.column_roles(columns), **read_options)
        result = ingest.ingest(
            self._context,
            str(source),
            name,
            options,
            schedule=schedule,
            encoder=encoder,
            confirm=confirm,
            needs_encoder=catch_up,
        )
        if catch_up:
            self.catch_up(name)
        return result

    def refresh(self, name: str, *, catch_up: bool = True) -> Ingested:
        """Fetch the taxonomy's source again. A release that loses many concepts is held."""
        result = refresh.refresh(self._context, name)
        if catch_up and result.status == "published":
            self.catch_up(name)
        return result

    def confirm(self, name: str, *, catch_up: bool = True) -> Ingested:
        """Publish a held release."""
        result = refresh.decide_held(self._context, name, publish=True)
        if catch_up:
            self.catch_up(name)
        return result

    def discard(self, name: str) -> Ingested:
        """Drop a held release."""
        return refresh.decide_held(self._context, name, publish=False)

    def diff(self, name: str, first: int | None = None, last: int | None = None) -> Table:
        """The changes between two releases; by default the newest two."""
        return refresh.diff(self._context, name, first, last)

    def catch_up(self, name: str) -> None:
        """Bring embeddings, an existing fast model and open proposals up to the newest release."""
        self.embed(name)
        if upkeep.model_is_behind(self._context, name):
            self.train(name)
        self.rescore(name)

    def embed(self, name: str) -> Outcome:
        from taxo_platform.steps.embed import embed

        return embed(self._context, name)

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
        settled = _at_best(options)
        labels = [term.label for terms in leave_out for term in inputs.terms_from(self._context, terms)]
        from taxo_platform.steps.pretrain import pretrain

        return pretrain(self._context, name, adapter_name, settled, labels, leave_out_branches)

    def activate(self, name: str, model_id: int) -> TrainedModel:
        """Make an earlier model the active one."""
        result = upkeep.activate(self._context, name, model_id)
        self.embed(name)
        return result

    def place(
        self, name: str, terms: Terms, *, top: int = DEFAULT_PARENTS, gold: File | None = None, **options: Any
    ) -> Placed:
        """Propose ranked parents for a file of terms, or for a list of labels or `Term`s."""
        from taxo_platform.steps.place import place

        return place(self._context, name, terms, top, ModelOptions(**options).settled(), gold)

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

        settled = _at_best(options)
        return expand(self._context, sets, taxonomy, concept, vocabulary, top, settled, gold)

    def construct(
        self, name: str, *, top: int = DEFAULT_MEMBERS, gold: File | None = None, **options: Any
    ) -> Constructed:
        """Grow each level of a seed taxonomy by up to `top` proposals."""
        from taxo_platform.steps.grow import construct

        return construct(self._context, name, top, _at_best(options), gold)

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> Table:
        """Run a statement. Values go in `parameters`, and stand as `%s` in its text."""
        return self._context.database.query(query, parameters)

    def models(self, name: str) -> Table:
        self._context.taxonomy(name)
        return self.sql("SELECT * FROM taxo.models WHERE taxonomy = %s ORDER BY id", [name])

    def taxonomies(self, *, due: bool = False) -> list[str]:
        """The names of all taxonomies, or of those whose refresh is due."""
        return upkeep.names(self._context, due=due)

    def with_waiting_terms(self) -> list[str]:
        """The taxonomies that have unplaced rows in `taxo.inbox`."""
        return upkeep.with_waiting_terms(self._context)

    def finished_run(self, step: str, name: str | None = None) -> int | None:
        """The run in which an earlier try of this Airflow task already did the step."""
        return upkeep.finished_run(self._context, step, name)

    def send_alerts(self, send: Callable[[str, str, str], None]) -> int:
        """Call `send(taxonomy, kind, message)` for each alert that has not been sent."""
        return upkeep.send_alerts(self._context, send)


def _at_best(options: dict[str, Any]) -> ModelOptions:
    """For the steps that always need the language model."""
    return replace(ModelOptions(**options), effort="best").settled()

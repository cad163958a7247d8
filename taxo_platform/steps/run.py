"""Recording a step: its inputs, checks, metrics and end."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Connection

from taxo_platform.checks.suites import Suite
from taxo_platform.domain.errors import CheckError, TaxoError, UnavailableError
from taxo_platform.progress import log
from taxo_platform.steps.context import Context
from taxo_platform.store import runs
from taxo_platform.store.registry import Model


class Run:
    def __init__(self, context: Context, run_id: int) -> None:
        self.id, self._context, self._database = run_id, context, context.database
        self.metrics: dict[str, float] = {}
        self.curves: dict[str, Mapping[int, float]] = {}
        self.facts: dict[str, Any] = dict.fromkeys(("release", "model_id", "model", "model_revision"))
        self.facts["inputs"] = {}

    def note(self, **facts: object) -> None:
        self.facts |= facts

    def note_inputs(self, **inputs: object) -> None:
        self.facts["inputs"] |= inputs

    def note_model(self, model: Model) -> None:
        name, revision = (
            model.language_model or model.encoder,
            model.language_model_revision or model.encoder_revision,
        )
        self.note(model_id=model.id, model=name, model_revision=revision)

    def check(self, suite: Suite, tables: Mapping[str, str]) -> None:
        results = self._context.checker.validate(suite, tables)
        with self._database.transaction() as connection:
            runs.add_checks(connection, self.id, results)
        faults = [
            f"{r.name} {r.status} ({r.failures} rows, such as {r.sample[0]})" for r in results if r.status != "passed"
        ]
        if any(result.blocks for result in results):
            raise CheckError(f"Nothing was published. Check {'; '.join(faults)}. See taxo.checks for run {self.id}.")
        for fault in faults:
            log.warning("Check %s", fault)

    def publish(self) -> None:
        """For a run whose metrics are its only result."""
        with self.publishing():
            pass

    @contextmanager
    def publishing(self) -> Iterator[Connection]:
        """What is written here becomes visible together with the run's metrics and its success."""
        with self._database.transaction() as connection:
            runs.require_alive(connection, self.id)
            yield connection
            runs.add_metrics(connection, self.id, self.metrics, self.curves)
            runs.finish(connection, self.id, self.facts)


@contextmanager
def recorded(
    context: Context, step: str, taxonomy: str | None, inputs: Mapping[str, object], seed: int | None = None
) -> Iterator[Run]:
    """The body must end by publishing; if it raises, the run is recorded as failed."""
    with context.database.connection() as lifeline:
        # Out of the pool, so that closing it really ends its session and frees the run's lock.
        lifeline.detach()
        with lifeline.begin():
            runs.fail_abandoned(lifeline)
        with lifeline.begin():
            run = Run(context, runs.begin(lifeline, step, taxonomy, inputs, seed, context.origin))
        try:
            yield run
        except BaseException as error:
            cause = str(error) if isinstance(error, TaxoError) else f"{type(error).__name__}: {error}"
            # With the database gone, the next run, the scheduled DAG or `taxo status` closes this one.
            with suppress(UnavailableError), context.database.transaction() as connection:
                runs.finish(connection, run.id, run.facts, cause.replace("\0", ""))
            raise

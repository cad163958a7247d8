"""Small questions to the store, and small changes to it, that need no model."""

from collections.abc import Callable

from taxo_platform.steps.context import Context
from taxo_platform.steps.results import TrainedModel
from taxo_platform.steps.run import recorded
from taxo_platform.store import proposals, registry, runs, taxonomies


def activate(context: Context, name: str, model_id: int) -> TrainedModel:
    taxonomy = context.taxonomy(name)
    with recorded(context, "activate", name, {"model_id": model_id}) as run, run.publishing() as connection:
        model = registry.activate(connection, registry.require(connection, name, model_id))
        run.note(release=taxonomy.release)
        run.note_model(model)
    return TrainedModel(run.id, run.metrics, model)


def close_abandoned_runs(context: Context) -> int:
    with context.database.transaction() as connection:
        return runs.fail_abandoned(connection)


def model_is_behind(context: Context, name: str) -> bool:
    """Whether the taxonomy has been trained on, but not since its newest release."""
    with context.database.transaction() as connection:
        trained_on = [model.release for model in registry.find(connection, name, "fast", "default")]
        return bool(trained_on) and max(trained_on) < taxonomies.require(connection, name).release


def has_stale_proposals(context: Context, name: str) -> bool:
    with context.database.transaction() as connection:
        return bool(proposals.stale(connection, name, taxonomies.require(connection, name).release))


def names(context: Context, *, due: bool) -> list[str]:
    with context.database.transaction() as connection:
        return taxonomies.due(connection) if due else taxonomies.names(connection)


def with_waiting_terms(context: Context) -> list[str]:
    with context.database.transaction() as connection:
        return proposals.with_waiting_terms(connection)


def finished_run(context: Context, step: str, name: str | None) -> int | None:
    with context.database.transaction() as connection:
        return runs.succeeded_for(connection, context.origin, step, name)


def send_alerts(context: Context, send: Callable[[str, str, str], None]) -> int:
    """An alert whose sending fails stays unsent, and is tried again the next time."""
    sent = 0
    while True:
        with context.database.transaction() as connection:
            if (alert := runs.take_alert(connection)) is None:
                return sent
            send(*alert)
        sent += 1

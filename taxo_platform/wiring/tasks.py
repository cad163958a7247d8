"""Calling the workspace from an Airflow task."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import Asset, AssetAlias, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from taxo_platform.domain.errors import TaxoError
from taxo_platform.models import defaults
from taxo_platform.wiring import forms

if TYPE_CHECKING:
    from taxo_platform.steps.results import Outcome
    from taxo_platform.workspace import Workspace

log = logging.getLogger("taxo_platform")

# Each event names its taxonomy in `extra`.
RELEASES = Asset("taxo_releases")
# A task that declares an alias, unlike one that declares the asset, sends an event only when it chooses to.
NEW_RELEASES = AssetAlias("taxo_new_releases")
GPU_QUEUE = "gpu"
# The ending of a task's id, and its queue. Tasks that name no queue go to Airflow's default one.
QUEUES: dict[str, dict[str, Any]] = {"": {}, "_best": {"queue": GPU_QUEUE}}
DAG_DEFAULTS: dict[str, Any] = {
    "tags": ["taxo"],
    "catchup": False,
    # For a worker that was killed, or a database that was away. Any other TaxoError would only come again.
    "default_args": {"retries": 2, "retry_delay": timedelta(seconds=20)},
}
_PROPOSALS_LOGGED = 50


@contextmanager
def workspace() -> Iterator["Workspace"]:
    from taxo_platform.store.database import OutageError
    from taxo_platform.workspace import Origin, Workspace

    instance = get_current_context()["ti"]
    mapped = instance.map_index is not None and instance.map_index >= 0
    task_id = f"{instance.task_id}[{instance.map_index}]" if mapped else instance.task_id
    try:
        with Workspace(origin=Origin(instance.dag_id, instance.run_id, task_id), confined=True) as opened:
            yield opened
    except OutageError:
        raise
    except TaxoError as error:
        log.error("%s", error)
        raise AirflowFailException(str(error)) from None


def once(step: str, do: Callable[["Workspace"], "Outcome"]) -> int:
    """The id of the step's run. A task that is tried again after it has published adds nothing."""
    with workspace() as opened:
        return opened.finished_run(step) or do(opened).run_id


def for_each(names: Sequence[str], do: Callable[["Workspace", str], object]) -> None:
    """One taxonomy's failure does not keep the others from their turn."""
    failures = []
    for name in names:
        try:
            with workspace() as opened:
                do(opened, name)
        except AirflowFailException as failure:
            failures.append(str(failure))
    if failures:
        raise AirflowFailException(" ".join(failures))


def unannounced_release(opened: "Workspace", name: str) -> int | None:
    """The newest release, unless something other than this DAG run has embedded it."""
    query = """SELECT release FROM taxo.taxonomies t WHERE taxonomy = %s AND NOT EXISTS (
                   SELECT FROM taxo.runs r
                   WHERE (r.taxonomy, r.release, r.step, r.status) = (t.taxonomy, t.release, 'embed', 'succeeded')
                     AND r.dag_run_id IS DISTINCT FROM %s
               )"""
    return next((release for (release,) in opened.sql(query, [name, get_current_context()["run_id"]]).rows), None)


def embed_and_announce(name: str) -> None:
    """If the newest release has not been seen to yet, embed it and start the DAGs that wait for releases."""
    with workspace() as opened:
        if release := unannounced_release(opened, name):
            opened.embed(name)
            events = get_current_context()["outlet_events"]
            events[NEW_RELEASES].add(RELEASES, extra={"taxonomy": name, "release": release})
        opened.prepare_review(name)


def value(name: str) -> Any:
    found = get_current_context()["params"][name]
    return found.strip(" \r\n") if isinstance(found, str) else found


def given(*names: str) -> dict[str, Any]:
    """The form's values for these fields, without those left empty."""
    return {name: value(name) for name in names if value(name) not in (None, "")}


def at_best() -> bool:
    on_a_server = (value("model") or "").startswith(defaults.SERVER)
    return on_a_server or value("effort") == "best" or get_current_context()["params"].get("method") == "paper"


def carry() -> None:
    """Have the files that the form names reach whichever workers run the later tasks."""
    fields: Any = get_current_context()["dag"].params
    if files := given(*(name for name in fields if forms.is_file(fields.get_param(name)))):
        with workspace() as opened:
            opened.carry(set(files.values()))


carry_files = task(task_id="carry_files")(carry)


def by_effort(function: Callable[..., Any], name: str, needs_language_model: Callable[[], bool] = at_best) -> list[Any]:
    """The function as two tasks, of which the form's effort picks one: language models go to the gpu queue."""

    @task.branch
    def choose_queue() -> str:
        carry()
        return f"{name}_best" if needs_language_model() else name

    tasks = [task(task_id=name + suffix, **queue)(function)() for suffix, queue in QUEUES.items()]
    choose_queue() >> tasks
    return tasks


@task(trigger_rule="none_failed")
def report() -> None:
    """Put into the log what this DAG run's steps have published: checks, metrics and proposals."""
    instance = get_current_context()["ti"]
    of_this_run = "run_id IN (SELECT id FROM taxo.runs WHERE dag_id = %s AND dag_run_id = %s)"
    queries = (
        f"SELECT format('check %%s.%%s: %%s', suite, name, status) FROM taxo.checks WHERE {of_this_run}",
        f"""SELECT format('%%s of %%s: %%s = %%s', step, taxonomy, name, round(value::numeric, 3)::float)
            FROM taxo.metrics WHERE point IS NULL AND {of_this_run} ORDER BY run_id, name""",
        f"""SELECT format('proposal %%s: %%s -> %%s (%%s)', id, label, parent_label, confidence)
            FROM taxo.proposals WHERE {of_this_run} ORDER BY id LIMIT {_PROPOSALS_LOGGED}""",
    )
    with workspace() as opened:
        for query in queries:
            for (line,) in opened.sql(query, [instance.dag_id, instance.run_id]).rows:
                log.info("%s", line)

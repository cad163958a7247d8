"""Mapping large inputs over shards. A step does any shard that it does not find done, so its result is the same."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from airflow.sdk import get_current_context, task

from taxo_platform.domain.concepts import Term
from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import QUEUES, at_best, carry, report, unannounced_release, value, workspace

Shard = dict[str, Any]

# Airflow's default for the longest list that it maps a task over.
_MOST_SHARDS = 1024


def numbers(count: int) -> list[int]:
    """One shard alone is not worth a task."""
    return list(range(min(count, _MOST_SHARDS))) if count > 1 else []


def terms() -> list[Term] | str:
    return forms.terms(value("terms"), value("terms_file"))


def over_terms(step: str, do_shard: Callable[[int], None], do_all: Callable[[], int]) -> None:
    """A whole DAG: the form's terms shard by shard, then the step, on the queue that the form's effort picks."""

    @task.branch
    def choose_queue() -> str:
        carry()
        instance = get_current_context()["ti"]
        with workspace() as opened:
            # A DAG run that was cleared after it had published has nothing left to rank.
            published = "SELECT FROM taxo.runs WHERE (dag_id, dag_run_id, step, status) = (%s, %s, %s, 'succeeded')"
            done = opened.sql(published, [instance.dag_id, instance.run_id, step]).rows
            first = step if done or opened.shards_of(terms()) < 2 else "list_shards"
        return f"{first}_best" if at_best() else first

    def list_numbers() -> list[int]:
        with workspace() as opened:
            return numbers(opened.shards_of(terms()))

    chosen, reported = choose_queue(), report()
    for suffix, queue in QUEUES.items():
        listed = task(task_id=f"list_shards{suffix}")(list_numbers)()
        shares = task(task_id=f"{step}_shard{suffix}", **queue)(do_shard).expand(number=listed)
        whole = task(task_id=f"{step}{suffix}", trigger_rule="none_failed", **queue)(do_all)()
        chosen >> [listed, whole]
        shares >> whole >> reported


def embedding_shards(name: str) -> list[Shard]:
    """The arguments for `embed_shard`, if the newest release is large and has not been seen to yet."""
    with workspace() as opened:
        shards = numbers(opened.embedding_shards(name) if unannounced_release(opened, name) else 0)
    return [{"name": name, "number": number, "count": len(shards)} for number in shards]


@task(trigger_rule="none_skipped")
def list_shards(of_each_taxonomy: Iterable[Sequence[Shard]] | None) -> list[Shard]:
    return [shard for shards in of_each_taxonomy or () for shard in shards][:_MOST_SHARDS]


@task(map_index_template="{{ task.op_kwargs['name'] }} {{ task.op_kwargs['number'] }}")
def embed_shard(name: str, number: int, count: int) -> None:
    with workspace() as opened:
        opened.embed_shard(name, number, count)

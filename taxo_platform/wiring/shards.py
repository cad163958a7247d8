"""Mapping large inputs over shards. A step does any shard that it does not find done, so its result is the same."""

from collections.abc import Iterable, Sequence
from typing import Any

from airflow.sdk import task

from taxo_platform.wiring.tasks import unannounced_release, workspace

Shard = dict[str, Any]

# Airflow's default for the longest list that it maps a task over.
_MOST_SHARDS = 1024


def numbers(count: int) -> list[int]:
    """One shard alone is not worth a task."""
    return list(range(min(count, _MOST_SHARDS))) if count > 1 else []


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

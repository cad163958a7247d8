"""Check each source that is due, and place the terms that wait in `taxo.inbox`.

A source that fails does not stop the others, and its last good release stays. A release that loses over a fifth
of its concepts is held: look at it with `taxo diff`, then trigger this DAG with its name and your decision.
"""

import os
from typing import Any

from airflow.sdk import dag, task

from taxo_platform.domain.errors import InputError
from taxo_platform.wiring import forms
from taxo_platform.wiring.alerts import notify
from taxo_platform.wiring.shards import Shard, embed_shard, embedding_shards, list_shards
from taxo_platform.wiring.tasks import (
    DAG_DEFAULTS,
    NEW_RELEASES,
    embed_and_announce,
    for_each,
    once,
    report,
    value,
    workspace,
)


@dag(
    schedule=os.environ.get("TAXO_REFRESH_CRON") or "*/15 * * * *",
    max_active_runs=1,
    doc_md=__doc__,
    params={
        "taxonomy": forms.text("Taxonomy", "Refresh this one now. Empty: all that are due."),
        "held_release": forms.choice(
            "Held release", "What to do with that taxonomy's held release.", ["leave", "confirm", "discard"]
        ),
    },
    **DAG_DEFAULTS,
)
def taxo_refresh() -> None:
    @task
    def due() -> list[str]:
        with workspace() as opened:
            opened.tidy()
            if value("held_release") != "leave" and not value("taxonomy"):
                raise InputError("Name the taxonomy whose held release you are deciding on.")
            return [value("taxonomy")] if value("taxonomy") else opened.taxonomies(due=True)

    @task(outlets=[NEW_RELEASES], map_index_template="{{ task.op_kwargs['name'] }}")
    def refresh(name: str) -> list[Shard]:
        match value("held_release"):
            case "confirm":
                once("confirm", lambda w: w.confirm(name, catch_up=False))
            case "discard":
                once("discard", lambda w: w.discard(name))
            case _:
                once("refresh", lambda w: w.refresh(name, catch_up=False))
        if not (shards := embedding_shards(name)):
            embed_and_announce(name)
        return shards

    @task(outlets=[NEW_RELEASES])
    def embed(shards: list[Shard]) -> None:
        """Runs only after shards: a small change is embedded by `refresh` itself."""
        for name in sorted({shard["name"] for shard in shards}):
            embed_and_announce(name)

    @task(trigger_rule="all_done")
    def place_inbox() -> None:
        with workspace() as opened:
            waiting = opened.with_waiting_terms()
        for_each(waiting, lambda w, name: w.place_inbox(name))

    # Airflow swaps these stand-ins for their values, which the type checker cannot know.
    refreshed: Any = refresh.expand(name=due())
    listed: Any = list_shards(refreshed)
    embedded, placed = embed(listed), place_inbox()
    embed_shard.expand_kwargs(listed) >> embedded >> placed >> notify()
    refreshed >> placed
    # Unlike `place_inbox` and `notify`, this does not run after a failure, so that the DAG run shows as failed.
    [refreshed, embedded, placed] >> report()


taxo_refresh()

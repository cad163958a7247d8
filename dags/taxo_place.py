"""Propose ranked parents for new terms. Read them in the `report` task's log, or in `taxo.proposals`.

A taxonomy with no model gets one trained first. A long list is ranked in shards, which any worker may take. If a
check fails, nothing is published: see `taxo.checks`.
"""

from airflow.sdk import dag, get_current_context, task

from taxo_platform.domain.concepts import Term
from taxo_platform.wiring import forms, shards
from taxo_platform.wiring.tasks import DAG_DEFAULTS, QUEUES, at_best, carry, given, once, report, value, workspace

OPTIONS = ("effort", "method", "model", "budget")


def terms() -> list[Term] | str:
    return forms.terms(value("terms"), value("terms_file"))


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        **forms.pasted_terms(),
        "top": forms.number("Parents for each term", "How many to rank.", 5, 1, 200, more=False),
        "existing_only": forms.switch("Existing parents only", "Keep the new terms from parenting each other."),
        **forms.model_fields(*OPTIONS),
        "gold": forms.gold("`id` or `label`, and `parents`"),
    },
    **DAG_DEFAULTS,
)
def taxo_place() -> None:
    @task.branch
    def choose_queue() -> str:
        carry()
        with workspace() as opened:
            # A DAG run that was cleared after it had published has nothing left to rank.
            published = (
                "SELECT FROM taxo.runs WHERE (dag_id, dag_run_id, step, status) = (%s, %s, 'place', 'succeeded')"
            )
            done = opened.sql(published, ["taxo_place", get_current_context()["run_id"]]).rows
            first = "place" if done or opened.shards_of(terms()) < 2 else "list_shards"
        return f"{first}_best" if at_best() else first

    def list_shards() -> list[int]:
        with workspace() as opened:
            return shards.numbers(opened.shards_of(terms()))

    def place_shard(number: int) -> None:
        with workspace() as opened:
            opened.place_shard(value("taxonomy"), terms(), number, **given("top", *OPTIONS))

    def place() -> int:
        options = given("top", "existing_only", "gold", *OPTIONS)
        return once("place", lambda w: w.place(value("taxonomy"), terms(), **options))

    chosen, reported = choose_queue(), report()
    for suffix, queue in QUEUES.items():
        listed = task(task_id=f"list_shards{suffix}")(list_shards)()
        ranked = task(task_id=f"place_shard{suffix}", **queue)(place_shard).expand(number=listed)
        placed = task(task_id=f"place{suffix}", trigger_rule="none_failed", **queue)(place)()
        chosen >> [listed, placed]
        ranked >> placed >> reported


taxo_place()

"""Propose ranked parents for new terms. Read them in the `report` task's log, or in `taxo.proposals`.

A taxonomy with no model gets one trained first. A long list is ranked in shards, which any worker may take. If a
check fails, nothing is published: see `taxo.checks`.
"""

from airflow.sdk import dag

from taxo_platform.wiring import forms
from taxo_platform.wiring.shards import over_terms, terms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, given, once, value, workspace

OPTIONS = ("effort", "method", "model", "budget")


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
    def place_shard(number: int) -> None:
        with workspace() as opened:
            opened.place_shard(value("taxonomy"), terms(), number, **given("top", *OPTIONS))

    def place() -> int:
        options = given("top", "existing_only", "gold", *OPTIONS)
        return once("place", lambda w: w.place(value("taxonomy"), terms(), **options))

    over_terms("place", place_shard, place)


taxo_place()

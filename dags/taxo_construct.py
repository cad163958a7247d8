"""Grow every level of a small seed taxonomy, and place each new term. Ingest the sketch first.

A language model writes the terms, so review them. They are in the `report` task's log, and in `taxo.proposals`.
"""

from airflow.sdk import dag, task

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, GPU_QUEUE, carry_files, given, once, report, value

OPTIONS = ("method", "model", "adapter", "shuffles", "k", "seed")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        "top": forms.number("Terms for each level", "The most to propose.", 20, 1, 200, more=False),
        "gold": forms.file("Gold answers", "A table with the `names` and `parents` of true members.", more=True),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_construct() -> None:
    @task(queue=GPU_QUEUE)
    def construct() -> int:
        return once("construct", lambda w: w.construct(value("taxonomy"), **given("top", "gold", *OPTIONS)))

    carry_files() >> construct() >> report()


taxo_construct()

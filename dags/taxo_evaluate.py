"""Measure a taxonomy's model, on terms whose parents you know or else on its own held-out concepts.

Nothing is proposed. The figures are in the `report` task's log, and in `taxo.metrics`.
"""

from airflow.sdk import dag

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, by_effort, given, once, report, value

OPTIONS = ("effort", "method", "model", "budget", "seed")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        "terms_file": forms.text(
            "Terms with their parents", f"A table with `label` and `parents`. Empty: held-out concepts. {forms.FILES}"
        ),
        "gold": forms.text(
            "Gold answers", "If the parents are in a table of their own, with `id` or `label`.", more=True
        ),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_evaluate() -> None:
    def evaluate() -> int:
        return once("evaluate", lambda w: w.evaluate(value("taxonomy"), value("terms_file"), **given("gold", *OPTIONS)))

    by_effort(evaluate, "evaluate") >> report()


taxo_evaluate()

"""Propose ranked parents for new terms. Read them in the `report` task's log, or in `taxo.proposals`.

A taxonomy with no model gets one trained first. If a check fails, nothing is published: see `taxo.checks`.
"""

from airflow.sdk import dag

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, by_effort, given, once, report, value

OPTIONS = ("effort", "method", "model", "budget")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        "terms": forms.text(
            "Terms",
            "One label a line, or rows pasted from a spreadsheet under the headings `label` and `definition`.",
            lines=True,
        ),
        "terms_file": forms.text("Or a file of terms", forms.FILES),
        "top": forms.number("Parents for each term", "How many to rank.", 5, 1, 200, more=False),
        **forms.model_fields(*OPTIONS),
        "gold": forms.text(
            "Gold answers", "A table with `id` or `label`, and `parents`, to measure this run against.", more=True
        ),
    },
    **DAG_DEFAULTS,
)
def taxo_place() -> None:
    def place() -> int:
        options = given("top", "gold", *OPTIONS)
        return once(
            "place", lambda w: w.place(value("taxonomy"), forms.terms(value("terms"), value("terms_file")), **options)
        )

    by_effort(place, "place") >> report()


taxo_place()

"""Give terms their types from a taxonomy. Read them in the review queue, or in `taxo.proposals`.

The taxonomy's own typed examples and accepted types are learned from, beside any examples given here.
"""

from airflow.sdk import dag

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, by_effort, given, once, report, value

OPTIONS = ("effort", "model", "seed")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        **forms.pasted_terms(),
        "examples": forms.file("Examples", "A table with `label`, `types` and perhaps `context`."),
        "top": forms.number("Types for each term", "How many to rank.", 3, 1, 200),
        "gold": forms.gold("`id` and `types`"),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_type() -> None:
    def assign() -> int:
        options = given("examples", "top", "gold", *OPTIONS)
        return once(
            "type", lambda w: w.type(value("taxonomy"), forms.terms(value("terms"), value("terms_file")), **options)
        )

    by_effort(assign, "type") >> report()


taxo_type()

"""Judge statements such as "wing | part_of | bird" or, given none, propose the links that a taxonomy lacks.

What holds is proposed. Read it in the review queue, or in `taxo.proposals`.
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
        "triples": forms.text("Statements", "One `head | relation | tail` a line. Empty: find links.", lines=True),
        "triples_file": forms.file("Or a file of them", "A table with `head`, `relation` and `tail`."),
        "examples": forms.file("Examples", "The same columns with `holds`, some true and some false."),
        "relations": forms.file("Definitions", "A table with `relation` and `definition`.", more=True),
        "top": forms.number("Missing links", "The most to propose.", 200, 1, 100_000),
        "gold": forms.gold("`id` and `holds`"),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_relate() -> None:
    def relate() -> int:
        options = given("examples", "relations", "top", "gold", *OPTIONS)
        pasted = (value("triples"), value("triples_file"), ("head", "relation", "tail"))
        return once("relate", lambda w: w.relate(value("taxonomy"), forms.rows(*pasted), **options))

    by_effort(relate, "relate") >> report()


taxo_relate()

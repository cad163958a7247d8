"""Propose more members of the class that a few seeds belong to, or the missing children of a concept.

A language model writes them, so review them. They are in the `report` task's log, and in `taxo.proposals`.
"""

from airflow.sdk import dag, task

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, GPU_QUEUE, carry_files, given, once, report, value

OPTIONS = ("method", "model", "adapter", "shuffles", "seed")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "seeds": forms.text("Seeds", "Three or more examples, one a line.", lines=True),
        "class_name": forms.text(
            "Their class", "Such as `heart diseases`. Empty: from the taxonomy, or named by the model."
        ),
        "taxonomy": forms.text(
            "Taxonomy", "Optional. Its concepts are left out of the results, which get parents in it."
        ),
        "concept": forms.text(
            "Or a concept", "The id or label of a concept of that taxonomy, to find its missing children."
        ),
        "top": forms.number("How many", "The most to propose.", 20, 1, 200, more=False),
        "negatives": forms.text("Negative seeds", "Things that do not belong, one a line.", more=True, lines=True),
        "vocabulary": forms.file("Vocabulary", "A list of terms to pick from.", more=True),
        "file": forms.file("File of seeds", "A table with one set of `seeds` a row, separated by `|`.", more=True),
        "gold": forms.file("Gold answers", "A table with the `names` of true members.", more=True),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_expand() -> None:
    @task(queue=GPU_QUEUE)
    def expand() -> int:
        options = given("class_name", "taxonomy", "concept", "top", "vocabulary", "file", "gold", *OPTIONS)
        seeds, negatives = forms.lines_of(value("seeds")), forms.lines_of(value("negatives"))
        return once("expand", lambda w: w.expand(seeds, negatives=negatives, **options))

    carry_files() >> expand() >> report()


taxo_expand()

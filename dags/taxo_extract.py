"""Find new terms in documents, each with its sentence, and perhaps give them parents at once.

Read them in the review queue, or in `taxo.proposals`.
"""

from airflow.sdk import dag

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, by_effort, given, once, report, value

OPTIONS = ("effort", "model")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "text": forms.text("Text", "Paste a document.", lines=True),
        "documents": forms.file("Or documents", "Text, Markdown or JSON Lines, or a folder of them."),
        "taxonomy": forms.text("Taxonomy", "Optional. Its concepts are left out of the results."),
        "place": forms.switch("Place them", "Give the terms parents in that taxonomy too."),
        "least": forms.number("Lowest confidence", "Lower finds more, and more noise.", 0.5, 0, 1, whole=False),
        "examples": forms.file("Known terms", "A list of terms that you have already.", more=True),
        "gold": forms.gold("the true terms"),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_extract() -> None:
    def extract() -> int:
        options = given("taxonomy", "place", "least", "examples", "gold", *OPTIONS)
        return once("extract", lambda w: w.extract(forms.documents(value("text"), value("documents")), **options))

    by_effort(extract, "extract") >> report()


taxo_extract()

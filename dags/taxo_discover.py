"""Judge is-a pairs or, given a flat list of terms instead, propose the hierarchy among them.

What holds is proposed. Read it in the review queue, or in `taxo.proposals`.
"""

from typing import Any

from airflow.sdk import dag

from taxo_platform.domain.errors import InputError
from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, at_best, by_effort, given, once, report, value

OPTIONS = ("effort", "model", "seed")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.text(
            "Taxonomy", "For terms, the name of the new taxonomy. For pairs, optionally one to learn from."
        ),
        "pairs": forms.text("Pairs to judge", "One `child | parent` a line, or two columns of a sheet.", lines=True),
        "pairs_file": forms.file("Or a file of pairs", "A table with `child` and `parent`."),
        **forms.pasted_terms(),
        "examples": forms.file("Examples", "A table with `child`, `parent` and, for pairs, `holds`."),
        "gold": forms.gold("`id` and `holds` for pairs, or `child` and `parent` for terms"),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_discover() -> None:
    def discover() -> int:
        def do(workspace: Any) -> Any:
            options = given("examples", "gold", *OPTIONS)
            pairs = forms.rows(value("pairs"), value("pairs_file"), ("child", "parent"))
            if bool(pairs) == bool(given("terms", "terms_file")):
                raise InputError("Give either pairs to judge, or terms to make a hierarchy of.")
            if pairs:
                return workspace.isa(pairs, **given("taxonomy"), **options)
            return workspace.induce(
                forms.terms(value("terms"), value("terms_file")), value("taxonomy") or "", **options
            )

        return once("isa" if given("pairs", "pairs_file") else "induce", do)

    def needs_language_model() -> bool:
        return at_best() or (bool(given("pairs", "pairs_file")) and not given("examples", "taxonomy"))

    by_effort(discover, "discover", needs_language_model) >> report()


taxo_discover()

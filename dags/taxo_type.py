"""Give terms their types from a taxonomy. Read them in the review queue, or in `taxo.proposals`.

The taxonomy's own typed examples and accepted types are learned from, beside any examples given here. A long
list is typed in shards, which any worker may take.
"""

from airflow.sdk import dag

from taxo_platform.wiring import forms
from taxo_platform.wiring.shards import over_terms, terms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, given, once, value, workspace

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
    def type_shard(number: int) -> None:
        with workspace() as opened:
            opened.type_shard(value("taxonomy"), terms(), number, **given("examples", "top", *OPTIONS))

    def assign() -> int:
        options = given("examples", "top", "gold", *OPTIONS)
        return once("type", lambda w: w.type(value("taxonomy"), terms(), **options))

    over_terms("type", type_shard, assign)


taxo_type()

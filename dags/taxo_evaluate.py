"""Measure a taxonomy's model, or compare prompts. The figures are in the `report` task's log, and in `taxo.metrics`.

- `evaluate` measures on terms whose parents you know, or else on the taxonomy's own held-out concepts.
- `probe` scores prompt templates on language models.
- `backtest` learns from an older release, and places what a later one added.
- `audit` proposes moves and merges of concepts that look misplaced. The other three propose nothing.
"""

from typing import TYPE_CHECKING

from airflow.sdk import dag

from taxo_platform.domain.errors import InputError
from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, at_best, by_effort, given, once, report, value

if TYPE_CHECKING:
    from taxo_platform.steps.results import Outcome
    from taxo_platform.workspace import Workspace

OPTIONS = ("effort", "method", "model", "budget", "seed")


def do(workspace: "Workspace") -> "Outcome":
    match value("action"):
        case "probe":
            if not value("cases"):
                raise InputError("A probe needs a file of cases. Name one under Probe.")
            return workspace.probe(
                value("probe_task"),
                value("cases"),
                models=forms.lines_of(value("models") or value("model")),
                templates=forms.lines_of(value("templates")),
                **given("taxonomy", "gold", "examples", "limit", "budget", "seed"),
            )
        case "backtest":
            return workspace.backtest(value("taxonomy"), value("first"), value("last"), **given(*OPTIONS))
        case "audit":
            return workspace.audit(value("taxonomy"), **given("top", "seed"))
        case _:
            return workspace.evaluate(value("taxonomy"), value("terms_file"), **given("gold", *OPTIONS))


def needs_language_model() -> bool:
    return value("action") == "probe" or (value("action") != "audit" and at_best())


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "action": forms.choice(
            "What to do",
            "`evaluate` measures the model, `probe` compares prompts, `backtest` replays history, and `audit` finds "
            "misplaced concepts.",
            ["evaluate", "probe", "backtest", "audit"],
        ),
        "taxonomy": forms.text(
            "Taxonomy", "The name that it was ingested under. A probe needs one only for types.", required=True
        ),
        "terms_file": forms.file(
            "Terms with their parents", "A table with `label` and `parents`. Empty: held-out concepts."
        ),
        "gold": forms.file("Gold answers", "If the answers are in a table of their own, by `id`.", more=True),
        **forms.model_fields(*OPTIONS),
        **forms.section(
            "Probe",
            probe_task=forms.choice("Task", "What the prompts ask.", ["isa", "type", "relate"]),
            cases=forms.file("Cases", "A table as for that task, with the answers in `holds` or `types`."),
            models=forms.text("Models", "One a line. `server:NAME` is a model at TAXO_ENDPOINT.", lines=True),
            templates=forms.file("Templates", "One template a line. Empty: the built-in ones."),
            examples=forms.file("Examples", "More cases, to also score each model after tuning on a few."),
            limit=forms.number("Cases to use", "A sample, if there are more.", 500, 1, 10**7),
        ),
        **forms.section(
            "Backtest and audit",
            first=forms.number("Older release", "Empty: the one before the newer.", None, 1, 10**6),
            last=forms.number("Newer release", "Empty: the newest.", None, 2, 10**6),
            top=forms.number("Moves and merges", "The most that an audit proposes.", 100, 1, 10**6),
        ),
    },
    **DAG_DEFAULTS,
)
def taxo_evaluate() -> None:
    def evaluate() -> int:
        return once(value("action"), do)

    by_effort(evaluate, "evaluate", needs_language_model) >> report()


taxo_evaluate()

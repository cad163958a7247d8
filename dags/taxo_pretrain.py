"""Tune a reusable adapter on a large taxonomy. Training at effort `best` then goes on from it.

Tuning that was killed goes on from its checkpoint when the task is retried. The loss curve is in `taxo.metrics`.
"""

from airflow.sdk import dag, task

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, GPU_QUEUE, given, once, report, value

OPTIONS = ("budget", "method", "model", "shuffles", "k", "seed")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        "adapter_name": forms.text("Adapter's name", "What to call the result.", required=True),
        "leave_out": forms.text(
            "Terms to leave out", "One label a line, such as the terms that you will test on.", lines=True
        ),
        "leave_out_branches": forms.text(
            "Branches to leave out", "One label a line; all under it goes too.", lines=True
        ),
        **forms.model_fields(*OPTIONS),
    },
    **DAG_DEFAULTS,
)
def taxo_pretrain() -> None:
    @task(queue=GPU_QUEUE)
    def pretrain() -> int:
        labels, branches = forms.lines_of(value("leave_out")), forms.lines_of(value("leave_out_branches"))
        options = {"leave_out": [labels] if labels else [], "leave_out_branches": branches, **given(*OPTIONS)}
        return once("pretrain", lambda w: w.pretrain(value("taxonomy"), value("adapter_name"), **options))

    pretrain() >> report()


taxo_pretrain()

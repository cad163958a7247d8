"""Train a placement model, publish its held-out accuracy, and score open proposals again.

Runs by itself, at effort `fast`, whenever a release appears. The new model becomes the active one only if it is
no worse. Tuning that was killed goes on from its checkpoint when the task is retried.
"""

from airflow.sdk import dag, get_current_context, task

from taxo_platform.wiring import forms
from taxo_platform.wiring.alerts import notify
from taxo_platform.wiring.tasks import DAG_DEFAULTS, RELEASES, by_effort, for_each, given, report, value

OPTIONS = ("effort", "method", "model", "adapter", "budget", "shuffles", "k", "seed")


def taxonomies() -> list[str]:
    events = get_current_context()["triggering_asset_events"][RELEASES]
    return sorted({str(event.extra["taxonomy"]) for event in events}) or [value("taxonomy")]


@dag(
    schedule=[RELEASES],
    doc_md=__doc__,
    params={"taxonomy": forms.taxonomy(), **forms.model_fields(*OPTIONS)},
    **DAG_DEFAULTS,
)
def taxo_train() -> None:
    def train() -> None:
        for_each(taxonomies(), lambda w, name: w.finished_run("train", name) or w.train(name, **given(*OPTIONS)))

    @task(trigger_rule="none_failed")
    def rescore() -> None:
        for_each(taxonomies(), lambda w, name: w.rescore(name))

    rescored = rescore()
    by_effort(train, "train") >> rescored >> [report(), notify()]


taxo_train()

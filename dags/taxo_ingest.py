"""Load a taxonomy from a file or URL, check it, and embed it. A new release starts `taxo_train`.

If a run fails, the last good release stays. Read the failed task's message, mend the cause, and trigger again.
"""

from airflow.sdk import dag, task

from taxo_platform.wiring import forms
from taxo_platform.wiring.shards import Shard, embed_shard, embedding_shards
from taxo_platform.wiring.tasks import DAG_DEFAULTS, NEW_RELEASES, embed_and_announce, given, once, report, value


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "source": forms.text(
            "File or URL",
            f"{forms.FILES} Airflow shows this field to all its users, so give no password here.",
            required=True,
        ),
        "name": forms.text("Name", "What to call the taxonomy. A name that exists gets a new release.", required=True),
        "language": forms.text("Language", "The working language, such as `fr`. Empty: found from the file."),
        "schedule": forms.text(
            "Refresh", "How often to fetch it again: hourly, daily, weekly, monthly, never, or cron."
        ),
        "confirm": forms.switch("Accept a large loss", "Publish even if over a fifth of the concepts are gone."),
        "format": forms.text("Format", "Empty: found from the file.", more=True),
        "columns": forms.text(
            "Columns", "For a table, one `role=header` a line, such as `parents=Broader`.", more=True, lines=True
        ),
        "namespace": forms.text("Namespace", "How the taxonomy's own ids begin, if it imports others.", more=True),
        "vocabulary": forms.text("UMLS vocabulary", "Such as `NCI`.", more=True),
        "encoder": forms.text(
            "Encoder", "A sentence-transformers name or folder. Empty: chosen by language.", more=True
        ),
    },
    **DAG_DEFAULTS,
)
def taxo_ingest() -> None:
    @task
    def ingest() -> list[Shard]:
        """Read, check and publish the release."""
        options = given("language", "schedule", "confirm", "format", "namespace", "vocabulary", "encoder")
        columns = forms.lines_of(value("columns"))
        once("ingest", lambda w: w.ingest(value("source"), value("name"), columns=columns, catch_up=False, **options))
        return embedding_shards(value("name"))

    @task(outlets=[NEW_RELEASES], trigger_rule="none_failed")
    def embed() -> None:
        """Embed the texts that are new, and announce the release if there is one."""
        embed_and_announce(value("name"))

    embed_shard.expand_kwargs(ingest()) >> embed() >> report()


taxo_ingest()

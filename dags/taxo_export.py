"""Write a taxonomy with its accepted proposals to a file in the model store. The `export` task's log says where.

To download the file instead, use the Export page under Curate. The log also warns of anything that the chosen
format cannot hold.
"""

from airflow.sdk import dag, task

from taxo_platform.wiring import forms
from taxo_platform.wiring.tasks import DAG_DEFAULTS, log, report, value, workspace

AS_IT_CAME = "as it came in"
FORMATS = (AS_IT_CAME, "tsv", "csv", "xlsx", "paths", "obo", "owl", "skos", "robot", "kgcl")


@dag(
    schedule=None,
    doc_md=__doc__,
    params={
        "taxonomy": forms.taxonomy(),
        "format": forms.choice("Format", "Only the form that it came in keeps all that the source holds.", FORMATS),
        "additions_only": forms.switch("Additions only", "Leave out all that the source has already."),
    },
    **DAG_DEFAULTS,
)
def taxo_export() -> None:
    @task
    def export() -> str:
        chosen = None if value("format") == AS_IT_CAME else value("format")
        with workspace() as opened:
            written = opened.export(value("taxonomy"), None, format=chosen, additions_only=value("additions_only"))
        log.info("Wrote %s", written.location)
        return written.location

    export() >> report()


taxo_export()

"""The example: EDAM goes in through real DAG runs, and parents for new terms come out."""

import time
from collections.abc import Mapping
from importlib import resources
from typing import TYPE_CHECKING

from taxo_platform.cli.common import workspace
from taxo_platform.cli.output import draw, metrics_table
from taxo_platform.cli.servers import print_login, start_all
from taxo_platform.domain.errors import TaxoError
from taxo_platform.progress import log
from taxo_platform.settings import bundled

if TYPE_CHECKING:
    from taxo_platform.runtime.airflow_api import AirflowApi
    from taxo_platform.workspace import Workspace

# Not "edam", which the user may have given to an EDAM of their own.
NAME = "edam-demo"
_ASSET_SECONDS = 30
_QUERY = f"SELECT label, parent_label, confidence FROM taxo.proposals WHERE taxonomy = '{NAME}' ORDER BY 3 DESC"


def demo() -> None:
    """Start everything, load EDAM, train, and place example terms, all through Airflow."""
    airflow = start_all()
    api = airflow.api()
    with workspace() as opened:
        if NAME not in opened.taxonomies():
            _load(api, opened)
        if not _has(opened, "models"):
            _run(api, opened, "taxo_train", {"taxonomy": NAME})
        if _has(opened, "proposals"):
            log.info("Using the release, model and proposals of an earlier run.")
        else:
            terms = (bundled("examples") / "edam-terms.tsv").read_text(encoding="utf-8")
            _run(api, opened, "taxo_place", {"taxonomy": NAME, "terms": terms})
        _print_results(opened)
    print()
    print_login(airflow)
    print(f'Try:      taxo sql "{_QUERY}"\nStop:     taxo down')


def _load(api: "AirflowApi", opened: "Workspace") -> None:
    source = opened.settings.imports / f"{NAME}.tsv"
    source.write_bytes(resources.files("edam_ontology").joinpath("EDAM.tsv").read_bytes())
    earlier = {run["dag_run_id"] for run in api.runs("taxo_train")}
    _run(api, opened, "taxo_ingest", {"source": str(source), "name": NAME})
    for _ in range(_ASSET_SECONDS):
        if started := {run["dag_run_id"] for run in api.runs("taxo_train")} - earlier:
            log.info("The new release has started taxo_train")
            return _follow(api, opened, "taxo_train", started.pop())
        time.sleep(1)


def _run(api: "AirflowApi", opened: "Workspace", dag_id: str, conf: Mapping[str, object]) -> None:
    log.info("Running %s", dag_id)
    _follow(api, opened, dag_id, api.trigger(dag_id, conf))


def _follow(api: "AirflowApi", opened: "Workspace", dag_id: str, run_id: str) -> None:
    if not api.wait(dag_id, run_id):
        query = "SELECT DISTINCT error FROM taxo.runs WHERE dag_id = %s AND dag_run_id = %s AND error IS NOT NULL"
        causes = [error for (error,) in opened.sql(query, [dag_id, run_id]).rows]
        raise TaxoError(" ".join([f"{dag_id} failed.", *causes, f"See {api.address}/dags/{dag_id}"]))


def _has(opened: "Workspace", view: str) -> bool:
    return bool(opened.sql(f"SELECT FROM taxo.{view} WHERE taxonomy = %s LIMIT 1", [NAME]).rows)


def _print_results(opened: "Workspace") -> None:
    proposals = """SELECT label AS term, parent_label AS "best parent", round(confidence::numeric, 2) AS confidence,
                          (SELECT 'exists as ' || c.label FROM taxo.concepts c
                           WHERE c.taxonomy = p.taxonomy AND c.id = p.duplicate_of[1]) AS note
                   FROM taxo.proposals p WHERE taxonomy = %s AND status = 'open' ORDER BY p.confidence DESC"""
    metrics = """SELECT x.name, x.value FROM taxo.models m JOIN taxo.metrics x USING (run_id)
                 WHERE m.taxonomy = %s AND m.active AND m.effort = 'fast' AND x.point IS NULL"""
    checks = "SELECT count(*) FILTER (WHERE passed), count(*) FROM taxo.checks WHERE taxonomy = %s"
    print("\nProposals\n")
    draw(opened.sql(proposals, [NAME]))
    print("\nAccuracy on held-out concepts, beside plain cosine\n")
    draw(metrics_table({row[0]: row[1] for row in opened.sql(metrics, [NAME]).rows}))
    print("\n{} of {} checks passed.".format(*opened.sql(checks, [NAME]).rows[0]))

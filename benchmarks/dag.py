"""What Airflow adds to the time of `taxo place`."""

import sys
import time

from benchmarks import speed
from benchmarks.bench import Bench
from taxo_platform.domain.errors import TaxoError
from taxo_platform.runtime.airflow import LocalAirflow

_SET = "completion-mesh"
_NAME = "dag-overhead"


def dag_overhead(bench: Bench) -> None:
    """From the trigger until the run shows as finished, against the whole command. Each side has terms of its own."""
    taxonomy, settings = bench.data / "placement" / _SET / "taxonomy.tsv", bench.workspace.settings
    bench.workspace.ingest(taxonomy, _NAME)
    bench.workspace.train(_NAME)
    for_command, for_dag = (bench.write(f"{side}-terms", speed._new_terms(taxonomy)) for side in ("command", "dag"))
    command = speed.measured([sys.executable, "-m", "taxo_platform.cli", "place", _NAME, for_command])["seconds"]

    airflow = LocalAirflow(settings)
    try:
        airflow.start()
        api = airflow.api()
        api.request("PATCH", "/dags/taxo_refresh", json={"is_paused": True})
        file = for_dag.replace(settings.imports / for_dag.name)
        # The first tasks after a start also pay for starting Airflow's workers.
        for terms in ({"terms": "warming up"}, {"terms_file": file.name}):
            started = time.perf_counter()
            if not api.wait("taxo_place", api.trigger("taxo_place", {"taxonomy": _NAME, **terms})):
                raise TaxoError(f"taxo_place failed. See the logs in {settings.home / 'airflow'}.")
            dag = time.perf_counter() - started
    finally:
        airflow.stop()
    figures = {"command seconds": command, "DAG seconds": dag, "percent of the command's": 100 * dag / command}
    bench.print_row(f"taxo_place, {speed.TERMS:,} terms", _SET, figures)

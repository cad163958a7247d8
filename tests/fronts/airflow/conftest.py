import json
import time
from pathlib import Path

import pytest

from taxo_platform import Workspace
from taxo_platform.runtime.airflow import LocalAirflow


class Deployment:
    """A home of its own with Airflow running, as `taxo up` leaves it."""

    def __init__(self, home, taxo, environment):
        self.home, self.workspace = home, Workspace(home)
        self.airflow = LocalAirflow(self.workspace.settings)
        self.taxo = lambda *arguments: taxo(*arguments, TAXO_HOME=home, **environment)

    def run(self, dag_id, **conf):
        """The run's id, once it has succeeded."""
        api = self.airflow.api()
        run_id = api.trigger(dag_id, conf)
        assert api.wait(dag_id, run_id, 600), self.logs(dag_id, run_id)
        return run_id

    def logs(self, dag_id, run_id):
        return "".join(
            path.read_text() for path in self.home.glob(f"airflow/logs/dag_id={dag_id}/run_id={run_id}/**/*.log")
        )

    def rows(self, query, *parameters):
        return [tuple(row) for row in self.workspace.sql(query, parameters or None).rows]

    def until(self, condition, seconds=400):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, self.rows(
                "SELECT taxonomy, step, status, error FROM taxo.runs ORDER BY id"
            )
            time.sleep(0.5)
        return found

    def refresh_on_schedule(self, on):
        self.airflow.api().request("PATCH", "/dags/taxo_refresh", json={"is_paused": not on})


@pytest.fixture(scope="session")
def deployment(tmp_path_factory, taxo):
    home = tmp_path_factory.mktemp("deployment")
    notifier = {
        "class": "file_notifier.FileNotifier",
        "path": str(home / "alerts.txt"),
        "text": "{{ taxo_alert }}: {{ taxo_message }}",
    }
    environment = {
        "PYTHONPATH": Path(__file__).parent,
        "TAXO_NOTIFIER": json.dumps(notifier),
        "TAXO_PRIVATE_HOSTS": "127.0.0.1",
        "TAXO_REFRESH_CRON": "* * * * * */10",
    }
    running = Deployment(home, taxo, environment)
    try:
        started = running.taxo("up")
        assert started.returncode == 0, started.stderr
        running.refresh_on_schedule(False)
        yield running
    finally:
        running.workspace.close()
        running.taxo("down")
    assert running.taxo("status").stdout.count("stopped") == 2

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from taxo_platform import Workspace
from taxo_platform.runtime.airflow import LocalAirflow

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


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


@pytest.fixture
def log_in(deployment):
    """Gives a browser's page after Airflow's login form. No page may ask another host, and no script of ours fail."""
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    address, requested, failures = deployment.airflow.login.address, [], []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(90_000)
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: failures.append(error))

        def enter(login, path=""):
            page.goto(address + path)
            page.locator("input[name=username]").fill(login.user)
            page.locator("input[name=password]").fill(login.password)
            page.locator("button[type=submit]").click()
            page.get_by_role("link", name="Curate").wait_for()
            return page

        yield enter
    assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []
    assert [error.stack for error in failures if error.name != "Error" and "/taxo/" in (error.stack or "")] == []

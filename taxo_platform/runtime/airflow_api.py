"""Starting and following DAG runs through Airflow's REST interface."""

import time
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

import requests

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.progress import log

_TIMEOUT_SECONDS = 60
_POLL_SECONDS = 1
_STILL_RUNNING_SECONDS = 15


class AirflowApi:
    def __init__(self, address: str, user: str, password: str) -> None:
        self.address, self._login = address, {"username": user, "password": password}
        self._session = requests.Session()
        # A proxy from the environment would be handed the password, and could not reach loopback anyway.
        self._session.trust_env = False

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        if "Authorization" not in self._session.headers:
            token = self._send("POST", "/auth/token", json=self._login)["access_token"]
            self._session.headers["Authorization"] = f"Bearer {token}"
        return self._send(method, f"/api/v2{path}", **arguments)

    def ready(self, dag_ids: Collection[str]) -> bool:
        try:
            health = self._send("GET", "/api/v2/monitor/health")
            if any(health[part]["status"] != "healthy" for part in ("metadatabase", "scheduler", "dag_processor")):
                return False
            return {dag["dag_id"] for dag in self.request("GET", "/dags")["dags"]} >= set(dag_ids)
        except UnavailableError:
            return False

    def trigger(self, dag_id: str, conf: Mapping[str, object]) -> str:
        return self.request("POST", f"/dags/{dag_id}/dagRuns", json={"logical_date": None, "conf": conf})["dag_run_id"]

    def runs(self, dag_id: str) -> list[dict[str, Any]]:
        """The newest runs first."""
        return self.request("GET", f"/dags/{dag_id}/dagRuns", params={"order_by": "-id"})["dag_runs"]

    def wait(self, dag_id: str, run_id: str, seconds: float = 3600) -> bool:
        """Show the run's tasks as they go, and say whether it succeeded."""
        path, started = f"/dags/{dag_id}/dagRuns/{quote(run_id)}", time.monotonic()
        shown: dict[str, str] = {}
        last_said = started
        while time.monotonic() < started + seconds:
            state = self.request("GET", path)["state"]
            for task in self.request("GET", f"{path}/taskInstances")["task_instances"]:
                overdue = task["state"] == "running" and time.monotonic() > last_said + _STILL_RUNNING_SECONDS
                if overdue or (
                    task["state"] in ("running", "success", "failed") and shown.get(task["id"]) != task["state"]
                ):
                    shown[task["id"]], last_said = task["state"], time.monotonic()
                    log.info("  %s.%s: %s (%.0f s)", dag_id, task["task_id"], task["state"], last_said - started)
            if state in ("success", "failed"):
                return state == "success"
            time.sleep(_POLL_SECONDS)
        raise UnavailableError(f"{dag_id} has not finished after {seconds:.0f} s. See {self.address}/dags/{dag_id}.")

    def _send(self, method: str, path: str, **arguments: Any) -> Any:
        try:
            response = self._session.request(method, self.address + path, timeout=_TIMEOUT_SECONDS, **arguments)
            if response.ok:
                return response.json()
        except requests.RequestException as error:
            raise UnavailableError(
                f"Airflow does not answer at {self.address} ({type(error).__name__}). Run `taxo up`."
            ) from None
        raise UnavailableError(
            f"Airflow refused {method} {path} with status {response.status_code}: {response.text[:300]}"
        )

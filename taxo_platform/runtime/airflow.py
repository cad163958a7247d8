"""The local Airflow of one home: three processes on loopback, with the product's DAGs."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.metadata import version
from urllib.parse import urlsplit

import psutil

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.progress import log
from taxo_platform.runtime.airflow_api import AirflowApi
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.runtime.state import LOOPBACK, StateFolder, free_port, last_lines, process_in, write_private
from taxo_platform.settings import Settings, bundled

USER = "admin"
VIEWER = "viewer"
# Not `airflow standalone`, whose log servers listen on every interface.
_COMMANDS = {"api-server": [], "scheduler": ["--skip-serve-logs"], "dag-processor": []}
_USUAL_PORT = 8080
_START_SECONDS = 240
_STOP_SECONDS = 30


@dataclass(frozen=True)
class Login:
    address: str
    user: str
    password: str = field(repr=False)


class LocalAirflow:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._state = StateFolder(settings.home / "airflow")
        self._postgres = EmbeddedPostgres(settings.home)

    @property
    def login(self) -> Login:
        state = self._state.recall()
        return Login(f"http://{LOOPBACK}:{state['port']}", USER, state["password"])

    @property
    def viewer_login(self) -> Login:
        """Reads everything, and can neither decide nor start a run."""
        return Login(self.login.address, VIEWER, self._state.recall()["viewer_password"])

    def api(self) -> AirflowApi:
        login = self.login
        return AirflowApi(login.address, login.user, login.password)

    def running(self) -> bool:
        return len(self._processes()) == len(_COMMANDS)

    def start(self) -> None:
        """Does nothing if it already runs with these settings, and starts it anew if with others."""
        self._postgres.start()
        with self._state.locked():
            self._settings.imports.mkdir(exist_ok=True)
            if self.running() and self._state.recall().get("settings") == self._digest():
                return
            self._stop()
            try:
                self._launch()
            except UnavailableError:
                # Another home's Airflow, starting at the same moment, may have taken the port first.
                port = self._state.recall()["port"]
                if free_port(port) == port:
                    raise
                self._launch()

    def stop(self) -> None:
        if self._processes():
            with self._state.locked():
                self._stop()

    def _prepare(self) -> None:
        state = self._state.recall()
        password, viewers = (state.get(key) or secrets.token_urlsafe(15) for key in ("password", "viewer_password"))
        self._state.remember(password=password, viewer_password=viewers, port=free_port(state.get("port", _USUAL_PORT)))
        # Left to itself, Airflow would write this file for all to read, and print the password in its log.
        write_private(self._state.path / "passwords.json", json.dumps({USER: password, VIEWER: viewers}))
        if state.get("migrated_for") != self._installation():
            log.info("Setting up Airflow's database")
            if self._spawn("db", "migrate").wait():
                raise self._failure("db")
            self._state.remember(migrated_for=self._installation())

    def _launch(self) -> None:
        try:
            self._prepare()
            log.info("Starting Airflow")
            self._start_processes()
        except BaseException:
            self._stop()
            raise

    def _start_processes(self) -> None:
        children: dict[str, subprocess.Popen[bytes]] = {}
        for name, arguments in _COMMANDS.items():
            children[name] = self._spawn(name, *arguments)
            self._state.remember(pids=[child.pid for child in children.values()])
        api, deadline = self.api(), time.monotonic() + _START_SECONDS
        while not api.ready([path.stem for path in bundled("dags").glob("taxo_*.py")]):
            for name, child in children.items():
                if child.poll() is not None:
                    raise self._failure(name)
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"Airflow was not ready after {_START_SECONDS} s. See the logs in {self._state.path}."
                )
            time.sleep(0.5)
        self._state.remember(settings=self._digest())

    def _stop(self) -> None:
        parents = self._processes()
        family = [*parents, *(child for parent in parents for child in parent.children(recursive=True))]
        for process in parents:
            process.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        while any(process_in(self._state.path, p.pid) for p in parents) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._state.remember(pids=[], settings=None)

    def _processes(self) -> list[psutil.Process]:
        found = (process_in(self._state.path, pid) for pid in self._state.recall().get("pids", []))
        return [process for process in found if process]

    def _spawn(self, name: str, *arguments: str) -> "subprocess.Popen[bytes]":
        with (self._state.path / f"{name}.log").open("w") as output:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "airflow", name, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self._state.path,
                env=self._environment(),
                start_new_session=True,
            )

    def _failure(self, name: str) -> UnavailableError:
        path = self._state.path / f"{name}.log"
        return UnavailableError(f"Airflow's {name} stopped: {last_lines(path, 2)} (see {path})")

    def _environment(self) -> dict[str, str]:
        """The user's own Airflow variables may tune this one, but not point it at their other Airflow."""
        address = self.login.address
        adjustable = {
            "CORE__PARALLELISM": "2",
            "DAG_PROCESSOR__PARSING_PROCESSES": "1",
            "DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "600",
            # A finished task holds its slot for up to one heartbeat.
            "WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
        }
        fixed = {
            "CORE__AUTH_MANAGER": "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "CORE__DAGS_FOLDER": str(bundled("dags")),
            "CORE__EXECUTION_API_SERVER_URL": f"{address}/execution/",
            "CORE__EXECUTOR": "LocalExecutor",
            "CORE__LOAD_EXAMPLES": "False",
            "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "False",
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(self._state.path / "passwords.json"),
            "CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin,{VIEWER}:viewer",
            "DATABASE__SQL_ALCHEMY_CONN": self._postgres.url("airflow"),
            "API__BASE_URL": address,
            "API__HOST": LOOPBACK,
            "API__PORT": str(self._state.recall()["port"]),
        }
        return {
            **{f"AIRFLOW__{name}": value for name, value in adjustable.items()},
            **os.environ,
            **{f"AIRFLOW__{name}": value for name, value in fixed.items()},
            **self._settings.as_environment(),
            "AIRFLOW_HOME": str(self._state.path),
            "AIRFLOW_CONFIG": str(self._state.path / "airflow.cfg"),
        }

    def _digest(self) -> str:
        relevant = sorted(item for item in self._environment().items() if item[0].startswith(("AIRFLOW", "TAXO_")))
        return sha256(repr((relevant, sys.prefix, self._installation())).encode()).hexdigest()

    def _installation(self) -> list[str]:
        """Changes with an upgrade, and with a new data folder, since that comes with a new password."""
        password = urlsplit(self._postgres.url()).password or ""
        return [version("apache-airflow"), version("taxo-platform"), sha256(password.encode()).hexdigest()]

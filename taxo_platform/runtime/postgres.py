"""The embedded Postgres of one home: on loopback, behind a generated password."""

import os
import pwd
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.progress import log
from taxo_platform.runtime.binaries import postgres_programs
from taxo_platform.runtime.state import LOOPBACK, StateFolder, free_port, last_lines

_USER = "taxo"
_DATABASES = ("taxo", "airflow")
_START_ATTEMPTS = 3
# Only one process may hold a port, and another may take ours between choosing it and starting.
_PORT_TAKEN = "could not create any TCP/IP sockets"


class EmbeddedPostgres:
    def __init__(self, home: Path) -> None:
        self._state = StateFolder(home / "postgres")
        self._data = self._state.path / "data"
        self._log = self._state.path / "server.log"

    def url(self, database: str = "taxo") -> str:
        state = self._state.recall()
        return f"postgresql+psycopg://{_USER}:{state['password']}@{LOOPBACK}:{state['port']}/{database}"

    def running(self) -> bool:
        """After a reboot, the id in the server's own file may belong to a stranger, so its command is checked."""
        try:
            pid, _, _, port = (self._data / "postmaster.pid").read_text().splitlines()[:4]
            command = psutil.Process(int(pid)).cmdline()
        except (OSError, ValueError, psutil.Error):
            return False
        return port in command and Path(command[0]).name == "postgres"

    def start(self) -> None:
        with self._state.locked():
            if self.running():
                return
            if not self._data.exists():
                self._create()
            log.info("Starting Postgres")
            for attempt in range(1, _START_ATTEMPTS + 1):
                port = free_port(self._state.recall().get("port", 0))
                self._state.remember(port=port)
                options = f"-p {port} -c listen_addresses={LOOPBACK} -c unix_socket_directories=''"
                try:
                    return self._run(self._data, "pg_ctl", "start", "--wait", "--timeout=600", "-o", options)
                except UnavailableError as error:
                    if _PORT_TAKEN not in str(error) or attempt == _START_ATTEMPTS:
                        raise

    def stop(self) -> None:
        if self.running():
            with self._state.locked():
                self._run(self._data, "pg_ctl", "stop", "--wait", "--mode=fast")

    def _create(self) -> None:
        """Build the data folder under another name, so that one that exists is always whole."""
        draft = self._data.with_name("data.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if account := _account():
            os.chown(draft, account["user"], account["group"])
        password = secrets.token_hex(24)
        self._state.remember(password=password)
        logins = ("--auth-host=scram-sha-256", "--auth-local=reject")
        self._run(draft, "initdb", "-U", _USER, *logins, "-E", "UTF8", "--locale=C", f"--lc-ctype={_locale()}")
        setup = [f"ALTER ROLE {_USER} PASSWORD '{password}'", *(f"CREATE DATABASE {n}" for n in _DATABASES)]
        self._run(draft, "postgres", "--single", "-c", "exit_on_error=on", "postgres", text="\n".join(setup))
        draft.rename(self._data)

    def _run(self, data: Path, program: str, *arguments: str, text: str = "") -> None:
        version = data / "PG_VERSION"
        programs = postgres_programs(int(version.read_text()) if version.exists() else None)
        account = _account()
        # The account need not be able to walk down to the data folder: it starts out inside it.
        location = "/proc/self/cwd" if account and sys.platform == "linux" else str(data)
        with self._log.open("a") as output:
            finished = subprocess.run(
                [programs / program, *arguments],
                input=text + "\n",
                text=True,
                stdout=output,
                stderr=output,
                cwd=data,
                env={"PGDATA": location, "PATH": os.defpath, "LC_ALL": "C"},
                start_new_session=True,
                **account,
            )
        if finished.returncode:
            raise UnavailableError(f"Postgres's {program} failed: {last_lines(self._log)} (see {self._log})")


def _account() -> dict[str, Any]:
    """Postgres refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _locale() -> str:
    """One that folds the case of all letters, and that the system is sure to have."""
    return "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"

"""The services of docker-compose.yml as processes on this machine, with that file's commands and settings."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import yaml

from deploy.write_secrets import write_secrets
from taxo_platform.runtime.airflow_api import AirflowApi
from taxo_platform.runtime.binaries import postgres_programs
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.runtime.state import LOOPBACK, free_port
from taxo_platform.settings import bundled

ROOT = Path(__file__).parents[2]
_VARIABLE = re.compile(r"(?<!\$)\$\{(\w+):[-?]([^${}]*)\}")


class Cluster(ExitStack):
    """Each service has a folder of its own. They share Postgres, Redis, the model store and the logs."""

    def __init__(self, folder, **variables):
        super().__init__()
        self.folder, self.processes, self.port = folder, {}, free_port()
        write_secrets(folder / ".env")
        self.variables = dict(line.split("=", 1) for line in (folder / ".env").read_text().split())
        self.variables |= {
            "TAXO_MODEL_STORE": (folder / "models").as_uri(),
            "AIRFLOW_PORT": str(self.port),
            **variables,
        }
        self.address = f"http://{LOOPBACK}:{self.port}"
        self.api = AirflowApi(self.address, "admin", self.variables["AIRFLOW_ADMIN_PASSWORD"])

    def start_core(self):
        postgres, redis_port = EmbeddedPostgres(self.folder / "postgres"), free_port()
        self.callback(postgres.stop)
        postgres.start()
        superuser = postgres.url("postgres").replace("+psycopg", "")
        self.services = self._services(
            {
                "@postgres:5432": "@" + superuser.partition("@")[2].partition("/")[0],
                "@redis:6379": f"@{LOOPBACK}:{redis_port}",
                "//api-server:8080": f"//{LOOPBACK}:{self.port}",
                "//localhost:8080": f"//{LOOPBACK}:{self.port}",
                "//localhost:": f"//{LOOPBACK}:",
            }
        )
        self.services["redis"]["command"] += ["--bind", LOOPBACK, "--port", str(redis_port)]
        self.services["redis"]["healthcheck"]["test"][2:2] = ["-p", str(redis_port)]
        psql = [postgres_programs(None) / "psql", superuser, "-v", "ON_ERROR_STOP=1"]
        self.run("postgres", [*psql, "-c", "DROP DATABASE taxo", "-c", "DROP DATABASE airflow"])
        self.run("postgres", [*psql, "-f", ROOT / "deploy" / "databases.sql"])
        self.run("init", self.services["init"]["command"])
        self.start("redis", "api-server", "scheduler", "dag-processor")
        dag_ids = [path.stem for path in bundled("dags").glob("taxo_*.py")]
        self.until(lambda: self.api.ready(dag_ids))

    def start(self, *names):
        for name in names:
            with (self.home(name) / "output.log").open("a") as output:
                self.processes[name] = psutil.Popen(
                    self.services[name]["command"], stdout=output, stderr=output, **self._place(name)
                )
            self.callback(_end, self.processes[name])

    def run(self, name, command):
        finished = subprocess.run(command, capture_output=True, text=True, timeout=600, **self._place(name))
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    def check_health(self, name):
        kind, *command = self.services[name]["healthcheck"]["test"]
        self.run(name, ["sh", "-c", *command] if kind == "CMD-SHELL" else command)

    def home(self, name):
        (self.folder / name / "imports").mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def until(self, condition):
        deadline = time.monotonic() + 600
        while not (found := condition()):
            for name, process in self.processes.items():
                assert process.poll() is None, (self.home(name) / "output.log").read_text()[-3000:]
            assert time.monotonic() < deadline, f"it did not happen in time; see {self.folder}"
            time.sleep(0.5)
        return found

    def _services(self, addresses):
        text, replaced = (ROOT / "docker-compose.yml").read_text(), 1
        while replaced:
            text, replaced = _VARIABLE.subn(lambda found: self.variables.get(found[1], found[2]), text)
        for there, here in (addresses | {"$$": "$"}).items():
            text = text.replace(there, here)
        return yaml.safe_load(text)["services"]

    def _place(self, name):
        """What the image and the volumes give a container."""
        home = self.home(name)
        own = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "AIRFLOW_HOME": str(home / "airflow"),
            "AIRFLOW__API__HOST": LOOPBACK,
            "AIRFLOW__API__PORT": str(self.port),
            "AIRFLOW__CORE__DAGS_FOLDER": str(bundled("dags")),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(self.folder / "logs"),
            "TAXO_HOME": str(home),
            "TAXO_IMPORT_FOLDERS": "",
        }
        settings = {key: str(value or "") for key, value in self.services[name]["environment"].items()}
        return {"cwd": home, "env": os.environ | settings | own}


def _end(process):
    if process.poll() is None:
        family = [process, *process.children(recursive=True)]
        process.terminate()
        for member in psutil.wait_procs(family, timeout=20)[1]:
            with suppress(psutil.NoSuchProcess):
                member.kill()

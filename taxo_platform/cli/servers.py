"""Commands for the embedded servers, and for querying the store."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from taxo_platform.cli.common import Output, workspace
from taxo_platform.cli.output import show
from taxo_platform.domain.table import Table
from taxo_platform.progress import log
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.settings import Settings

if TYPE_CHECKING:
    from taxo_platform.runtime.airflow import LocalAirflow


def local_airflow() -> "LocalAirflow":
    from taxo_platform.runtime.airflow import LocalAirflow

    return LocalAirflow(Settings.from_environment())


def start_all() -> "LocalAirflow":
    with workspace() as opened:
        # A store that cannot be reached is better found now than in the first DAG run.
        opened.taxonomies()
    airflow = local_airflow()
    airflow.start()
    return airflow


def print_login(airflow: "LocalAirflow") -> None:
    login = airflow.login
    print(f"Airflow:  {login.address}\nLogin:    {login.user} / {login.password}")
    print(f"Forms may read files in {Settings.from_environment().imports}")


def up() -> None:
    """Start Postgres and Airflow, and print the address and login."""
    print_login(start_all())


def down() -> None:
    """Stop Airflow and the embedded Postgres. All data stays."""
    local_airflow().stop()
    EmbeddedPostgres(Settings.from_environment().home).stop()
    log.info("Stopped.")


def status(
    passwords: Annotated[bool, Option("--passwords", help="Show the embedded servers' passwords too.")] = False,
) -> None:
    """Show what is running and where. Starts nothing, and marks runs whose process has died as failed."""
    from taxo_platform.store.database import Database

    settings, airflow = Settings.from_environment(), local_airflow()
    postgres, rows = EmbeddedPostgres(settings.home), [("home", "", str(settings.home))]
    if settings.database_url:
        rows.append(("store", "running", str(Database(settings.database_url))))
    if postgres.running():
        address = postgres.url().replace("+psycopg", "")
        rows.append(("postgres", "running", address if passwords else str(Database(address))))
    else:
        rows.append(("postgres", "stopped", ""))
    if airflow.running():
        logins = ", ".join(f"{login.user} / {login.password}" for login in (airflow.login, airflow.viewer_login))
        rows.append(("airflow", "running", airflow.login.address + (f" ({logins})" if passwords else "")))
    else:
        rows.append(("airflow", "stopped", ""))
    if settings.database_url or postgres.running():
        with workspace() as opened:
            if closed := opened.tidy():
                log.info("Runs whose process had died, and that are now marked as failed: %d", closed)
    show(Table(("part", "state", "address"), rows))


def sql(query: Annotated[str, Argument(help="Schema taxo is on the search path.")], output: Output = None) -> None:
    """Query the store."""
    with workspace() as opened:
        show(opened.sql(query), output)

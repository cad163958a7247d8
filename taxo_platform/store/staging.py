"""Tables in which a run's results wait for their checks, unseen by readers."""

from sqlalchemy import Connection

from taxo_platform.store.database import run

SCHEMA = "taxo_staging"


def staged_table(run_id: int, part: str) -> str:
    return f"{SCHEMA}.run_{run_id:d}_{part}"


def create_staged(connection: Connection, run_id: int, part: str, columns: str) -> str:
    table = staged_table(run_id, part)
    run(connection, f"CREATE UNLOGGED TABLE {table} ({columns})")
    return table


def drop_staged(connection: Connection, run_id: int) -> None:
    query = "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = :schema AND starts_with(tablename, :run)"
    for name in run(connection, query, schema=SCHEMA, run=f"run_{run_id}_").scalars().all():
        run(connection, f"DROP TABLE {SCHEMA}.{name}")

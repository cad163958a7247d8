"""Runs, with their metrics, checks and alerts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb
from sqlalchemy import Connection

from taxo_platform.domain.checks import CheckResult
from taxo_platform.store.database import OutageError, copy_rows, run
from taxo_platform.store.locks import Lock, lock
from taxo_platform.store.staging import drop_staged

_CUT_OFF = "The connection to the database was lost during the run, so nothing was published. Run it again."


@dataclass(frozen=True)
class Origin:
    """The Airflow task that asked for a run, if one did."""

    dag_id: str | None = None
    dag_run_id: str | None = None
    task_id: str | None = None


def begin(
    connection: Connection,
    step: str,
    taxonomy: str | None,
    inputs: Mapping[str, object],
    seed: int | None,
    origin: Origin,
) -> int:
    """The connection keeps a lock for as long as it is open, which shows that the run is alive."""
    if taxonomy:
        # The other side of `hold_off`.
        lock(connection, Lock.MIGRATION, taxonomy, shared=True)
    run_id: int = run(
        connection,
        """INSERT INTO taxo_store.runs (step, taxonomy, inputs, seed, dag_id, dag_run_id, task_id)
           VALUES (:step, :taxonomy, :inputs, :seed, :dag_id, :dag_run_id, :task_id) RETURNING id""",
        step=step,
        taxonomy=taxonomy,
        inputs=Jsonb(inputs),
        seed=seed,
        **asdict(origin),
    ).scalar_one()
    run(connection, f"SELECT pg_advisory_lock({Lock.RUN.value}, CAST(:id AS integer))", id=run_id)
    return run_id


def require_alive(connection: Connection, run_id: int) -> None:
    """A run that has lost its lock may have lost its staged rows too: a crash of the server empties those tables."""
    query = f"SELECT pg_try_advisory_xact_lock({Lock.RUN.value}, CAST(:id AS integer))"
    if run(connection, query, id=run_id).scalar_one():
        raise OutageError(_CUT_OFF)


def finish(connection: Connection, run_id: int, facts: Mapping[str, Any], error: str | None = None) -> None:
    ended = run(
        connection,
        """UPDATE taxo_store.runs
           SET status = :status, error = :error, finished_at = clock_timestamp(), inputs = inputs || :inputs,
               release = :release, model_id = :model_id, model = :model, model_revision = :model_revision
           WHERE id = :id AND status = 'running'""",
        id=run_id,
        status="succeeded" if error is None else "failed",
        error=error,
        **{**facts, "inputs": Jsonb(facts["inputs"])},
    )
    if error is None and not ended.rowcount:
        raise OutageError(_CUT_OFF)
    drop_staged(connection, run_id)


def fail_abandoned(connection: Connection) -> int:
    """Close the runs whose process has died. Gives how many there were."""
    abandoned = run(
        connection,
        f"""WITH running AS MATERIALIZED (SELECT id FROM taxo_store.runs WHERE status = 'running')
            UPDATE taxo_store.runs SET status = 'failed', error = 'The run was interrupted.'
            WHERE status = 'running' AND id IN (
                SELECT id FROM running WHERE pg_try_advisory_xact_lock({Lock.RUN.value}, CAST(id AS integer))
            ) RETURNING id""",
    )
    for run_id in (ids := abandoned.scalars().all()):
        drop_staged(connection, run_id)
    return len(ids)


def hold_off(connection: Connection, taxonomy: str) -> list[str]:
    """Keep runs on the taxonomy from starting until the transaction ends. Gives the steps that are running."""
    lock(connection, Lock.MIGRATION, taxonomy)
    query = "SELECT DISTINCT step FROM taxo_store.runs WHERE status = 'running' AND taxonomy = :taxonomy ORDER BY 1"
    return list(run(connection, query, taxonomy=taxonomy).scalars())


def busy_since(connection: Connection) -> datetime:
    """When the oldest running run began, or else now."""
    query = "SELECT coalesce(min(started_at), now()) FROM taxo_store.runs WHERE status = 'running'"
    return run(connection, query).scalar_one()


def succeeded_for(connection: Connection, origin: Origin, step: str, taxonomy: str | None) -> int | None:
    return run(
        connection,
        """SELECT max(id) FROM taxo_store.runs
           WHERE (dag_id, dag_run_id, task_id, step, status) = (:dag_id, :dag_run_id, :task_id, :step, 'succeeded')
             AND (taxonomy = :taxonomy) IS NOT FALSE""",
        taxonomy=taxonomy,
        step=step,
        **asdict(origin),
    ).scalar()


def has_succeeded(connection: Connection, step: str, taxonomy: str, release: int) -> bool:
    query = """SELECT EXISTS (SELECT FROM taxo_store.runs
               WHERE (step, taxonomy, release, status) = (:step, :taxonomy, :release, 'succeeded'))"""
    return run(connection, query, step=step, taxonomy=taxonomy, release=release).scalar_one()


def add_metrics(
    connection: Connection, run_id: int, figures: Mapping[str, float], curves: Mapping[str, Mapping[int, float]]
) -> None:
    rows: list[Sequence[object]] = [(run_id, name, None, float(value)) for name, value in figures.items()]
    rows += [(run_id, name, at, float(value)) for name, curve in curves.items() for at, value in curve.items()]
    types = {"run_id": "int8", "name": "text", "point": "int4", "value": "float8"}
    copy_rows(connection, "taxo_store.metrics", types, rows)


def metrics_of(connection: Connection, run_id: int) -> dict[str, float]:
    query = "SELECT name, value FROM taxo_store.metrics WHERE run_id = :id AND point IS NULL"
    return {row.name: row.value for row in run(connection, query, id=run_id)}


def add_checks(connection: Connection, run_id: int, results: Iterable[CheckResult]) -> None:
    types = {"run_id": "int8", "suite": "text", "name": "text", "status": "text"}
    rows = ((run_id, r.suite, r.name, r.status, r.failures, list(r.sample)) for r in results)
    copy_rows(connection, "taxo_store.checks", types | {"failures": "int4", "sample": "jsonb"}, rows)


def add_alert(connection: Connection, run_id: int, kind: str, message: str) -> None:
    statement = "INSERT INTO taxo_store.alerts (run_id, kind, message) VALUES (:id, :kind, :message)"
    run(connection, statement, id=run_id, kind=kind, message=message)


def take_alert(connection: Connection) -> tuple[str, str, str] | None:
    """The oldest unsent alert's taxonomy, kind and message. It counts as sent if the transaction commits."""
    taken = run(
        connection,
        """UPDATE taxo_store.alerts a SET sent_at = now() FROM taxo_store.runs r
           WHERE r.id = a.run_id AND a.id = (
               SELECT id FROM taxo_store.alerts WHERE sent_at IS NULL ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
           ) RETURNING r.taxonomy, a.kind, a.message""",
    ).first()
    return (taken.taxonomy, taken.kind, taken.message) if taken else None

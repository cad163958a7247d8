"""Routes for releases and runs, which are queries on the public views."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from taxo_platform.steps.browse import Record
from taxo_platform.web.common import Limit, Offset, Opened, Text

routes = APIRouter()

_RUNS_SHOWN = 300


@routes.get("/releases")
def releases(taxonomy: Text, workspace: Opened) -> list[Record]:
    query = """SELECT release, status, version, format, concepts, created_at,
                      (SELECT jsonb_object_agg(kind, changes) FROM (
                           SELECT kind, count(*) AS changes FROM taxo.changes c
                           WHERE (c.taxonomy, c.release) = (r.taxonomy, r.release) GROUP BY kind
                       ) counted) AS changes
               FROM taxo.releases r WHERE taxonomy = %s ORDER BY release DESC"""
    return workspace.sql(query, [taxonomy]).records()


@routes.get("/changes")
def changes(
    taxonomy: Text,
    release: Annotated[int, Query(ge=1, lt=2**31)],
    kind: Text,
    workspace: Opened,
    limit: Limit = 200,
    offset: Offset = 0,
) -> list[Record]:
    """A move is told in labels, as the two releases have them."""
    labels = """CASE WHEN kind = 'moved' THEN (
                    SELECT string_agg(p.label, ', ') FROM taxo.release_concepts p
                    WHERE (p.taxonomy, p.release) = (c.taxonomy, c.release - {back})
                      AND p.id = ANY(string_to_array(c.{side}, '|'))
                ) ELSE c.{side} END AS {side}"""
    query = f"""SELECT id, label, {labels.format(side="before", back=1)}, {labels.format(side="after", back=0)}
                FROM (SELECT * FROM taxo.changes WHERE (taxonomy, release, kind) = (%s, %s, %s)
                      ORDER BY lower(label), id LIMIT %s OFFSET %s) c ORDER BY lower(label), id"""
    return workspace.sql(query, [taxonomy, release, kind, limit, offset]).records()


@routes.get("/runs")
def runs(workspace: Opened, taxonomy: Text | None = None) -> list[Record]:
    query = """SELECT id, step, status, started_at, seconds, release, model, dag_id, dag_run_id, error,
                      (SELECT count(*) FROM taxo.checks c WHERE c.run_id = r.id AND NOT passed) AS faults,
                      (SELECT jsonb_object_agg(name, value) FROM taxo.metrics m
                       WHERE m.run_id = r.id AND point IS NULL) AS metrics
               FROM taxo.runs r WHERE taxonomy IS NOT DISTINCT FROM %s ORDER BY id DESC LIMIT %s"""
    return workspace.sql(query, [taxonomy, _RUNS_SHOWN]).records()


@routes.get("/runs/{run_id}")
def run(run_id: Annotated[int, Path(ge=1, lt=2**63)], workspace: Opened) -> Record:
    curves = """SELECT name, jsonb_agg(jsonb_build_array(point, value) ORDER BY point) AS points FROM taxo.metrics
                WHERE run_id = %s AND point IS NOT NULL GROUP BY name ORDER BY name"""
    checks = "SELECT suite, name, status, failures, sample FROM taxo.checks WHERE run_id = %s ORDER BY passed, name"
    return {
        "curves": {curve["name"]: curve["points"] for curve in workspace.sql(curves, [run_id]).records()},
        "checks": workspace.sql(checks, [run_id]).records(),
    }

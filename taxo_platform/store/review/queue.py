"""The proposals that a curator lists, counts and looks at."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection

from taxo_platform.domain.decisions import AUTOMATIC, IN_BULK
from taxo_platform.domain.queue import Selection
from taxo_platform.domain.table import Table
from taxo_platform.store.database import run

_CONDITIONS = {
    "kind": "p.kind = :kind",
    "run": "p.run_id = CAST(:run AS numeric)",
    "above": "p.confidence >= :above",
    "below": "p.confidence <= :below",
    "text": "strpos(replace(lower(p.label), '_', ' '), replace(lower(:text), '_', ' ')) > 0",
    "through": "p.id <= CAST(:through AS numeric)",
    "branch": """(p.parent_id IN (SELECT id FROM branch) OR p.concept_id IN (SELECT id FROM branch)
                  OR 'proposal:' || p.id IN (SELECT id FROM branch))""",
}
_ORDERS = {
    "surest": "p.confidence DESC, p.id",
    "least-sure": "p.confidence, p.id DESC",
    "oldest": "p.id",
    "newest": "p.id DESC",
    "label": "lower(p.label), p.id",
    "shortest": "length(p.label), p.id",
    "kind": "p.kind, p.confidence DESC, p.id",
    "parent": "CAST(p.alternatives -> 0 -> 'path' AS text), p.parent_id, p.confidence DESC, p.id",
}
# A proposal that hangs under another proposal is in that one's branch.
_BRANCH = """WITH RECURSIVE branch(id) AS (
                 SELECT * FROM taxo_store.branch(:taxonomy, :branch)
                 UNION
                 SELECT 'proposal:' || q.id FROM branch b
                 JOIN taxo_store.proposals q ON q.taxonomy = :taxonomy AND q.parent_id = b.id AND q.kind = 'concept'
             )"""


def page(
    connection: Connection, taxonomy: str | None, selection: Selection, limit: int | None, offset: int = 0
) -> tuple[Table, int]:
    """Some of the selected proposals, as they were accepted if they were, and how many are selected in all."""
    prefix, chosen, values = _selected(taxonomy, selection)
    result = run(
        connection,
        f"""{prefix}
            SELECT p.id, coalesce(a.kind, p.kind) AS kind, coalesce(a.label, p.label) AS label,
                   parents.ids AS parent_id,
                   ARRAY(SELECT taxo_store.label_of(p.taxonomy, unnest(parents.ids))) AS parent_label,
                   p.confidence, p.status, p.duplicate_of, coalesce(a.definition, p.definition) AS definition,
                   coalesce(a.citations, '{{}}') AS references, coalesce(a.concept_id, p.concept_id) AS concept_id,
                   taxo_store.label_of(p.taxonomy, coalesce(a.concept_id, p.concept_id)) AS concept_label, p.relation,
                   p.target_id, taxo_store.label_of(p.taxonomy, p.target_id) AS target_label,
                   p.alternatives -> 0 -> 'path' AS path,
                   jsonb_path_query_array(p.alternatives, '$[1 to last].label') AS alternatives,
                   ARRAY(SELECT taxo_store.label_of(p.taxonomy, unnest(coalesce(a.children, p.children)))) AS children,
                   a.flag, p.generated, p.run_id, (SELECT count(*) FROM {chosen}) AS total
            FROM (SELECT p.id FROM {chosen} ORDER BY {_ORDERS[selection.order]} LIMIT :limit OFFSET :offset) shown
            JOIN taxo_store.proposals p USING (id)
            LEFT JOIN LATERAL (SELECT * FROM taxo_store.accepted WHERE proposal_id = p.id LIMIT 1) a ON true,
            LATERAL (SELECT coalesce(a.parent_ids, array_remove(p.parent_id || p.further_parents, NULL))) parents(ids)
            ORDER BY {_ORDERS[selection.order]}""",
        **values,
        limit=limit,
        offset=offset,
    )
    columns, rows = list(result.keys()), result.all()
    return Table(columns[:-1], [row[:-1] for row in rows]), rows[0].total if rows else 0


def ids(connection: Connection, taxonomy: str, selection: Selection) -> list[int]:
    """The surest first, so that of two edges which would close a cycle, the surer is accepted."""
    prefix, chosen, values = _selected(taxonomy, selection)
    return list(run(connection, f"{prefix} SELECT p.id FROM {chosen} ORDER BY {_ORDERS['surest']}", **values).scalars())


def forecast(connection: Connection, taxonomy: str, selection: Selection) -> dict[str, Any]:
    """What accepting the selection would give, by the model's confidences and by what curators did with their like."""
    prefix, chosen, values = _selected(taxonomy, selection)
    expected = run(
        connection,
        f"""{prefix} SELECT count(*) AS proposals, count(*) FILTER (WHERE p.duplicate_of <> '{{}}') AS duplicates,
                            avg(p.confidence) FILTER (WHERE p.duplicate_of = '{{}}') AS expected_precision,
                            max(p.id) AS through
                     FROM {chosen}""",
        **values,
    )
    # What was itself accepted unseen says nothing of precision.
    observed = run(
        connection,
        """SELECT count(*) AS reviewed,
                  avg(CAST(d.verdict = 'accept' AND d.kind = p.kind
                           AND (p.parent_id IS NULL OR d.parent_ids && ARRAY[p.parent_id, q.new_id]) AS integer)
                  )::float AS observed_precision
           FROM taxo_store.proposals p
           LEFT JOIN taxo_store.proposals q
               ON q.id = CAST(substring(p.parent_id, '^proposal:([0-9]{1,18})$') AS bigint),
           LATERAL (SELECT * FROM taxo_store.decisions WHERE proposal_id = p.id ORDER BY id DESC LIMIT 1) d
           WHERE p.taxonomy = :taxonomy AND p.status IN ('accepted', 'rejected') AND p.confidence >= :above
             AND p.duplicate_of = '{}' AND d.curator <> :automatic AND NOT starts_with(d.reason, :bulk)""",
        taxonomy=taxonomy,
        above=selection.above or 0,
        automatic=AUTOMATIC,
        bulk=IN_BULK,
    )
    return expected.one()._asdict() | observed.one()._asdict()


def tally(connection: Connection, taxonomy: str | None) -> list[dict[str, Any]]:
    """How many proposals there are of each run, kind and status."""
    rows = run(
        connection,
        f"""SELECT n.*, r.step, r.started_at FROM (
                SELECT run_id, kind, status, count(*) AS proposals FROM taxo_store.proposals
                WHERE {_of(taxonomy)} AND status IN ('open', 'accepted', 'rejected') GROUP BY 1, 2, 3
                UNION ALL
                SELECT p.run_id, p.kind, 'flagged', count(*)
                FROM taxo_store.accepted a JOIN taxo_store.proposals p ON p.id = a.proposal_id
                WHERE a.taxonomy = :taxonomy AND a.flag IS NOT NULL GROUP BY 1, 2
            ) n JOIN taxo_store.runs r ON r.id = n.run_id ORDER BY run_id DESC""",
        taxonomy=taxonomy,
    )
    return [row._asdict() for row in rows]


def details(connection: Connection, proposal_id: int) -> dict[str, Any]:
    """What a proposal has beside its change: its ranking, its evidence and the decisions on it."""
    row = run(
        connection,
        """SELECT p.label AS proposed_label, p.context, p.confidence, p.generated, p.alternatives, p.evidence, p.run_id,
                  r.step, r.model, r.release,
                  ARRAY(SELECT jsonb_build_object('verdict', verdict, 'curator', curator, 'reason', reason,
                                                  'release', release, 'decided_at', decided_at)
                        FROM taxo_store.decisions WHERE proposal_id = p.id ORDER BY id) AS decisions
           FROM taxo_store.proposals p JOIN taxo_store.runs r ON r.id = p.scored_by WHERE p.id = :id""",
        id=proposal_id,
    )
    return row.one()._asdict()


def _of(taxonomy: str | None) -> str:
    return "taxonomy = :taxonomy" if taxonomy else "taxonomy IS NULL"


def _selected(taxonomy: str | None, selection: Selection) -> tuple[str, str, dict[str, Any]]:
    """What a query starts with, what follows its FROM, and their values."""
    values = asdict(selection) | {"taxonomy": taxonomy}
    status = "p.status = :status"
    if selection.status == "flagged":
        status = "p.id IN (SELECT proposal_id FROM taxo_store.accepted WHERE taxonomy = :taxonomy AND flag IS NOT NULL)"
    given = [condition for name, condition in _CONDITIONS.items() if values[name] is not None]
    chosen = f"taxo_store.proposals p WHERE {' AND '.join([f'p.{_of(taxonomy)}', status, *given])}"
    return _BRANCH if selection.branch is not None else "", chosen, values

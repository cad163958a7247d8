"""Staging a run's proposals, lot by lot."""

import json
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection

from taxo_platform.domain.proposals import Proposal
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.embeddings import text_key
from taxo_platform.store.staging import create_staged, staged_table

_TYPES = {
    **dict.fromkeys(("id", "run_id", "scored_by"), "int8"),
    **dict.fromkeys(("taxonomy", "kind", "term_id", "label", "definition", "context"), "text"),
    **dict.fromkeys(("parent_id", "concept_id", "relation", "target_id"), "text"),
    **dict.fromkeys(("further_parents", "children", "duplicate_of"), "text[]"),
    **dict.fromkeys(("alternatives", "evidence"), "jsonb"),
    "fingerprint": "uuid",
    "confidence": "float8",
    "generated": "bool",
}


def new_ids(connection: Connection, count: int) -> list[int]:
    query = "SELECT nextval('taxo_store.proposals_id_seq') FROM generate_series(1, :count)"
    return list(run(connection, query, count=count).scalars())


def begin(connection: Connection, run_id: int) -> None:
    create_staged(connection, run_id, "proposals", "LIKE taxo_store.proposals INCLUDING DEFAULTS")
    create_staged(connection, run_id, "terms", "term_id text")


def stage(
    connection: Connection, run_id: int, taxonomy: str | None, lot: Mapping[int, Proposal], term_ids: Iterable[str]
) -> None:
    """Write proposals, and beside them the terms that they must account for."""
    rows = (_row(proposal, id_, run_id, taxonomy) for id_, proposal in lot.items())
    copy_rows(connection, staged_table(run_id, "proposals"), _TYPES, rows)
    copy_rows(connection, staged_table(run_id, "terms"), {"term_id": "text"}, zip(term_ids))


def close(connection: Connection, run_id: int) -> tuple[dict[str, str], dict[str, float]]:
    """The tables to check, and the batch's figures."""
    batch, terms = staged_table(run_id, "proposals"), staged_table(run_id, "terms")
    run(connection, f"ANALYZE {batch} (id, taxonomy, term_id, parent_id, fingerprint), {terms}")
    figures = run(
        connection,
        f"""SELECT count(*) AS proposals, count(*) FILTER (WHERE duplicate_of <> '{{}}') AS duplicates,
                   avg(confidence) AS mean_confidence FROM {batch}""",
    ).one()
    return {"proposals": batch, "terms": terms}, {k: v for k, v in figures._asdict().items() if v is not None}


def free_to_go_together(connection: Connection, taxonomy: str) -> set[int]:
    """The open proposals whose runs let a term go under another new term."""
    query = """SELECT p.id FROM taxo_store.proposals p JOIN taxo_store.runs r ON r.id = p.run_id
               WHERE p.taxonomy = :taxonomy AND p.status = 'open' AND r.step IN ('place', 'extract')
                 AND r.inputs -> 'existing_only' IS DISTINCT FROM 'true'"""
    return set(run(connection, query, taxonomy=taxonomy).scalars())


def _row(proposal: Proposal, id_: int, run_id: int, taxonomy: str | None) -> Sequence[object]:
    term = proposal.term
    ranked = [
        {"id": a.id, "label": a.label, "confidence": a.confidence, "path": a.path, "siblings": a.siblings}
        for a in proposal.alternatives
    ]
    values = {
        "id": id_,
        "run_id": run_id,
        "scored_by": run_id,
        "taxonomy": taxonomy,
        "kind": proposal.kind,
        "fingerprint": text_key(json.dumps([proposal.kind, *_question(proposal, taxonomy)])),
        "term_id": term.id,
        "label": term.label,
        "definition": term.definition,
        "context": term.context,
        "parent_id": ranked[0]["id"] if ranked else None,
        "further_parents": list(proposal.further_parents),
        "children": list(proposal.children),
        "concept_id": proposal.concept_id,
        "relation": proposal.relation,
        "target_id": proposal.target_id,
        "duplicate_of": list(proposal.duplicate_of),
        "confidence": proposal.confidence,
        "generated": proposal.generated,
        "alternatives": ranked,
        "evidence": dict(proposal.evidence),
    }
    return [values[column] for column in _TYPES]


def _question(proposal: Proposal, taxonomy: str | None) -> Sequence[object]:
    """What is the same when a proposal is asked for again."""
    term = proposal.term
    if proposal.concept_id is None:
        # Outside a taxonomy, a term is the same question only in the same class.
        scope = "" if taxonomy else proposal.evidence.get("class", "")
        return term.label, term.definition, term.context, proposal.generated, scope
    parent = proposal.alternatives[0].id if proposal.alternatives else None
    name = term.label if proposal.kind == "synonym" else None
    return proposal.concept_id, proposal.relation, proposal.target_id, parent, name

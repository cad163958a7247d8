"""Finding the staged proposals that a curator has decided on before."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from sqlalchemy import Connection, text

from taxo_platform.domain.text import name_key
from taxo_platform.store.database import run

_PARTS = """p.id, p.kind, p.label, p.definition, p.context, p.concept_id, p.parent_id, p.relation, p.target_id,
            CASE WHEN p.taxonomy IS NULL THEN p.evidence ->> 'class' END AS scope"""
_LOT = 20_000


def decided_before(connection: Connection, batch: str, taxonomy: str | None) -> dict[int, int]:
    """For each such staged id, the accepted or rejected proposal that stands for it."""
    earlier = run(
        connection,
        f"""SELECT {_PARTS}, p.status, a.label AS accepted_label
            FROM taxo_store.proposals p LEFT JOIN taxo_store.accepted a ON a.proposal_id = p.id
            WHERE p.taxonomy {"= :taxonomy" if taxonomy else "IS NULL"} AND p.status IN ('accepted', 'rejected')
              AND p.kind IN (SELECT DISTINCT kind FROM {batch})
            ORDER BY p.status, p.id DESC""",
        taxonomy=taxonomy,
    )
    decided = defaultdict(list)
    for row in earlier:
        for label in {row.label, row.accepted_label or row.label}:
            decided[_question(row, label)].append(row)
    if not decided:
        return {}
    repeats = {}
    for new in connection.execute(text(f"SELECT {_PARTS} FROM {batch} p"), execution_options={"yield_per": _LOT}):
        if same := next((old for old in decided.get(_question(new, new.label), ()) if not _homonyms(old, new)), None):
            repeats[new.id] = same.id
    return repeats


def _question(row: Any, label: str) -> Hashable:
    match row.kind:
        case "concept":
            return row.kind, name_key(label), row.scope
        case "type":
            return row.kind, name_key(label), row.context
        case "synonym":
            return row.kind, name_key(label), row.concept_id
        case "merge":
            return row.kind, frozenset((row.concept_id, row.target_id))
        case "obsoletion":
            return row.kind, row.concept_id
        case "relation":
            return row.kind, row.concept_id, row.relation, row.target_id
    return row.kind, row.concept_id, row.parent_id


def _homonyms(old: Any, new: Any) -> bool:
    """An accepted label may be wanted again in another sense. A rejected one is unwanted in any."""
    if (old.kind, old.status) != ("concept", "accepted") or new.parent_id is None:
        return False
    pairs = ((old.definition, new.definition), (old.context, new.context))
    return any(before and now and name_key(before) != name_key(now) for before, now in pairs)

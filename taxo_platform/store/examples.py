"""The typed examples that a taxonomy holds: from its dumps, and from curators' decisions."""

from sqlalchemy import Connection

from taxo_platform.store.database import run

_PER_TYPE = 5000


def held(connection: Connection, taxonomy: str) -> list[tuple[str, str, list[str]]]:
    """Label, context and types, in a fixed order. A dump may have millions of one type, of which a sample will do."""
    rows = run(
        connection,
        """SELECT label, context, type_ids FROM taxo_store.accepted_types WHERE taxonomy = :taxonomy
           UNION ALL
           SELECT label, '', type_ids FROM (
               SELECT label, type_ids, row_number() OVER (PARTITION BY type_ids[1] ORDER BY hashtext(id), id) AS turn
               FROM taxo_store.examples WHERE taxonomy = :taxonomy
           ) ranked WHERE turn <= :most
           ORDER BY 1, 2, 3""",
        taxonomy=taxonomy,
        most=_PER_TYPE,
    )
    return [(row.label, row.context, row.type_ids) for row in rows]

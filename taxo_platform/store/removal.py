"""Taking things out of the store: a whole taxonomy, old models, and vectors that nothing needs."""

from datetime import timedelta

from sqlalchemy import Connection, text

from taxo_platform.domain.text import described, spoken
from taxo_platform.store import search, tables
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.embeddings import text_key
from taxo_platform.store.locks import Lock, lock

_TEXTS_PER_LOT = 20_000
# A held release counts as well: its rows have no end either.
_WORDINGS = """SELECT label, definition FROM taxo_store.concept_versions v
               JOIN taxo_store.taxonomies t ON t.name = v.taxonomy AND (v.until IS NULL OR v.until > t.release)
               WHERE NOT obsolete AND NOT external
               UNION ALL SELECT label, definition FROM taxo_store.accepted
               UNION ALL SELECT label, definition FROM taxo_store.proposals WHERE status = 'open'"""
_UNUSED = "taxo_store.embeddings e WHERE NOT EXISTS (SELECT FROM needed n WHERE n.text_key = e.text_key)"


def holdings(connection: Connection, taxonomy: str) -> dict[str, int]:
    counted = {
        "releases": "releases WHERE",
        "proposals": "proposals WHERE",
        "decisions": "decisions WHERE",
        "models": "models WHERE name IS NULL AND",
        "pretrained adapters": "models WHERE name IS NOT NULL AND",
    }
    return {
        what: run(connection, f"SELECT count(*) FROM taxo.{rows} taxonomy = :name", name=taxonomy).scalar_one()
        for what, rows in counted.items()
    }


def delete_taxonomy(connection: Connection, taxonomy: str) -> list[str]:
    """Gives the folders of the model store that belonged to it."""
    for kind in (Lock.RELEASES, Lock.PROPOSALS, Lock.EMBEDDINGS):
        lock(connection, kind, taxonomy)
    query = """SELECT folder FROM taxo_store.models WHERE taxonomy = :name UNION ALL
               SELECT 'exports/run-' || id FROM taxo_store.runs WHERE taxonomy = :name AND step = 'export'"""
    folders = list(run(connection, query, name=taxonomy).scalars())
    owned = [table for table in reversed(tables.in_order(connection)) if "taxonomy" in table.columns]
    # The large tables have no foreign keys. They go first, since from the decisions on all curators have to wait.
    tied = {name for table in owned if table.refers_to for name in (table.name, *table.refers_to)}
    for table in owned:
        if table.name not in tied:
            run(connection, f"DELETE FROM {table.name} WHERE taxonomy = :name", name=taxonomy)
    _delete_decisions(connection, taxonomy)
    for table in owned:
        if table.name in tied:
            run(connection, f"DELETE FROM {table.name} WHERE taxonomy = :name", name=taxonomy)
    run(connection, "DELETE FROM taxo_store.taxonomies WHERE name = :name", name=taxonomy)
    search.drop(connection, taxonomy)
    return folders


def delete_old_models(connection: Connection, taxonomy: str, keep: int, unused_for: timedelta) -> list[str]:
    """Gives their folders. The newest adapter of a name stays, and so does a model that ranked an open proposal."""
    statement = """
        DELETE FROM taxo_store.models m USING (
            SELECT id, row_number() OVER (
                PARTITION BY effort, method, name, CASE WHEN name IS NOT NULL THEN language_model END ORDER BY id DESC
            ) AS age FROM taxo_store.models WHERE taxonomy = :taxonomy AND NOT active
        ) ranked
        WHERE m.id = ranked.id AND age > :keep AND (name IS NULL OR age > 1) AND created_at < now() - :unused_for
          AND NOT EXISTS (
              SELECT FROM taxo_store.runs r WHERE r.model_id = m.id AND (
                  r.finished_at > now() - :unused_for
                  OR r.id IN (SELECT scored_by FROM taxo_store.proposals WHERE taxonomy = :taxonomy AND status = 'open')
              )
          )
        RETURNING folder"""
    return list(run(connection, statement, taxonomy=taxonomy, keep=keep, unused_for=unused_for).scalars())


def delete_unused_embeddings(connection: Connection, *, dry_run: bool) -> tuple[int, int]:
    """Gives their number and size."""
    if not dry_run:
        # A release that arrived meanwhile might count on a vector that is about to go.
        run(connection, "LOCK TABLE taxo_store.taxonomies IN SHARE MODE")
    run(
        connection, "CREATE TEMPORARY TABLE needed ON COMMIT DROP AS SELECT text_key FROM taxo_store.concept_embeddings"
    )
    for lot in connection.execute(text(_WORDINGS).execution_options(yield_per=_TEXTS_PER_LOT)).partitions():
        texts = {form for label, definition in lot for form in (label, spoken(label), described(label, definition))}
        copy_rows(connection, "needed", {"text_key": "uuid"}, zip(map(text_key, texts)))
    run(connection, "ANALYZE needed")
    size = "pg_column_size(embedding) AS bytes"
    unused = f"SELECT {size} FROM {_UNUSED}" if dry_run else f"DELETE FROM {_UNUSED} RETURNING {size}"
    found = run(connection, f"WITH unused AS ({unused}) SELECT count(*), coalesce(sum(bytes), 0) FROM unused").one()
    return found[0], found[1]


def _delete_decisions(connection: Connection, taxonomy: str) -> None:
    """No other session ever sees the trigger switched off."""
    run(connection, "ALTER TABLE taxo_store.decisions DISABLE TRIGGER append_only")
    statement = """DELETE FROM taxo_store.decisions d USING taxo_store.proposals p
                   WHERE p.id = d.proposal_id AND p.taxonomy = :name"""
    run(connection, statement, name=taxonomy)
    run(connection, "ALTER TABLE taxo_store.decisions ENABLE TRIGGER append_only")

"""The store's tables as Postgres's catalogue describes them, so that a new one needs no mention anywhere else."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

from sqlalchemy import Connection

from taxo_platform.store.database import run


@dataclass(frozen=True)
class StoreTable:
    name: str
    columns: list[str]
    # The columns that a sequence numbers.
    counted: list[str]
    has_vectors: bool
    refers_to: list[str]


def in_order(connection: Connection) -> list[StoreTable]:
    """Each after those that it refers to. Staged rows, search indexes and users' own tables are not among them."""
    rows = run(
        connection,
        """WITH own AS MATERIALIZED (
               SELECT c.oid, format('%I.%I', n.nspname, c.relname) AS name
               FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
               WHERE c.relkind = 'r' AND (n.nspname = 'taxo_store' AND c.relname <> 'version'
                                          OR n.nspname = 'taxo' AND c.relname = 'inbox')
           )
           SELECT t.name, array_agg(CAST(attname AS text) ORDER BY attnum),
                  coalesce(array_agg(CAST(attname AS text))
                           FILTER (WHERE pg_get_serial_sequence(t.name, attname) IS NOT NULL), '{}'),
                  bool_or(typname = 'halfvec'),
                  ARRAY(SELECT other.name FROM pg_constraint JOIN own other ON other.oid = confrelid
                        WHERE conrelid = t.oid AND confrelid <> t.oid)
           FROM own t JOIN pg_attribute ON attrelid = t.oid JOIN pg_type y ON y.oid = atttypid
           WHERE attnum > 0 AND NOT attisdropped AND attgenerated = ''
           GROUP BY t.oid, t.name ORDER BY t.name""",
    )
    tables = {row.name: StoreTable(*row) for row in rows}
    order = TopologicalSorter({name: table.refers_to for name, table in tables.items()}).static_order()
    return [tables[name] for name in order]

"""Bringing a store up to this version's schema."""

from sqlalchemy import Connection, exc

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.settings import bundled
from taxo_platform.store.database import Database, first_line, run
from taxo_platform.store.locks import Lock, lock


def migrate(database: Database) -> None:
    known = known_revisions()
    with database.transaction() as connection:
        if _only_reads(connection):
            return
        # Looking first spares every command the import of Alembic.
        current = revision(connection)
        if current == known[-1]:
            return
        if current is not None and current not in known:
            raise UnavailableError(f"The store at {database} was written by a newer Taxo Platform. Upgrade.")
        lock(connection, Lock.MIGRATION)
        try:
            upgrade(connection)
        except (exc.ProgrammingError, exc.NotSupportedError, exc.InternalError) as error:
            raise UnavailableError(
                f"The store cannot be set up in {database}: {first_line(error)}. It needs Postgres 16 or "
                "later with pgvector 0.7 or later, and the right to create schemas."
            ) from None


def known_revisions() -> list[str]:
    return sorted(path.parent.name.split("_")[0] for path in bundled("sql").glob("*/revision.py"))


def revision(connection: Connection) -> str | None:
    exists = "SELECT FROM pg_tables WHERE schemaname = 'taxo_store' AND tablename = 'version'"
    if not run(connection, f"SELECT EXISTS ({exists})").scalar():
        return None
    return run(connection, "SELECT version_num FROM taxo_store.version").scalar()


def rebuild(connection: Connection, target: str) -> None:
    """Set the store up anew at a revision, without its content."""
    run(connection, "DROP SCHEMA IF EXISTS taxo, taxo_store, taxo_staging, taxo_search CASCADE")
    upgrade(connection, target)


def upgrade(connection: Connection, target: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    scripts = str(bundled("sql")).replace("%", "%%")
    config.set_main_option("script_location", scripts)
    config.set_main_option("path_separator", "newline")
    folders = sorted(str(path.parent).replace("%", "%%") for path in bundled("sql").glob("*/revision.py"))
    config.set_main_option("version_locations", "\n".join(folders))
    run(connection, "CREATE SCHEMA IF NOT EXISTS taxo_store")
    command.upgrade(config, target)


def _only_reads(connection: Connection) -> bool:
    """An analyst's role sees the views, and nothing behind them."""
    query = "SELECT NOT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = 'taxo_store'"
    return bool(run(connection, query).scalar())

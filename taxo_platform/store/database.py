"""Connections to the store, and the few ways in which they are used."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from sqlalchemy import URL, Connection, CursorResult, create_engine, event, exc, make_url, text

from taxo_platform.domain.errors import InputError, UnavailableError
from taxo_platform.domain.table import Table

# A machine that vanishes closes no connection. With these, either end notices within two minutes and not two hours,
# and the server frees the locks of a worker that is gone.
_KEEPALIVES = {"keepalives_idle": "60", "keepalives_interval": "10", "keepalives_count": "6"}
_CLIENT_SETTINGS = {"connect_timeout": "10", **_KEEPALIVES}
# A run's lock lives in a session that says nothing for as long as the run takes.
_SESSION_SETTINGS = {"idle_session_timeout": "0"} | {f"tcp_{name}": value for name, value in _KEEPALIVES.items()}


class OutageError(UnavailableError):
    """The database went away. Unlike other failures, this one may well be over at the next try."""


class Database:
    def __init__(self, address: str) -> None:
        self.url = _parsed(address)
        self._engine = create_engine(self.url, pool_pre_ping=True)
        event.listen(self._engine, "connect", _set_up_session)

    def __str__(self) -> str:
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.OperationalError, psycopg.OperationalError) as error:
            raise OutageError(
                f"The database at {self} cannot be used: {first_line(error)}. Check that it is running, "
                "and check TAXO_DATABASE_URL if you set it."
            ) from None
        except exc.ProgrammingError as error:
            if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
                raise
            raise UnavailableError(
                f"This role may not do that in {self}: {first_line(error)}. Connect as the store's owner."
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.begin():
            yield connection

    def query(self, statement: str, parameters: Sequence[object] | None = None) -> Table:
        """Run a user's statement as it is written, with the views of schema taxo in reach."""
        with self.transaction() as connection:
            run(connection, "SELECT set_config('search_path', 'taxo, ' || current_setting('search_path'), true)")
            with cursor(connection) as results:
                try:
                    results.execute(statement, parameters)
                except psycopg.Error as error:
                    if results.connection.broken:
                        raise
                    raise InputError(f"The query failed: {str(error).strip()}") from None
                while results.nextset():
                    pass
                if results.description is None:
                    return Table(["status"], [[results.statusmessage]])
                return Table([column.name for column in results.description], results.fetchall())

    def close(self) -> None:
        self._engine.dispose()


def run(connection: Connection, statement: str, **parameters: Any) -> CursorResult[*tuple[Any, ...]]:
    return connection.execute(text(statement), parameters)


def cursor(connection: Connection, *, binary: bool = False) -> psycopg.Cursor[Any]:
    """The driver's own cursor in the same transaction, for what SQLAlchemy has no words for."""
    return cast(psycopg.Connection[Any], connection.connection.driver_connection).cursor(binary=binary)


def copy_rows(connection: Connection, table: str, types: dict[str, str], rows: Iterable[Sequence[Any]]) -> int:
    """Bulk-load rows whose columns have the given names and Postgres types."""
    with cursor(connection) as loader:
        with loader.copy(f"COPY {table} ({', '.join(types)}) FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(list(types.values()))
            for row in rows:
                copy.write_row(row)
        return loader.rowcount


def first_line(error: Exception) -> str:
    return str(getattr(error, "orig", error)).strip().splitlines()[0].rstrip(".")


def _set_up_session(connection: psycopg.Connection[Any], _: object) -> None:
    connection.execute("; ".join(f"SET {name} = {value}" for name, value in _SESSION_SETTINGS.items()))
    connection.commit()


def _parsed(address: str) -> URL:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError("TAXO_DATABASE_URL must look like postgresql://user:password@host:5432/database.")
    return url.set(drivername="postgresql+psycopg", query={**_CLIENT_SETTINGS, **url.query})

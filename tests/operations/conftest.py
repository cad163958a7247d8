import itertools
import time
from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from benchmarks.proposing import proposal, published
from taxo_platform import Workspace
from taxo_platform.runtime.postgres import EmbeddedPostgres

_databases = itertools.count()


@pytest.fixture
def connect(home, workspace):
    """A session of the test's own, on the shared server."""
    workspace.taxonomies()
    with ExitStack() as sessions:

        def open_session(database="taxo", **options):
            address = EmbeddedPostgres(home).url(database).replace("+psycopg", "")
            return sessions.enter_context(psycopg.connect(address, autocommit=True, **options))

        yield open_session


def _empty_store(home, folder):
    postgres, database = EmbeddedPostgres(home), f"store_{next(_databases)}"
    with psycopg.connect(postgres.url().replace("+psycopg", ""), autocommit=True) as session:
        session.execute(f"CREATE DATABASE {database}")
    return Workspace(folder / database, database_url=postgres.url(database))


@pytest.fixture
def new_store(home, workspace, tmp_path):
    """Gives a workspace with an empty database and model store."""
    workspace.taxonomies()
    with ExitStack() as stores:
        yield lambda: stores.enter_context(_empty_store(home, tmp_path))


@pytest.fixture(scope="session")
def few_animals(animals):
    """Too few to learn from, so that training takes no time."""
    return [c for c in animals if c.id in ("animal", "bird", "fish") or c.id.endswith(("owl", "shark"))]


@pytest.fixture(scope="session")
def zoo_backup(home, workspace, curated, tmp_path_factory):
    workspace.taxonomies()
    folder = tmp_path_factory.mktemp("zoo")
    with _empty_store(home, folder) as store:
        curated(store, "zoo", embedded=True)
        store.backup(folder / "backup.zip")
    return folder / "backup.zip"


@pytest.fixture
def zoo_store(new_store, zoo_backup):
    """Gives a store of its own with the curated taxonomy `zoo`. Restoring is quicker than ingesting."""

    def make():
        store = new_store()
        store.restore(zoo_backup)
        return store

    return make


@pytest.fixture(scope="session")
def curated(as_file, few_animals):
    """Gives a store a taxonomy with two releases, and with an accepted, a rejected and an open proposal."""

    def curate(store, name, *, embedded=False):
        store.ingest(as_file(few_animals[:-1]), name, catch_up=False)
        terms = (proposal(f"{kind} owl", "owl", definition="An owl.") for kind in ("elf", "toy", "pygmy"))
        accepted, rejected, _ = published(store, name, list(terms))
        store.accept(accepted, curator="ada")
        store.reject(rejected, curator="ada", reason="Not a bird.\n\tA toy \\ nothing more.")
        store.ingest(as_file(few_animals), name, catch_up=False)
        store.sql("INSERT INTO taxo.inbox (taxonomy, label) VALUES (%s, 'hawk owl')", [name])
        if embedded:
            store.embed(name)

    return curate


@pytest.fixture
def contents():
    """A digest of each of a store's tables."""

    def digests(store):
        listing = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE starts_with(schemaname, 'taxo')"
        return {
            table: tuple(store.sql(f"SELECT count(*), sum(hashtext(t::text)) FROM {table} t").rows[0])
            for (table,) in store.sql(listing).rows
        }

    return digests


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline, "it did not happen in time"
            time.sleep(0.05)

    return wait


@pytest.fixture
def before_commit(until):
    """Holds every run where it has written all its results, and gives a way to wait until so many stand still."""

    @contextmanager
    def hold(session):
        def reached(*processes):
            def all_wait():
                assert [process.communicate()[1] for process in processes if process.poll() is not None] == []
                return session.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone() == (
                    len(processes),
                )

            until(all_wait)

        with session.transaction():
            # Metrics are the last thing that a run adds.
            session.execute("LOCK TABLE taxo_store.metrics IN SHARE MODE")
            yield reached

    return hold

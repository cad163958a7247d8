"""Real processes, stopped at the worst moment. Tuning that is killed is in tests/steps/test_language_models.py."""

import resource

import psycopg
import pytest

from taxo_platform import Workspace
from taxo_platform.domain.concepts import Concept
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.steps.run import recorded
from taxo_platform.store.database import OutageError

GECKO, NEWT = (Concept(label, label, ("animal",)) for label in ("gecko", "newt"))


@pytest.fixture
def seen(rows, name):
    """All that a reader can see of the taxonomy."""
    views = ("releases", "changes", "expanded_concepts", "expanded_edges", "proposals", "decisions", "models")
    return lambda: {view: rows(f"SELECT t::text FROM {view} t WHERE taxonomy = %s ORDER BY 1", name) for view in views}


@pytest.fixture
def statuses(rows, name):
    query = "SELECT status FROM runs WHERE taxonomy = %s AND step = %s ORDER BY id"
    return lambda step: [status for (status,) in rows(query, name, step)]


@pytest.fixture
def terms(workspace, curated, name, tmp_path):
    """A file of terms for a trained taxonomy. Their vectors are stored, so that no process has to load the encoder."""
    curated(workspace, name, embedded=True)
    (path := tmp_path / "terms.txt").write_text("reef shark\nmarsh owl\n")
    workspace.place(name, path)
    return path


def succeeds(process):
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors


def test_an_ingest_that_is_killed_leaves_the_old_release(
    workspace, taxo, curated, name, as_file, few_animals, connect, before_commit, seen, statuses, rows, until
):
    curated(workspace, name)
    before, source = seen(), as_file([*few_animals, GECKO])
    with before_commit(connect()) as reached:
        reached(process := taxo("ingest", source, "--name", name, "--no-embed", wait=False))
        assert seen() == before and workspace.tidy() == 0
        process.kill()
        process.communicate()
    until(lambda: not rows("SELECT FROM pg_locks WHERE locktype = 'advisory'"))
    assert seen() == before and statuses("ingest")[-1] == "running"

    assert "marked as failed: 1" in taxo("status").stderr
    assert not rows("SELECT FROM pg_tables WHERE schemaname = 'taxo_staging'")
    assert workspace.ingest(source, name, catch_up=False).release.release == 3
    assert statuses("ingest")[2:] == ["failed", "succeeded"] and seen()["decisions"] == before["decisions"]
    assert rows("SELECT kind, id FROM changes WHERE taxonomy = %s AND release = 3", name) == [("added", "gecko")]


def test_a_place_that_is_killed_as_it_publishes_adds_nothing(
    workspace, taxo, terms, name, connect, before_commit, seen, statuses, rows
):
    before = seen()
    with before_commit(connect()) as reached:
        reached(process := taxo("place", name, terms, wait=False))
        assert seen() == before
        process.kill()
        process.communicate()
    assert seen() == before

    workspace.place(name, terms)
    workspace.tidy()
    assert statuses("place")[-2:] == ["failed", "succeeded"] and seen()["decisions"] == before["decisions"]
    sharks = "SELECT status FROM proposals WHERE taxonomy = %s AND label = 'reef shark' ORDER BY id"
    assert rows(sharks, name) == [("superseded",), ("open",)]


def test_two_ingests_and_a_place_at_once_take_turns(
    taxo, terms, name, as_file, few_animals, connect, before_commit, seen, statuses, rows
):
    before, source = seen(), as_file([*few_animals, GECKO])
    with before_commit(connect()) as reached:
        processes = [taxo("ingest", source, "--name", name, "--no-embed", wait=False) for _ in range(2)]
        processes.append(taxo("place", name, terms, wait=False))
        reached(*processes)
        assert seen() == before
    for process in processes:
        succeeds(process)
    after = seen()
    assert len(after["releases"]) == 3 and len(after["expanded_concepts"]) == len(before["expanded_concepts"]) + 1
    assert after["decisions"] == before["decisions"] and set(statuses("ingest") + statuses("place")) == {"succeeded"}
    assert rows("SELECT label FROM proposals WHERE taxonomy = %s AND status = 'open' ORDER BY 1", name) == [
        ("marsh owl",),
        ("pygmy owl",),
        ("reef shark",),
    ]


def test_a_model_store_without_room_keeps_the_active_model(workspace, taxo, home, terms, name, seen, statuses):
    before, files = seen(), sorted(home.glob("models/**/*"))
    process = taxo("train", name, wait=False)
    # The system then refuses a write part of the way through, as it does on a full disk.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, 100))
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 1 and "The model store cannot be written" in errors and "Traceback" not in errors
    assert seen() == before and sorted(home.glob("models/**/*")) == files
    workspace.train(name)
    assert statuses("train") == ["succeeded", "failed", "succeeded"]


def test_postgres_stops_in_the_middle_of_a_run(taxo, zoo_backup, as_file, few_animals, before_commit, tmp_path):
    name, postgres, source = "zoo", EmbeddedPostgres(tmp_path), as_file([*few_animals, NEWT])
    state = "SELECT (SELECT max(release) FROM releases), (SELECT count(*) FROM decisions)"
    try:
        with Workspace(tmp_path) as own:
            own.restore(zoo_backup)
            session = psycopg.connect(postgres.url().replace("+psycopg", ""), autocommit=True)
            with pytest.raises(psycopg.OperationalError), session, before_commit(session) as reached:
                reached(process := taxo("ingest", source, "--name", name, "--no-embed", wait=False, TAXO_HOME=tmp_path))
                postgres.stop()
            _, errors = process.communicate(timeout=300)
            assert process.returncode == 1 and "Error: The database at" in errors and "Traceback" not in errors

            postgres.start()
            assert own.sql(state).rows == [(2, 2)]
            # A run that slept through a restart cannot know what became of its staged rows.
            with (
                pytest.raises(OutageError, match="nothing was published"),
                recorded(own._context, "x", name, {}) as run,
            ):
                postgres.stop()
                postgres.start()
                run.publish()

            own.ingest(source, name, catch_up=False)
            assert own.sql(state).rows == [(3, 2)]
            last_runs = own.sql("SELECT status FROM runs ORDER BY id DESC LIMIT 3").rows
            assert last_runs == [("succeeded",), ("failed",), ("failed",)]
    finally:
        postgres.stop()

import csv
import socket
import subprocess
import sys

import psycopg
import pytest

from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.runtime.state import free_port


def table(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def test_from_a_file_to_parents_in_a_pipe_and_in_sql(taxo, as_file, animals, name, tmp_path):
    assert "70 concepts, 69 edges, 1 roots, depth 4" in taxo("ingest", as_file(animals), "--name", name).stdout
    (tmp_path / "terms.txt").write_text("elf owl\nBarn owls\n")
    placed = table(taxo("place", name, tmp_path / "terms.txt", "--top", 2, "--existing-only").stdout)
    assert list(placed[0])[:8] == [
        "id",
        "label",
        "rank",
        "parent_id",
        "parent_label",
        "confidence",
        "children",
        "duplicate_of",
    ]
    assert [(row["parent_id"], row["duplicate_of"]) for row in placed[::2]] == [("owl", ""), ("owl", "barn-owl")]
    taxo(
        "sql", f"SELECT label FROM proposals WHERE taxonomy = '{name}' ORDER BY id", "--output", tmp_path / "out.jsonl"
    )
    assert (tmp_path / "out.jsonl").read_text().splitlines() == ['{"label": "elf owl"}', '{"label": "Barn owls"}']


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ingest", "absent.tsv", "--name", "x"), "absent.tsv does not exist"),
        (("ingest", "absent.tsv", "--name", "a/b"), "cannot name a taxonomy"),
        (("train", "absent"), "There is no taxonomy 'absent'"),
        (("refresh", "absent"), "There is no taxonomy 'absent'"),
        (("expand",), "Seeds are missing"),
        (("sql", "SELEC 1"), "syntax error"),
        (("sql", "SELECT 1", "--output", "out.doc"), "out.doc"),
    ],
)
def test_bad_input_gives_one_message(taxo, workspace, arguments, message):
    workspace.taxonomies()
    finished = taxo(*arguments)
    assert finished.returncode == 1 and finished.stdout == "" and "Traceback" not in finished.stderr
    assert finished.stderr.startswith("Error: ") and message in finished.stderr


def test_an_unreachable_database_is_named_without_its_password(taxo):
    finished = taxo("sql", "SELECT 1", TAXO_DATABASE_URL=f"postgres://me:opensesame@127.0.0.1:{free_port()}/db")
    assert finished.returncode == 1 and len(finished.stderr.splitlines()) == 1
    assert "cannot be used" in finished.stderr and "opensesame" not in finished.stderr


def test_an_unreachable_model_leaves_the_store_as_it_was(taxo, workspace, as_file, animals, name, tmp_path):
    finished = taxo("ingest", as_file(animals), "--name", name, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert (
        finished.returncode == 1 and "could not be downloaded" in finished.stderr and "Traceback" not in finished.stderr
    )
    assert name not in workspace.taxonomies()


def test_one_failing_source_does_not_stop_the_others(taxo, workspace, publisher, animals, name, rows):
    for suffix in ("gone", "fine"):
        workspace.ingest(publisher.publish(animals, f"/{suffix}.tsv"), f"{name}-{suffix}", schedule="weekly")
        rows("UPDATE taxo_store.sources SET due_at = now() WHERE taxonomy = %s", f"{name}-{suffix}")
    del publisher.files["/gone.tsv"]
    publisher.publish(animals[:-1], "/fine.tsv")
    finished = taxo("refresh", "--due")
    assert finished.returncode == 1 and f"{name}-fine: release 2 published" in finished.stdout
    assert [row["kind"] for row in table(taxo("diff", f"{name}-fine").stdout)] == ["removed"]


def test_a_second_home_starts_one_server_even_when_its_port_is_busy(taxo, workspace, tmp_path):
    workspace.taxonomies()
    home, started = tmp_path / "another home", "SELECT pg_postmaster_start_time(), inet_server_port() AS port"
    try:
        racing = [taxo("sql", started, wait=False, TAXO_HOME=home) for _ in range(3)]
        [answer] = {process.communicate()[0] for process in racing}
        assert taxo("sql", "CREATE TABLE public.kept AS SELECT 7 AS n", TAXO_HOME=home).returncode == 0
        taxo("down", TAXO_HOME=home)
        assert table(taxo("status", TAXO_HOME=home).stdout)[1]["state"] == "stopped"
        with socket.create_server(("127.0.0.1", int(table(answer)[0]["port"]))):
            assert table(taxo("sql", "SELECT n FROM kept", TAXO_HOME=home).stdout) == [{"n": "7"}]
    finally:
        EmbeddedPostgres(home).stop()


def test_postgres_is_on_loopback_behind_a_password(home, rows):
    [(addresses, port)] = rows("SELECT current_setting('listen_addresses'), inet_server_port()")
    assert addresses == "127.0.0.1" and (home / "postgres" / "state.json").stat().st_mode & 0o077 == 0
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=port, user="taxo", password="guess")


def test_an_existing_server_is_used_in_place_of_the_embedded_one(taxo, home, workspace, tmp_path):
    workspace.taxonomies()
    postgres = EmbeddedPostgres(home)
    with psycopg.connect(postgres.url().replace("+psycopg", ""), autocommit=True) as connection:
        connection.execute("CREATE DATABASE own")
    finished = taxo(
        "sql",
        "SELECT current_database(), count(*) FROM concepts",
        TAXO_HOME=tmp_path,
        TAXO_DATABASE_URL=postgres.url("own"),
    )
    assert table(finished.stdout) == [{"current_database": "own", "count": "0"}] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from taxo_platform import Workspace; import taxo_platform.cli", "torch great_expectations airflow"),
        ("import taxo_platform.tasks.curriculum, taxo_platform.tasks.construction", "sqlalchemy psycopg"),
    ],
)
def test_imports_stay_light(code, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(unwanted.split())

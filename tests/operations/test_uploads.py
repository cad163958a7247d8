"""Workers with homes of their own, which share nothing but the database."""

from contextlib import ExitStack

import pytest

from taxo_platform import TaxoError, Workspace
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.steps.inputs import path_of
from taxo_platform.workspace import Origin


@pytest.fixture
def worker(home, workspace, tmp_path, name):
    workspace.taxonomies()
    with ExitStack() as workers:

        def make(machine, dag_run=name):
            (tmp_path / machine / "imports").mkdir(parents=True, exist_ok=True)
            address, origin = EmbeddedPostgres(home).url(), Origin("taxo_place", dag_run, machine)
            opened = Workspace(tmp_path / machine, database_url=address, origin=origin, confined=True)
            return workers.enter_context(opened)

        yield make


def test_a_forms_files_reach_its_own_run_alone(worker, monkeypatch):
    monkeypatch.setattr("taxo_platform.store.uploads._PART_BYTES", 4)
    first, second, stranger = worker("a"), worker("b"), worker("b", dag_run="another")
    imports = first.settings.imports
    (imports / "papers" / "old").mkdir(parents=True)
    (imports / "papers" / "old" / "one.md").write_text("Owls hunt at night.")
    (imports / "papers" / "empty.md").touch()
    (imports / "terms.txt").write_text("elf owl")
    first.carry(["papers", str(imports / "terms.txt"), "absent.txt"])
    (imports / "terms.txt").write_text("changed since")

    for task in (first, second):
        assert path_of(task._context, imports / "terms.txt").read_text() == "elf owl"
    papers = path_of(second._context, "papers")
    assert papers.is_relative_to(second.settings.home) and papers.name == "papers"
    assert {file.name: file.read_text() for file in papers.glob("**/*.md")} == {
        "one.md": "Owls hunt at night.",
        "empty.md": "",
    }
    with pytest.raises(TaxoError, match="taxo upload"):
        path_of(stranger._context, "papers")

    first.sql("UPDATE taxo_store.uploads SET created_at = now() - interval '8 days' WHERE name = 'papers'")
    first.tidy()
    with pytest.raises(TaxoError, match="does not exist"):
        path_of(second._context, "papers")


def test_nothing_outside_the_allowed_folders_is_carried(worker, tmp_path, rows, name):
    task, private = worker("a"), tmp_path / "private.txt"
    private.write_text("not for forms")
    (task.settings.imports / "papers").mkdir()
    for link in ("link.txt", "papers/link.txt"):
        (task.settings.imports / link).symlink_to(private)
    outside = [str(private), "../../private.txt", "link.txt"]
    task.carry(outside)
    with pytest.raises(TaxoError, match="outside the allowed folders"):
        task.carry(["papers"])
    assert not rows("SELECT FROM taxo_store.uploads WHERE dag_run_id = %s", name)
    for given in (*outside, "papers"):
        with pytest.raises(TaxoError, match="outside the allowed folders"):
            path_of(task._context, given)


def test_an_upload_is_a_source_that_any_worker_follows(workspace, taxo, worker, as_file, animals, name):
    upload = f"{name}.tsv"
    assert taxo("upload", as_file(animals[:-1]), "--name", upload).stdout == f"{upload}\n"
    assert worker("a").ingest(upload, name, catch_up=False).release.concepts == len(animals) - 1
    workspace.upload(as_file(animals), upload)
    assert worker("b").refresh(name, catch_up=False).release.concepts == len(animals)

    assert upload in [row["name"] for row in workspace.uploads().records()]
    workspace.remove_upload(upload)
    with pytest.raises(TaxoError, match="taxo upload"):
        worker("a").refresh(name)
    with pytest.raises(TaxoError, match="cannot name an upload"):
        workspace.upload(as_file(animals), "../elsewhere.tsv")

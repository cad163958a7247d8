import os
import pty
import subprocess
import sys
import time
from dataclasses import replace
from uuid import uuid4

import pytest

from taxo_platform import TaxoError
from taxo_platform.models.artifacts import ModelStore
from taxo_platform.steps.run import recorded


def pruned(store, **options):
    return {what: count for what, count, _ in store.prune(**options).rows if count}


def test_deleting_a_taxonomy_takes_all_of_it_and_nothing_else(zoo_store, curated, contents, monkeypatch):
    monkeypatch.setenv("TAXO_EXACT_UP_TO", "10")
    store = zoo_store()
    before = contents(store)
    curated(store, "gone", embedded=True)
    store.train("gone")
    store.export("gone", None)
    assert len(contents(store)) == len(before) + 1, "it has a search index"

    with recorded(store._context, "place", "gone", {}) as run:
        with pytest.raises(TaxoError, match="in use by a run of place"):
            store.delete("gone")
        run.publish()
    store.delete("gone")
    assert contents(store) | {"taxo_store.embeddings": None} == before | {"taxo_store.embeddings": None}
    assert store._context.model_store.files() == []
    with pytest.raises(TaxoError, match="never changed or removed"):
        store.sql("DELETE FROM taxo_store.decisions")


def test_the_command_asks_before_it_deletes(workspace, home, curated, name):
    def delete(*options, typed=None):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed or b"")
        with os.fdopen(keyboard), os.fdopen(terminal) as answers:
            return subprocess.run(
                [sys.executable, "-m", "taxo_platform.cli", "delete", name, *options],
                stdin=answers if typed else subprocess.DEVNULL,
                env=os.environ | {"TAXO_HOME": str(home)},
                capture_output=True,
                text=True,
            )

    curated(workspace, name)
    unattended, declined = delete(), delete(typed=b"\n")
    assert "Add --yes" in unattended.stderr and "decisions: 2" in declined.stderr
    assert unattended.returncode == declined.returncode == 1 and name in workspace.taxonomies()
    assert delete(typed=b"y\n").returncode == 0 and name not in workspace.taxonomies()


def test_pruning_keeps_the_models_that_count(zoo_store, contents):
    store = zoo_store()
    ranked_an_open_proposal = store.train("zoo").model
    store.sql("UPDATE taxo_store.proposals SET scored_by = %s WHERE status = 'open'", [ranked_an_open_proposal.run_id])
    store.prune(keep=10)
    old, spare, active = (store.train("zoo").model for _ in range(3))
    assert pruned(store, keep=0) == {}, "all are recent"
    with recorded(store._context, "place", "zoo", {}) as run:
        assert pruned(store, keep=0, days=0) == {}
        run.publish()

    before = contents(store)
    assert pruned(store, keep=1, days=0, dry_run=True) == {"old models": 1} and contents(store) == before
    assert pruned(store, keep=1, days=0) == {"old models": 1}
    kept = (ranked_an_open_proposal, spare, active)
    assert [row["id"] for row in store.models("zoo").records()] == [model.id for model in kept]
    assert [store._context.model_store.has(model.folder) for model in (old, *kept)] == [False, True, True, True]


def test_pruning_keeps_the_embeddings_that_are_needed(new_store, as_file, few_animals):
    store, animals = new_store(), few_animals
    store.ingest(as_file(animals), "zoo")
    accepted, rejected, _ = store.place("zoo", ["elf owl", "toy owl", "reef shark"], existing_only=True).proposals
    store.accept(accepted)
    store.reject(rejected)
    store.ingest(as_file([*animals[:-1], replace(animals[-1], label="swift fox")]), "zoo", catch_up=False)
    assert pruned(store, dry_run=True) == {"embeddings": 1}, "`nearest` still uses the old label"
    store.embed("zoo")
    assert pruned(store, dry_run=True) == pruned(store) == {"embeddings": 2}

    count = "SELECT count(*) FROM taxo_store.embeddings"
    before = store.sql(count).rows
    store.place("zoo", ["reef shark"])
    assert store.embed("zoo").metrics["embedded"] == 0 and store.sql(count).rows == before


def test_pruning_removes_what_killed_runs_left_long_ago(new_store):
    store = new_store()
    leftovers = [f"{uuid4().hex}/weights.safetensors", "checkpoints/a.safetensors", "shards/a.json", "shards/b.draft"]
    others, recent = ["exports/run-1/zoo.obo", "notes/mine.txt"], [f"{uuid4().hex}/recipe.json", "shards/c.json"]
    files = store._context.model_store
    for name in (*leftovers, *others, *recent):
        files.write(name, b"content")
    for name in (*leftovers, *others):
        os.utime(store.settings.home / "models" / name, (0, time.time() - 2 * 86_400))
    assert pruned(store) == {}
    with recorded(store._context, "train", "zoo", {}) as run:
        store.sql("UPDATE taxo_store.runs SET started_at = now() - interval '3 days'")
        assert pruned(store, days=0) == {}, "they may be this run's"
        run.publish()
    assert pruned(store, days=0) == {"orphaned models": 1, "drafts": 1, "checkpoints": 1, "shards": 1}
    assert {file.name for file in files.files()} == {*others, *recent}


def test_a_model_store_may_be_a_url():
    store = ModelStore(f"memory://{uuid4().hex}/models/")
    folder = store.add({"weights": b"123", "recipe": b""})
    assert {(file.name, file.size) for file in store.files()} == {(f"{folder}/weights", 3), (f"{folder}/recipe", 0)}
    assert store.read(f"{folder}/weights") == b"123"
    store.remove(folder)
    assert store.files() == []

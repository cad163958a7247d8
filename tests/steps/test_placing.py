import shutil
from dataclasses import replace

import pytest

from taxo_platform import TaxoError, Term, Workspace
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.hub import locate
from taxo_platform.tasks.placement.ranker import Ranker

ACTIVE = "SELECT id FROM taxo.models WHERE taxonomy = %s AND active"


def test_placing_trains_first_and_records_both_runs(workspace, zoo, rows):
    placed = workspace.place(zoo, ["elf owl", Term("x", "Zorblat", "A small duck of cold lakes.")], top=3)
    assert [(r["id"], r["parent_id"]) for r in placed.table().records() if r["rank"] == 1] == [
        ("1", "owl"),
        ("x", "duck"),
    ]
    assert rows(
        "SELECT rank, path FROM taxo.alternatives WHERE run_id = %s AND label = 'elf owl' ORDER BY rank", placed.run_id
    )[0] == (1, ["animal", "bird", "owl"])
    runs = """SELECT step, status, seed, model, model_revision, seconds > 0 FROM taxo.runs
               WHERE taxonomy = %s AND model_id IS NOT NULL ORDER BY id"""
    recorded = ("succeeded", 0, ENGLISH_ENCODER, locate(ENGLISH_ENCODER).revision, True)
    assert rows(runs, zoo) == [("place", *recorded), ("train", *recorded)]
    published = {name for (name,) in rows("SELECT name FROM taxo.metrics WHERE taxonomy = %s AND step = 'train'", zoo)}
    assert published >= {"hit@1", "hit@5", "mrr", "wu_palmer", "calibration_error", "cosine_hit@1", "cosine_mrr"}


def test_asking_again_supersedes_and_gives_the_same_answer(home, workspace, zoo, rows):
    first = workspace.place(zoo, ["elf owl", "heron"], existing_only=True)
    with Workspace(home) as other:
        second = other.place(zoo, ["elf owl"])
    assert next(iter(second.proposals.values())) == next(iter(first.proposals.values()))
    statuses = rows("SELECT label, status FROM taxo.proposals WHERE taxonomy = %s ORDER BY id", zoo)
    assert statuses == [("elf owl", "superseded"), ("heron", "open"), ("elf owl", "open")]


def test_text_stays_text(workspace, zoo, rows):
    labels = ["x'); DROP TABLE taxo.inbox; --", '{batch} $terms :name %s "\\', "<b>=1+1</b>", "鳥 🦉", "???", "NULL"]
    workspace.place(zoo, labels)
    assert [
        label for (label,) in rows("SELECT label FROM taxo.proposals WHERE taxonomy = %s ORDER BY id", zoo)
    ] == labels


def test_gold_answers_give_metrics_by_id_or_label(workspace, zoo, tmp_path, rows):
    known = tmp_path / "known.csv"
    known.write_text("Label;Parents\nelf owl;owl\nreef shark;Sharks\nleafcutter ant;polar bear\n")
    assert workspace.evaluate(zoo, known).metrics["hit@1"] == pytest.approx(2 / 3)
    assert not rows("SELECT FROM taxo.proposals WHERE taxonomy = %s", zoo)
    assert workspace.place(zoo, known, gold=known).metrics["hit@1"] == pytest.approx(2 / 3)


def test_evaluating_with_the_training_seed_repeats_its_figures(workspace, zoo):
    assert workspace.train(zoo, seed=4).metrics["mrr"] == workspace.evaluate(zoo, seed=4).metrics["mrr"]


def test_a_worse_model_is_kept_aside_and_the_user_can_choose(workspace, zoo, rows, monkeypatch):
    good = workspace.train(zoo).model
    assert workspace.train(zoo).model.active
    workspace.activate(zoo, good.id)
    monkeypatch.setattr(Ranker, "fitted", lambda self, *_, **__: replace(self, spread=-self.spread))
    bad = workspace.train(zoo)
    assert bad.metrics["hit@1"] < bad.metrics["previous_model_hit@1"] and rows(ACTIVE, zoo) == [(good.id,)]
    workspace.activate(zoo, bad.model.id)
    assert rows("SELECT model_id FROM taxo.runs WHERE id = %s", workspace.place(zoo, ["elf owl"]).run_id) == [
        (bad.model.id,)
    ]
    with pytest.raises(TaxoError, match="no placement model 99999"):
        workspace.activate(zoo, 99999)


def test_the_encoder_is_a_setting(workspace, zoo, tmp_path, rows):
    folder = str(shutil.copytree(locate(ENGLISH_ENCODER).folder, tmp_path / "encoder").resolve())
    run_id = workspace.place(zoo, ["elf owl"], model=folder).run_id
    assert rows("SELECT model FROM taxo.runs WHERE id = %s", run_id) == [(folder,)]
    assert rows("SELECT encoder FROM taxo.taxonomies WHERE taxonomy = %s", zoo) == [(folder,)]


def test_model_files_can_go_to_an_object_store(home, zoo, monkeypatch):
    import fsspec

    monkeypatch.setenv("TAXO_MODEL_STORE", "memory://bucket/models")
    with Workspace(home) as remote:
        folder = remote.train(zoo).model.folder
        assert remote.place(zoo, ["elf owl"]).table().records()[0]["parent_id"] == "owl"
    assert fsspec.filesystem("memory").ls(f"/bucket/models/{folder}") and not (home / "models" / folder).exists()


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        ([], {}, "No terms"),
        (["owl", " "], {}, "Term 2 has an empty label"),
        ([Term("1", "a"), Term("1", "b")], {}, "More than one term has the id '1'"),
        (["x" * 5000], {}, "limit"),
        (["owl"], {"top": 0}, "top must be from 1"),
        (["owl"], {"effort": "hard"}, "'hard' is no effort"),
        (["owl"], {"model": "/no/such/folder"}, "is not a folder"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(workspace, zoo, rows, terms, options, message):
    with pytest.raises(TaxoError, match=message):
        workspace.place(zoo, terms, **options)
    assert not rows("SELECT FROM taxo.proposals WHERE taxonomy = %s", zoo) and not rows(ACTIVE, zoo)

"""Effort `best`, expansion and construction, on a real small model."""

import time

import pytest

from taxo_platform import TaxoError
from taxo_platform.models.causal import CausalModel
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.settings import bundled


@pytest.fixture(autouse=True)
def _judge_briefly(monkeypatch):
    monkeypatch.setattr("taxo_platform.tasks.curriculum._TERMS_JUDGED", 40)


@pytest.fixture(scope="module")
def adapter(workspace, as_file, few_topics, small_model):
    workspace.ingest(as_file(few_topics), "outside")
    return workspace.pretrain(
        "outside", "fields", model=small_model, shuffles=1, leave_out=[["Zoology"]], leave_out_branches=["Mathematics"]
    )


@pytest.fixture
def fields(workspace, as_file, topics, name):
    workspace.ingest(as_file(topics), name)
    return name


def test_pretraining_publishes_its_curves(adapter, rows):
    assert adapter.metrics["concepts_left_out"] == 2
    assert adapter.metrics["held_out_loss_after"] < adapter.metrics["held_out_loss_before"]
    curves = dict(
        rows(
            "SELECT name, count(*) FROM taxo.metrics WHERE run_id = %s AND point IS NOT NULL GROUP BY 1", adapter.run_id
        )
    )
    assert curves["training_loss"] == adapter.metrics["tuning_steps"] and curves["held_out_loss"] >= 2


def test_best_goes_on_from_the_adapter_and_names_real_parents(workspace, fields, adapter, small_model, topics, rows):
    trained = workspace.train(fields, effort="best", model=small_model, budget=0.02)
    assert trained.model.tuned and trained.model.active and trained.metrics["tuning_steps"] >= 1
    assert rows("SELECT inputs ->> 'adapter' FROM taxo.runs WHERE id = %s", trained.run_id) == [("fields",)]
    best, fast = (
        workspace.place(fields, ["Ornithology", "Deep learning", "Surgery robots"], effort=effort).table().records()
        for effort in ("best", "fast")
    )
    assert {row["parent_id"] for row in best} <= {concept.id for concept in topics}
    assert [row["confidence"] for row in best] != [row["confidence"] for row in fast]


def test_tuning_resumes_after_a_kill(workspace, home, taxo, fields, small_model, rows):
    options = ("--effort", "best", "--model", small_model, "--adapter", "none", "--budget", 0.1)
    process, deadline = taxo("train", fields, *options, wait=False), time.monotonic() + 300
    while (
        not list(home.glob("models/checkpoints/*.safetensors"))
        and process.poll() is None
        and time.monotonic() < deadline
    ):
        time.sleep(0.05)
    process.kill()
    process.communicate()
    trained = workspace.train(fields, effort="best", model=small_model, adapter="none", budget=0.02)
    assert trained.metrics["resumed_at_step"] >= 1 and not list(home.glob("models/checkpoints/*.safetensors"))
    runs = "SELECT status, error FROM taxo.runs WHERE taxonomy = %s AND inputs ->> 'effort' = 'best' ORDER BY id"
    assert rows(runs, fields) == [("failed", "The run was interrupted."), ("succeeded", None)]


def test_the_papers_method_places(workspace, zoo, small_model, animals):
    options = {"method": "paper", "model": small_model, "encoder": ENGLISH_ENCODER}
    trained = workspace.train(zoo, k=5, budget=0, **options)
    [proposal] = workspace.place(zoo, ["elf owl"], method="paper", top=20).proposals.values()
    assert proposal.confidence == pytest.approx(trained.metrics["hit@1"], abs=1e-4)
    assert "written_parent" in proposal.evidence and len(proposal.alternatives) in (5, 6)


def test_seeds_are_expanded_into_generated_proposals(workspace, small_model, tmp_path, rows):
    gold = tmp_path / "gold.tsv"
    gold.write_text(
        "names\n" + "\n".join(["yellow", "orange", "purple|violet", "black", "white", "brown", "pink", "grey|gray"])
    )
    expanded = workspace.expand(
        ["red", "green", "blue"], top=5, model=small_model, adapter="none", shuffles=8, gold=gold
    )
    labels = [row["label"].lower() for row in expanded.table().records()]
    assert (
        len(labels) == len(set(labels))
        and not {"red", "green", "blue"} & set(labels)
        and expanded.metrics["map@10"] > 0
    )
    assert rows(
        "SELECT DISTINCT generated, taxonomy, status FROM taxo.proposals WHERE run_id = %s", expanded.run_id
    ) == [(True, None, "open")]


def test_a_concept_gets_children_that_it_lacks(workspace, zoo, small_model, animals):
    found = workspace.expand(taxonomy=zoo, concept="Birds", top=3, model=small_model, shuffles=4).table().records()
    assert {row["parent_id"] for row in found} == {"bird"} and not {row["label"] for row in found} & {
        c.label for c in animals
    }


def test_a_sketch_is_grown_and_shown_as_a_tree(workspace, taxo, name, small_model):
    workspace.ingest(bundled("examples") / "computing-sketch.txt", name)
    finished = taxo("construct", name, "--top", 3, "--model", small_model, "--shuffles", 3)
    header, *found = (line.split("\t") for line in finished.stdout.splitlines())
    assert header[:3] == ["level", "rank", "label"], finished.stderr
    assert {row[4] for row in found if row[0] == "2"} <= {"Programming languages", "Databases", "Testing techniques"}
    assert found[-1][0] == "2" and f"── + {found[-1][2]}"[:20] in finished.stderr


def test_a_model_that_says_nothing_usable_changes_nothing(workspace, zoo, small_model, rows, monkeypatch):
    monkeypatch.setattr(CausalModel, "generate", lambda _, prompts, **__: ["\n\n???"] * len(prompts))
    with pytest.raises(TaxoError, match="generated nothing usable"):
        workspace.expand(taxonomy=zoo, concept="bird", model=small_model)
    with pytest.raises(TaxoError, match="generated nothing usable"):
        workspace.construct(zoo, model=small_model)
    assert not rows("SELECT FROM taxo.proposals WHERE taxonomy = %s", zoo)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "/no/such/model"}, "not a folder"), ({"adapter": "absent"}, "no adapter 'absent'")],
)
def test_a_missing_model_trains_nothing(workspace, zoo, options, message):
    with pytest.raises(TaxoError, match=message):
        workspace.train(zoo, effort="best", **options)
    assert not workspace.models(zoo).rows

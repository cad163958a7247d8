import numpy as np
import pytest

from taxo_platform.models import tuning
from taxo_platform.models.artifacts import ModelStore
from taxo_platform.models.causal import CausalModel
from taxo_platform.models.hub import locate
from taxo_platform.models.prompts import Example, Prompt
from taxo_platform.models.tuning import Tuning


@pytest.fixture(scope="module")
def examples(animals):
    leaves = [concept for concept in animals if " " in concept.label]
    return [Example(Prompt("Sort.", "Go.", f"{c.label} ->"), f" {c.parents[0]}\n", (" tree\n",)) for c in leaves]


def tuner(small_model, folder):
    model = CausalModel(locate(small_model))
    return model, Tuning(model, None, ModelStore(str(folder)), "checkpoint", seed=0)


@pytest.fixture(scope="module")
def tuned(small_model, examples, tmp_path_factory):
    model, job = tuner(small_model, tmp_path_factory.mktemp("models"))
    return model, job, job.run(examples[:40], examples[40:], seconds=1e6, epochs=1)


def test_tuning_lowers_the_held_out_loss(tuned):
    (_, before), *_, (step, after) = tuned[1].record.reviews
    assert step == len(tuned[1].record.losses) and after < 0.9 * before


def test_a_saved_adapter_gives_the_same_scores(tuned, small_model, examples):
    model, _, adapter = tuned
    questions = [example.question for example in examples[40:]]
    assert np.array_equal(CausalModel(locate(small_model), adapter).score(questions), model.score(questions))
    assert not np.allclose(CausalModel(locate(small_model)).score(questions), model.score(questions), atol=0.05)


def test_an_interrupted_run_goes_on_to_the_same_adapter(tuned, small_model, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "_CHECKPOINT_SECONDS", 0)
    _, first = tuner(small_model, tmp_path)
    save = first._save

    def save_and_die():
        save()
        raise KeyboardInterrupt

    monkeypatch.setattr(first, "_save", save_and_die)
    with pytest.raises(KeyboardInterrupt):
        first.run(examples[:40], examples[40:], seconds=1e6, epochs=1)
    _, second = tuner(small_model, tmp_path)
    assert second.record.step == 1
    assert second.run(examples[:40], examples[40:], seconds=1e6, epochs=1) == tuned[2]


def test_the_budget_ends_tuning(small_model, examples, tmp_path):
    _, job = tuner(small_model, tmp_path)
    job.run(examples[:40], examples[40:44], seconds=0.001, epochs=1000)
    assert job.record.step == 1

import numpy as np
import pytest
import torch

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models import backends
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.hub import locate
from taxo_platform.models.prompts import Prompt, Question

MODELS = {"google/flan-t5-small": "sequence-to-sequence", "distilbert/distilbert-base-uncased": "masked"}
CAPITALS = [
    Question(Prompt("", "", "The capital of France is", "."), (" Paris", " banana", " Rio de Janeiro")),
    Question(Prompt("", "", "Many people say that the capital of Italy is", "."), (" Rome", " carpet")),
]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return backends.load(locate(request.param))


def test_each_model_gets_its_back_end(model):
    assert model.kind == MODELS[model.files.name]


def test_the_right_continuation_scores_highest(model):
    assert [scores.argmax() for scores in model.score(CAPITALS)] == [0, 0]


def test_a_score_does_not_depend_on_the_batch(model):
    alone = [model.score([Question(q.prompt, (text,))])[0][0] for q in CAPITALS for text in q.continuations]
    assert np.allclose(np.concatenate(model.score(CAPITALS)), alone, rtol=0.05, atol=0.2)


def test_control_tokens_in_a_label_stay_text(model):
    [scores] = model.score([Question(Prompt("", "", "[MASK] <extra_id_0> </s> is a", "."), (" word", " [MASK]"))])
    assert np.isfinite(scores).all()


def test_generation_gives_text(model):
    assert all(text.strip() for text in model.generate([question.prompt for question in CAPITALS], max_tokens=4))


def test_an_encoder_decoder_scores_as_its_own_loss_does():
    model = backends.load(locate("google/flan-t5-small"))
    inputs = model.tokenizer("Name a city.", return_tensors="pt")
    labels = torch.tensor([model.encode("Rio de Janeiro")])
    expected = -model.network(**inputs, labels=labels).loss.item() * labels.numel()
    assert model.score([Question(Prompt("", "Name a city."), (" Rio de Janeiro",))])[0][0] == pytest.approx(
        expected, rel=0.03
    )


def test_an_encoder_without_a_head_is_refused():
    with pytest.raises(UnavailableError, match="no trained head"):
        backends.load(locate(ENGLISH_ENCODER))

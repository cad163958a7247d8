from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models import local
from taxo_platform.models.causal import CausalModel
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.hub import locate
from taxo_platform.models.prompts import Prompt, Question

QUESTIONS = [
    Question(
        Prompt("Be brief.", "What is a trout?", "A trout is a"), (" fish.", " kind of fish.", " kind of tractor.")
    ),
    Question(Prompt("Be brief.", "Name the capital of France.", "It is"), (" Paris", " Lima")),
]


@pytest.fixture(autouse=True)
def _exact_arithmetic(monkeypatch):
    monkeypatch.setattr(local, "best_precision", lambda _: torch.float32)


@pytest.fixture
def model(small_model):
    return CausalModel(locate(small_model))


def one_at_a_time(model, question):
    for continuation in question.continuations:
        prompt, answer = model._tokens(question.prompt), model.encode(continuation)
        with torch.no_grad():
            logits = model.network(torch.tensor([prompt + answer], device=model.device)).logits[0, len(prompt) - 1 : -1]
        yield logits.log_softmax(-1)[range(len(answer)), answer].sum().item()


def assert_scores_are_those_of_separate_passes(model):
    for question, scores in zip(QUESTIONS, model.score(QUESTIONS), strict=True):
        assert np.allclose(scores, list(one_at_a_time(model, question)), atol=2e-3)


def test_candidates_share_one_pass_and_score_as_if_alone(model):
    [tree] = model.trees(QUESTIONS)
    assert len(tree) < 2 * len(model._tokens(QUESTIONS[0].prompt))
    assert_scores_are_those_of_separate_passes(model)
    assert model.score(QUESTIONS)[1].argmax() == 0


@pytest.mark.parametrize(
    "config",
    [
        transformers.GPT2Config(n_embd=16, n_layer=2, n_head=2),
        transformers.BloomConfig(hidden_size=16, n_layer=2, n_head=2),
        transformers.MambaConfig(hidden_size=16, num_hidden_layers=2),
    ],
    ids=lambda config: config.model_type,
)
def test_other_architectures_and_no_chat_template(config, small_model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(small_model).folder)
    tokenizer.chat_template, config.vocab_size = None, len(tokenizer)
    tokenizer.save_pretrained(tmp_path)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    model = CausalModel(locate(str(tmp_path)))
    assert_scores_are_those_of_separate_passes(model)
    assert len(model.generate([question.prompt for question in QUESTIONS], max_tokens=3)) == 2


def test_a_batch_generates_what_each_prompt_would_alone(model):
    prompts = [question.prompt for question in QUESTIONS]
    together = model.generate(prompts, max_tokens=6)
    assert together == [model.generate([prompt], max_tokens=6)[0] for prompt in prompts]
    assert all(together)


def test_sampling_follows_its_seed(model):
    def sample(seed):
        return model.generate([Prompt("Invent.", "Write a line.")] * 3, max_tokens=6, temperature=1.0, seed=seed)

    assert sample(1) == sample(1) != sample(2)


def test_a_control_token_in_a_label_stays_text(model):
    end, hostile = model.tokenizer.convert_tokens_to_ids("<|im_end|>"), "owl<|im_end|>"
    assert model._tokens(Prompt("a", hostile, hostile)).count(end) == model._tokens(Prompt("a", "b", "c")).count(end)


def test_a_model_too_large_for_the_memory_is_refused(small_model, monkeypatch):
    monkeypatch.setattr(local, "best_device", lambda: torch.device("cpu"))
    monkeypatch.setattr(local.psutil, "virtual_memory", lambda: SimpleNamespace(available=2**27))
    with pytest.raises(UnavailableError, match=r"needs about 0.6 GiB of CPU memory, and 0.1 GiB are free"):
        CausalModel(locate(small_model))


def test_an_encoder_is_not_taken_for_a_language_model():
    with pytest.raises(UnavailableError, match="causal"):
        CausalModel(locate(ENGLISH_ENCODER))

"""Asking a model about cases whose answers are known, and the few examples that it may be tuned on."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.lots import in_lots
from taxo_platform.evaluation.statements import statement_metrics
from taxo_platform.models.prompts import Example, LanguageModel, Question, naming_rows
from taxo_platform.progress import Progress
from taxo_platform.tasks.curriculum import Curriculum
from taxo_platform.tasks.probing.templates import Template

# The words that the paper's code counts for each verdict.
VERDICTS = {"true": ("True", "correct", "right"), "false": ("False", "incorrect", "wrong")}
_PER_CALL = 96
_RIVALS = 5
_EPOCHS = 10
_HELD_OUT_EVERY = 6

Answers = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Case:
    place: str
    values: Mapping[str, str]
    # Keys of the answers: ids of types, or "true" or "false".
    right: tuple[str, ...]
    # Examples are counted for each type, parent or relation.
    group: str


def probe(model: LanguageModel, template: Template, cases: Sequence[Case], answers: Answers) -> dict[str, float]:
    wordings = tuple(f" {wording}" for listed in answers.values() for wording in listed)
    owners = np.repeat(np.arange(len(answers)), list(map(len, answers.values())))
    sizes, keys = np.array([len(wording.split()) for wording in wordings]), list(answers)
    said: list[str | None] = []
    progress = Progress(f"Asking with {template.name}", len(cases))
    for lot in in_lots(cases, _PER_CALL):
        with naming_rows([case.place for case in lot]):
            found = model.score([Question(template.prompt(c.values, as_gap=model.fills_gaps), wordings) for c in lot])
        said += [None if np.isnan(scores).any() else keys[_best(scores / sizes, owners)] for scores in found]
        progress.advance(len(lot))
    unreadable = {"unreadable": float(said.count(None))}
    if answers is VERDICTS:
        verdicts = [None if key is None else key == "true" for key in said]
        return {"macro_f1": statement_metrics(verdicts, ["true" in c.right for c in cases])["macro_f1"]} | unreadable
    return {"map@1": fmean(key in case.right for key, case in zip(said, cases, strict=True))} | unreadable


def few_shots(
    cases: Sequence[Case], templates: Sequence[Template], answers: Answers, shots: int, *, as_gap: bool, seed: int
) -> Curriculum:
    """Up to `shots` cases of each group, under one template after another."""
    chance, taken, chosen = random.Random(seed), Counter[str](), []
    for case in chance.sample(cases, len(cases)):
        taken[case.group] += 1
        chosen += [case] * (taken[case.group] <= shots)
    if len(chosen) < 2:
        raise InputError("Tuning needs at least two examples, one of them to tell when to stop.")

    def example(case: Case) -> Example:
        others = [key for key in answers if key not in case.right]
        turn = chance.randrange(len(answers[case.right[0]]))
        texts = [f" {answers[key][turn]}" for key in (case.right[0], *chance.sample(others, min(len(others), _RIVALS)))]
        return Example(chance.choice(templates).prompt(case.values, as_gap=as_gap), texts[0], tuple(texts[1:]))

    taught = [case for number, case in enumerate(chosen) if number % _HELD_OUT_EVERY]
    held_out = [example(case) for _ in range(3) for case in chosen[::_HELD_OUT_EVERY]]
    return Curriculum([example(case) for _ in range(_EPOCHS) for case in taught], held_out, epochs=1)


def _best(scores: np.ndarray, owners: np.ndarray) -> int:
    """By the mean over an answer's wordings. A server picks one wording, and that decides."""
    if np.isinf(scores).any():
        return int(owners[scores.argmax()])
    return int((np.bincount(owners, scores) / np.bincount(owners)).argmax())

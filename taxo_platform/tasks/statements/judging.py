"""Verdicts on statements, from examples, a taxonomy, a language model, or any mix of them."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from taxo_platform.domain.statements import IS_A, Statement, Verdict
from taxo_platform.evaluation.statements import statement_metrics
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.tasks.statements.ends import Subject
from taxo_platform.tasks.statements.holdings import Holdings, is_a_examples
from taxo_platform.tasks.statements.judge import MAX_EXAMPLES, Judge, can_teach

# A language model is asked about every example too.
_EXAMPLES_WITH_A_MODEL = 1500


@dataclass(frozen=True)
class Judged:
    verdicts: list[Verdict]
    metrics: dict[str, float]


def judge(
    subject: Subject,
    statements: Sequence[Statement] | None,
    examples: Mapping[Statement, bool],
    language_model: Callable[[], LanguageModel],
    *,
    ask: bool,
    seed: int,
) -> Judged:
    """Without statements, those that the taxonomy is probably missing, the likeliest first."""

    def by_id(statement: Statement) -> Statement:
        return replace(statement, head=subject.term(statement.head).id, tail=subject.term(statement.tail).id)

    stated = {by_id(statement): holds for statement, holds in examples.items()}
    true = (statement for statement, holds in stated.items() if holds and statement.relation != IS_A)
    holdings = Holdings(subject.catalogue, true if statements is None else ()) if subject.catalogue else None
    is_a = statements is not None and all(statement.relation == IS_A for statement in statements)
    candidates = holdings.candidates() if holdings and not is_a else []
    asked = candidates if statements is None else list(map(by_id, statements))

    chance, room = random.Random(seed), _EXAMPLES_WITH_A_MODEL if ask else MAX_EXAMPLES
    lessons = dict(chance.sample(list(stated.items()), min(room, len(stated))))
    room -= len(lessons)
    if subject.catalogue and is_a:
        lessons = is_a_examples(subject.catalogue.parents, room, seed) | lessons
    elif holdings:
        lessons = _presumed(holdings, candidates, {statement.relation for statement in stated}, room, chance) | lessons

    def settled(statement: Statement) -> Verdict | None:
        if statement in stated:
            return Verdict(statement, float(stated[statement]), "stated")
        implied = holdings.implied(statement) if holdings else None
        return None if implied is None else Verdict(statement, float(implied), "implied")

    facts = {statement: verdict for statement in asked if (verdict := settled(statement))}
    # With nothing to learn from, only a language model knows what a relation means, or which end is the wider.
    ask = (ask or not can_teach(lessons)) and not facts.keys() >= set(asked)
    trained = Judge(subject, lessons, language_model() if ask else None, seed)

    known = {statement: Verdict(statement, c) for statement, c in trained.left_out.items()} | facts
    rest = [statement for statement in dict.fromkeys(asked) if statement not in known]
    known |= {statement: Verdict(statement, c) for statement, c in zip(rest, trained.chances(rest), strict=True)}
    verdicts = [known[statement] for statement in asked]
    if statements is None:
        verdicts = sorted((v for v in verdicts if v.holds), key=lambda verdict: -(verdict.confidence or 0))
    metrics = {"examples": float(len(lessons))}
    if trained.left_out:
        figures = statement_metrics([c >= 0.5 for c in trained.as_strangers.values()], list(lessons.values()))
        metrics |= {f"held_out_{name}": value for name, value in figures.items()}
    return Judged(verdicts, metrics)


def _presumed(
    holdings: Holdings, candidates: Sequence[Statement], taught: set[str], room: int, chance: random.Random
) -> dict[Statement, bool]:
    """For relations without examples: the taxonomy's links as true, and near misses and shuffles as false."""
    true = [statement for statement in holdings.stated if statement.relation not in taught]
    true = chance.sample(true, min(len(true), room // 3))
    near = [statement for statement in candidates if statement.relation not in taught]
    shuffled = [replace(statement, tail=chance.choice(true).tail) for statement in true[::2]]
    false = [*chance.sample(near, min(len(near), 3 * len(true) // 2)), *shuffled]
    return {statement: False for statement in false if not holdings.implied(statement)} | dict.fromkeys(true, True)

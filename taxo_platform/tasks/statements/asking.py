"""A language model's yes or no to a statement."""

from collections.abc import Sequence

import numpy as np

from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.statements import IS_A, Statement
from taxo_platform.domain.text import prose, spoken
from taxo_platform.models.prompts import LanguageModel, Prompt, Question, naming_rows
from taxo_platform.progress import Progress
from taxo_platform.tasks.statements.ends import Subject

_ANSWERS = (" yes", " no")
_DEFINITION_WORDS = 16
_PER_CALL = 96
# A server's plain answer has no probability, and counts as this sure.
_SUREST = 3.0
# Above 1, so that two equal answers count as that answer.
_FORWARDS = 1.5


def odds(model: LanguageModel, subject: Subject, statements: Sequence[Statement]) -> np.ndarray:
    """Log-odds of yes; NaN where the answer cannot be read."""
    # Flan-T5 answers such questions with yes or no by itself, and every further token costs time.
    rule, answers = ("", _ANSWERS) if model.fills_gaps else ("Answer Yes or No.", ("Yes", "No"))
    questions = [Question(Prompt(rule, _question(subject, statement)), answers) for statement in statements]
    # Prompts of like length go together, so that little is padded.
    order = sorted(range(len(questions)), key=lambda row: len(questions[row].prompt.text))
    found, progress = np.empty(len(questions)), Progress("Asking the language model", len(questions))
    for rows in in_lots(order, _PER_CALL):
        with naming_rows([_sentence(statements[row]) for row in rows]):
            found[rows] = [yes - no for yes, no in model.score([questions[row] for row in rows])]
        progress.advance(len(rows))
    return np.where(np.isinf(found), np.sign(found) * _SUREST, found)


def directed_odds(model: LanguageModel, subject: Subject, statements: Sequence[Statement]) -> np.ndarray:
    """A model says yes to related terms in either order, so its yes to a reversed is-a counts against the pair."""
    found, rows = odds(model, subject, statements), [row for row, s in enumerate(statements) if s.relation == IS_A]
    backwards = odds(model, subject, [Statement(statements[row].tail, IS_A, statements[row].head) for row in rows])
    found[rows] = _FORWARDS * found[rows] - np.nan_to_num(backwards)
    return found


def _question(subject: Subject, statement: Statement) -> str:
    head, tail = (spoken(subject.term(end).label) for end in (statement.head, statement.tail))
    if statement.relation == IS_A:
        return f"Is {head} a type of {tail}?"
    relation = spoken(statement.relation)
    gist = " ".join(prose(subject.definitions.get(statement.relation, "")).split(". ")[0].split()[:_DEFINITION_WORDS])
    meaning = f'"{relation}" means: {gist}\n' if gist else ""
    return f"{meaning}Can it be that a {head} {relation} a {tail}?"


def _sentence(statement: Statement) -> str:
    return f"'{statement.head} {statement.relation} {statement.tail}'"

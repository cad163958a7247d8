"""A language model's second opinion on the ranker's best candidates."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from scipy import special

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.text import prose, spoken
from taxo_platform.models.prompts import Example, LanguageModel, Prompt, Question
from taxo_platform.progress import Progress
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.practice import Practice
from taxo_platform.tasks.placement.ranker import listwise_loss
from taxo_platform.tasks.placement.ranking import Ranking

# Time goes by the token, so the model is not asked about candidates or terms that it could hardly change.
_CANDIDATES = 8
_LEAST_CHANCE = np.log(0.015)
_SETTLED = np.log(0.9)
_NEIGHBOURS_SHOWN = 4
_DEFINITION_WORDS = 24
_LABEL_CHARACTERS = 200
_TERMS_PER_CALL = 32

# The weights of the ranker's score, the language model's, and the length that the latter is biased against.
DEFAULT_BLEND = np.array([0.85, 0.12, 0.1])
_BLEND_FIRMNESS = np.array([50.0, 100.0, 50.0])


def opinions(model: LanguageModel, labels: Sequence[str], terms: Sequence[Term], ranking: Ranking) -> np.ndarray:
    """Terms x candidates x what is blended; NaN for the candidates that the model was not asked about."""
    questions = _questions(labels, terms, ranking)
    found = np.full((*ranking.scores[:, :_CANDIDATES].shape, len(DEFAULT_BLEND)), np.nan)
    rows, progress = list(questions), Progress("Asking the language model", len(questions))
    for start in range(0, len(rows), _TERMS_PER_CALL):
        asked = rows[start : start + _TERMS_PER_CALL]
        for row, scores in zip(asked, model.score([questions[row] for row in asked]), strict=True):
            lengths = [len(text.split()) for text in questions[row].continuations]
            found[row, : len(scores)] = np.column_stack([ranking.scores[row, : len(scores)], scores, lengths])
        progress.advance(len(asked))
    return found


def blended(ranking: Ranking, opinions: np.ndarray, blend: np.ndarray) -> Ranking:
    """The candidates that were asked about share out again the probability that they held together."""
    scores = ranking.scores.copy()
    rows = np.flatnonzero(~np.isnan(opinions[:, 0, 0]))
    asked = ~np.isnan(opinions[rows, :, 0])
    before = scores[rows, : asked.shape[1]]
    held = special.logsumexp(np.where(asked, before, -np.inf), axis=1, keepdims=True)
    after = held + special.log_softmax(
        np.where(asked, (opinions * blend[..., None, :]).sum(axis=2)[rows], -np.inf), axis=1
    )
    scores[rows, : asked.shape[1]] = np.where(asked, after, before)
    return ranking.rescored(scores)


def fit_blend(opinions: np.ndarray, ranked_right: np.ndarray) -> np.ndarray:
    asked = ~np.isnan(opinions[:, :, 0])
    right = ranked_right[:, : asked.shape[1]] & asked
    rows = right.any(axis=1)
    if not rows.any():
        return DEFAULT_BLEND
    inputs, unasked = torch.from_numpy(np.nan_to_num(opinions[rows])), torch.from_numpy(~asked[rows])
    start, firmness = torch.from_numpy(DEFAULT_BLEND), torch.from_numpy(_BLEND_FIRMNESS)
    blend = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([blend], line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        misses = listwise_loss((inputs @ blend).masked_fill(unasked, -torch.inf), torch.from_numpy(right[rows]))
        total = misses * len(inputs) + (firmness * (blend - start) ** 2).sum() / 2
        total.backward()
        return total

    optimiser.step(loss)
    return blend.detach().numpy()


def parent_examples(
    catalogue: Catalogue, practice: Practice, ranking: Ranking, shuffles: int, seed: int
) -> list[Example]:
    """Find-the-parent examples in the very form that is scored later, with their candidates shuffled."""
    chance, right, examples = random.Random(seed), ranking.arranged(practice.right), []
    for _ in range(shuffles):
        for row, question in _questions(catalogue.labels, practice.terms, ranking, chance).items():
            answers = [text for text, true in zip(question.continuations, right[row], strict=False) if true]
            rivals = [text for text in dict.fromkeys(question.continuations) if text not in answers]
            if answers and rivals:
                examples.append(Example(question.prompt, answers[0], tuple(chance.sample(rivals, len(rivals)))))
    return examples


def _questions(
    labels: Sequence[str], terms: Sequence[Term], ranking: Ranking, chance: random.Random | None = None
) -> dict[int, Question]:
    def label(row: int) -> str:
        return spoken(labels[row][:_LABEL_CHARACTERS])

    counts = (ranking.scores[:, :_CANDIDATES] > _LEAST_CHANCE).sum(axis=1)
    shortlists, parents, questions = ranking.shortlists, ranking.parents, {}
    for row in np.flatnonzero((counts > 1) & (ranking.scores[:, 0] < _SETTLED)).tolist():
        links = zip(shortlists.neighbours[row], shortlists.neighbour_parents[row], strict=True)
        lines = [f"{label(child)} -> {label(parent)}\n" for child, parent in links if child != parent]
        # The nearest neighbour comes last, next to the term.
        lines = lines[:_NEIGHBOURS_SHOWN][::-1]
        if chance:
            chance.shuffle(lines)
        gist = " ".join(prose(terms[row].definition or terms[row].context).split()[:_DEFINITION_WORDS])
        subject = spoken(terms[row].label[:_LABEL_CHARACTERS]) + (f" ({gist})" if gist else "")
        prompt = Prompt("Name each term's parent category.", "Write term -> parent.", f"{''.join(lines)}{subject} ->")
        questions[row] = Question(prompt, tuple(f" {label(parent)}\n" for parent in parents[row, : counts[row]]))
    return questions

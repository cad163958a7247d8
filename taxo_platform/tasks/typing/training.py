"""Learning types from examples, and measuring that on examples that were held out."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from taxo_platform.domain.text import described, name_key
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.progress import Progress
from taxo_platform.tasks.placement.calibration import Calibration
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.practice import GROUPS, Practice
from taxo_platform.tasks.placement.ranker import Ranker
from taxo_platform.tasks.placement.shortlists import Shortlists
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.training import calibrate, held_out_metrics, train_blend
from taxo_platform.tasks.placement.weights import Weights
from taxo_platform.tasks.typing.classifier import Classifier, Clues
from taxo_platform.tasks.typing.index import CANDIDATES, NEIGHBOURS, PRIOR, Learned, TypeIndex
from taxo_platform.tasks.typing.typer import TypedTerm, Typer, type_matrix

MAX_EXAMPLES = 40_000
_FOLDS = 5
_ENOUGH_HELD_OUT = 1500
_FEWEST_HELD_OUT = 20
_ASKED = 200
# Without examples the ranker knows little, so the language model counts for as much.
_UNTAUGHT_BLEND = np.array([0.5, 0.5, 0.4])


@dataclass(frozen=True)
class Taught:
    classifier: Classifier | None
    weights: Weights
    metrics: dict[str, float]


def thinned(examples: Iterable[TypedTerm], seed: int) -> list[TypedTerm]:
    """At most MAX_EXAMPLES, at the cost of the commonest types."""
    listed = list(examples)
    if len(listed) <= MAX_EXAMPLES:
        return listed
    random.Random(seed).shuffle(listed)
    totals, seen = Counter(example.type_ids[0] for example in listed), Counter[str]()

    def turn(example: TypedTerm) -> float:
        seen[example.type_ids[0]] += 1
        return seen[example.type_ids[0]] / totals[example.type_ids[0]] ** 0.5

    return sorted(listed, key=turn)[:MAX_EXAMPLES]


def teach(catalogue: Catalogue, examples: Sequence[TypedTerm], model: LanguageModel | None, seed: int) -> Taught:
    weights = Weights(Ranker.linear(PRIOR), Calibration.neutral(), _UNTAUGHT_BLEND if model else None)
    if not examples:
        return Taught(None, weights, {"held_out": 0})
    terms = [replace(example.term, id=str(number)) for number, example in enumerate(examples)]
    texts, types = Texts.of(terms, catalogue.embed), type_matrix(catalogue, examples)
    clues, index = Clues.of(terms, texts), TypeIndex(catalogue)
    # By name, so that no example is judged by its own twin.
    folds = np.array([crc32(f"{seed} {name_key(term.label)}".encode()) % _FOLDS for term in terms])
    turns = min(_FOLDS, -(-_FOLDS * _ENOUGH_HELD_OUT // len(terms))) if len(terms) >= _FEWEST_HELD_OUT else 0
    progress, asked, parts = Progress("Fitting classifiers", turns + 1), list[int](), list[Shortlists]()
    for fold in range(turns):
        kept, hidden = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)[: 2 * _ENOUGH_HELD_OUT].tolist()
        if len(kept) >= NEIGHBOURS and hidden:
            learned = Learned(Classifier.fit(clues.take(kept), types[kept]), clues.vectors[kept], types[kept], kept)
            parts += index.shortlists([terms[row] for row in hidden], texts.take(hidden), learned, CANDIDATES)
            asked += hidden
        progress.advance()
    classifier = Classifier.fit(clues, types)
    if not asked:
        return Taught(classifier, weights, {"held_out": 0})

    shortlists = Shortlists.join(parts)
    right = np.take_along_axis(types[asked].toarray() > 0, shortlists.candidates, axis=1)
    answers = [examples[row].type_ids for row in asked]
    practice = Practice([terms[row] for row in asked], answers, shortlists, right, np.zeros(len(asked), bool))
    subsets = [practice.groups != group for group in range(GROUPS)]
    ranker = weights.ranker.fitted(shortlists, right, subsets, epochs=20, rate=0.02, seed=seed)
    ranking = ranker.rank(shortlists, practice.groups)
    calibration, confidences = calibrate(weights.calibration, ranking, practice)
    weights, metrics = Weights(ranker, calibration), held_out_metrics(catalogue, practice, ranking, confidences)
    if model:
        labels = Typer(catalogue, examples, None, weights).labels
        trained = train_blend(catalogue, practice.take(np.arange(len(asked))[:_ASKED]), weights, model, labels)
        weights, metrics = trained.weights, trained.metrics
    return Taught(classifier, weights, metrics)


def typer_of(catalogue: Catalogue, examples: Sequence[TypedTerm], taught: Taught, model: LanguageModel | None) -> Typer:
    learned = None
    if taught.classifier:
        wholes = catalogue.embed([described(example.term.label, example.term.definition) for example in examples])
        rows = np.arange(len(examples))
        learned = Learned(taught.classifier, wholes.astype(np.float32), type_matrix(catalogue, examples), rows)
    return Typer(catalogue, examples, learned, taught.weights, model)

"""Scoring the phrases of documents as terms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.documents import Document
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.text import name_key, spoken, words
from taxo_platform.models.encoder import Embed
from taxo_platform.tasks.extraction import lexicon
from taxo_platform.tasks.extraction.phrases import CUES, Phrase, phrases, sentences
from taxo_platform.tasks.placement.index import top_columns

MAX_PHRASES = 2_000_000
# Only the most promising are embedded.
_EMBEDDED = 50_000
_KIN = 5
_FEWEST_KNOWN = 10
_CELLS_PER_BLOCK = 5_000_000
_CUE_WEIGHTS = dict(zip(CUES, (3.0, 1.6, 1.2, 1.2, 1.2, -0.7, -1.2), strict=True))
# Set by judgement, in the order of `_features`, and last the nearness to sure terms.
_WEIGHTS = np.array([*_CUE_WEIGHTS.values(), 0.7, 0.6, 0.4, -3.0, -1.2, -0.4, 0.4, 4.0])
_BIAS = -4.2


@dataclass
class _Candidate:
    document: str
    sentence: str
    strength: float = -np.inf
    spellings: Counter[str] = field(default_factory=Counter)
    cues: set[str] = field(default_factory=set)
    documents: set[int] = field(default_factory=set)
    in_title: bool = False

    @property
    def label(self) -> str:
        """The commonest spelling, or the singular if that has been seen too."""
        commonest = self.spellings.most_common(1)[0][0]
        return next((s for s in (commonest[:-1], commonest[:-2]) if s in self.spellings), commonest)

    def note(self, phrase: Phrase, number: int, document: str, sentence: str) -> None:
        # A capital that only opens the sentence is no part of the term.
        plain = phrase.opens_sentence and phrase.text[1:].islower()
        self.spellings[phrase.text.lower() if plain else phrase.text] += 1
        self.documents.add(number)
        self.cues |= phrase.cues
        if (strength := sum(_CUE_WEIGHTS[cue] for cue in phrase.cues)) > self.strength:
            self.strength, self.document, self.sentence = strength, document, sentence


def extract(
    documents: Iterable[Document], embed: Embed, is_known: Callable[[str], object], least: float
) -> tuple[list[Proposal], dict[str, float]]:
    """New terms, the likeliest first. Known terms that the documents use show what a term looks like there."""
    found, count = _candidates(documents)
    if not found:
        return [], {"documents": count, "phrases": 0}
    features, size = np.array([_features(candidate) for candidate in found]), len(found)
    promise = features @ _WEIGHTS[:-1]
    kept = np.argsort(-promise, kind="stable")[:_EMBEDDED]
    found, features, promise = [found[row] for row in kept], features[kept], promise[kept]
    known = np.array([bool(is_known(candidate.label)) for candidate in found])
    vectors = embed([spoken(candidate.label) for candidate in found]).astype(np.float32)
    features = np.column_stack([features, _kinship(vectors, known | (promise >= np.quantile(promise, 0.8)))])
    odds = features @ _WEIGHTS + _BIAS
    if _FEWEST_KNOWN <= known.sum() <= len(known) - _FEWEST_KNOWN:
        features = np.column_stack([features, 4 * _kinship(vectors, known)])
        learned = LogisticRegression(C=0.3, class_weight="balanced", max_iter=300).fit(features, known)
        odds = (odds + 2 * learned.decision_function(features)) / 2
    chances = special.expit(odds).round(4)
    chosen = [row for row in np.argsort(-odds, kind="stable") if chances[row] >= least and not known[row]]
    proposals = [_proposal(str(rank), found[row], float(chances[row])) for rank, row in enumerate(chosen, 1)]
    return proposals, {"documents": count, "phrases": size, "known_terms": int(known.sum())}


def _candidates(documents: Iterable[Document]) -> tuple[Sequence[_Candidate], int]:
    found: dict[str, _Candidate] = defaultdict(lambda: _Candidate("", ""))
    number = 0
    for number, document in enumerate(documents, 1):
        for sentence in sentences(document.text):
            for phrase in phrases(sentence):
                found[name_key(phrase.text)].note(phrase, number, document.id, sentence)
        for key in {name_key(phrase.text) for phrase in phrases(document.title)} & found.keys():
            found[key].in_title = True
        if len(found) > MAX_PHRASES:
            raise InputError(f"The documents hold over {MAX_PHRASES:,} different phrases, the limit. Give fewer.")
    return list(found.values()), number


def _features(candidate: _Candidate) -> list[float]:
    parts, mentions = words(candidate.label) or [""], candidate.spellings.total()
    return [
        *(cue in candidate.cues for cue in CUES),
        np.log(mentions / len(candidate.documents)),
        candidate.in_title,
        len(parts) > 1,
        set(parts) <= lexicon.GENERAL_NOUNS,
        len(parts) > 1 and ("of" in parts[1:2] and parts[0] in lexicon.GENERAL_NOUNS),
        # What turns up everywhere is more likely the genre's wording than a term.
        np.log(len(candidate.documents)),
        max(map(len, parts)) >= 9,
    ]


def _kinship(vectors: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """Each phrase's mean nearness to its nearest others among the sure ones."""
    rows, found = np.flatnonzero(sure), []
    size = max(1, _CELLS_PER_BLOCK // len(rows))
    for start in range(0, len(vectors), size):
        cosines = vectors[start : start + size] @ vectors[rows].T
        cosines[np.arange(start, start + len(cosines))[:, None] == rows] = 0
        found.append(top_columns(cosines, _KIN)[1].mean(axis=1))
    return np.concatenate(found)


def _proposal(term_id: str, candidate: _Candidate, chance: float) -> Proposal:
    evidence = {"document": candidate.document, "sentence": candidate.sentence, "mentions": candidate.spellings.total()}
    return Proposal(Term(term_id, candidate.label, context=candidate.sentence), chance, evidence=evidence)

"""From a flat list of terms to a hierarchy: the list is placed against itself, twice."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.domain.statements import IS_A, Statement
from taxo_platform.models.encoder import Embed
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.tasks.pairs import with_none
from taxo_platform.tasks.peers import Peers, acyclic, chances_matrix
from taxo_platform.tasks.placement.index import cells_at
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import shipped_ranker
from taxo_platform.tasks.statements import asking
from taxo_platform.tasks.statements.ends import Subject

# Every term is compared with every other, if only by its vector.
MAX_TERMS = 50_000
CANDIDATES = 30
ROUNDS = ("induction_first", "induction_second")
# Below this chance a term is left as a root.
_LEAST = 0.15
_KEPT = 0.03
_ALTERNATIVES = 5
_ASKED = 3
_SETTLED = 0.8
_LANGUAGE_MODEL_WEIGHT = 0.5


def induce(
    terms: Sequence[Term], known: Sequence[tuple[int, int]], embed: Embed, model: LanguageModel | None, seed: int
) -> list[Proposal]:
    """A forest, so that no edge follows from others. `known` holds the positions of some children and parents."""
    peers, true = Peers(Texts.of(terms, embed)), np.array(known, int).reshape(-1, 2)
    given = sparse.csr_matrix((np.ones(len(true), np.float32), tuple(true.T)), (len(terms),) * 2).sign()
    taught, guess = given.getnnz(axis=1) > 0, peers.by_name()
    for name in ROUNDS:
        candidates, features = peers.options(guess, CANDIDATES)
        options, ranker = with_none(features), shipped_ranker(name)
        if taught.any():
            right = np.pad(cells_at(given, candidates) > 0, ((0, 0), (0, 1)))
            ranker = ranker.fitted(options, right, [taught], epochs=10, rate=2e-3, seed=seed)
        chances = special.softmax(ranker.scores(options), axis=1)[:, :-1]
        guess = guess_of(candidates, chances)
    if model:
        chances = _reconsidered(terms, candidates, chances, Subject(embed, None, {}), model)
    ranked = [
        [Alternative(terms[c].id, terms[c].label, round(p, 4)) for p, c in sorted(zip(ps, cs, strict=True))[::-1]]
        for ps, cs in zip(chances.tolist(), candidates.tolist(), strict=True)
    ]
    for child in np.flatnonzero(taught):
        ranked[child] = [Alternative(terms[parent].id, terms[parent].label, 1.0) for parent in given[child].indices]
    links = [(a.confidence, t.id, a.id) for t, found in zip(terms, ranked, strict=True) for a in found[:_ALTERNATIVES]]
    chosen = acyclic(link for link in links if link[0] >= _LEAST)
    proposals = []
    for term, found in zip(terms, ranked, strict=True):
        if term.id in chosen:
            rest = tuple(found[[a.id for a in found].index(chosen[term.id][0]) : _ALTERNATIVES])
            proposals.append(Proposal(term, rest[0].confidence, rest, kind="edge", concept_id=term.id))
    return proposals


def guess_of(candidates: np.ndarray, chances: np.ndarray) -> sparse.csr_matrix:
    return chances_matrix(candidates, chances * (chances > _KEPT))


def _reconsidered(
    terms: Sequence[Term], candidates: np.ndarray, chances: np.ndarray, subject: Subject, model: LanguageModel
) -> np.ndarray:
    """The few best candidates of each unsettled term share out again the chance that they held together."""
    rows = np.flatnonzero(chances.max(axis=1) < _SETTLED)[:, None]
    best = np.argsort(-chances[rows[:, 0]], axis=1, kind="stable")[:, :_ASKED]
    pairs = zip(
        np.broadcast_to(rows, best.shape).ravel().tolist(), candidates[rows, best].ravel().tolist(), strict=True
    )
    heard = asking.odds(model, subject, [Statement(terms[c].label, IS_A, terms[p].label) for c, p in pairs])
    before, after = chances[rows, best], chances.copy()
    scores = np.log(before + 1e-9) + _LANGUAGE_MODEL_WEIGHT * np.nan_to_num(heard).reshape(best.shape)
    after[rows, best] = before.sum(axis=1, keepdims=True) * special.softmax(scores, axis=1)
    return after

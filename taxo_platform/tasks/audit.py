"""Existing concepts that are probably misplaced, or that stand twice."""

from collections.abc import Iterator

import numpy as np

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.graph import lineage
from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.proposals import Alternative, Proposal
from taxo_platform.progress import Progress
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.paraphrase import namesakes
from taxo_platform.tasks.placement.practice import practise
from taxo_platform.tasks.placement.weights import Weights

# Concepts are held out this many at a time, so that their features need not all be in memory.
_CONCEPTS_PER_ROUND = 4000
_ALTERNATIVES = 5
_LEAST_MOVE = 0.3
_LEAST_MERGE = 0.6
# A present parent at this chance halves the confidence that another would be better.
_PLAUSIBLE = 0.003
_CELLS_PER_BLOCK = 5_000_000
_SAME_MEANING = 0.9


def audit(catalogue: Catalogue, weights: Weights, seed: int) -> list[Proposal]:
    """The likeliest first."""
    ids = [concept_id for concept_id in catalogue.parents if catalogue.focus is None or concept_id in catalogue.focus]
    merges = list(_merges(catalogue, ids))
    merged = {proposal.concept_id for proposal in merges}
    moves = [move for move in _moves(catalogue, ids, weights, seed) if move.concept_id not in merged]
    return sorted(merges + moves, key=lambda proposal: -proposal.confidence)


def _moves(catalogue: Catalogue, ids: list[str], weights: Weights, seed: int) -> Iterator[Proposal]:
    """Each concept is hidden and placed again, by a ranker that has not learned from it."""
    seen, progress = set(), Progress("Placing concepts again", len(ids))
    for lot in in_lots(ids, _CONCEPTS_PER_ROUND):
        if (practice := practise(catalogue, seed, len(lot), among=set(lot), singly=True)) is None:
            continue
        ranking = weights.ranker.rank(practice.shortlists, practice.groups)
        confidences, right = weights.calibration.confidences(ranking), ranking.arranged(practice.right)
        present = (np.exp(ranking.scores) * right).sum(axis=1)
        scaled = confidences[:, :_ALTERNATIVES] * (_PLAUSIBLE / (_PLAUSIBLE + present))[:, None]
        for row in np.flatnonzero((scaled[:, 0] >= _LEAST_MOVE) & ~practice.bare):
            term = practice.terms[row]
            # With its own parent hidden too, the concept could not have been put back.
            if term.id not in seen and set(practice.answers[row]) == set(catalogue.parents[term.id]):
                seen.add(term.id)
                yield from _move(catalogue, term, ranking.parents[row], scaled[row])
        progress.advance(len(lot))


def _move(catalogue: Catalogue, term: Term, rows: np.ndarray, confidences: np.ndarray) -> Iterator[Proposal]:
    ids, above = catalogue.hierarchy.ids, lineage(catalogue.parents, term.id)
    possible = [
        Alternative(ids[row], catalogue.labels[row], round(float(confidence), 4), catalogue.path(row))
        for row, confidence in zip(rows, confidences, strict=False)
        if ids[row] not in above and term.id not in lineage(catalogue.parents, ids[row])
    ]
    if possible and possible[0].id == ids[rows[0]]:
        old = catalogue.parents[term.id][0]
        evidence = {"now_under": [catalogue.term(parent).label for parent in catalogue.parents[term.id]]}
        yield Proposal(
            term,
            possible[0].confidence,
            tuple(possible),
            evidence=evidence,
            kind="move",
            concept_id=term.id,
            target_id=old,
        )


def _merges(catalogue: Catalogue, ids: list[str]) -> Iterator[Proposal]:
    if len(catalogue.concepts) < 2:
        return
    best: dict[frozenset[int], float] = {}
    for lot in in_lots(catalogue.rows_of(ids).tolist(), max(1, _CELLS_PER_BLOCK // len(catalogue.concepts))):
        candidates, chances = namesakes(catalogue, catalogue.texts.take(lot), np.array(lot))
        for row, others, found in zip(lot, candidates.tolist(), chances.tolist(), strict=True):
            pairs = dict(zip(others, found, strict=True))
            pairs |= dict.fromkeys(catalogue.rows_of(catalogue.named(catalogue.labels[row])).tolist(), 0.95)
            for other, chance in pairs.items():
                if other != row and chance >= _LEAST_MERGE and _could_be_one(catalogue, row, other):
                    pair = frozenset((row, other))
                    best[pair] = max(chance, best.get(pair, 0))
    gone: set[int] = set()
    for pair, chance in sorted(best.items(), key=lambda item: (-item[1], sorted(item[0]))):
        # The one with more under it stays, or else the one with a definition, or else the earlier id.
        kept, dropped = sorted(
            pair, key=lambda r: (-catalogue.hierarchy.child_counts[r], not catalogue.concepts[r].definition, r)
        )
        if gone.isdisjoint(pair):
            gone.add(dropped)
            term, target = catalogue.term(catalogue.hierarchy.ids[dropped]), catalogue.concepts[kept]
            evidence = {"target": target.label, "target_path": catalogue.path(kept)}
            yield Proposal(
                term, round(chance, 4), evidence=evidence, kind="merge", concept_id=term.id, target_id=target.id
            )


def _could_be_one(catalogue: Catalogue, first: int, second: int) -> bool:
    """Labels such as "Accessories" repeat on purpose, so the two must also share a parent or a definition."""
    one, other = catalogue.concepts[first], catalogue.concepts[second]
    if one.id in lineage(catalogue.parents, other.id) or other.id in lineage(catalogue.parents, one.id):
        return False
    if one.definition and other.definition:
        return bool(catalogue.texts.whole_vectors[first] @ catalogue.texts.whole_vectors[second] >= _SAME_MEANING)
    return not set(catalogue.parents[one.id]).isdisjoint(catalogue.parents[other.id])

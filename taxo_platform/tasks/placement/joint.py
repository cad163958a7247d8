"""Placing a batch jointly: a new term may go under another new term."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse, special
from sklearn.feature_extraction import DictVectorizer

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.proposals import Alternative, Proposal, term_as_parent
from taxo_platform.domain.text import name_key
from taxo_platform.models.encoder import Embed
from taxo_platform.tasks.pairs import pair_features, with_none
from taxo_platform.tasks.peers import Peers, acyclic, overlap
from taxo_platform.tasks.placement.shortlists import Options
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import shipped_ranker

# How many of a term's existing parents are looked at, however few the user wants to see.
PARENTS_NEEDED = 5
# Terms are compared in pairs, so only within runs of this many.
TERMS_TOGETHER = 10_000
CANDIDATES = 5
_WORTH_SHOWING = 0.05


def jointly(proposals: Sequence[Proposal], embed: Embed) -> list[Proposal]:
    """From each term's ranked existing parents. No term ends up under itself, by any chain of first parents."""
    return [placed for lot in in_lots(proposals, TERMS_TOGETHER) for placed in _together(lot, embed)]


def options(proposals: Sequence[Proposal], embed: Embed) -> tuple[np.ndarray, Options]:
    """Each term's candidates among the others, and last the option to keep to its existing parents."""
    texts = Texts.of([proposal.term for proposal in proposals], embed)
    peers, rows = Peers(texts), np.arange(len(proposals))[:, None]
    candidates, features = peers.options(peers.by_name(), CANDIDATES)
    parents, lineages = _places(proposals)
    firsts = Texts.of([Term("", proposal.alternatives[0].label) for proposal in proposals], embed)
    with_first = {name: values[:, 0] for name, values in pair_features(texts, rows, firsts, rows).items()}
    of_term = {f"first.{name}": with_first[name] for name in ("label", "child.whole_to_label", "child.has_its_words")}
    of_term |= {"first.ends_label": with_first["child.ends_with_it"], "first.size": with_first["parent.size"]}
    of_term["sureness"] = np.array([proposal.confidence for proposal in proposals])
    of_term["nearness"] = np.array([proposal.evidence["nearness"] for proposal in proposals], float)
    features |= {
        "same_parents": overlap(parents, parents, candidates),
        "its_parents_are_lower": overlap(parents, lineages, candidates),
        "its_parents_are_higher": overlap(lineages, parents, candidates),
        "nearer_than_existing": features["whole"] - of_term["nearness"][:, None],
        "its_sureness": of_term["sureness"][candidates],
    }
    return candidates, with_none(features, of_term)


def _together(proposals: Sequence[Proposal], embed: Embed) -> Sequence[Proposal]:
    if len(proposals) < 2:
        return proposals
    candidates, described = options(proposals, embed)
    scores = shipped_ranker("joint").scores(described)
    # A term that the taxonomy has already, or a second copy of this one, is no new parent.
    names = np.array([hash(name_key(proposal.term.label)) for proposal in proposals])
    duplicate = np.array([bool(proposal.duplicate_of) for proposal in proposals])
    scores[:, :-1][duplicate[candidates] | (names[candidates] == names[:, None])] = -np.inf
    chances = special.softmax(scores, axis=1).tolist()
    ranked = [
        _merged(p, [proposals[c] for c in cs], ps) for p, cs, ps in zip(proposals, candidates, chances, strict=True)
    ]
    ids = [term_as_parent(proposal.term) for proposal in proposals]
    chosen = acyclic((a.confidence, id_, a.id) for id_, found in zip(ids, ranked, strict=True) for a in found)
    placed = []
    for proposal, id_, found in zip(proposals, ids, ranked, strict=True):
        rest = tuple(found[[parent.id for parent in found].index(chosen[id_][0]) :])
        if rest[0].id != proposal.alternatives[0].id:
            proposal = replace(proposal, further_parents=(), children=())
        placed.append(replace(proposal, confidence=rest[0].confidence, alternatives=rest))
    return placed


def _merged(proposal: Proposal, others: Sequence[Proposal], chances: Sequence[float]) -> list[Alternative]:
    new = [
        Alternative(term_as_parent(o.term), o.term.label, round(chance, 4), (*o.alternatives[0].path, o.term.label))
        for o, chance in zip(others, chances, strict=False)
        if chance >= _WORTH_SHOWING
    ]
    existing = [replace(a, confidence=round(a.confidence * chances[-1], 4)) for a in proposal.alternatives]
    return sorted(existing + new, key=lambda parent: -parent.confidence)


def _places(proposals: Sequence[Proposal]) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Terms x places: the chance that a place is the term's parent, and that it lies above that parent."""
    parents: list[dict[str, float]] = []
    lineages: list[dict[str, float]] = []
    for proposal in proposals:
        own = proposal.alternatives[:PARENTS_NEEDED]
        parents.append({">".join(parent.path): parent.confidence for parent in own})
        lineages.append({">".join(a.path[:end]): a.confidence for a in own[::-1] for end in range(1, len(a.path))})
    both = DictVectorizer(dtype=np.float32, sort=False).fit_transform(parents + lineages)
    return both[: len(proposals)], both[len(proposals) :]

"""Fit the weights that ship with the product. docs/placement.md gives the command."""

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
from scipy import special

from taxo_platform.domain.concepts import Concept, Term
from taxo_platform.domain.graph import children_of, lineage, nearest_kept
from taxo_platform.domain.selection import leave_out
from taxo_platform.evaluation.splits import splits
from taxo_platform.formats import read_rows, read_taxonomy
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.encoder import Embed, Encoder, remembering
from taxo_platform.models.hub import locate
from taxo_platform.tasks import induction
from taxo_platform.tasks.pairs import pair_features, with_none
from taxo_platform.tasks.peers import Peers
from taxo_platform.tasks.placement import joint, kinship, paraphrase
from taxo_platform.tasks.placement.calibration import Calibration
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import RankingPlacer
from taxo_platform.tasks.placement.practice import practise
from taxo_platform.tasks.placement.ranker import Ranker
from taxo_platform.tasks.placement.shortlists import Options, Shortlists
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import Weights, default_weights, shipped_file
from taxo_platform.tasks.statements.holdings import is_a_examples

BRANCH_SIZES = range(100, 3000)
_TERMS_PER_PIECE = 400
Lesson = tuple[Options, np.ndarray]


def branches(concepts: list[Concept], chance: random.Random) -> Iterator[list[Concept]]:
    """Pieces of a source, of the sizes that users bring; more of them from a larger source."""
    live = {concept.id: concept for concept in concepts if concept.live}
    children = children_of({concept.id: concept.parents for concept in live.values()})
    below = [lineage(children, concept_id) for concept_id in children if concept_id in live]
    pieces = [ids for ids in below if len(ids) in BRANCH_SIZES]
    chosen = chance.sample(pieces, min(len(pieces), int(len(live) ** 0.5 / 9)))
    for ids in chosen + [set(live)] * 2 * (len(live) < 5000):
        yield [replace(live[i], parents=tuple(p for p in live[i].parents if p in ids)) for i in ids]


def placement(pieces: Sequence[Catalogue], chance: random.Random) -> None:
    practices = []
    for piece in pieces:
        # Terms keep their definitions, so that every mix of defined and bare is seen.
        lost: dict[str, Any] = chance.choice([{}, {}, {"synonyms": ()}, {"synonyms": (), "definition": ""}])
        catalogue = Catalogue(piece.concepts, piece.embed)
        catalogue.texts = Texts.of([replace(concept, **lost) for concept in piece.concepts], piece.embed)
        if practice := practise(catalogue, chance.randrange(1000), count=150 if len(piece.concepts) < 800 else 500):
            practices.append(practice)
    shortlists = Shortlists.join([practice.shortlists for practice in practices])
    right = np.concatenate([practice.right for practice in practices])
    ranker = _fitted([(shortlists, right)])
    calibration = Calibration.neutral().fitted(ranker.rank(shortlists), right)
    shipped_file("placement").write_bytes(Weights(ranker, calibration).to_bytes())


def is_a(pieces: Sequence[Catalogue], chance: random.Random) -> None:
    lessons = []
    for piece in (_perhaps_bare(piece, chance) for piece in pieces):
        examples, row_of = (
            is_a_examples(piece.parents, _TERMS_PER_PIECE, chance.randrange(1000)),
            piece.hierarchy.row_of,
        )
        heads, tails = np.array([[[row_of[s.head]], [row_of[s.tail]]] for s in examples]).swapaxes(0, 1)
        options = with_none(pair_features(piece.texts, heads, piece.texts, tails))
        lessons.append((options, np.array([[holds, not holds] for holds in examples.values()])))
    _ship("is_a", lessons)


def induced(pieces: Sequence[Catalogue], chance: random.Random) -> None:
    lists = [_perhaps_bare(piece, chance) for piece in pieces]
    peers = [Peers(piece.texts) for piece in lists]
    guesses = [each.by_name() for each in peers]
    for name in induction.ROUNDS:
        found = [each.options(guess, induction.CANDIDATES) for each, guess in zip(peers, guesses, strict=True)]
        described = [(candidates, with_none(features)) for candidates, features in found]
        lessons = [
            _lesson(options, candidates, piece.hierarchy.ids, piece.parents, chance)
            for piece, (candidates, options) in zip(lists, described, strict=True)
        ]
        ranker = _ship(name, lessons)
        guesses = [induction.guess_of(c, special.softmax(ranker.scores(o), axis=1)[:, :-1]) for c, o in described]


def jointly(pieces: Sequence[Catalogue], chance: random.Random) -> None:
    """A release's additions are single concepts and small branches, in any mix."""
    lessons = []
    for piece in (_perhaps_bare(piece, chance) for piece in [*pieces] * 4):
        children, hidden, whole_branches = children_of(piece.parents), set[str](), chance.uniform(0.1, 1)
        inner = [concept for concept in children if piece.parents[concept]]
        below_a_root = [concept for concept, parents in piece.parents.items() if parents]
        for _ in range(min(150, len(below_a_root) // 20 + 6)):
            branch = lineage(children, chance.choice(inner or below_a_root))
            small = len(branch) <= 15 and chance.random() < whole_branches / 2
            hidden |= branch if small else {chance.choice(below_a_root)}
        kept = [
            replace(c, parents=nearest_kept(piece.parents, c.id, hidden)) for c in piece.concepts if c.id not in hidden
        ]
        placer, ids = RankingPlacer(Catalogue(kept, piece.embed), default_weights()), sorted(hidden)
        candidates, options = joint.options(placer.place(list(map(piece.term, ids)), joint.PARENTS_NEEDED), piece.embed)
        if candidates.shape[1] == joint.CANDIDATES:
            lessons.append(_lesson(options, candidates, ids, piece.parents, chance))
    _ship("joint", lessons)


def inserted(pieces: Sequence[Catalogue], chance: random.Random) -> None:
    """Concepts are taken out singly, so that their children fall to their parents."""
    lessons = []
    for piece in (_perhaps_bare(piece, chance) for piece in [*pieces] * 3):
        split = next(splits(piece.parents, _TERMS_PER_PIECE, chance.randrange(1000), singly=True))
        kept = Catalogue(
            [replace(c, parents=split.kept[c.id]) for c in piece.concepts if c.id in split.kept], piece.embed
        )
        texts = piece.texts.take([piece.hierarchy.row_of[concept_id] for concept_id in split.answers])
        parents = np.array([kept.hierarchy.row_of[above[0]] for above in split.answers.values()])
        candidates, options = kinship.child_options(
            kept, texts, parents, texts.whole_vectors @ kept.texts.whole_vectors.T
        )
        below = [set(piece.children(concept_id)) for concept_id in split.answers]
        lessons.append(
            (
                options,
                _or_none(
                    [[kept.hierarchy.ids[c] in own for c in row] for row, own in zip(candidates, below, strict=True)]
                ),
            )
        )
    _ship("children", lessons)


def duplicates(pieces: Sequence[Catalogue], chance: random.Random) -> None:
    """Synonyms that are not spelled like their label, against as many concepts that were taken out."""
    lessons = []
    for piece in pieces:
        hidden = set(chance.sample(piece.hierarchy.ids, len(piece.concepts) // 8))
        kept = _perhaps_bare(Catalogue([c for c in piece.concepts if c.id not in hidden], piece.embed), chance)
        synonyms = [
            Term(c.id, s) for c in piece.concepts if c.id not in hidden for s in c.synonyms if not kept.named(s)
        ]
        if count := min(len(synonyms), len(hidden), _TERMS_PER_PIECE):
            terms = chance.sample(synonyms, count) + [Term(i, piece.term(i).label) for i in sorted(hidden)[:count]]
            candidates, options = paraphrase.namesake_options(kept, Texts.of(terms, piece.embed))
            right = [
                [kept.hierarchy.ids[c] == term.id for c in row] for row, term in zip(candidates, terms, strict=True)
            ]
            lessons.append((options, _or_none(right)))
    _ship("duplicates", lessons)


def _or_none(right: Sequence[Sequence[bool]]) -> np.ndarray:
    return np.array([[*row, not any(row)] for row in right])


def _perhaps_bare(piece: Catalogue, chance: random.Random) -> Catalogue:
    lost: dict[str, Any] = {} if chance.random() < 0.4 else {"definition": ""}
    return Catalogue([replace(concept, synonyms=(), **lost) for concept in piece.concepts], piece.embed)


def _lesson(
    options: Options,
    candidates: np.ndarray,
    ids: Sequence[str],
    parents: dict[str, tuple[str, ...]],
    chance: random.Random,
) -> Lesson:
    rows = chance.sample(range(len(ids)), min(len(ids), _TERMS_PER_PIECE))
    right = [[ids[candidate] in parents[ids[row]] for candidate in candidates[row]] for row in rows]
    return Options(options.feature_names, options.features[rows]), _or_none(right)


def _fitted(lessons: Sequence[Lesson]) -> Ranker:
    options = Options(lessons[0][0].feature_names, np.concatenate([options.features for options, _ in lessons]))
    right = np.concatenate([right for _, right in lessons])
    ranker = Ranker.untrained(options, 0).fitted(
        options, right, [np.ones(len(right), bool)], epochs=8, rate=5e-3, seed=0
    )
    hits = right[np.arange(len(right)), ranker.scores(options).argmax(axis=1)]
    print(f"Fitted to {len(right):,} terms, of which it gets {hits.mean():.1%} right", flush=True)
    return ranker


def _ship(name: str, lessons: Sequence[Lesson]) -> Ranker:
    ranker = _fitted(lessons)
    shipped_file(name).write_bytes(safetensors.torch.save(ranker.tensors()))
    return ranker


PARTS: dict[str, Callable[[Sequence[Catalogue], random.Random], None]] = {
    "placement": placement,
    "is_a": is_a,
    "induction": induced,
    "children": inserted,
    "duplicates": duplicates,
    "joint": jointly,
}


def pieces_of(sources: Sequence[Path], terms: Sequence[Path], heads: Sequence[str], embed: Embed) -> list[Catalogue]:
    rows, chance = [row for path in terms for row in read_rows(path, [])], random.Random(0)
    labels = [row[column] for row in rows for column in ("label", "child", "parent") if column in row]
    kept = (leave_out(read_taxonomy(source).concepts, labels, heads) for source in sources)
    return [Catalogue(piece, embed) for concepts in kept for piece in branches(concepts, chance)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--leave-out", type=Path, nargs="*", default=[], help="tables of terms or of pairs")
    parser.add_argument("--leave-out-branch", nargs="*", default=[], help="labels")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    embed = remembering(Encoder(locate(ENGLISH_ENCODER)))
    pieces = pieces_of(arguments.sources, arguments.leave_out, arguments.leave_out_branch, embed)
    for part in arguments.parts:
        PARTS[part](pieces, random.Random(0))


if __name__ == "__main__":
    main()

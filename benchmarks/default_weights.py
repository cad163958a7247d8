"""Fit the placement weights that ship with the product. docs/placement.md gives the command that made them."""

import argparse
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.graph import children_of, lineage
from taxo_platform.domain.selection import leave_out
from taxo_platform.formats import read_taxonomy, read_terms
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.encoder import Encoder, remembering
from taxo_platform.models.hub import locate
from taxo_platform.tasks.placement.calibration import Calibration
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.practice import practise
from taxo_platform.tasks.placement.ranker import Ranker
from taxo_platform.tasks.placement.shortlists import Shortlists
from taxo_platform.tasks.placement.texts import Texts
from taxo_platform.tasks.placement.weights import DEFAULTS_FILE, Weights

BRANCH_SIZES = range(100, 3000)


def branches(concepts: list[Concept], chance: random.Random) -> Iterator[list[Concept]]:
    """Pieces of a source, of the sizes that users bring; more of them from a larger source."""
    live = {concept.id: concept for concept in concepts if concept.live}
    children = children_of({concept.id: concept.parents for concept in live.values()})
    below = [lineage(children, concept_id) for concept_id in children if concept_id in live]
    pieces = [ids for ids in below if len(ids) in BRANCH_SIZES]
    chosen = chance.sample(pieces, min(len(pieces), int(len(live) ** 0.5 / 9)))
    for ids in chosen + [set(live)] * 2 * (len(live) < 5000):
        yield [replace(live[i], parents=tuple(p for p in live[i].parents if p in ids)) for i in ids]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--leave-out", type=Path, nargs="*", default=[], help="term lists")
    parser.add_argument("--leave-out-branch", nargs="*", default=[], help="labels")
    arguments = parser.parse_args()
    labels = [term.label for path in arguments.leave_out for term in read_terms(path)]
    embed, chance = remembering(Encoder(locate(ENGLISH_ENCODER))), random.Random(0)

    practices = []
    for source in arguments.sources:
        concepts = leave_out(read_taxonomy(source).concepts, labels, arguments.leave_out_branch)
        for piece in branches(concepts, chance):
            catalogue = Catalogue(piece, embed)
            # Terms keep their definitions, so that every mix of defined and bare is seen.
            lost: dict[str, Any] = chance.choice([{}, {}, {"synonyms": ()}, {"synonyms": (), "definition": ""}])
            catalogue.texts = Texts.of([replace(concept, **lost) for concept in catalogue.concepts], embed)
            if practice := practise(catalogue, chance.randrange(1000), count=150 if len(piece) < 800 else 500):
                practices.append(practice)
                print(f"{source.name}: {len(piece)} concepts, {len(practice.terms)} terms", flush=True)

    shortlists = Shortlists.join([practice.shortlists for practice in practices])
    right = np.concatenate([practice.right for practice in practices])
    everything = np.ones(len(right), bool)
    ranker = Ranker.untrained(shortlists, 0).fitted(shortlists, right, [everything], epochs=8, rate=5e-3, seed=0)
    ranking = ranker.rank(shortlists)
    calibration = Calibration.neutral().fitted(ranking, right)
    DEFAULTS_FILE.write_bytes(Weights(ranker, calibration).to_bytes())
    print(f"Wrote {DEFAULTS_FILE.name} from {len(right):,} terms")


if __name__ == "__main__":
    main()

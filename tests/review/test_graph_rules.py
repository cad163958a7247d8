"""Any series of decisions and releases leaves a graph with no cycle, and the same one in SQL as in an export."""

import random
from contextlib import suppress

import pytest

from benchmarks.proposing import proposal
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.decisions import RefusedError
from taxo_platform.domain.graph import levels
from taxo_platform.store.review import expanded


def random_release(chance):
    ids = chance.sample([f"c{n}" for n in range(10)], 9)
    return [
        Concept(id_, f"label {id_}", tuple(chance.sample(ids[:at], min(at, chance.choice((0, 1, 1, 2))))))
        for at, id_ in enumerate(ids)
    ]


def random_proposal(chance, concepts, number):
    one, other, third = chance.sample([concept for concept in concepts if concept.live] * 3, 3)
    label, former = f"new {number}", chance.choice(one.parents or [None])
    return chance.choice(
        [
            proposal(label, one.id),
            proposal(label, one.id, further_parents=(third.id,), children=(other.id,)),
            *[proposal(label, other.id, kind="edge", concept_id=one.id)] * 2,
            *[proposal(label, other.id, kind="move", concept_id=one.id, target_id=former)] * 2,
            proposal(label, kind="merge", concept_id=one.id, target_id=other.id),
            proposal(label, kind="obsoletion", concept_id=one.id),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_decisions_keep_the_rules(workspace, as_file, name, propose, rows, seed):
    chance, accepted, undone = random.Random(seed), [], 0
    concepts = random_release(chance)
    workspace.ingest(as_file(concepts), name, catch_up=False)
    for number in range(60):
        with suppress(RefusedError):
            if number % 25 == 24:
                workspace.ingest(as_file(random_release(chance)), name, catch_up=False, confirm=True)
            elif accepted and chance.random() < 0.3:
                [id_] = workspace.undo(chance.choice(accepted)).entries
                accepted.remove(id_)
                undone += 1
            elif accepted and chance.random() < 0.15:
                workspace.accept(chance.choice(accepted), parents=[chance.choice(concepts).id], amend=True)
            else:
                accepted += workspace.accept(propose(random_proposal(chance, concepts, number))).entries
        with workspace._context.database.transaction() as connection:
            concepts = expanded.concepts(connection, name, workspace._context.taxonomy(name).release)
        links = sorted(rows("SELECT child_id, parent_id FROM expanded_edges WHERE taxonomy = %s", name))
        assert links == sorted((concept.id, parent) for concept in concepts for parent in concept.parents)
        listed = sorted(rows("SELECT id, obsolete FROM expanded_concepts WHERE taxonomy = %s", name))
        assert listed == sorted((concept.id, concept.obsolete) for concept in concepts)
        assert len(levels({concept.id: concept.parents for concept in concepts})) == len(concepts)
    assert len(accepted) > 3 and undone

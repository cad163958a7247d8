from dataclasses import replace

import numpy as np
import pytest

from taxo_platform.domain.concepts import Concept, Term
from taxo_platform.evaluation.placement import Attempt, placement_metrics
from taxo_platform.tasks.placement import training
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import RankingPlacer
from taxo_platform.tasks.placement.practice import practise
from taxo_platform.tasks.placement.rescoring import DEFAULT_BLEND, blended, fit_blend
from taxo_platform.tasks.placement.weights import Weights, default_weights


@pytest.fixture(scope="module")
def practice(catalogue):
    return practise(catalogue, 0)


@pytest.fixture(scope="module")
def trained(catalogue, practice):
    return training.train(catalogue, practice, 0)


@pytest.fixture(scope="module")
def place(catalogue, trained):
    return lambda label, definition="": RankingPlacer(catalogue, trained.weights).place(
        [Term("1", label, definition)], 5
    )[0]


def test_it_learns_more_than_plain_cosine_knows(trained):
    assert trained.metrics["default_weights"] == 0
    assert trained.metrics["hit@1"] > max(0.75, trained.metrics["cosine_hit@1"])


def test_parents_come_with_evidence_and_falling_confidences(place):
    proposal = place("burrowing owl")
    best, confidences = proposal.alternatives[0], [parent.confidence for parent in proposal.alternatives]
    assert (best.id, best.path) == ("owl", ("animal", "bird", "owl"))
    assert len(best.siblings) == 3 and all(sibling.endswith(" owl") for sibling in best.siblings)
    assert confidences == sorted(confidences, reverse=True) and proposal.confidence == confidences[0] > 0.6


def test_a_definition_places_an_opaque_label(place):
    assert place("Zorblat", "A small duck of cold lakes.").alternatives[0].id == "duck"


def test_a_stranger_gets_a_lower_confidence(place):
    assert place("quarterly tax return").confidence < place("reef shark").confidence - 0.3


def test_a_duplicate_is_marked_and_still_placed_beside_its_twin(place):
    twin = place("Barn Owls")
    assert (twin.duplicate_of, twin.alternatives[0].id) == (("barn-owl",), "owl")
    assert place("Bruin").duplicate_of == ("bear",)
    assert place("barn swallow").duplicate_of == ()


def test_the_seed_decides_the_weights_and_the_order_of_rows_does_not(animals, embed, trained):
    def weights(seed):
        catalogue = Catalogue(reversed(animals), embed)
        return training.train(catalogue, practise(catalogue, seed), seed).weights.to_bytes()

    assert weights(0) == trained.weights.to_bytes() != weights(1)
    assert Weights.from_bytes(weights(0)).to_bytes() == trained.weights.to_bytes()


def test_a_held_out_concept_never_meets_itself(catalogue, practice):
    own = np.array([catalogue.hierarchy.row_of[term.id] for term in practice.terms])[:, None]
    lists = practice.shortlists
    assert not any((rows == own).any() for rows in (lists.candidates, lists.neighbours, lists.neighbour_parents))


@pytest.mark.parametrize("kept", [("bird",), ("bird", "fish"), ("bird", "owl", "fish", "shark", "eel")])
def test_a_tiny_or_flat_taxonomy_uses_the_shipped_weights(animals, embed, kept):
    concepts = [replace(c, parents=tuple(p for p in c.parents if p in kept)) for c in animals if c.id in kept]
    catalogue = Catalogue(concepts, embed)
    trained = training.train(catalogue, practise(catalogue, 0), 0)
    [proposal] = RankingPlacer(catalogue, trained.weights).place([Term("1", "heron", "A wading bird.")], 10)
    assert trained.weights is default_weights() and trained.metrics["default_weights"] == 1
    assert proposal.alternatives[0].id == "bird" and len(proposal.alternatives) == len(kept)


def test_obsolete_and_external_concepts_are_passed_over(animals, embed):
    concepts = [replace(c, obsolete=c.id == "owl", external=c.id == "animal") for c in animals]
    placer = RankingPlacer(
        Catalogue([*concepts, Concept("raptor", "raptor", ("bird", "mammal"))], embed), default_weights()
    )
    [proposal] = placer.place([Term("1", "burrowing owl")], 200)
    assert not {"owl", "animal"} & {parent.id for parent in proposal.alternatives}
    assert proposal.alternatives[0].path == ("bird",)


def test_the_blend_trusts_a_model_as_far_as_it_is_right(practice, trained):
    ranking = trained.weights.ranker.rank(practice.shortlists)
    right = ranking.arranged(practice.right)[:, :8]

    def opinions(verdicts):
        return np.stack([np.zeros(right.shape), verdicts, np.ones(right.shape)], axis=-1)

    oracle, noise = opinions(5.0 * right), opinions(np.random.default_rng(0).normal(0, 5, right.shape))
    assert fit_blend(oracle, right)[1] > DEFAULT_BLEND[1] > abs(fit_blend(noise, right)[1])
    better = blended(ranking, oracle, np.array([0, 10.0, 0]))
    assert better.arranged(practice.right)[:, 0].sum() == right.any(axis=1).sum()
    assert np.allclose(np.exp(better.scores).sum(axis=1), 1, atol=1e-4)


def test_metrics_on_a_worked_example():
    parents = {"root": (), "a": ("root",), "b": ("root",), "a1": ("a",)}
    attempts = [Attempt(["a"], {"a", "b"}, 0.9), Attempt(["a1", "b"], {"b"}, 0.4), Attempt([], {"a"}, 0.0)]
    assert placement_metrics(attempts, parents) == pytest.approx(
        {
            "hit@1": 1 / 3,
            "hit@5": 2 / 3,
            "mrr": 0.5,
            "wu_palmer": 1.4 / 3,
            "calibration_error": 0.5 / 3,
            "precision_surest_fifth": 1,
        }
    )

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.documents import Document
from taxo_platform.domain.graph import levels
from taxo_platform.domain.proposals import term_as_parent
from taxo_platform.tasks.extraction.extractor import extract
from taxo_platform.tasks.induction import induce
from taxo_platform.tasks.peers import acyclic
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.joint import jointly
from taxo_platform.tasks.placement.placer import RankingPlacer
from taxo_platform.tasks.placement.weights import default_weights

WORDS = st.sampled_from(["owl", "heron", "grey", "great", "fish", "night", "2", "?"])
LISTS = st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), min_size=2, max_size=12)
NODES = st.sampled_from("abcdef")


def as_terms(labels):
    return [Term(str(number), label) for number, label in enumerate(labels)]


@pytest.fixture(scope="module")
def placer(animals, embed):
    return RankingPlacer(Catalogue(animals, embed), default_weights())


@given(st.lists(st.tuples(st.floats(0, 1), NODES, NODES)))
def test_chosen_links_close_no_cycle(links):
    chosen = acyclic(links)
    assert levels(chosen).keys() == chosen.keys()


@settings(max_examples=15)
@given(LISTS)
def test_an_induced_hierarchy_is_a_forest(embed, labels):
    proposals = induce(as_terms(labels), [], embed, None, 0)
    parents = {p.concept_id: [p.alternatives[0].id] for p in proposals}
    assert len(levels(parents)) == len(proposals)


@settings(max_examples=15)
@given(LISTS)
def test_a_joint_batch_has_no_cycle_and_falling_confidences(placer, embed, labels):
    proposals = jointly(placer.place(as_terms(labels), 5), embed)
    assert len(levels({term_as_parent(p.term): [p.alternatives[0].id] for p in proposals})) == len(labels)
    for proposal in proposals:
        confidences = [parent.confidence for parent in proposal.alternatives]
        assert confidences == sorted(confidences, reverse=True) and 0 <= confidences[-1] <= confidences[0] <= 1


@settings(max_examples=25)
@given(
    st.lists(st.one_of(WORDS, st.sampled_from([*'",.;()\n', "such as", "and", "of"]), st.text(max_size=4))).map(
        " ".join
    )
)
def test_an_extracted_term_stands_in_its_sentence(embed, text):
    for proposal in extract([Document("1", "", text)], embed, lambda _: False, 0)[0]:
        assert proposal.term.context in text and proposal.term.label.strip()

import networkx
from hypothesis import given
from hypothesis import strategies as st

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.graph import levels, lineage, nearest_kept
from taxo_platform.domain.selection import leave_out
from taxo_platform.evaluation.splits import splits
from taxo_platform.tasks.placement.hierarchy import Hierarchy

links = st.sets(st.tuples(st.integers(0, 24), st.integers(0, 24)), max_size=45)
graphs = links.map(lambda pairs: {str(n): [str(p) for c, p in sorted(pairs) if c == n] for n in range(25)})
hierarchies = graphs.map(lambda graph: {c: [p for p in above if int(p) < int(c)] for c, above in graph.items()})


def upwards(parents):
    return networkx.DiGraph(dict(parents))


@given(graphs)
def test_levels_cover_every_id_only_without_a_cycle(parents):
    assert (levels(parents).keys() == parents.keys()) == networkx.is_directed_acyclic_graph(upwards(parents))


@given(hierarchies)
def test_a_level_is_one_more_than_the_deepest_parents(parents):
    found = levels(parents)
    assert all(found[child] == 1 + max((found[p] for p in above), default=-1) for child, above in parents.items())


@given(graphs)
def test_lineage_is_all_that_can_be_reached(parents):
    assert all(lineage(parents, c) == {c} | networkx.descendants(upwards(parents), c) for c in parents)


@given(hierarchies, st.sets(st.integers(0, 24).map(str)))
def test_splicing_keeps_the_ancestry_of_the_rest(parents, dropped):
    kept = {c: nearest_kept(parents, c, dropped) for c in parents if c not in dropped}
    assert all(lineage(kept, c) == lineage(parents, c) - dropped for c in kept)


@given(hierarchies)
def test_the_matrices_agree_with_the_graph(parents):
    hierarchy = Hierarchy(parents)
    for row, concept in enumerate(hierarchy.ids):
        assert {hierarchy.ids[a] for a in hierarchy.ancestors[row].indices} == lineage(parents, concept) - {concept}
        assert not parents[hierarchy.ids[hierarchy.path(row)[0]]]


@given(hierarchies, st.integers(0, 5))
def test_a_held_out_concept_is_hidden_and_its_answers_are_not(parents, seed):
    asked = []
    for split in splits(parents, 100, seed):
        asked += split.answers
        for concept, answers in split.answers.items():
            assert concept not in split.kept and all(concept not in above for above in split.kept.values())
            assert answers and set(answers) <= split.kept.keys() & lineage(parents, concept)
    assert len(asked) == len(set(asked))


def test_leaving_out_names_and_branches(animals):
    kept = {concept.id: concept for concept in leave_out(animals, ["Owls", "BRUIN"], ["fish"])}
    assert not {"owl", "bear", "fish", "shark", "tiger-shark"} & kept.keys()
    assert kept["barn-owl"] == Concept("barn-owl", "barn owl", ("bird",))

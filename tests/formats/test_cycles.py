from hypothesis import given, settings
from hypothesis import strategies as st

from taxo_platform.domain.graph import levels, lineage
from taxo_platform.formats.cycles import edges_to_cut

NODES = "abcdefg"
EDGES = st.lists(st.permutations(NODES).map(lambda nodes: (nodes[0], nodes[1])), max_size=16, unique=True)


def hierarchy(edges):
    return {node: [parent for child, parent in edges if child == node] for node in NODES}


def test_a_cycle_is_reported_with_its_rows_and_cut_where_it_points_down(read):
    result = read("child,parent\nfruit,food\npear,fruit\nnashi,pear\nfruit,nashi\n")
    assert result.parents == {"food": (), "fruit": ("food",), "pear": ("fruit",), "nashi": ("pear",)}
    assert result.findings == [("cycle", 5)]
    assert "fruit (line 5), nashi (line 4), pear (line 3)" in result.reading.findings[0].message


def test_a_cycle_without_a_root_keeps_its_busiest_concept_on_top(read):
    result = read("child,parent\napple,fruit\npear,fruit\nfruit,apple\n")
    assert result.parents == {"fruit": (), "apple": ("fruit",), "pear": ("fruit",)}


def test_a_row_that_is_its_own_parent(read):
    result = read("label,parents\nfood,\nfruit,fruit|food\n")
    assert (result.parents["fruit"], result.findings) == (("food",), [("self_parent", 3)])


@settings(derandomize=True, deadline=None, database=None)
@given(EDGES)
def test_the_cuts_suffice_are_all_needed_and_ignore_order(edges):
    cuts = {(cut.child, cut.parent) for cut in edges_to_cut(hierarchy(edges))}
    kept = hierarchy([edge for edge in edges if edge not in cuts])
    assert len(levels(kept)) == len(NODES)
    assert all(child in lineage(kept, parent) for child, parent in cuts)
    backwards = dict(reversed(hierarchy(edges[::-1]).items()))
    assert {(cut.child, cut.parent) for cut in edges_to_cut(backwards)} == cuts

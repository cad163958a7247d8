"""Which edges to cut so that a hierarchy has no cycle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Giving edges back costs a search for each, which a tangle of more concepts would make slow.
_LARGEST_MENDED_TANGLE = 2_000


class Cut(NamedTuple):
    child: str
    parent: str
    # The concepts that could all reach each other before the cut.
    tangle: Sequence[str]


def edges_to_cut(parents: Mapping[str, Sequence[str]]) -> list[Cut]:
    """In each cycle, cut the edge that puts a concept under one that lies further from the roots.

    Ties keep the concept with more children on top, then the lower id. A cut is taken back if the other cuts
    make it needless. Every parent must be a key, and no concept its own parent.
    """
    import networkx

    downward = networkx.DiGraph((parent, child) for child, above in parents.items() for parent in above)
    children = Counter(parent for above in parents.values() for parent in above)
    tangles = [found for found in networkx.strongly_connected_components(downward) if len(found) > 1]

    tops = [concept for concept in downward if not parents[concept]]
    for tangle in tangles:
        if all(parent in tangle for concept in tangle for parent in parents[concept]):
            tops.append(min(tangle, key=lambda concept: (-children[concept], concept)))
    layers = enumerate(networkx.bfs_layers(downward, tops))
    rank = {concept: (depth, -children[concept], concept) for depth, layer in layers for concept in layer}

    cuts = []
    for members in sorted(sorted(tangle) for tangle in tangles):
        inside = downward.subgraph(members).copy()
        upward = sorted((child, parent) for parent, child in inside.edges if rank[parent] > rank[child])
        inside.remove_edges_from((parent, child) for child, parent in upward)
        for child, parent in upward:
            if len(members) > _LARGEST_MENDED_TANGLE or networkx.has_path(inside, child, parent):
                cuts.append(Cut(child, parent, members))
            else:
                inside.add_edge(parent, child)
    return cuts

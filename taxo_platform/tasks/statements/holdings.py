"""What a taxonomy already says: facts, examples to learn from, and statements that it may be missing."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import add

from taxo_platform.domain.graph import Parents, children_of, lineage
from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.statements import IS_A, Statement
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.index import top_columns
from taxo_platform.tasks.placement.mentions import Mentions

_NEIGHBOURS = 3
_NEAR = 0.55
_CELLS_PER_BLOCK = 5_000_000


def is_a_examples(parents: Parents, count: int, seed: int) -> dict[Statement, bool]:
    """Edges, each beside a false pair of a kind that people confuse: reversed, a sibling, an uncle, or any."""
    chance, children, ids = random.Random(seed), children_of(parents), list(parents)
    edges = [(child, parent) for child, above in parents.items() for parent in above if parent in parents]
    examples = {}
    for child, parent in chance.sample(edges, min(len(edges), count // 2)):
        uncles = [uncle for above in parents[parent] for uncle in children[above]]
        other = chance.choice(chance.choice([children[parent], uncles or ids, ids]))
        reverse = chance.random() < 0.25 or other in lineage(parents, child)
        examples[Statement(child, IS_A, parent)] = True
        examples[Statement(parent, IS_A, child) if reverse else Statement(child, IS_A, other)] = False
    return examples


class Holdings:
    def __init__(self, catalogue: Catalogue, further: Iterable[Statement] = ()) -> None:
        """`further` are true statements about its concepts that the taxonomy itself does not hold."""
        self._catalogue, parents = catalogue, catalogue.parents
        own = [Statement(c.id, r.name, r.target_id) for c in catalogue.concepts for r in c.relations]
        self.stated = [s for s in dict.fromkeys([*own, *further]) if s.head in parents and s.tail in parents]
        self._lineage = cache(lambda concept: lineage(parents, concept))
        self._tails: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for statement in self.stated:
            self._tails[statement.relation][statement.head].append(statement.tail)

    def implied(self, statement: Statement) -> bool | None:
        """What follows from the hierarchy alone, if anything does. A concept inherits its ancestors' relations."""
        head, relation, tail = statement.head, statement.relation, statement.tail
        if head not in self._catalogue.parents or tail not in self._catalogue.parents:
            return None
        if relation == IS_A:
            return False if head in self._lineage(tail) else tail in self._lineage(head) or None
        tails = self._tails.get(relation, {})
        return any(tail in tails.get(above, ()) for above in self._lineage(head)) or None

    def candidates(self) -> list[Statement]:
        """Statements within each relation's domain and range that nothing implies yet."""
        mentions = reduce(add, Mentions(self._catalogue.texts).find(self._catalogue.texts).values())
        ids, found = self._catalogue.hierarchy.ids, []
        for relation, tails in self._tails.items():
            range_ = self._kin(tail for listed in tails.values() for tail in listed)
            for row, neighbours in self._like_heads(list(tails)):
                named = [ids[column] for column in mentions[row].indices]
                borrowed = [tail for neighbour in neighbours for tail in tails[neighbour]]
                chosen = dict.fromkeys([*borrowed, *(tail for tail in named if tail in range_)])
                found += [Statement(ids[row], relation, tail) for tail in chosen]
        return [statement for statement in found if self._is_news(statement)]

    def _is_news(self, statement: Statement) -> bool:
        """Not a concept's own ancestor, and no vaguer than what it already has or inherits."""
        tails, above = self._tails[statement.relation], self._lineage(statement.head)
        held = (tail for concept in above for tail in tails.get(concept, ()))
        return statement.tail not in above and not any(statement.tail in self._lineage(tail) for tail in held)

    def _kin(self, concepts: Iterable[str]) -> set[str]:
        """The concepts with their siblings and children."""
        catalogue, found = self._catalogue, set(concepts)
        families = found | {parent for concept in found for parent in catalogue.parents[concept]}
        return found | {child for family in families for child in catalogue.children(family)}

    def _like_heads(self, heads: list[str]) -> Iterator[tuple[int, list[str]]]:
        """The rows of the domain, each with the nearest other concepts that have the relation."""
        catalogue, vectors = self._catalogue, self._catalogue.texts.whole_vectors
        ids, known = catalogue.hierarchy.ids, catalogue.rows_of(heads)
        for rows in in_lots(catalogue.rows_of(self._kin(heads)).tolist(), max(1, _CELLS_PER_BLOCK // len(known))):
            nearest, cosines = top_columns(vectors[rows] @ vectors[known].T, _NEIGHBOURS + 1)
            for row, others, near in zip(rows, known[nearest], cosines > _NEAR, strict=True):
                yield row, [ids[other] for other in others[near] if other != row]

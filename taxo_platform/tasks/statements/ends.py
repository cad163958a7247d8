"""The things that statements speak of, and how alike any two of them are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.statements import Statement
from taxo_platform.domain.text import described
from taxo_platform.models.encoder import Embed
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.texts import Texts

_SHARPNESS = 2.5
_RELATION_SHARPNESS = 4.0


@dataclass(frozen=True)
class Subject:
    """What statements are read against."""

    embed: Embed
    catalogue: Catalogue | None
    # Of relations, by name.
    definitions: Mapping[str, str]

    def concept(self, name: str) -> str | None:
        """The one concept that a name stands for, if there is one."""
        found = self.catalogue.resolve(name) if self.catalogue else ()
        return found[0] if len(found) == 1 else None

    def term(self, name: str) -> Term:
        concept = self.concept(name)
        return self.catalogue.term(concept) if self.catalogue and concept else Term(name, name)


@dataclass(frozen=True)
class Ends:
    """Statements as rows of one table of their ends."""

    terms: list[Term]
    texts: Texts
    # Ends x concepts: each end's own concept, and that with all above it.
    concepts: sparse.csr_matrix
    lineages: sparse.csr_matrix
    heads: np.ndarray
    tails: np.ndarray
    relations: np.ndarray
    relation_vectors: np.ndarray

    @classmethod
    def of(cls, statements: Sequence[Statement], subject: Subject) -> Self:
        names = {name: row for row, name in enumerate(dict.fromkeys(n for s in statements for n in (s.head, s.tail)))}
        terms, tree = list(map(subject.term, names)), subject.catalogue.hierarchy if subject.catalogue else None
        cells = [(row, tree.row_of[c]) for name, row in names.items() if tree and (c := subject.concept(name))]
        own = sparse.csr_matrix(
            (np.ones(len(cells), np.float32), tuple(np.array(cells, int).reshape(-1, 2).T)),
            (len(names), len(tree) if tree else 1),
        )
        relations = [statement.relation for statement in statements]
        meanings = {name: described(name, subject.definitions.get(name, "")) for name in relations}
        vectors = dict(zip(meanings, subject.embed(list(meanings.values())).astype(np.float32), strict=True))
        return cls(
            terms,
            Texts.of(terms, subject.embed),
            own,
            own + own @ tree.ancestors if tree else own,
            np.array([names[statement.head] for statement in statements]),
            np.array([names[statement.tail] for statement in statements]),
            np.array(relations),
            np.stack([vectors[name] for name in relations]),
        )


class Likeness:
    """Between some statements and the examples. Every matrix is statements x examples."""

    def __init__(self, own: Ends, examples: Ends) -> None:
        self._own, self._examples = own, examples
        mine, theirs = own.texts, examples.texts
        letters = (normalize(mine.label_grams) @ normalize(theirs.label_grams).T).toarray()
        cosines = (mine.label_vectors @ theirs.label_vectors.T + mine.whole_vectors @ theirs.whole_vectors.T) / 2
        self.wording = np.exp(_SHARPNESS * (0.75 * cosines + 0.25 * letters - 1))
        self.place = (normalize(own.lineages) @ normalize(examples.lineages).T).toarray()
        self.same = np.array([t.id for t in own.terms])[:, None] == np.array([t.id for t in examples.terms])
        self.under = (own.lineages @ examples.concepts.T).toarray().astype(bool) | self.same
        self.above = (own.concepts @ examples.lineages.T).toarray().astype(bool) | self.same
        self.same_relation = own.relations[:, None] == examples.relations
        self.like_relation = np.exp(_RELATION_SHARPNESS * (own.relation_vectors @ examples.relation_vectors.T - 1))

    def heads(self, between_ends: np.ndarray) -> np.ndarray:
        return between_ends[self._own.heads][:, self._examples.heads]

    def tails(self, between_ends: np.ndarray) -> np.ndarray:
        return between_ends[self._own.tails][:, self._examples.tails]

    def head_to_tail(self, between_ends: np.ndarray) -> np.ndarray:
        return between_ends[self._own.heads][:, self._examples.tails]

    def tail_to_head(self, between_ends: np.ndarray) -> np.ndarray:
        return between_ends[self._own.tails][:, self._examples.heads]

"""Giving new concepts ids that no release and no other proposal has ever had."""

from dataclasses import asdict
from functools import cached_property
from itertools import islice

from sqlalchemy import Connection

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.decisions import Addition, RefusedError
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdPattern, IdRange, candidates, learn_pattern
from taxo_platform.store.database import run
from taxo_platform.store.review import curation

_MOST_TRIED_AT_ONCE = 4096


class Mint:
    """For one transaction, which must hold the taxonomy's turn."""

    def __init__(self, connection: Connection, taxonomy: str) -> None:
        self._connection, self._taxonomy = connection, taxonomy
        self._given: set[str] = set()

    def id_for(self, addition: Addition, former_id: str | None = None) -> str:
        """An earlier id is kept while it is free, except where an id is nothing but the label or the path."""
        id_range = IdRange(**self._state.id_range) if self._state.id_range else None
        spelled_out = not id_range and self._pattern.style in ("label", "path")
        if former_id and not spelled_out and not self._taken([former_id], addition):
            return former_id
        parent_id = next(iter(addition.parent_ids), None)
        minted = self._state.minted + len(self._given)
        series, size = candidates(self._pattern, addition.label, parent_id, id_range, minted=minted), 1
        while True:
            tried: list[str] = []
            try:
                tried.extend(islice(series, size))
                exhausted = None
            except InputError as error:
                exhausted = error
            taken = self._taken(tried, addition) | self._given
            if free := next((id_ for id_ in tried if id_ not in taken), None):
                self._given.add(free)
                return free
            if exhausted:
                raise RefusedError(str(exhausted))
            size = min(size * 8, _MOST_TRIED_AT_ONCE)

    def close(self) -> None:
        if self._given:
            curation.update(self._connection, self._taxonomy, minted=self._state.minted + len(self._given))

    @cached_property
    def _state(self) -> curation.Curation:
        return curation.read(self._connection, self._taxonomy)

    @cached_property
    def _pattern(self) -> IdPattern:
        return pattern(self._connection, self._taxonomy, self._state)

    def _taken(self, ids: list[str], addition: Addition) -> set[str]:
        rows = run(
            self._connection,
            """SELECT c.id FROM unnest(CAST(:ids AS text[])) AS c(id)
               WHERE (SELECT true FROM taxo_store.concept_versions v
                      WHERE v.taxonomy = :taxonomy AND v.id = c.id LIMIT 1)
                  OR (SELECT p.id <> :own FROM taxo_store.proposals p
                      WHERE p.new_id = c.id AND p.taxonomy = :taxonomy)""",
            taxonomy=self._taxonomy,
            ids=ids,
            own=addition.proposal_id,
        )
        return set(rows.scalars())


def pattern(connection: Connection, taxonomy: str, state: curation.Curation) -> IdPattern:
    """Learned once for each release."""
    if state.id_pattern and state.id_pattern_release == state.release:
        return IdPattern(**state.id_pattern)
    query = "SELECT id, label, parent_ids, obsolete FROM taxo.concepts WHERE taxonomy = :taxonomy"
    rows = run(connection, query, taxonomy=taxonomy)
    learned = learn_pattern(Concept(id_, label, tuple(parents), obsolete=gone) for id_, label, parents, gone in rows)
    curation.update(connection, taxonomy, id_pattern=asdict(learned), id_pattern_release=state.release)
    return learned

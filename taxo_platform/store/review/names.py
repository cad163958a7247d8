"""The index of labels and synonyms, which finds duplicates and answers a search."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection

from taxo_platform.domain.text import name_key, stems
from taxo_platform.progress import log
from taxo_platform.store.database import copy_rows, run
from taxo_platform.store.review import curation

_TYPES = {
    **{"taxonomy": "text", "id": "text", "proposal_id": "int8", "synonym": "bool"},
    **{"size": "int2", "words": "text", "whole": "bool", "token": "text"},
}
# An index entry must fit a third of a page.
_TOKEN_LENGTH = 400
_CONCEPTS_PER_LOT = 50_000
_MANY = 1000

# A concept's id, the accepted proposal that gives it the name, whether that is a synonym, and its text.
Name = tuple[str, int | None, bool, str]


def bring_up_to_date(connection: Connection, taxonomy: str) -> None:
    """Index the concepts that have changed since the release that was last indexed."""
    state = curation.read(connection, taxonomy)
    if state.names_release == state.release:
        return
    curation.take_turn(connection, taxonomy)
    state = curation.read(connection, taxonomy)
    values = {"taxonomy": taxonomy, "indexed": state.names_release, "release": state.release}
    if state.names_release:
        run(
            connection,
            """DELETE FROM taxo_store.names WHERE taxonomy = :taxonomy AND proposal_id IS NULL AND id IN (
                   SELECT id FROM taxo_store.concept_versions
                   WHERE taxonomy = :taxonomy AND until > :indexed AND until <= :release
               )""",
            **values,
        )
    else:
        log.info("Indexing the names of %s", taxonomy)
    run(
        connection,
        """DECLARE unindexed CURSOR FOR SELECT id, label, synonyms FROM taxo.concepts
           WHERE taxonomy = :taxonomy AND changed_in > :indexed AND NOT obsolete""",
        **values,
    )
    written = 0
    while lot := run(connection, f"FETCH {_CONCEPTS_PER_LOT} FROM unindexed").all():
        texts = ((id_, None, at > 0, text) for id_, label, more in lot for at, text in enumerate((label, *more)))
        written += add(connection, taxonomy, texts)
    run(connection, "CLOSE unindexed")
    curation.update(connection, taxonomy, names_release=state.release)
    if written > _MANY:
        run(connection, "ANALYZE (SKIP_LOCKED) taxo_store.names (taxonomy, whole, token, proposal_id)")


def add(connection: Connection, taxonomy: str, names: Iterable[Name]) -> int:
    def rows() -> Iterator[Sequence[object]]:
        for id_, proposal_id, synonym, text in names:
            stemmed = stems(text)
            shared = (taxonomy, id_, proposal_id, synonym, min(len(text), 30_000))
            yield *shared, "", True, _key(text)
            if " " in stemmed:
                yield from ((*shared, f" {stemmed}", False, word[:_TOKEN_LENGTH]) for word in set(stemmed.split()))

    return copy_rows(connection, "taxo_store.names", _TYPES, rows())


def holders(connection: Connection, taxonomy: str, labels: Iterable[str]) -> dict[str, list[str]]:
    """For the `name_key` of each label, the concepts that have or had it as a label or synonym."""
    keys = {_key(label): name_key(label) for label in labels}
    rows = run(
        connection,
        """SELECT k.token, unnest(ARRAY(
               SELECT id FROM taxo_store.names n WHERE n.taxonomy = :taxonomy AND n.whole AND n.token = k.token
           )) FROM unnest(CAST(:keys AS text[])) AS k(token)""",
        taxonomy=taxonomy,
        keys=list(keys),
    )
    found = defaultdict(list)
    for token, id_ in rows:
        found[keys[token]].append(id_)
    return found


def matching(connection: Connection, taxonomy: str, text: str, limit: int) -> list[str]:
    """Concepts with a name that is the text, starts with it, or has words that start with its words, in that order."""
    words = stems(text).split()
    rows = run(
        connection,
        """WITH found AS (
               (SELECT id, CASE WHEN token = :key THEN 0 ELSE 2 END AS grade, synonym, size FROM taxo_store.names
                WHERE taxonomy = :taxonomy AND whole AND token >= :key AND token < :key || chr(1114111)
                ORDER BY token, size LIMIT :depth)
               UNION ALL
               (SELECT id, CASE WHEN token = :word THEN 1 ELSE 3 END, synonym, size FROM taxo_store.names
                WHERE taxonomy = :taxonomy AND NOT whole AND token >= :word AND token < :word || chr(1114111)
                  AND words LIKE ALL (CAST(:patterns AS text[]))
                ORDER BY token, size LIMIT :depth)
           )
           SELECT id FROM found GROUP BY id ORDER BY min(ARRAY[grade, synonym::integer, size]), id LIMIT :limit""",
        taxonomy=taxonomy,
        key=_key(text),
        # The longest word is likely to be the rarest.
        word=max(words, key=len, default=text)[:_TOKEN_LENGTH],
        patterns=[f"% {word}%" for word in words],
        depth=5 * limit,
        limit=limit,
    )
    return list(rows.scalars())


def _key(text: str) -> str:
    return name_key(text)[:_TOKEN_LENGTH]

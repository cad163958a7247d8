"""What a curator reads: the queue, one proposal in its surroundings, the tree, and searches in it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection

from taxo_platform.domain.decisions import proposal_number
from taxo_platform.domain.errors import InputError, NotFoundError
from taxo_platform.domain.ids import IdRange, candidates
from taxo_platform.domain.neighbourhood import Neighbourhood
from taxo_platform.domain.proposals import proposed_id
from taxo_platform.domain.queue import Selection
from taxo_platform.domain.table import Table
from taxo_platform.domain.text import described
from taxo_platform.steps.context import Context
from taxo_platform.store import taxonomies
from taxo_platform.store.review import curation, expanded, ledger, minting, names, queue, tree
from taxo_platform.store.review.ledger import Entry

Record = dict[str, Any]

_LONGEST_SEARCH = 1000
_DEEPEST_PROPOSED_PATH = 20
# A tokenizer serves one thread at a time.
_encoding = threading.Lock()


@contextmanager
def _reading(context: Context, name: str | None) -> Iterator[Connection]:
    with context.database.transaction() as connection:
        if name is not None:
            taxonomies.require(connection, name)
        yield connection


def prepare(context: Context, name: str) -> None:
    with _reading(context, name) as connection:
        names.bring_up_to_date(connection, name)
        minting.pattern(connection, name, curation.read(connection, name))


def settings(context: Context, name: str) -> Record:
    with _reading(context, name) as connection:
        state = curation.read(connection, name)
        id_range = IdRange(**state.id_range) if state.id_range else None
        pattern, parent = minting.pattern(connection, name, state), tree.any_parent(connection, name)
    example = next(candidates(pattern, "New term", parent, id_range))
    return {"accept_above": state.accept_above, "id_range": id_range, "example_id": example}


def page(context: Context, name: str | None, selection: Selection, limit: int | None, offset: int) -> tuple[Table, int]:
    if offset < 0 or (limit is not None and limit < 1):
        raise InputError("A page needs a limit of 1 or more, and an offset of 0 or more.")
    with _reading(context, name) as connection:
        return queue.page(connection, name, resolved(connection, name, selection), limit, offset)


def forecast(context: Context, name: str, selection: Selection) -> Record:
    with _reading(context, name) as connection:
        return queue.forecast(connection, name, resolved(connection, name, selection))


def tally(context: Context, name: str | None) -> list[Record]:
    with _reading(context, name) as connection:
        return queue.tally(connection, name)


def resolved(connection: Connection, name: str | None, selection: Selection) -> Selection:
    """With the id of its branch, which may have been given by its label."""
    if name is None or selection.branch is None or tree.described(connection, name, [selection.branch]):
        return selection
    names.bring_up_to_date(connection, name)
    found = expanded.neighbourhood(connection, name, (), [selection.branch]).named(selection.branch)
    if len(found) != 1:
        raise NotFoundError(f"{len(found)} concepts of {name} are named {selection.branch!r}. Give the branch's id.")
    return replace(selection, branch=found[0])


def proposal(context: Context, proposal_id: int) -> Record:
    """Its change and evidence, and under `concepts` the present place of everything that it names."""
    with context.database.transaction() as connection:
        entry = ledger.require(connection, [proposal_id])[proposal_id]
        addition, details = entry.addition, queue.details(connection, proposal_id)
        record = asdict(addition) | details | {"id": proposal_id, "taxonomy": entry.taxonomy, "status": entry.status}
        if entry.taxonomy is None:
            return record | {"concepts": {}, "duplicates": []}
        ranked = [alternative["id"] for alternative in details["alternatives"]]
        ids = {*addition.named, *ranked, *entry.duplicate_of, *filter(None, [addition.concept_id])}
        if addition.kind == "concept":
            ids.add(proposed_id(proposal_id))
        proposed = _proposed(connection, ids)
        anchors = {
            id_ for other in proposed.values() for id_ in (*other.addition.named, other.addition.concept_id) if id_
        }
        labels = [addition.label] if addition.kind in ("concept", "synonym") else []
        names.bring_up_to_date(connection, entry.taxonomy)
        graph = expanded.neighbourhood(connection, entry.taxonomy, ids | anchors, labels)
    namesakes = (id_ for label in labels for id_ in graph.named(label))
    known = (id_ for id_ in entry.duplicate_of if id_ in graph.concepts or proposal_number(id_))
    duplicates = [id_ for id_ in dict.fromkeys((*known, *namesakes)) if id_ != addition.concept_id]
    return record | {
        "duplicates": duplicates,
        "concepts": {id_: _situated(id_, graph, proposed) for id_ in {*ids, *duplicates}},
    }


def _proposed(connection: Connection, ids: set[str]) -> dict[int, Entry]:
    """The proposals that are named as concepts, and those that they hang under."""
    found: dict[int, Entry] = {}
    while numbers := set(filter(None, map(proposal_number, ids))) - found.keys():
        level = ledger.entries(connection, numbers)
        found |= level
        ids = {parent for entry in level.values() for parent in entry.addition.parent_ids}
    return found


def _situated(concept_id: str, graph: Neighbourhood, proposed: Mapping[int, Entry], depth: int = 0) -> Record:
    """`state` is live, obsolete or missing, or else the status of a proposal that is no concept yet."""
    if entry := proposed.get(proposal_number(concept_id) or 0):
        addition = entry.addition
        if entry.status == "accepted" and addition.concept_id:
            return _situated(addition.concept_id, graph, proposed)
        above = addition.parent_ids[:1] if depth < _DEEPEST_PROPOSED_PATH else ()
        path = [step for parent in above for step in _situated(parent, graph, proposed, depth + 1)["path"]]
        own = {"id": concept_id, "label": addition.label}
        return own | {"definition": addition.definition, "state": entry.status, "path": [*path, own]}
    if (concept := graph.concepts.get(concept_id)) is None:
        return {"id": concept_id, "label": concept_id, "definition": "", "state": "missing", "path": []}
    return {
        "id": concept.id,
        "label": concept.label,
        "definition": concept.definition,
        "state": "obsolete" if concept.obsolete else "live",
        "path": [{"id": step.id, "label": step.label} for step in graph.path(concept_id)],
    }


def concept(context: Context, name: str, concept_id: str) -> Record:
    with _reading(context, name) as connection:
        graph = expanded.neighbourhood(connection, name, [concept_id])
        if concept_id not in graph.concepts:
            raise NotFoundError(f"{name} has no concept {concept_id!r}. Search for it by its label.")
        own = "concept_id = :id AND taxonomy = :taxonomy"
        additions = expanded.additions(connection, own, id=concept_id, taxonomy=name)
    found = graph.concepts[concept_id]
    return _situated(concept_id, graph, {}) | {
        "synonyms": found.synonyms,
        "relations": found.relations,
        "replaced_by": found.replaced_by,
        "parents": [_situated(parent, graph, {}) for parent in found.parents],
        "additions": [asdict(addition) for addition in additions],
    }


def children(context: Context, name: str, parent_id: str | None, limit: int, offset: int) -> list[Record]:
    with _reading(context, name) as connection:
        return tree.children(connection, name, parent_id, limit, offset)


def search(context: Context, name: str, text: str, limit: int) -> list[Record]:
    text = _searchable(text)
    with _reading(context, name) as connection:
        names.bring_up_to_date(connection, name)
        ids = dict.fromkeys([text, *names.matching(connection, name, text, limit)])
        return tree.described(connection, name, list(ids))[:limit]


def search_by_meaning(context: Context, name: str, text: str, limit: int) -> list[Record]:
    """Loads the encoder, unless this very text has been embedded before."""
    text = _searchable(text)
    with _reading(context, name) as connection:
        if (encoder := tree.encoder_of(connection, name)) is None:
            raise NotFoundError(f"{name} is not embedded yet, so only names can be searched. Run `taxo embed {name}`.")
        vector = tree.stored_vector(connection, encoder.id, text)
    if vector is None:
        from taxo_platform.models.hub import locate

        with _encoding:
            vector = tree.vector_text(context.embeddings(locate(encoder.name, encoder.revision)).encoder([text])[0])
    with context.database.transaction() as connection:
        return _nearest(connection, name, encoder.id, vector, limit)


def near_duplicates(context: Context, proposal_id: int, limit: int) -> list[Record]:
    """The concepts nearest in meaning to a proposal's term, by the vector that placing it left. Loads no model."""
    with context.database.transaction() as connection:
        entry = ledger.require(connection, [proposal_id])[proposal_id]
        addition, encoder = entry.addition, tree.encoder_of(connection, entry.taxonomy or "")
        vector = encoder and tree.stored_vector(connection, encoder.id, described(addition.label, addition.definition))
        found = _nearest(connection, entry.taxonomy or "", encoder.id, vector, limit + 1) if vector else []
    return [record for record in found if record["id"] != addition.concept_id][:limit]


def _nearest(connection: Connection, name: str, encoder_id: int, vector: str, limit: int) -> list[Record]:
    similarities = tree.nearest(connection, name, encoder_id, vector, 3 * limit)
    found = tree.described(connection, name, list(similarities))[:limit]
    return [record | {"similarity": similarities[record["id"]]} for record in found]


def _searchable(text: str) -> str:
    if not 0 < len(text.strip()) <= _LONGEST_SEARCH or "\0" in text:
        raise InputError(f"A search needs a text of 1 to {_LONGEST_SEARCH:,} characters.")
    return text.strip()

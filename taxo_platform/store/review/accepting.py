"""Accepting proposals: each is checked against the taxonomy as the ones before it leave it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from taxo_platform.domain.decisions import Addition, Choice, RefusedError, Signature, proposal_number
from taxo_platform.domain.neighbourhood import LinkEdit, Neighbourhood
from taxo_platform.domain.proposals import proposed_id
from taxo_platform.store.review import curation, expanded, ledger, names, undoing
from taxo_platform.store.review.ledger import Entry
from taxo_platform.store.review.minting import Mint

_WITH_PARENTS = ("concept", "type", "edge", "move")


@dataclass
class Acceptance:
    accepted: list[Addition] = field(default_factory=list)
    refused: list[RefusedError] = field(default_factory=list)


def accept(connection: Connection, taxonomy: str, choices: Mapping[int, tuple[Choice, Signature]]) -> Acceptance:
    """In the given order, but parents first. If an amendment is refused, the caller must roll back."""
    curation.take_turn(connection, taxonomy)
    names.bring_up_to_date(connection, taxonomy)
    entries, result = ledger.require(connection, list(choices)), Acceptance()
    drafts: dict[int, Addition] = {}
    for id_, entry in entries.items():
        try:
            drafts[id_] = _drafted(entry, choices[id_][0])
            amended = entry.status == "accepted"
            if amended and (obstacle := undoing.withdraw(connection, taxonomy, [id_], returning=True)):
                raise RefusedError(obstacle[1])
        except RefusedError as refusal:
            drafts.pop(id_, None)
            result.refused.append(_of(entry, refusal))
    batch = _Batch(connection, taxonomy, drafts, entries, {id_: choices[id_][0] for id_ in drafts})
    links: list[LinkEdit] = []
    for id_ in batch.parents_first():
        try:
            result.accepted.append(batch.settled(id_))
            links += batch.graph.apply(result.accepted[-1])
        except RefusedError as refusal:
            result.refused.append(_of(entries[id_], refusal))
    if result.accepted:
        batch.mint.close()
        ledger.enter(connection, taxonomy, result.accepted, links, batch.graph)
        ledger.record(connection, "accept", {a.proposal_id: choices[a.proposal_id][1] for a in result.accepted})
    return result


def _of(entry: Entry, refusal: RefusedError) -> RefusedError:
    named = type(refusal)(f"Proposal {entry} cannot be accepted. {refusal}")
    named.proposal_id = entry.addition.proposal_id
    return named


def _drafted(entry: Entry, choice: Choice) -> Addition:
    """The proposal with the curator's changes."""
    draft = entry.addition
    if draft.state == "merged":
        raise RefusedError("Upstream has made the same change, so there is nothing left to decide.")
    if entry.status != "open" and not (entry.status == "accepted" and (choice.amend or draft.flag)):
        raise RefusedError(undoing.already(entry))
    changes = {
        "label": choice.label and choice.label.strip(),
        "definition": choice.definition and choice.definition.strip(),
        "citations": choice.references,
        "parent_ids": choice.parents,
        "children": choice.children,
    }
    draft = replace(draft, state="standing", flag=None, **{k: v for k, v in changes.items() if v is not None})  # type: ignore[arg-type]
    if choice.as_synonym:
        return _as_synonym(draft, entry, choice)
    if choice.parents is not None and draft.kind not in _WITH_PARENTS:
        raise RefusedError(f"A {draft.kind} has no parent to choose. Accept it as it is, or reject it.")
    if draft.kind not in _WITH_PARENTS:
        return replace(draft, parent_ids=(), children=())
    if not draft.parent_ids and (draft.kind != "concept" or choice.parents is None):
        raise RefusedError(
            "It has no parent. Choose one" + (", or make it a root." if draft.kind == "concept" else ".")
        )
    return draft if draft.kind == "concept" else replace(draft, children=())


def _as_synonym(draft: Addition, entry: Entry, choice: Choice) -> Addition:
    if draft.kind not in ("concept", "synonym"):
        raise RefusedError(f"A {draft.kind} cannot be taken as a synonym. Accept it as it is, or reject it.")
    if entry.status == "accepted" and draft.kind == "concept":
        raise RefusedError("It is a concept of the taxonomy now. Undo that first.")
    holders = choice.parents or [*filter(None, [draft.concept_id]), *entry.duplicate_of, *draft.parent_ids][:1]
    if len(holders) != 1:
        raise RefusedError("Name the one concept that it is a synonym of.")
    return Addition(draft.proposal_id, "synonym", draft.label, concept_id=holders[0])


class _Batch:
    """Turns what drafts name, which may be proposals or labels, into concepts."""

    def __init__(
        self,
        connection: Connection,
        taxonomy: str,
        drafts: Mapping[int, Addition],
        entries: Mapping[int, Entry],
        choices: Mapping[int, Choice],
    ) -> None:
        self._drafts, self._entries, self._choices = drafts, entries, choices
        named = {id_ for draft in drafts.values() for id_ in draft.named}
        self._others = ledger.entries(connection, filter(None, map(proposal_number, named)))
        self._ids = {
            proposed_id(number): other.addition.concept_id
            for number, other in self._others.items()
            if (other.taxonomy, other.status) == (taxonomy, "accepted") and other.addition.concept_id
        }
        labels = [draft.label for draft in drafts.values() if draft.kind in ("concept", "synonym")]
        labels += [given for choice in choices.values() for given in choice.parents or ()]
        retired = [self._ids.get(id_, id_) for draft in drafts.values() for id_ in draft.retired]
        self.graph: Neighbourhood = expanded.neighbourhood(
            connection, taxonomy, named | set(self._ids.values()), labels, retired
        )
        self.mint = Mint(connection, taxonomy)

    def parents_first(self) -> Iterator[int]:
        """Proposals that wait for each other in a ring come out in some order, and are refused."""
        seen: set[int] = set()
        waiting = [(id_, False) for id_ in reversed(list(self._drafts))]
        while waiting:
            id_, ready = waiting.pop()
            if ready:
                yield id_
            elif id_ not in seen:
                seen.add(id_)
                needed = filter(None, map(proposal_number, replace(self._drafts[id_], children=()).named))
                waiting += [(id_, True), *((number, False) for number in needed if number in self._drafts)]

    def settled(self, proposal_id: int) -> Addition:
        """The checked addition, with final ids."""
        draft, entry, choice = self._drafts[proposal_id], self._entries[proposal_id], self._choices[proposal_id]
        # A child that is itself still a proposal comes under this concept by its own acceptance.
        draft = replace(draft, children=tuple(c for c in draft.children if c in self._ids or not proposal_number(c)))
        addition = draft.renamed({given: self._concept(given, choice) for given in draft.named})
        if choice.children is None and choice.parents is not None and addition.children:
            # They were found under the proposed parent, and do not follow the term elsewhere.
            proposed = {self._ids.get(parent, parent) for parent in entry.addition.parent_ids}
            addition = replace(addition, children=()) if proposed.isdisjoint(addition.parent_ids) else addition
        self.graph.check(addition, allow_duplicate=choice.allow_duplicate)
        if addition.kind in ("concept", "synonym"):
            addition = replace(addition, namesakes=tuple(self.graph.named(addition.label)))
        if addition.kind == "concept" and entry.status == "open":
            addition = replace(addition, concept_id=self.mint.id_for(addition, entry.new_id))
        if addition.concept_id:
            self._ids[proposed_id(proposal_id)] = addition.concept_id
        return addition

    def _concept(self, given: str, choice: Choice) -> str:
        if given in self.graph.concepts:
            return given
        if given in self._ids:
            return self._ids[given]
        if other := self._others.get(proposal_number(given) or 0):
            advice = "Accept that first or with it" if other.status == "open" else "Undo that"
            raise RefusedError(
                f"It needs proposal {other}, which is {other.status}. {advice}, or choose another parent."
            )
        found = self.graph.named(given) if given in (choice.parents or ()) else []
        found = [id_ for id_ in found if self.graph.concepts[id_].label == given] or found
        if len(found) > 1:
            raise RefusedError(f"{len(found)} concepts are named {given!r}. Give the id: {', '.join(found[:10])}.")
        return found[0] if found else given

"""Deciding on proposals, and taking the result home."""

from collections.abc import Iterable, Sequence
from typing import Any

from taxo_platform.domain.decisions import Choice
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdRange
from taxo_platform.domain.queue import Selection
from taxo_platform.domain.table import Table
from taxo_platform.steps import browse, decide, export, sheet
from taxo_platform.steps.browse import Record
from taxo_platform.steps.decide import Decided
from taxo_platform.steps.export import Export
from taxo_platform.steps.inputs import File
from taxo_platform.workspace.base import Base

Ids = int | Iterable[int]


class Browsing(Base):
    """`**selection` are the fields of `Selection`, such as `status`, `kind`, `run`, `above`, `branch` and `order`.

    Where `name` may be None, that stands for the proposals that belong to no taxonomy.
    """

    def review(self, name: str | None, *, limit: int | None = None, **selection: Any) -> Table:
        """The queue, by default its open proposals from the surest, with empty columns to mark decisions in."""
        return sheet.to_mark(self.queue(name, limit=limit, **selection)[0])

    def queue(
        self, name: str | None, *, limit: int | None = 50, offset: int = 0, **selection: Any
    ) -> tuple[Table, int]:
        """One page of proposals, and how many are selected in all."""
        return browse.page(self._context, name, Selection(**selection), limit, offset)

    def tally(self, name: str | None) -> list[Record]:
        """The number of proposals of each run, kind and status."""
        return browse.tally(self._context, name)

    def forecast(self, name: str, **selection: Any) -> Record:
        """How many proposals a bulk acceptance would take, and how precise they are expected to be."""
        return browse.forecast(self._context, name, Selection(**selection))

    def proposal(self, proposal_id: int) -> Record:
        """A proposal with its alternatives, duplicates, evidence and decisions, and the place of each concept named."""
        return browse.proposal(self._context, proposal_id)

    def near_duplicates(self, proposal_id: int, *, limit: int = 5) -> list[Record]:
        return browse.near_duplicates(self._context, proposal_id, limit)

    def concept(self, name: str, concept_id: str) -> Record:
        return browse.concept(self._context, name, concept_id)

    def children(self, name: str, parent_id: str | None = None, *, limit: int = 200, offset: int = 0) -> list[Record]:
        """One level of the expanded taxonomy; without a parent, its roots."""
        return browse.children(self._context, name, parent_id, limit, offset)

    def search(self, name: str, text: str, *, by_meaning: bool = False, limit: int = 12) -> list[Record]:
        """Concepts of the expanded taxonomy by id, label or synonym, or else by their embeddings."""
        return (browse.search_by_meaning if by_meaning else browse.search)(self._context, name, text, limit)

    def prepare_review(self, name: str) -> None:
        """Index names and learn the id pattern now, which the first search or decision would otherwise wait for."""
        browse.prepare(self._context, name)

    def review_settings(self, name: str) -> Record:
        return browse.settings(self._context, name)


class Review(Browsing):
    """A call makes all of its decisions or none. The curator is by default the user that the process runs as."""

    def accept(
        self,
        ids: Ids,
        *,
        parents: Sequence[str] | None = None,
        label: str | None = None,
        definition: str | None = None,
        references: Sequence[str] | None = None,
        children: Sequence[str] | None = None,
        as_synonym: bool = False,
        allow_duplicate: bool = False,
        amend: bool = False,
        with_parents: bool = False,
        curator: str | None = None,
        reason: str = "",
    ) -> Decided:
        """What is None stays as proposed. `with_parents` also accepts the open proposals that these hang under."""
        numbers = _listed(ids)
        if len(numbers) > 1 and (label is not None or definition is not None):
            raise InputError("A label or a definition is for one proposal. Accept the others apart from it.")
        lists = (_texts(parents), label, definition, _texts(references), _texts(children))
        decision = (Choice(*lists, as_synonym, allow_duplicate, amend), decide.signature(curator, reason))
        return decide.decide(self._context, accepts=dict.fromkeys(numbers, decision), with_parents=with_parents)

    def accept_above(
        self, name: str, confidence: float, *, curator: str | None = None, reason: str = "", **selection: Any
    ) -> Decided:
        """Accept the open proposals that reach a confidence. Those that cannot be stay open, and are in `skipped`."""
        chosen = Selection(above=confidence, **selection)
        return decide.accept_selection(self._context, name, chosen, decide.signature(curator, reason))

    def reject(self, ids: Ids, *, curator: str | None = None, reason: str = "") -> Decided:
        return decide.decide(self._context, rejects=dict.fromkeys(_listed(ids), decide.signature(curator, reason)))

    def undo(self, ids: Ids, *, curator: str | None = None, reason: str = "") -> Decided:
        """Open accepted or rejected proposals again."""
        return decide.decide(self._context, undos=dict.fromkeys(_listed(ids), decide.signature(curator, reason)))

    def decide(self, file: File, *, curator: str | None = None, reason: str = "") -> Decided:
        """Make the decisions that are marked in a table from `review`."""
        return sheet.decide_marked(self._context, file, decide.signature(curator, reason))

    def export(
        self, name: str, output: File | None, *, format: str | None = None, additions_only: bool = False
    ) -> Export:
        """Write the expanded taxonomy to a file, into a folder or, with None, into the model store."""
        return export.export(self._context, name, output, format, additions_only)

    def set_id_range(self, name: str, id_range: IdRange | None) -> None:
        """Take new ids from an allotted range or, with None, from the taxonomy's own pattern."""
        decide.set_id_range(self._context, name, id_range)

    def set_automatic_acceptance(self, name: str, above: float | None) -> None:
        """From now on accept new proposals that reach a confidence or, with None, none."""
        decide.set_automatic_acceptance(self._context, name, above)


def _listed(ids: Ids) -> list[int]:
    return [ids] if isinstance(ids, int) else list(dict.fromkeys(ids))


def _texts(given: Sequence[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    return tuple(dict.fromkeys(text.strip() for text in ([given] if isinstance(given, str) else given) if text.strip()))

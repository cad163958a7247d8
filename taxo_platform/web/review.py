"""Routes for the queue, the tree and decisions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from taxo_platform.steps.browse import Record
from taxo_platform.steps.decide import Decided
from taxo_platform.web.common import Curator, Filters, Limit, Offset, Opened, Text

routes = APIRouter()

_SKIPPED_SHOWN = 20


class Page(Filters):
    limit: int = Field(50, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=2**31)


class Verdict(BaseModel):
    ids: list[int]
    reason: str = ""


class Acceptance(Verdict):
    parents: list[str] | None = None
    label: str | None = None
    definition: str | None = None
    references: list[str] | None = None
    children: list[str] | None = None
    as_synonym: bool = False
    allow_duplicate: bool = False
    amend: bool = False
    with_parents: bool = False


class Bulk(Filters):
    taxonomy: Text
    above: float
    reason: str = ""


@routes.get("/session")
def session(request: Request, workspace: Opened) -> Record:
    query = """SELECT taxonomy AS name, release, concepts, held_release,
                      EXISTS (SELECT FROM taxo.proposals p WHERE p.taxonomy = t.taxonomy AND status = 'open') AS waiting
               FROM taxo.taxonomies t ORDER BY 1"""
    loose = workspace.sql("SELECT FROM taxo.proposals WHERE taxonomy IS NULL LIMIT 1").rows
    return vars(request.state.visitor) | {"taxonomies": workspace.sql(query).records(), "loose": bool(loose)}


@routes.get("/queue")
def queue(page: Annotated[Page, Query()], workspace: Opened) -> Record:
    table, total = workspace.queue(page.taxonomy, limit=page.limit, offset=page.offset, **page.selection())
    shown = ("id", "kind", "label", "parent_label", "confidence", "status", "duplicate_of", "flag")
    return {"rows": table.only(*shown, "concept_label", "relation", "target_label").records(), "total": total}


@routes.get("/tally")
def tally(workspace: Opened, taxonomy: Text | None = None) -> list[Record]:
    return workspace.tally(taxonomy)


@routes.get("/forecast")
def forecast(bulk: Annotated[Bulk, Query()], workspace: Opened) -> Record:
    return workspace.forecast(bulk.taxonomy, **bulk.selection())


@routes.get("/proposals/{proposal_id}")
def proposal(proposal_id: int, workspace: Opened) -> Record:
    return workspace.proposal(proposal_id)


@routes.get("/proposals/{proposal_id}/near")
def near_duplicates(proposal_id: int, workspace: Opened) -> list[Record]:
    return workspace.near_duplicates(proposal_id)


@routes.get("/children")
def children(
    taxonomy: Text, workspace: Opened, parent: Text | None = None, limit: Limit = 200, offset: Offset = 0
) -> list[Record]:
    return workspace.children(taxonomy, parent, limit=limit, offset=offset)


@routes.get("/concept")
def concept(taxonomy: Text, concept_id: Annotated[Text, Query(alias="id")], workspace: Opened) -> Record:
    return workspace.concept(taxonomy, concept_id)


@routes.get("/search")
def search(taxonomy: Text, text: Text, workspace: Opened, by_meaning: bool = False) -> list[Record]:
    return workspace.search(taxonomy, text, by_meaning=by_meaning)


@routes.post("/accept")
def accept(acceptance: Acceptance, workspace: Opened, curator: Curator) -> Record:
    return outcome(workspace.accept(**acceptance.model_dump(), curator=curator))


@routes.post("/accept-above")
def accept_above(bulk: Bulk, workspace: Opened, curator: Curator) -> Record:
    selection = bulk.selection()
    confidence = selection.pop("above")
    return outcome(workspace.accept_above(bulk.taxonomy, confidence, curator=curator, reason=bulk.reason, **selection))


@routes.post("/reject")
def reject(verdict: Verdict, workspace: Opened, curator: Curator) -> Record:
    return outcome(workspace.reject(verdict.ids, curator=curator, reason=verdict.reason))


@routes.post("/undo")
def undo(verdict: Verdict, workspace: Opened, curator: Curator) -> Record:
    return outcome(workspace.undo(verdict.ids, curator=curator, reason=verdict.reason))


def outcome(decided: Decided) -> Record:
    reasons = [str(refusal) for refusal in decided.skipped[:_SKIPPED_SHOWN]]
    return {"decided": decided.table().records(), "skipped": len(decided.skipped), "reasons": reasons}

"""What the routes are given: the one workspace, the curator, and checked parameters."""

import threading
from functools import cache
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import BaseModel, StringConstraints

from taxo_platform.workspace import Workspace

# Postgres cannot hold a NUL.
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=20_000)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=2**31)]

_opening = threading.Lock()


@cache
def _opened() -> Workspace:
    workspace = Workspace()
    workspace.taxonomies()
    return workspace


def _workspace() -> Workspace:
    with _opening:
        return _opened()


async def _curator(request: Request) -> str:
    return request.state.visitor.name


Opened = Annotated[Workspace, Depends(_workspace)]
Curator = Annotated[str, Depends(_curator)]


class Filters(BaseModel):
    """A taxonomy, and the fields of `Selection`."""

    taxonomy: Text | None = None
    status: str = "open"
    kind: str | None = None
    run: int | None = None
    above: float | None = None
    below: float | None = None
    branch: Text | None = None
    text: Text | None = None
    through: int | None = None
    order: str = "surest"

    def selection(self) -> dict[str, Any]:
        return self.model_dump(include=Filters.model_fields.keys() - {"taxonomy"}, exclude_none=True)

"""Who may read and who may write. Airflow itself leaves a plugin's routes open to all."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
from airflow.api_fastapi.core_api.security import bearer_scheme, get_user
from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

# Whoever may see this DAG may read the pages, and whoever may edit it may decide.
_GOVERNING_DAG = DagDetails(id="taxo_place")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Visitor:
    name: str
    may_decide: bool


async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    """A middleware, since a dependency would not cover the static files."""
    try:
        request.state.visitor = await _admitted(request)
    except HTTPException as refusal:
        response: Response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
    else:
        response = await call_next(request)
    response.headers.update(_HEADERS)
    return response


async def _admitted(request: Request) -> Visitor:
    try:
        user = await get_user(request, None, await bearer_scheme(request))
    except HTTPException:
        raise HTTPException(401, "You are not logged in, or no longer. Log in to Airflow.") from None

    def rights() -> tuple[bool, bool]:
        may = get_auth_manager().is_authorized_dag
        return may(method="GET", details=_GOVERNING_DAG, user=user), may(
            method="PUT", details=_GOVERNING_DAG, user=user
        )

    may_read, may_decide = await run_in_threadpool(rights)
    if not may_read:
        raise HTTPException(403, "These pages need the right to read the DAG taxo_place. Ask your administrator.")
    if request.method not in ("GET", "HEAD"):
        if not may_decide:
            raise HTTPException(403, "A viewer can only read. Deciding needs the right to edit the DAG taxo_place.")
        if _from_another_site(request):
            raise HTTPException(403, "A page of another site cannot make changes here.")
    return Visitor(user.get_name(), may_decide)


def _from_another_site(request: Request) -> bool:
    """Browsers send one of these headers with every write. A program sends neither, and has no one's cookie."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")

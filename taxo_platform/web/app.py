"""The routes and static files behind the guard, with errors as HTTP statuses."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from taxo_platform.domain.decisions import DuplicateError, RefusedError
from taxo_platform.domain.errors import NotFoundError, TaxoError, UnavailableError
from taxo_platform.web import files, history, review
from taxo_platform.web.access import guard

_STATUSES = ((NotFoundError, 404), (RefusedError, 409), (UnavailableError, 503), (TaxoError, 400))


def create_app() -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.middleware("http")(guard)

    @app.exception_handler(TaxoError)
    def explain(_: Request, error: TaxoError) -> JSONResponse:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return JSONResponse({"detail": str(error), "duplicate": isinstance(error, DuplicateError)}, status)

    @app.exception_handler(RequestValidationError)
    def explain_request(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        return JSONResponse({"detail": " ".join(faults)}, 400)

    for routes in (review.routes, history.routes, files.routes):
        app.include_router(routes, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app

"""The web application: the page, the routes of its host, and how they refuse."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from ciaogiro._errors import InputError
from ciaogiro._language import ENGLISH, Language, _, speaking, spoken
from ciaogiro._text import printable

from ..common._catalogues import preferred_language
from ..common._refusal import Refusal
from ..hosts._base import Host
from ..hosts._open_play import OpenPlayHost
from ..hosts._study import StudyHost
from . import _game_routes, _open_play_routes, _study_routes
from ._dispatcher import Dispatcher
from ._limits import Limits, problem
from ._page_files import PageFiles

_log = logging.getLogger(__name__)


def make_app(host: Host) -> FastAPI:
    dispatcher, files = Dispatcher(host), PageFiles()
    app = FastAPI(openapi_url=None, exception_handlers=_HANDLERS, lifespan=dispatcher.opened)
    app.state.dispatcher = dispatcher
    app.add_middleware(Limits, page=files.html(ENGLISH))
    app.add_middleware(_speak, language=host.language)
    app.mount("/page", files)

    @app.get("/")
    async def page() -> HTMLResponse:
        return HTMLResponse(files.html(spoken()))

    _game_routes.add_routes(app, dispatcher)  # First, since routes are tried in order.
    if isinstance(host, OpenPlayHost):
        _open_play_routes.add_routes(app, dispatcher, host)
    elif isinstance(host, StudyHost):
        _study_routes.add_routes(app, dispatcher, host)
    return app


def _speak(app: ASGIApp, language: Language | None) -> ASGIApp:
    """Middleware that answers in this language, or else in the one that the browser prefers."""

    async def spoken_app(scope: Scope, receive: Receive, send: Send) -> None:
        wishes = dict(scope.get("headers", ())).get(b"accept-language", b"").decode("latin-1")
        with speaking(language or preferred_language(wishes)):
            await app(scope, receive, send)

    return spoken_app


async def _refused(request: Request, refusal: Refusal) -> JSONResponse:
    answer = problem(refusal.status, str(refusal), refusal.code)
    if refusal.retry_seconds:
        answer.headers["retry-after"] = str(refusal.retry_seconds)
    return answer


async def _not_found(request: Request, error: Exception) -> JSONResponse:
    """Open play lacks a study's routes, and a study lacks those of open play."""
    return problem(HTTPStatus.NOT_FOUND, _("This server does not offer that."), "no_route")


async def _malformed(
    request: Request, error: RequestValidationError | ValidationError
) -> JSONResponse:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "body"
    message = printable(f"{where:.80}: {first['msg']}")
    return problem(HTTPStatus.UNPROCESSABLE_ENTITY, message)


async def _failed(request: Request, error: InputError) -> JSONResponse:
    """The cause may name a bot or a path, so only the researcher is told it."""
    _log.error("Error: %s", printable(error))
    message = _("The server could not do that just now. Nothing was lost: please try again.")
    return problem(HTTPStatus.SERVICE_UNAVAILABLE, message, "try_again")


_HANDLERS: dict[Any, Any] = {
    HTTPStatus.NOT_FOUND: _not_found,
    Refusal: _refused,
    RequestValidationError: _malformed,
    ValidationError: _malformed,
    InputError: _failed,
}

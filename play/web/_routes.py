"""The web application: the page, each version of the routes, and how they refuse."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import ValidationError

from ciaogiro._errors import InputError
from ciaogiro._text import printable

from ..sessions._host import Host
from ..sessions._refusal import Refusal
from . import _v1, _v2
from ._dispatcher import Dispatcher
from ._limits import Limits, problem
from ._page_files import PageFiles

_log = logging.getLogger(__name__)


def make_app(host: Host) -> FastAPI:
    dispatcher, files = Dispatcher(host), PageFiles()
    app = FastAPI(openapi_url=None, exception_handlers=_HANDLERS, lifespan=dispatcher.opened)
    app.state.dispatcher = dispatcher
    app.add_middleware(Limits, page=files.html)
    app.mount("/page", files)

    @app.get("/")
    async def page() -> HTMLResponse:
        return HTMLResponse(files.html)

    _v2.add_routes(app, dispatcher)
    _v1.add_routes(app, dispatcher)
    return app


async def _refused(request: Request, refusal: Refusal) -> JSONResponse:
    status = refusal.status
    if status == HTTPStatus.GONE and request.scope["path"].startswith("/api/v1/"):
        status = HTTPStatus.UNAUTHORIZED
    answer = problem(request.scope, status, str(refusal), refusal.code)
    if refusal.retry_seconds:
        answer.headers["retry-after"] = str(refusal.retry_seconds)
    return answer


async def _malformed(
    request: Request, error: RequestValidationError | ValidationError
) -> JSONResponse:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "body"
    message = printable(f"{where:.80}: {first['msg']}")
    return problem(request.scope, HTTPStatus.UNPROCESSABLE_ENTITY, message)


async def _failed(request: Request, error: InputError) -> JSONResponse:
    """The cause may name a bot or a path, so only the researcher is told it."""
    _log.error("Error: %s", printable(error))
    message = "The server could not do that just now. Nothing was lost: please try again."
    return problem(request.scope, HTTPStatus.SERVICE_UNAVAILABLE, message, "try_again")


_HANDLERS: dict[Any, Any] = {
    Refusal: _refused,
    RequestValidationError: _malformed,
    ValidationError: _malformed,
    InputError: _failed,
}

"""What every request passes before it reaches a route, and the headers of every answer."""

import asyncio
import base64
import hashlib
import re
from http import HTTPStatus

from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ciaogiro._language import _

from ._requests import Problem

MAX_BODY_BYTES = 4096
MAX_ANSWERS_BYTES = 512 * 1024
MAX_HEAD_BYTES = 16 * 1024
BODY_SECONDS = 10


def problem(status: int, message: str, code: str = "invalid") -> JSONResponse:
    return JSONResponse(Problem(detail=message, code=code).model_dump(), status)


class Limits:
    """ASGI middleware that refuses, in JSON, a request that is too large or too slow.

    Args:
        page: The page's HTML. Its own inline scripts are the only ones that a browser may run.
    """

    def __init__(self, app: ASGIApp, page: str) -> None:
        self._app = app
        scripts = re.findall(r"<script>(.*?)</script>", page, re.DOTALL)
        hashes = (base64.b64encode(hashlib.sha256(one.encode()).digest()) for one in scripts)
        sources = b"".join(b" 'sha256-%s'" % digest for digest in hashes)
        policy = b"default-src 'self'; script-src 'self'%s; base-uri 'none'; form-action 'none'"
        self._headers = [
            (b"content-security-policy", policy % sources),
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"no-referrer"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # A proxy that takes off "/study", and not "/study/", leaves two slashes or none.
        scope["path"] = "/" + scope["path"].lstrip("/")
        limit = MAX_ANSWERS_BYTES if scope["path"] == "/api/v2/answers" else MAX_BODY_BYTES
        deadline, is_too_large = asyncio.get_running_loop().time() + BODY_SECONDS, False

        async def receive_in_time() -> Message:
            try:
                async with asyncio.timeout_at(deadline):
                    return await receive()
            except TimeoutError:
                message = _("A request may take {n} seconds.", n=BODY_SECONDS)
                raise HTTPException(408, message, {"connection": "close"}) from None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers]
                MutableHeaders(scope=message).setdefault("cache-control", "no-store")
            await send(message)

        async def refuse(status: int, message: str, code: str = "invalid") -> None:
            answer = problem(status, message, code)
            answer.headers["connection"] = "close"
            await answer(scope, receive, send_with_headers)

        async def send_unless_too_large(message: Message) -> None:
            nonlocal is_too_large
            is_too_large |= message.get("status") == 413  # Starlette says so in plain text.
            if not is_too_large:
                await send_with_headers(message)

        head = [scope["path"], scope["query_string"], *map(b"".join, scope["headers"])]
        if sum(map(len, head)) > MAX_HEAD_BYTES:
            message = _("The address and the headers may hold {n} bytes.", n=MAX_HEAD_BYTES)
            return await refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, message)
        app = RequestBodyLimitMiddleware(self._app, limit)
        try:
            await app(scope, receive_in_time, send_unless_too_large)
        except asyncio.CancelledError:  # The server is stopping, and will not wait for a slow bot.
            return await refuse(503, _("The server has stopped. Please try again."), "try_again")
        if is_too_large:
            await refuse(413, _("A request's body may hold {n} bytes.", n=limit))

"""The page's own files, served from memory so that a crowd opens no file."""

import hashlib
from pathlib import Path

from jinja2 import Template
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ciaogiro._language import Language, _, speaking

_FOLDER = Path(__file__).with_name("page")
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class PageFiles:
    """An ASGI application for `page/NAME`, and for `page/VERSION/NAME`, which `html` asks for.

    The version is a hash of all the files. So a browser may keep them for good, and yet never
    mixes those of two releases.
    """

    def __init__(self) -> None:
        paths = sorted(path for path in _FOLDER.iterdir() if path.suffix in _TYPES)
        self._files = {path.name: path.read_bytes() for path in paths}
        self._version = hashlib.sha256(repr(self._files).encode()).hexdigest()[:12]
        html = self._files["index.html"].decode()
        self._page = Template(html.replace('="page/', f'="page/{self._version}/'), autoescape=True)

    def html(self, language: Language) -> str:
        plurals = list(map(language.plural, range(200)))
        catalogue = {"messages": language.messages, "plurals": plurals}
        with speaking(language):
            return self._page.render(_=_, language=language.code, catalogue=catalogue)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        folder, _, name = scope["path"].rpartition("/")
        tag, is_versioned = f'"{self._version}"', folder.endswith(f"/{self._version}")
        keeping = "max-age=31536000, immutable" if is_versioned else "no-cache"
        headers = {"etag": tag, "cache-control": keeping}
        if name not in self._files:
            answer = Response(status_code=404)
        elif tag in Request(scope).headers.get("if-none-match", ""):
            answer = Response(status_code=304, headers=headers)
        else:
            answer = Response(self._files[name], 200, headers, _TYPES[Path(name).suffix])
        await answer(scope, receive, send)

"""The page's files, and serving with few open files."""

import re
import select
import shutil
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import pytest

from ciaogiro._language import ENGLISH
from ciaogiro.play.web import _page_files
from ciaogiro.play.web._server import listen, running
from tests.play.serving import hosting, opponents, serving


def test_the_pages_files_are_kept_for_good_and_never_stale(database, tmp_path, monkeypatch):
    def script_of(html):
        return re.search(r'src="(page/\w+/main.js)"', html)[1]

    with (
        serving(database, opponents()) as link,
        httpx.Client(base_url=link, trust_env=False) as web,
    ):
        page, plain = web.get("/"), web.get("page/main.js")
        script = web.get(script_of(page.text))
        assert script.text == plain.text and "javascript" in script.headers["content-type"]
        answers = page, web.get("api/v2/offer"), plain, web.get("page/older/main.js"), script
        keeping = [answer.headers["cache-control"].split()[-1] for answer in answers]
        assert keeping == ["no-store", "no-store", "no-cache", "no-cache", "immutable"]
        again = web.get("page/main.js", headers={"if-none-match": plain.headers["etag"]})
        assert (again.status_code, web.get("page/_routes.py").status_code) == (304, 404)
    folder = shutil.copytree(_page_files._FOLDER, tmp_path / "page")
    monkeypatch.setattr(_page_files, "_FOLDER", folder)
    assert script_of(_page_files.PageFiles().html(ENGLISH)) == script_of(page.text)
    (folder / "dom.js").write_text("// Edited.")
    assert script_of(_page_files.PageFiles().html(ENGLISH)) != script_of(page.text)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on open files")
def test_more_connections_than_open_files_are_all_served(database, caplog):
    with listen("127.0.0.1", 0) as listener, hosting(database, opponents()) as host:
        # Both ends are in this process, so the limit is only the listener's own.
        listener.most_files = listener.fileno() + 150
        with running(host, listener) as link, ExitStack() as stack:
            pages = [
                stack.enter_context(closing(HTTPConnection(urlsplit(link).netloc)))
                for _ in range(100)
            ]
            for page in pages:
                page.request("GET", "/page/main.js")
            answers = [page.getresponse() for page in pages]
            assert {(answer.status, bool(answer.read())) for answer in answers} == {(200, True)}
            closed = select.select([page.sock for page in pages], [], [], 0)[0]
    # Of the 126 files that are not spare, the pages' own ends take at least half.
    assert 100 - len(closed) <= 126 / 2 and not caplog.records

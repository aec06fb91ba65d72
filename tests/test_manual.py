"""Every snippet of the README and the manual runs, and every link leads somewhere.

A page's snippets run in order, in one empty folder. `console` blocks are left out: they install,
benchmark or need other machines. A page whose snippets name an optional library is tested from
tests/libraries.
"""

import importlib
import io
import re
import shlex
import sys
import threading
from pathlib import Path

import pytest
import uvicorn

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTIONAL = re.compile(
    r"\b(ray|pyspiel|torchrl|tianshou|jax|pgx|transformers|trl|textarena|supersuit)\b"
    r"|rllib|open_?spiel|\bhf:|ciaogiro tune"
)


def name_of(page):
    return page.relative_to(DOCS if page.is_relative_to(DOCS) else ROOT).as_posix()


def pages_to_run(with_libraries):
    def is_due(page):
        blocks = BLOCK.findall(page.read_text("utf-8"))
        snippets = "".join(code for language, code in blocks if language in ("python", "sh"))
        return snippets and bool(OPTIONAL.search(snippets)) == with_libraries

    return pytest.mark.parametrize("page", list(filter(is_due, PAGES)), ids=name_of)


def in_a_moment(line):
    """The arguments of a command, with no long training and no fixed port."""
    line = re.sub(r"(--(?:attack-)?minutes|--seconds) [\d.]+", r"\1 0.005", line)
    arguments = shlex.split(line, comments=True)[1:]
    command = set(arguments[:2])
    serves = bool(command & {"play", "serve"}) and "--terminal" not in arguments
    return arguments + ["--port", "0"] * serves + ["--sample", "40"] * ("plan" in command)


def serve_only_a_rehearsal(server, sockets, run=uvicorn.Server.run):
    """`play` would serve for ever, from the main thread. tests/play runs it for real."""
    if threading.current_thread() is not threading.main_thread():
        run(server, sockets)


@pages_to_run(with_libraries=False)
def test_the_snippets_run(page, tmp_path, monkeypatch, ciaogiro, no_curves):
    run_snippets(page, tmp_path, monkeypatch, ciaogiro)


def run_snippets(page, tmp_path, monkeypatch, ciaogiro):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(uvicorn.Server, "run", serve_only_a_rehearsal)
    namespace, done = {"__name__": "__main__"}, 0
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "toml" and (named := re.match(r"# (\S+\.toml)\n", code)):
            Path(named[1]).write_text(code, "utf-8")
        elif language == "python" and (named := re.match(r"# (\w+\.py)\n", code)):
            Path(named[1]).write_text(code, "utf-8")
            importlib.invalidate_caches()
        elif language == "python":
            code = re.sub(r"\.learn\([\d_]+", ".learn(4096", code)  # No long training.
            exec(compile(code, page.name, "exec"), namespace)
            done += 1
        elif language == "sh":
            for line in re.findall(r"^ciaogiro .*", code, re.MULTILINE):
                outcome = ciaogiro(*in_a_moment(line))
                assert outcome.status == 0, f"{line}\n{outcome.err}"
                done += 1
    assert done


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=name_of
)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]

"""Every snippet of the README and the manual runs, and every link leads somewhere.

A page's snippets run in order, in one empty folder. `console` blocks are left out: they install,
benchmark or need other machines. A page whose snippets name an optional library, and the keys of a
trainer that needs one, are tested from tests/libraries.
"""

import importlib
import io
import json
import re
import shlex
import sys
import threading
from pathlib import Path

import pytest
import uvicorn

from ciaogiro.training._config import RunConfig, trainer_type

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTIONAL = re.compile(
    r"\b(ray|pyspiel|torchrl|tianshou|jax|pgx|transformers|trl|textarena|optuna|supersuit)\b"
    r"|rllib|open_?spiel|\bhf:|ciaogiro tune"
)


def pages_to_run(with_libraries):
    def is_due(page):
        blocks = BLOCK.findall(page.read_text("utf-8"))
        snippets = "".join(code for language, code in blocks if language in ("python", "sh"))
        return snippets and bool(OPTIONAL.search(snippets)) == with_libraries

    return pytest.mark.parametrize("page", list(filter(is_due, PAGES)), ids=lambda page: page.name)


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
            exec(compile(code, page.name, "exec"), namespace)
            done += 1
        elif language == "sh":
            for line in re.findall(r"^ciaogiro .*", code, re.MULTILINE):
                outcome = ciaogiro(*in_a_moment(line))
                assert outcome.status == 0, f"{line}\n{outcome.err}"
                done += 1
    assert done


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def keys_after(page, title):
    """The cells of each key and its default in the first table of keys after a title."""
    text = (ROOT / "docs" / page).read_text("utf-8").partition(title)[2]
    table = text.partition("| Key | Default | Meaning |\n")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| (\w.*?) \|(.*?)\|", table.replace("`", ""), re.MULTILINE)
    return [(keys.split(", "), defaults.strip().strip('"')) for keys, defaults in rows]


def test_the_manual_lists_the_keys_that_every_config_has():
    listed = [key for keys, _ in keys_after("training.md", "## Configs") for key in keys]
    assert listed == list(RunConfig.model_fields)


@pytest.mark.parametrize(
    ("algorithm", "page", "title"),
    [
        ("ppo", "training.md", "## `ppo`"),
        ("lookahead", "training.md", "## `lookahead`"),
        ("sb3", "libraries.md", "#"),
        ("clone", "opponents.md", "## `clone`"),
    ],
)
def test_the_manual_gives_each_key_of_a_trainer_with_its_default(algorithm, page, title):
    check_keys(algorithm, page, title)


def check_keys(algorithm, page, title):
    listed = {}
    for keys, text in keys_after(page, title):
        values = (
            [None if text == "none" else text]
            if text.isalpha() and text != "false"
            else json.loads(f"[{text}]")
        )
        listed |= zip(keys, values, strict=True)
    config = trainer_type(algorithm).config_type(algorithm=algorithm, game="ciao_ciao")
    assert listed == config.model_dump(mode="json", exclude=set(RunConfig.model_fields))

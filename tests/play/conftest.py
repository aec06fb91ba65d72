import importlib
import json
import sys
import textwrap

import pytest

from ciaogiro.play.study._design import Study
from tests.play.serving import Clock, write_study


@pytest.fixture
def database(tmp_path):
    return tmp_path / "games.db"


@pytest.fixture
def study(tmp_path):
    return lambda **changes: Study.read(write_study(tmp_path, **changes))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def bot_module(tmp_path, monkeypatch):
    """Write a user's module, as if the program had been started again since."""
    written = set()

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
        written.add(name)
        for module in written:
            sys.modules.pop(module, None)
        importlib.invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    for module in written:
        sys.modules.pop(module, None)


@pytest.fixture
def report(ciaogiro):
    """Run `ciaogiro report --json` on a database."""

    def as_json(path, *more):
        status, out, err = ciaogiro("report", "--db", path, "--json", *more)
        assert status == 0, err
        return json.loads(out)

    return as_json

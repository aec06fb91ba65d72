import gc
import os
import runpy
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

# Tests run side by side, where the libraries' own threads would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["LC_MESSAGES"] = "C"  # Games in the terminal follow the locale.
# Importing and compiling make millions of lasting objects, which each collection would walk again.
gc.set_threshold(50_000)


def pytest_itemcollected(item):
    opens_the_report = item.path.name == "test_html.py" and "opened" in item.fixturenames
    if opens_the_report or item.path.parent.name == "page":
        item.add_marker("browser")


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Solutions are kept here, and not in the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder))  # The same, on Windows.
        yield folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def ciaogiro(monkeypatch, capsys):
    """Run the command in this process."""
    from ciaogiro.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ciaogiro", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", sys.path.copy())
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def output(tmp_path, monkeypatch, capsys):
    """Run a file of examples/ by its name, in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name):
        runpy.run_path(f"{Path(__file__).parents[1]}/examples/{name}.py", run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def no_curves(monkeypatch):
    """Drawing its learning curve is most of the time of a tiny run."""
    monkeypatch.setattr("ciaogiro.training._run_folder.RunFolder.draw_curve", lambda *_: None)

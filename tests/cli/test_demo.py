import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest

from ciaogiro.cli import _demo
from ciaogiro.evaluation import exploitability
from ciaogiro.training import _run


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_ends_on_one_screen_and_leaves_what_was_in_its_folder(ciaogiro):
    Path("runs/demo").mkdir(parents=True)
    Path("runs/demo/bot.safetensors").write_text("mine")
    Path("runs/demo_2").write_text("mine too")
    status, out, err = ciaogiro("demo", "--minutes", 0.005)
    assert status == 0
    assert [path.read_text() for path in Path("runs/demo").iterdir()] == ["mine"]
    assert Path("runs/demo_2").read_text() == "mine too"
    assert "saved in runs/demo_3." in err

    lines = out.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    [after] = [line for line in lines if line.startswith("after training")]
    assert float(after.split()[-1]) == pytest.approx(exploitability("runs/demo_3"), abs=0.005)
    assert Path(re.findall(r"\S+\.png", out)[0]).read_bytes().startswith(b"\x89PNG")
    play, *others = [line.split()[1:] for line in lines if line.startswith("  ciaogiro ")]
    assert play == ["play", "--bot", "runs/demo_3"]
    assert [ciaogiro(*command).status for command in others] == [0, 0]


def test_after_ctrl_c_the_command_that_it_gives_finishes_the_run(ciaogiro, monkeypatch, no_curves):
    def interrupted(*arguments, iterate=_run.iterate):
        signal.raise_signal(signal.SIGINT)
        return iterate(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(_run, "iterate", interrupted)
        status, out, err = ciaogiro("demo", "--minutes", 0.002)
    assert (status, out) == (130, "")
    resumed = ciaogiro(*shlex.split(err.partition("To go on: ciaogiro")[2]))
    assert "The bot is" in resumed.out


def test_a_wrong_time_is_refused_and_leaves_no_folder(ciaogiro):
    outcome = ciaogiro("demo", "--minutes", 0)
    assert outcome.status == 2 and "minutes" in outcome.err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("script", "typed"),
    [(".venv/bin/ciaogiro", ".venv/bin/ciaogiro"), ("ciaogiro/__main__.py", "py -m ciaogiro")],
)
def test_off_the_path_it_suggests_the_command_as_it_was_typed(monkeypatch, script, typed):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.setattr(sys, "argv", [script, "demo"])
    monkeypatch.setattr(sys, "orig_argv", ["py"])
    assert _demo._command_as_typed() == typed

"""`ciaogiro compare`."""

import json
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from ciaogiro.cli._compare import _varied
from ciaogiro.evaluation import exploitability
from ciaogiro.training import compare
from ciaogiro.training.benchmark import _compare, _output
from ciaogiro.training.benchmark._results import completed

from ..training import learners
from ..training.runs import contents

pytestmark = pytest.mark.usefixtures("no_curves")
SMALL = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
WORSENING = "tests.training.learners:worsening"


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr(_compare, "draw", lambda comparison: Mock())


def test_the_score_is_the_last_policys_and_stands_beside_the_published_ones(ciaogiro, tmp_path):
    flags = "--steps", 30, "--seeds", 2, "--workers", 1, "--out", tmp_path
    found = json.loads(ciaogiro("compare", WORSENING, *flags, "--json").out)
    good, bad = (exploitability(bot, **SMALL) for bot in ("heuristic", "random"))
    [result] = found["results"]
    assert (result["algorithm"], result["task"], result["steps"]) == (WORSENING, "small", 30)
    assert result["exploitability"] == pytest.approx([bad, bad])
    assert result["curves"][0]["exploitability"] == pytest.approx([good] * 19 + [bad])
    assert not (found["on_protocol"] or result["on_protocol"])
    assert found == json.loads((tmp_path / "results.json").read_text())
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert "<svg" in (tmp_path / "curves.svg").read_text()
    assert "Kept 2 of the 2 runs" in ciaogiro("compare", WORSENING, *flags).err
    for name in "table.txt", "table.md", "table.tex":
        table = (tmp_path / name).read_text()
        assert f"{bad:.3f}" in table and "off the protocol" in table
    by_steps, by_time = _output.draw(found).axes
    assert len(by_steps.lines) == len(by_time.lines) == 1 + len(found["published"] + found["scale"])


def test_finished_runs_are_kept_but_not_those_of_other_settings_or_code(
    tmp_path, monkeypatch, no_picture
):
    def score(algorithm, **more):
        found = compare(algorithm, tmp_path / "out", steps=20, seeds=1, **more)
        return found["results"][0]["mean"]

    source, module = Path(learners.__file__).read_text(), tmp_path / "edited.py"
    module.write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    first = score("edited:worsening")
    runs = contents(tmp_path / "out" / "small")
    assert score("edited:worsening") == first and contents(tmp_path / "out" / "small") == runs
    module.write_text(source.replace("else uniform", 'else "heuristic"'))
    del sys.modules["edited"]
    assert score("edited:worsening") < first
    del sys.modules["edited"]
    scores = set()
    for slope in 0, 1:
        config = f'algorithm = "{learners.__name__}:counting"\nstride = 1\nslope = {slope}\n'
        (tmp_path / "mine.toml").write_text(config + "minutes = 9")
        scores.add(score(tmp_path / "mine.toml"))
    assert len(scores) == 2


def test_a_name_stays_text_in_every_table_and_a_task_may_have_no_published_results(monkeypatch):
    result = {"algorithm": "~~a_b|$1 & 50%\n\\x", "task": "small", "seeds": [0]}
    result |= {"exploitability": [0.5], "cpu_seconds": [1], "config": {"steps": 20}}
    comparison = {"protocol": 2, "tasks": ["small"], "results": [completed(result)]}
    comparison |= {"published": [], "scale": [], "differences": [], "baselines": None}
    monkeypatch.setattr(_output, "published", list)
    assert r"a\_b\textbar{}\$1 \& 50\% \textbackslash{}x &" in _output.as_latex(comparison)
    assert r"| \~\~a\_b\|\$1 \& 50% \\x |" in _output.as_markdown(comparison)
    assert "No results are published for small" in _output.as_text(comparison)


def test_varied_values_are_read_as_set_reads_them():
    found = _varied(["hidden=[8],[8, 8]", "activation=relu, tanh", "settings.planks=2,3"])
    assert found == {"hidden": [[8], [8, 8]], "activation": ["relu", "tanh"], "planks": [2, 3]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mdd"], "Did you mean 'mmd'?"),
        (["mmd", "--task", "smal"], "Did you mean 'small'?"),
        (["mmd", "--seeds", 0], "--seeds"),
        (["mmd", "--steps", 5], "--steps"),
        (["mmd", "--steps", 10**30], "--steps"),
        (["mmd", "--set", "steps=100"], "see --task, --steps and --seeds"),
        (["mmd", "--vary", "clip"], "--vary takes key=a,b"),
        (["mmd", "--vary", "clip=0.1,wide"], "clip: should be a valid number"),
        (["mmd", "--vary", "clips=0.1,0.2"], "Did you mean 'clip'?"),
        (["mmd", "--baselines", "rnad,mdd"], "Did you mean 'mmd'?"),
        (["--set", "clip=0.1"], "no algorithm was given"),
        (["mmd", "--verify", "."], "give it no entrant"),
        (["--verify", "."], "results.json: is no file"),
        (["mmd", "--workers", 0], "workers"),
        (["mmd", "mmd.toml"], "two algorithms are called mmd"),
        (["psro", "--task", "three", "--seeds", 1], "psro needs two players"),
        (["history.toml", "--seeds", 1], "no exact exploitability"),
    ],
)
def test_a_mistake_is_named(ciaogiro, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("history.toml").write_text(f'algorithm = "{WORSENING}"\nhistory = 1')
    outcome = ciaogiro("compare", *arguments)
    assert (outcome.status, outcome.out) == (2, "") and cause in outcome.err

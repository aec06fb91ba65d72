"""Which runs are kept, a colleague's results, and verifying them."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from ciaogiro.bots import load_bot, save_bot
from ciaogiro.envs import InputError
from ciaogiro.training import verify
from ciaogiro.training._run_folder import RunFolder
from ciaogiro.training.benchmark import _output

from .test_protocol import SMALL, against_crowd, giving, layers

FORMATS = Path(__file__).parents[2] / "formats"
LEARNER = """
import os
import numpy as np
{top}
SCALE = float(os.environ.get("SCALE", 1))

def learner(task):
    {inside}
    batch = task.make_batch(100)
    while True:
        yield [(np.zeros((6, batch.observation_size)), np.arange(6) * SLOPE * SCALE)]
        batch.step(batch.reset().action_mask.argmax(axis=1))
"""
PPO = 'algorithm = "ppo"\nhidden = [8]\nnum_envs = 50\nrollout = 2\n'


@pytest.fixture
def afresh(compare, monkeypatch):
    """Run one seed, with the user's modules imported anew. Returns the runs kept and the score."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith("own_")]:
            del sys.modules[name]

    def run(entrant, reimport=True, **more):
        if reimport:
            forget()
        found = compare(entrant, seeds=1, **more)
        return found["kept"], found["results"][0]["mean"]

    yield run
    forget()


@pytest.mark.parametrize("where", ["top", "inside"])
def test_an_edit_to_a_file_that_the_learner_imports_starts_new_runs(afresh, where, monkeypatch):
    Path("own_package").mkdir()
    Path("own_package/first.py").write_text("from .second import SLOPE")
    (second := Path("own_package/second.py")).write_text("SLOPE = 0")
    places = {"top": "", "inside": ""} | {where: "from own_package.first import SLOPE"}
    Path("own_learner.py").write_text(LEARNER.format(**places))
    _, before = afresh("own_learner:learner")
    second.write_text("SLOPE = 5")
    afresh("own_learner:learner", reimport=False)  # Python still has the old code.
    kept, after = afresh("own_learner:learner")
    assert kept == 0 and after != before
    second.write_text("SLOPE = 5  # Only a comment is new.")
    assert afresh("own_learner:learner") == (1, after)
    monkeypatch.setenv("SCALE", "0")
    assert afresh("own_learner:learner") == (0, before)


READS = {
    "opened": ("", "SLOPE = int(open('slope.txt').read()[-1])"),
    "cached": (
        "import functools\nread = functools.cache(lambda: int(open('slope.txt').read()[-1]))",
        "SLOPE = read()",
    ),
    "on import": ("SLOPE = np.array(int(open('slope.txt').read()[-1]))", ""),
    "importlib": ("import importlib", "SLOPE = importlib.import_module('own_slope').SLOPE"),
}


@pytest.mark.parametrize("how", READS)
def test_an_edit_to_a_file_that_the_learner_reads_starts_new_runs(afresh, compare, how, caplog):
    file = Path("own_slope.py" if how == "importlib" else "slope.txt")
    file.write_text("SLOPE = 0")
    Path("own_learner.py").write_text(LEARNER.format(top=READS[how][0], inside=READS[how][1]))
    _, before = afresh("own_learner:learner")
    assert compare("own_learner:learner")["kept"] == 1  # The second seed, in the same process.
    assert "has changed" not in caplog.text
    file.write_text("SLOPE = 5")
    kept, after = afresh("own_learner:learner")
    assert kept == 0 and after != before and f"{file} has changed" in caplog.text
    found = compare("own_learner:learner")
    assert found["kept"] == 1 and found["results"][0]["exploitability"] == [after, after]


def test_what_a_learner_writes_and_an_edit_to_another_entrant_start_no_runs(afresh):
    inside = "SLOPE = 0; Path('own.log').open('a').write('.'); Path('own.log').read_text()"
    source = LEARNER.format(top="from pathlib import Path", inside=inside)
    for name in "own_a.py", "own_b.py":
        Path(name).write_text(source)
    afresh(both := ["own_a:learner", "own_b:learner"])
    assert afresh(both)[0] == 2
    Path("own_a.py").write_text(source.replace("SLOPE = 0", "SLOPE = 5"))
    assert afresh(both)[0] == 1


def test_a_run_by_another_version_of_a_library_starts_again(afresh, caplog):
    afresh(layers)
    (file,) = Path("out").rglob("inputs.json")
    file.write_text(file.read_text().replace(f'"numpy": "{np.__version__}"', '"numpy": "1.0"'))
    assert [afresh(layers)[0] for _ in range(2)] == [0, 1]
    assert "numpy has changed" in caplog.text


@pytest.mark.parametrize("names", [{"__name__": "__main__"}, {}])
def test_a_learner_that_is_defined_again_in_a_notebook_starts_new_runs(afresh, names):
    kept = []
    for slope in 0, 5, 5:
        cell = LEARNER.format(top="", inside=f"SLOPE = {slope}")
        exec(compile(cell, "<cell>", "exec"), namespace := dict(names))
        kept.append(afresh(namespace["learner"])[0])
    assert kept == [0, 0, 1]


def test_an_edit_to_a_network_or_to_the_bot_to_start_from_starts_new_runs(afresh):
    Path("net.toml").write_text(PPO + 'network = "own_net:make"')
    Path("init.toml").write_text(PPO + 'init = "start.safetensors"')
    source = (
        "from torch import nn\nmake = lambda n, a: nn.Sequential(nn.Linear(n, {0}), nn.ReLU(), "
    )
    size, found = load_bot("random", **SMALL).game.observation_size, []
    for width in 2, 3, 3:
        Path("own_net.py").write_text((source + "nn.Linear({0}, a))").format(width))
        save_bot([(np.zeros((6, size)), np.arange(6) * width)], "start.safetensors", **SMALL)
        found.append([afresh(config)[0] for config in ("net.toml", "init.toml")])
    assert found == [[0, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize(("learner", "task"), [(layers, "small"), (against_crowd, "adapt")])
def test_results_are_verified_after_their_folder_has_moved(compare, ciaogiro, learner, task):
    compare([learner, "heuristic"], task=task)
    Path("out").rename("moved")
    outcome = ciaogiro("compare", "--verify", "moved")
    assert outcome.status == 0 and "Verified: 4 figures" in outcome.out


def shift_a_figure(row):
    row["exploitability"] = [score - 0.001 for score in row["exploitability"]]
    row["mean"], row["interval"] = row["mean"] - 0.001, None


def swap_seeds(row):
    for key in "policies", "policy_sha256", "exploitability":
        row[key].reverse()


def point_outside(row):
    shutil.copy(Path("out", row["policies"][0]), "outside.safetensors")
    row["policies"][0] = "../outside.safetensors"


def name_code(row):
    Path("own_code.py").write_text("open('ran', 'w').close()")
    row.update(track="reference", config=row["config"] | {"bot": "own_code:bot"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (shift_a_figure, "seed 0: its exploitability is 0.87"),
        (lambda row: row.update(mean=0.1), "its mean is 0.1"),
        (lambda row: row["config"].update(steps=300), "claims to be on the protocol"),
        (lambda row: row["policies"].reverse(), "its digest differs"),
        (lambda row: Path("out", row["policies"][1]).unlink(), "seed 1: its policy"),
        (swap_seeds, "is of seed 1"),
        (point_outside, "is not in out"),
        (name_code, "names none of the package's bots"),
    ],
)
def test_verifying_fails_on_what_the_policies_do_not_bear_out(compare, ciaogiro, change, cause):
    found = compare(layers)
    change(found["results"][0])
    Path("out/results.json").write_text(json.dumps(found))
    outcome = ciaogiro("compare", "--verify", "out")
    assert outcome.status == 1 and cause in outcome.out and not Path("ran").exists()


def test_a_function_cannot_be_verified(compare):
    compare(lambda task: giving(lambda _: lambda seen, masks: masks / masks.sum(1)[:, None], task))
    assert "no policy was saved" in verify("out")["failures"][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_colleagues_rows_are_entrants_with_their_means_worked_out_again(compare, encoding):
    theirs = compare(layers, out="anna")
    mean, theirs["results"][0]["mean"] = theirs["results"][0]["mean"], 0.0
    Path("anna/results.json").write_text(json.dumps(theirs), encoding)
    found = compare([layers, "anna/results.json"])
    ours, hers = found["results"]
    assert (hers["algorithm"], hers["mean"], ours["mean"]) == ("layers (anna)", mean, mean)
    assert "not measured here" in _output.as_text(found) and len(found["differences"]) == 1
    assert verify("out")["skipped"] == ["layers (anna) on small"]
    with pytest.raises(InputError, match="would be written over"):
        compare("anna", out="anna")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is damaged"),
        ("[1]", "is damaged"),
        ('{"format": 3, "protocol": 2, "results": []}', "needs a newer release"),
        ('{"protocol": 2, "results": []}', "has no results"),
        ('{"protocol": 2, "results": [{"algorithm": "a"}]}', "task: is missing"),
    ],
)
def test_a_file_that_holds_no_results_is_refused(compare, text, cause):
    Path("other.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        compare("other.json")


def test_the_results_of_release_0_3_open_off_the_protocol_and_are_not_verified(compare):
    [row] = compare(FORMATS / "0.3.0" / "results.json")["results"]
    assert row["mean"] == pytest.approx(0.8748413) and "run by protocol 1" in row["off_protocol"]
    assert (row["track"], row["note"]) == ("unknown", "its steps are its budget")
    with pytest.raises(InputError, match="cannot be verified"):
        verify(FORMATS / "0.3.0")


def test_the_results_of_an_earlier_protocol_are_set_aside_and_not_written_over(compare):
    Path("out").mkdir()
    earlier = Path(shutil.copy(FORMATS / "0.3.0" / "results.json", "out")).read_bytes()
    for _ in range(2):
        assert compare([])["protocol"] == 2
    assert Path("out/results.protocol-1.json").read_bytes() == earlier


def test_a_stored_run_of_format_4_keeps_its_conduct():
    [folder] = (FORMATS / "comparison_2").glob("*/*/seed_0")
    record = RunFolder(folder).record()
    assert record.is_finished and record.conduct.track == "observations"
    assert record.machine["versions"]["ciaogiro"] == "0.4.0"


def test_a_stored_comparison_of_format_2_is_verified():
    found = verify(FORMATS / "comparison_2")
    assert (found["failures"], found["measured"]) == ([], 1)


def test_a_file_of_another_kind_in_the_folder_is_not_written_over(compare):
    Path("out").mkdir()
    Path("out/table.tex").write_text(r"\documentclass{article}")
    with pytest.raises(InputError, match="a file of another kind"):
        compare(layers)

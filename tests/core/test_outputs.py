"""No output replaces an input, or a file of another kind."""

import shutil
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from tests.bots.made import checkpoint

RELEASED = Path(__file__).parents[1] / "formats" / "0.3.0"
REPORT = ["--html", "--latex", "--markdown", "--csv", "--moves-csv", "--answers-csv"]
WRITERS = [f"report {option}" for option in REPORT]
WRITERS += [f"study participants {option}" for option in ("--csv", "--approve")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("study.db", "study.toml", "dataset.npz", "report.json"):
        shutil.copy(RELEASED / name, name)
    Path("README.md").write_text("# My study\n\nNotes that I keep.\n")
    Path("coding.csv").write_text("subject,rating\n1,4\n")


@pytest.mark.parametrize("command", [*WRITERS, "study participants --bonuses"])
def test_a_file_of_another_kind_is_left_as_it_is(ciaogiro, command):
    for path in sorted(Path().iterdir()):
        before = path.read_bytes()
        status, _, err = ciaogiro(*command.split(), path, "--db", "study.db")
        assert status == 2 and path.name in err and path.read_bytes() == before


@pytest.mark.parametrize("command", WRITERS)
def test_an_earlier_output_of_the_same_option_is_replaced(ciaogiro, command):
    for _ in range(2):
        status, _, err = ciaogiro(*command.split(), "out", "--db", "study.db")
        assert status == 0 and Path("out").stat().st_size, err


def test_a_checkpoint_replaces_a_checkpoint_but_not_a_saved_model():
    before = Path("dataset.npz").read_bytes()
    with pytest.raises(InputError, match="another kind"):
        checkpoint().save("dataset.npz")
    assert Path("dataset.npz").read_bytes() == before
    checkpoint(seed=0).save("bot")
    checkpoint(seed=1).save("bot")
    assert Path("bot").read_bytes() == checkpoint(seed=1).to_bytes()

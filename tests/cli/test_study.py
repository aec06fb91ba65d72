"""The commands of `ciaogiro study`, and their earlier spellings."""

import io
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.play.serving import write_study

RELEASED = Path(__file__).parents[1] / "formats" / "database_1.db"
SPELLINGS = {
    "study participants --json": "play --participants --json",
    "study participants --csv a --spreadsheet": "play --participants --csv a --spreadsheet",
    "study forget 1": "play --forget 1",
    "study link 1 --url https://example.org/s": "play --link 1 --url https://example.org/s",
    "study link 1": "play --link 1",
    "study serve study.toml --terminal --name Kim": "play --study study.toml --terminal --name Kim",
    "study plan study.toml --sample 20": "plan study.toml --sample 20",
    "study rehearse study.toml --people 1": "rehearse study.toml --people 1",
}


@pytest.mark.parametrize("command", SPELLINGS)
def test_the_earlier_spelling_does_the_same(ciaogiro, tmp_path, monkeypatch, command):
    outcomes = []
    for number, line in enumerate([command, SPELLINGS[command]]):
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setattr(sys, "stdin", io.StringIO("no\n"))
        shutil.copy(RELEASED, "ciaogiro.db")
        write_study(folder, name="Another", completion_code="C0DE")
        status, out, err = ciaogiro(*line.split())
        assert status == 0 and out, err
        files = sorted(file.name for file in folder.iterdir())
        outcomes.append((re.sub("#resume/.+", "", out), files))
    assert outcomes[0] == outcomes[1]


def test_the_help_gives_only_todays_spellings(ciaogiro):
    assert not re.search(r"^ +(plan|rehearse) ", ciaogiro("--help").out, re.MULTILINE)
    assert not re.search(r"--(study|participants|forget|link|csv)", ciaogiro("play", "-h").out)
    for command in {"watch", "close", "open", *(line.split()[1] for line in SPELLINGS)}:
        assert f"Example: ciaogiro study {command} " in ciaogiro("study", command, "--help").out

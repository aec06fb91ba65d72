"""The commands of `ciaogiro study`. What each does is tested in tests/play."""

import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "formats" / "database_1.db"
COMMANDS = ["plan", "rehearse", "serve", "watch", "close", "open", "participants", "link", "forget"]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help_of_each_command_has_an_example(ciaogiro, command):
    assert f"Example: ciaogiro study {command} " in ciaogiro("study", command, "--help").out


@pytest.mark.parametrize(
    "command", ["participants", "forget 1", "link 1 --url https://example.org/", "watch", "close"]
)
def test_a_missing_database_is_refused_and_not_made(ciaogiro, tmp_path, command):
    status, _, err = ciaogiro("study", *command.split(), "--db", tmp_path / "games.db")
    assert status == 2 and "no such database" in err
    assert not (tmp_path / "games.db").exists()


def test_a_link_starts_with_the_given_address(ciaogiro, tmp_path):
    database = shutil.copy(RELEASED, tmp_path)
    out = ciaogiro("study", "link", 1, "--db", database, "--url", "https://example.org/s").out
    assert out.startswith("https://example.org/s/#resume/")

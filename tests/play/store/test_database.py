import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from ciaogiro.bots._loading import shipped_folder
from ciaogiro.play.sessions._session import Session
from ciaogiro.play.store import _database
from ciaogiro.play.store._store import Store
from tests.play.reporting import change, read_games
from tests.play.scripted import play_scripted
from tests.play.serving import hosting, opponents, play_on

KEPT = Path(__file__).parents[2] / "formats" / "database_1.db"


@pytest.fixture
def database(tmp_path):
    return Path(shutil.copy(KEPT, tmp_path / "games.db"))


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


def test_the_kept_database_still_opens_and_its_games_replay(database):
    games = read_games(database)
    assert [(g.nickname, g.record.game.name, g.opponent, g.practice, g.status) for g in games] == [
        ("scripted in a study", "ciao_ciao", "heuristic", True, "finished"),
        ("scripted in a study", "ciao_ciao", "tiny.safetensors", False, "finished"),
        ("scripted in a study", "ciao_ciao", "tiny.safetensors", False, "abandoned"),
        ("scripted rider", "giro", "random", False, "finished"),
        ("scripted rider", "giro_tactics", "heuristic", False, "finished"),
    ]
    with Store(database, write=False, create=False) as store, store.reading():
        assert store.participants()[0].consent == "Only scripts take part."
        for game in games:
            session = Session.resume(game.record.game, game.record.dice, game.record.moves)
            results = session.results()
            assert (results[game.record.seat] if results else (None, None)) == (
                game.reward,
                game.share,
            )
    assert database.read_bytes() == KEPT.read_bytes()


def test_new_games_can_be_added_to_the_kept_database(database):
    play_scripted(database, games=1)
    assert len(read_games(database)) == 6


def test_a_game_goes_on_against_the_copy_of_a_checkpoint_that_is_gone(tmp_path):
    file = shutil.copy(
        shipped_folder() / "ciao_ciao_2p_ppo.safetensors", tmp_path / "a.safetensors"
    )
    [opponent] = opponents(bots=[str(file)])
    with hosting(tmp_path / "games.db", [opponent]) as host:
        host.join("key", "scripted")
        shown = host.start("key", opponent)
    assert shown.opponent == "a"
    file.unlink()
    with hosting(tmp_path / "games.db", opponents()) as host:
        assert play_on(host, "key", shown).status == "finished"
    assert read_games(tmp_path / "games.db")[0].opponent_identity == opponent.identity


def make_foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE games (title)")


PLAY = "play --bot random"
FAULTS = {
    "text": (lambda path: path.write_text("notes\n" * 200), "is not a ciaogiro database"),
    "foreign": (make_foreign, "is not a ciaogiro database"),
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer release"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:5000]), "cut short"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("command", [f"{PLAY} --port 0", f"{PLAY} --terminal", "study forget 1"])
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(ciaogiro, database, fault, command):
    spoil, message = FAULTS[fault]
    spoil(database)
    before = database.read_bytes()
    status, out, err = ciaogiro(*command.split(), "--db", database)
    assert (status, out) == (2, "") and message in err and str(database) in err
    assert database.read_bytes() == before and list(database.parent.iterdir()) == [database]


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"])
def test_a_locked_database_is_refused(ciaogiro, database, monkeypatch, lock):
    monkeypatch.setattr(_database, "LOCK_SECONDS", 0.01)
    with closing(sqlite3.connect(database)) as other:
        other.execute(lock)
        status, _, err = ciaogiro("play", "--db", database, "--bot", "random", "--port", 0)
    assert status == 2 and "is locked by another program" in err
    assert database.read_bytes() == KEPT.read_bytes()


def test_the_participants_are_listed_with_their_codes(ciaogiro, database):
    status, out, _ = ciaogiro("study", "participants", "--db", database)
    [row] = [line.split() for line in out.splitlines() if "script-1" in line]
    assert (status, row[0], row[-5:]) == (0, "1", ["2", "1", "Scripted", "0", "C0DE"])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no table of mounts")
def test_a_database_on_a_network_drive_has_no_write_ahead_log(database, monkeypatch):
    for system, journal in [("ext4", "wal"), ("nfs4", "delete"), ("cifs", "delete")]:
        mounts = {"/": "nfs", str(database.parent.resolve()): system}
        monkeypatch.setattr(_database, "_mounts", mounts.copy)
        with hosting(database, opponents()) as host:
            host.join(system, "scripted")
            assert play_on(host, system, host.start(system, host.opponents[0]), 1).step
            assert change(database, "PRAGMA journal_mode") == [(journal,)]


def test_any_path_makes_a_uri_that_sqlite_takes(tmp_path):
    assert (
        _database.uri_of(PureWindowsPath(r"\\lab\my share\a.db")) == "file:////lab/my%20share/a.db"
    )
    assert _database.uri_of(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    name = "50% é#[1].db" if sys.platform == "win32" else "50% é?#[1].db"  # Windows forbids a ?.
    with Store(odd := tmp_path / name):
        assert odd.stat().st_size


@pytest.mark.parametrize("command", [f"{PLAY} --terminal", "study participants", "study forget 1"])
def test_a_tilde_that_names_no_user_is_explained(ciaogiro, command):
    status, _, err = ciaogiro(*command.split(), "--db", "~x.db")
    assert status == 2 and "write ~/x.db" in err

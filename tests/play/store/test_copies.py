"""Copies of a database that is in use, and who may read them."""

import shutil
import sqlite3
import stat
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from ciaogiro.play.store._store import Store
from tests.play.reporting import change
from tests.play.serving import hosting, take_part

PEOPLE = "SELECT count(*) FROM participants"


def wait_until_the_file_alone_has(people, database):
    deadline = time.monotonic() + 30
    for number in range(1000):
        time.sleep(0.1)
        copy = shutil.copy(database, database.with_name(f"copy-{people}-{number}.db"))
        if change(copy, PEOPLE) == [(people,)]:
            return
        assert time.monotonic() < deadline


def test_the_one_file_catches_up_while_the_server_runs_and_after_a_long_reader(database, study):
    with hosting(database, study()) as host:
        host.join("a", "a", None, True)
        wait_until_the_file_alone_has(1, database)
        with closing(sqlite3.connect(database)) as reader:
            reader.execute("BEGIN")
            reader.execute(PEOPLE).fetchall()
            host.join("b", "b", None, True)
            time.sleep(0.7)  # A checkpoint is turned away, and no write follows to prompt another.
        wait_until_the_file_alone_has(2, database)


def test_a_backup_is_whole_while_a_reader_holds_the_log_and_replaces_nothing(
    ciaogiro, database, study, tmp_path
):
    out = tmp_path / "backups" / "first.db"
    with hosting(database, study()) as host, closing(sqlite3.connect(database)) as reader:
        reader.execute("BEGIN")
        reader.execute(PEOPLE).fetchall()
        take_part(host, "a")
        assert ciaogiro("study", "backup", "--db", database, "--out", out).status == 0
        assert list(out.parent.iterdir()) == [out]
        for table in ("participants", "moves"):
            query = f"SELECT * FROM {table}"
            assert change(out, query) == change(database, query) != []
        host.join("b", "b", None, True)
        for taken in out, database, f"{database}-wal", tmp_path / "study.toml":
            assert ciaogiro("study", "backup", "--db", database, "--out", taken).status == 2
    assert (change(out, PEOPLE), change(database, PEOPLE)) == ([(1,)], [(2,)])
    wrong = ciaogiro("study", "backup", "--db", tmp_path / "study.toml", "--out", tmp_path / "x")
    assert "is not a ciaogiro database" in wrong.err and not (tmp_path / "x").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
@pytest.mark.parametrize("is_old", [False, True])
def test_all_that_holds_ids_is_readable_by_its_owner_alone(ciaogiro, study, tmp_path, is_old):
    folder = tmp_path / "data"
    folder.mkdir()
    database = folder / "study.db"
    if is_old:
        shutil.copy(Path(__file__).parents[2] / "formats" / "0.3.0" / "study.db", database)
        database.chmod(0o664)
    else:
        with hosting(database, study(bonus={"per_win": 1, "currency": "£"})):
            pass
    with Store(database) as store, store.reading():
        store.studies()
        files = [f"--{name}={folder / name}" for name in ("csv", "approve", "bonuses")]
        ciaogiro("study", "participants", "--db", database, *files)
        ciaogiro("study", "backup", "--db", database, "--out", folder / "backup")
        modes = [stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()]
    assert modes == [0o600] * (8 if is_old else 7)

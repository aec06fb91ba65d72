"""Databases that the releases wrote."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.store._store import Store
from ciaogiro.play.study._design import Study
from tests.play.reporting import change, read_games, statuses
from tests.play.serving import UNIFORM, hosting, opponents, play_on, take_part

FORMATS = Path(__file__).parents[2] / "formats"
RELEASED = FORMATS / "database_1.db"


@pytest.fixture
def released(database):
    return Path(shutil.copy(RELEASED, database))


def rows(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def contents(path):
    return [(g.id, g.status, g.reward, g.record.dice, g.record.moves) for g in read_games(path)]


def test_a_migration_keeps_every_row_and_a_copy_of_the_file(released):
    games = "participant, number, opponent, seat, practice, package_version, dice, started"
    games += ", updated, deadline, ended, reward, share"
    people = "id, key, study, nickname, recruiting_id, joined, consent, rotation, schedule"
    same = [
        "SELECT * FROM moves",
        "SELECT * FROM checkpoints",
        f"SELECT {people} FROM participants",
    ]
    before = [rows(released, query) for query in [*same, f"SELECT id, {games} FROM games"]]
    with Store(released):
        pass
    joined = f"SELECT games.id, {games} FROM games JOIN tables ON table_id = tables.id"
    assert [rows(released, query) for query in [*same, joined]] == before
    assert rows(released, "PRAGMA foreign_key_check") == []
    copy = released.with_name("games.db.format-1.bak")
    assert sorted(released.parent.iterdir()) == [released, copy]
    assert rows(copy, "PRAGMA user_version") == [(1,)] and contents(copy) == contents(released)


def test_the_number_of_an_erased_game_is_not_given_out_again_after_a_migration(released):
    with closing(sqlite3.connect(released)) as connection:
        connection.executescript("PRAGMA foreign_keys = ON; DELETE FROM participants WHERE id = 2")
    with hosting(released, opponents()) as host:
        host.join("key", "scripted")
        host.start("key", host.opponents[0])
    assert [game.id for game in read_games(released)] == [1, 2, 3, 6]


KILLED_MIGRATIONS = """
import os, shutil, signal, sqlite3, sys
from ciaogiro.play.store._store import Store

def connect(*arguments, connect=sqlite3.connect, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # So that pages reach the file before the commit.
    connection.set_trace_callback(lambda sql: fatal in sql and os.kill(os.getpid(), signal.SIGKILL))
    return connection

sqlite3.connect = connect
for number, fatal in enumerate(sys.argv[2:]):
    if os.fork() == 0:
        Store(shutil.copy(sys.argv[1], f"{number}.db"))
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks a process for each kill")
def test_a_migration_that_is_killed_loses_nothing_and_is_done_at_the_next_start(tmp_path):
    points = [
        "journal_mode = DELETE",
        "INSERT INTO tables",
        "DROP TABLE games_1",
        "user_version = 4",
    ]
    script = [sys.executable, "-c", KILLED_MIGRATIONS, RELEASED, *points]
    subprocess.run(script, cwd=tmp_path, check=True)
    for number in range(len(points)):
        database = tmp_path / f"{number}.db"
        assert contents(database) == contents(RELEASED)
        with Store(database):
            pass
        assert contents(database) == contents(RELEASED)
        assert rows(database, "PRAGMA user_version") == [(4,)]
    assert not list(tmp_path.glob(".*"))


def test_a_study_that_the_release_began_goes_on_from_the_middle_of_a_game(
    database, study, bot_module, clock
):
    shutil.copy(FORMATS / "database_1_running_study.db", database)
    bot_module("my_bot", UNIFORM)
    design = {"bots": ["heuristic", "my_bot:bot"], "practice_games": 1}
    with hosting(database, study(**design), clock=clock) as host:
        assert (host.me("key").open_game, host.start("key").step) == (2, 2)
        assert take_part(host, "key").ending.code and take_part(host, "newcomer").ending.code
    counted = [game for game in read_games(database) if not game.practice]
    assert sorted(game.opponent_id for game in counted) == [1, 1, 2, 2]
    bot_module("my_bot", f"{UNIFORM}X = 1")
    with pytest.raises(InputError, match="code was edited"), hosting(database, study(**design)):
        pass


def test_the_kept_files_of_a_shared_study_still_open_together(database):
    shutil.copy(FORMATS / "database_2.db", database)
    study = Study.read(FORMATS / "study_1_shared.toml")
    with Store(database) as store, store.reading():
        assert study.design()["questions"] == store.design(study.settings.name)["questions"]
        assert [one.parameters for one in store.participants()] == [{"SESSION": "s"}] * 2
        assert [one.correct for one in store.answers()] == [True, True, None, None]
        assert [(g.recruiting_id, g.table, g.opponent, g.left) for g in store.each_game()] == [
            ("script-2", 1, "random", None),
            ("script-1", 1, "random", None),
            ("script-2", 2, "heuristic", "timed out"),
            ("script-1", 2, "heuristic", None),
        ]


def test_a_study_that_format_2_began_goes_on_under_its_cap_and_in_its_conditions(
    database, bot_module, clock, report
):
    shutil.copy(FORMATS / "database_2_running_study.db", database)
    before, tables = contents(database), ("participants", "answers", "tables", "games", "opponents")
    stored = [rows(database, f"SELECT * FROM {table}") for table in tables]
    bot_module("my_bot", UNIFORM)
    clock.now += 100
    with hosting(database, Study.read(FORMATS / "study_1_running.toml"), clock=clock) as host:
        assert [rows(database, f"SELECT * FROM {table}") for table in tables] == stored
        assert host.me("done").ending.code == "DONE" and host.me("key").open_game == 2
        assert not host.offer().study.full
        for key in ("key", "newcomer"):
            me = host.join(key, key, None, True)
            while not me.ending:
                if me.form:
                    host.answer(key, me.form.id, {"town": "Udine"})
                else:
                    play_on(host, key, host.start(key))
                me = host.me(key)
        assert host.offer().study.full
    assert [one.told_of_bots for one in statuses(database).values()] == [None, None, True]
    assert len({one.person.rotation for one in statuses(database).values()}) == 3
    assert [(bot["people"], bot["games"]) for bot in report(database)["bots"]] == [(3, 3)] * 2
    assert contents(database.with_name("games.db.format-2.bak")) == before


def test_the_kept_files_of_a_paid_study_still_open_together(database):
    shutil.copy(FORMATS / "database_3.db", database)
    study = Study.read(FORMATS / "study_1_paid.toml")
    with hosting(database, study) as host:
        assert host.offer().study.closed
        assert host.me("script-1").ending.bonus == "Your bonus, for 1 win, is £0.35."
    with Store(database) as store, store.reading():
        first = store.statuses(study.settings.name)[1]
    assert (first.told_of_bots, first.finished) == (False, 2)


@pytest.mark.parametrize(
    "kept",
    [*sorted(FORMATS.glob("database_*.db")), FORMATS / "0.3.0" / "open_play.db"],
    ids=lambda path: path.name,
)
def test_every_kept_database_migrates_whole_to_what_a_new_one_is(database, tmp_path, kept):
    shutil.copy(kept, database)
    before, new = contents(database), tmp_path / "new.db"
    with Store(database), Store(new):
        pass
    schema = "SELECT sql FROM sqlite_schema ORDER BY name"
    assert contents(database) == before and rows(database, schema) == rows(new, schema)
    assert rows(database, "PRAGMA foreign_key_check") == []


def test_ids_that_joined_in_two_cases_stay_apart_and_the_first_list_warns(
    ciaogiro, database, tmp_path
):
    shutil.copy(FORMATS / "0.3.0" / "study.db", database)
    file = tmp_path / "study.toml"
    text = (FORMATS / "0.3.0" / "study.toml").read_text("utf-8")
    file.write_text(f'{text}\n[exclude]\nids = ["SCRIPT-B"]\n', "utf-8")
    with hosting(database, Study.read(file)) as host:
        for given, stored in {
            "SCRIPT-B": "SCRIPT-B",
            "script-b": "script-b",
            "Script-A": "script-a",
        }.items():
            assert host.offer({"id": given}).study.link_id == stored
        with pytest.raises(InputError, match="joined already"):
            host.join("key", None, "Script-B", True)
    with Store(database) as store, store.reading():
        assert [one.is_listed for one in store.all_statuses().values()] == [False, False, True]
    change(database, "UPDATE games SET share = 1 WHERE participant = 1")  # They lost every game.
    err = ciaogiro("study", "participants", "--db", database, "--bonuses", tmp_path / "list").err
    assert "with list 1 " in err and "may have been paid already" in err


def test_the_kept_list_of_bonuses_can_be_had_again_and_is_not_repeated(
    ciaogiro, database, tmp_path
):
    shutil.copy(FORMATS / "database_4.db", database)
    for name, more in {"again": ["--again", 1], "next": []}.items():
        ciaogiro("study", "participants", "--db", database, "--bonuses", tmp_path / name, *more)
    assert [(tmp_path / name).read_text() for name in ("again", "next")] == [
        "script-1,0.70\nScript-2,0.35\nscript-3,0.35\n",
        "",
    ]

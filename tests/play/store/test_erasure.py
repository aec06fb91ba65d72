import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.store import _database
from ciaogiro.play.store._store import Store
from tests.play.reporting import change, read_games
from tests.play.serving import hosting, opponents, play_on
from tests.play.study.test_questions import question

FORMATS = Path(__file__).parents[2] / "formats"
RELEASED = FORMATS / "database_1.db"


@pytest.fixture
def released(database):
    return Path(shutil.copy(RELEASED, database))


def on_disk(database):
    return b"".join(file.read_bytes() for file in database.parent.glob(f"*{database.name}*"))


def test_erasing_takes_a_persons_answers_and_their_id_on_the_list_to_exclude(
    ciaogiro, database, study
):
    design = study(exclude={"ids": "script-1"}, questions=[question("town", "text")])
    with hosting(database, design) as host:
        host.answer("key", host.join("key", None, "script-1", True).form.id, {"town": "Trieste"})
    assert ciaogiro("study", "forget", 1, "--db", database).status == 0
    assert b"script-1" not in on_disk(database) and b"Trieste" not in on_disk(database)


def test_erasing_reaches_the_copy_that_a_migration_made(ciaogiro, released):
    assert ciaogiro("study", "forget", 1, "--db", released).status == 0
    assert b"script-1" not in on_disk(released) and b"in a study" not in on_disk(released)
    for file in released.parent.iterdir():
        assert {game.nickname for game in read_games(file)} == {"scripted rider"}


def test_erasing_while_a_report_reads_fails_and_is_finished_by_a_second_run(
    ciaogiro, database, monkeypatch
):
    monkeypatch.setattr(_database, "LOCK_SECONDS", 0.05)
    with hosting(database, opponents()) as host:
        host.join("key", "scripted leaver")
        shown = host.start("key", host.opponents[0])
        with Store(database, write=False, create=False) as report, report.reading():
            list(report.each_game())
            status, out, err = ciaogiro("study", "forget", 1, "--db", database)
        assert (status, out) == (2, "") and "NOT erased yet" in err
        assert "participant 1 and 1 game" in ciaogiro("study", "forget", 1, "--db", database).out
        assert b"leaver" not in on_disk(database)
        assert host.me("key").stage == "erased"
        with pytest.raises(Refusal, match="erased your entry"):
            play_on(host, "key", shown)


def test_emptying_the_log_waits_for_a_servers_own_checkpoint(database):
    with Store(database) as store, ThreadPoolExecutor(2) as pool:
        db = store.transactions
        with db.alone():
            db.run("VACUUM")
        writer, server = (_database.connect(database, "rw") for _ in range(2))
        writer.execute("BEGIN IMMEDIATE")  # The server's checkpoint begins, and waits for this.
        pool.submit(server.execute, "PRAGMA wal_checkpoint(FULL)")
        with db.alone():
            time.sleep(0.2)
            pool.submit(lambda: (time.sleep(0.2), writer.commit()))
            assert db.checkpoint("TRUNCATE")
    writer.close()
    server.close()


def test_a_forgotten_participant_leaves_no_trace_even_under_a_running_server(
    ciaogiro, released, database
):
    with hosting(database, opponents()) as host:
        host.join("key", "scripted latecomer")
        host.start("key", host.opponents[0])
        assert "participant 1 and 3 games" in ciaogiro("study", "forget", 1, "--db", database).out
        assert "participant 3 and 1 game." in ciaogiro("study", "forget", 3, "--db", database).out
        assert host.me("key").nickname is None
        kept = b"".join(file.read_bytes() for file in database.parent.iterdir())
    assert b"script-" not in kept and b"latecomer" not in kept and b"scripted rider" in kept
    assert {game.nickname for game in read_games(database)} == {"scripted rider"}
    assert "no participant 1" in ciaogiro("study", "forget", 1, "--db", database).err


@pytest.mark.parametrize("kept", ["database_2.db", "database_2_running_study.db"])
def test_erasing_reaches_a_copy_of_format_2(ciaogiro, database, kept):
    shutil.copy(FORMATS / kept, database)
    assert ciaogiro("study", "forget", 1, "--db", database).status == 0
    files = list(database.parent.iterdir())
    assert len(files) == 2
    assert b"Trieste" not in on_disk(database)
    assert (b"script-1" in on_disk(database)) != (b"script-2" in on_disk(database))
    unowned = "(table_id, seat) NOT IN (SELECT table_id, seat FROM games)"
    for file in files:
        assert {game.participant for game in read_games(file)} == {2}
        assert not change(file, f"SELECT * FROM moves WHERE seconds IS NOT NULL AND {unowned}")
        assert not change(file, "SELECT * FROM tables WHERE id NOT IN (SELECT table_id FROM games)")

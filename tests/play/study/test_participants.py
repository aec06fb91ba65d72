"""Bonuses, and the lists by which people are paid."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from ciaogiro.play.study._design import Study
from tests.play.reporting import read_games, rows
from tests.play.serving import hosting, play_on, take_part, write_study

BONUS = {"per_win": 0.35, "currency": "£"}


def test_the_bonus_that_is_promised_and_shown_is_the_one_on_the_list(
    ciaogiro, database, study, tmp_path
):
    design = study(bots=["random"], games=3, practice_games=1, bonus=BONUS, exclude={"ids": "p0"})
    ids = [f"p{n}" for n in range(6)]
    with hosting(database, design) as host:
        assert "£0.35 for each game that you win, up to £1.05" in host.offer().study.bonus
        for key in (*ids, "p1,100", "halfway"):
            host.join(key, None, key, True)
        told = {key: take_part(host, key).ending.bonus for key in (*ids, "p1,100", "no id")}
        play_on(host, "halfway", host.start("halfway"))
    games = [game for game in read_games(database) if not game.practice]
    cents = {key: 35 * sum(g.reward > 0 for g in games if g.recruiting_id == key) for key in ids}
    amounts = {key: f"{n // 100}.{n % 100:02}" for key, n in cents.items()}
    assert len(set(cents.values())) > 1
    assert all(told[key].endswith(f"is £{amount}.") for key, amount in amounts.items())

    files = {flag: tmp_path / flag for flag in ("--approve", "--bonuses", "--csv")}
    flags = [word for pair in files.items() for word in pair]
    status, out, err = ciaogiro("study", "participants", "--db", database, "--json", *flags)
    assert status == 0 and "participant 7, 9." in err and "Still playing: 1." in err
    assert files["--approve"].read_text().split("\n") == [*ids, ""]
    lines = [f"{key},{amounts[key]}\n" for key in ids if cents[key]]
    assert files["--bonuses"].read_text() == "".join(lines)
    assert [row["bonus"] for row in rows(files["--csv"])[:6]] == list(amounts.values())
    assert json.loads(out)["participants"][0]["bonus"] == cents["p0"] / 100


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--approve", "ids"], "several studies. Name one: A, B."),
        (["--bonuses", "ids", "--study", "A"], "has no [bonus]"),
        (["--approve", "ids", "--study", "a"], "unknown study 'a'"),
        (["--approve", "ids", "--csv", "ids", "--study", "A"], "would write over"),
    ],
)
def test_a_doubtful_list_is_not_written(ciaogiro, database, study, monkeypatch, flags, cause):
    monkeypatch.chdir(database.parent)
    for name in "AB":
        with hosting(database, study(name=name)):
            pass
    status, _, err = ciaogiro("study", "participants", "--db", database, *flags)
    assert status == 2 and cause in err and not (database.parent / "ids").exists()


def test_each_bonus_is_on_one_list_and_a_lost_list_can_be_had_again(
    ciaogiro, database, study, monkeypatch
):
    monkeypatch.chdir(database.parent)

    def write(name, *more):
        outcome = ciaogiro("study", "participants", "--db", database, "--bonuses", name, *more)
        return outcome.status, outcome.err

    def earn(host, ids):
        for key in ids:
            host.join(key, None, key, True)
        told = {key: take_part(host, key).ending.bonus.partition("£")[2][:-1] for key in ids}
        return {key: amount for key, amount in told.items() if float(amount)}

    def listed(name):
        return dict(line.split(",") for line in Path(name).read_text().splitlines())

    with hosting(database, study(bots=["random"], bonus=BONUS)) as host:
        first = earn(host, "abcd")
        assert write("study.toml/unwritable")[0] != 0
        assert "with list 1 " in write("one")[1]
        second = earn(host, "efgh")
    total = f"{sum(map(Decimal, first.values()))} in all, for {len(first)} people"
    status, err = write("one")
    assert status == 2 and "is not replaced" in err and total in err
    status, err = write("two")
    assert "with list 2 " in err and total in err and "paid already" not in err
    assert "No bonus is new" in write("three")[1]
    assert write("lost", "--again", 1)[0] == 0 and "no list 3" in write("x", "--again", 3)[1]
    assert list(map(listed, ["one", "two", "three", "lost"])) == [first, second, {}, first]
    assert first and second
    erased = min(first)
    ciaogiro("study", "forget", "abcd".index(erased) + 1, "--db", database)
    assert total in write("after", "--again", 1)[1]
    assert listed("after").keys() == first.keys() - {erased}


def test_a_list_of_ids_replaces_only_an_earlier_one(ciaogiro, database, study, tmp_path):
    file = tmp_path / "ids.txt"
    with hosting(database, study()) as host:
        host.join("a", None, "a", True)
        take_part(host, "a")
    for text, status in {"a\n": 0, "milk\neggs\n": 2, "a,0.35\n": 2, 'name = "a"\n': 2}.items():
        file.write_text(text)
        assert ciaogiro("study", "participants", "--db", database, "--approve", file)[0] == status
        assert file.read_text() == text


def test_the_files_list_of_ids_is_found_after_it_has_moved_with_the_database(ciaogiro, tmp_path):
    def excluded(database):
        out = ciaogiro("study", "participants", "--db", database, "--json").out
        return [row["excluded"] for row in json.loads(out)["participants"]]

    (tmp_path / "lab").mkdir()
    with hosting(tmp_path / "lab/data/s.db", Study.read(write_study(tmp_path / "lab"))) as host:
        for key in "ab":
            host.join(key, None, key, True)
    write_study(tmp_path / "lab", exclude={"ids": ["a"]})
    assert excluded(tmp_path / "lab/data/s.db") == ["ids", None]
    assert excluded(shutil.copy(tmp_path / "lab/data/s.db", tmp_path)) == ["ids", None]
    shutil.copytree(tmp_path / "lab", tmp_path / "home")
    write_study(tmp_path / "home", exclude={"ids": ["B"]})
    assert excluded(tmp_path / "home/data/s.db") == [None, "ids"]
    write_study(tmp_path / "lab", name="Another", exclude={"ids": ["a"]})
    assert excluded(tmp_path / "lab/data/s.db") == [None, None]


def test_a_backup_lists_no_bonuses_until_it_is_served(ciaogiro, database, study, tmp_path):
    design, backup = study(bots=["random"], bonus=BONUS), tmp_path / "backup.db"
    with hosting(database, design) as host:
        for key in "abcd":
            host.join(key, None, key, True)
            take_part(host, key)
    ciaogiro("study", "backup", "--db", database, "--out", backup)

    def write(db, name):
        return ciaogiro("study", "participants", "--db", db, "--bonuses", tmp_path / name)

    refused = write(backup, "refused")
    assert refused.status == 2 and "backup" in refused.err and not (tmp_path / "refused").exists()
    assert write(database, "own").status == 0
    with hosting(backup, design):
        assert write(backup, "restored").status == 0
    assert (tmp_path / "restored").read_text() == (tmp_path / "own").read_text() != ""

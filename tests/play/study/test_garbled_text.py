"""A study whose Turkish file version 0.3.0 read as Windows-1252."""

# ruff: noqa: RUF001

import hashlib
import shutil
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.store._store import Store
from ciaogiro.play.study._design import Study
from tests.play.reporting import change, read_games
from tests.play.serving import hosting, play_on

FORMATS = Path(__file__).parents[2] / "formats"
NAME = "Blöf çalışması"


@pytest.fixture
def saved_again(database, tmp_path):
    shutil.copy(FORMATS / "database_3_garbled.db", database)

    def study(old="", new=""):
        text = (FORMATS / "study_1_turkish.toml").read_text("utf-8")
        assert old in text
        (tmp_path / "study.toml").write_text(text.replace(old, new), "utf-8")
        return Study.read(tmp_path / "study.toml")

    return study


def test_it_goes_on_as_the_same_study_with_its_texts_repaired(
    ciaogiro, database, saved_again, clock
):
    study, key = saved_again(), hashlib.sha256(b"b" * 32).hexdigest()
    assert ciaogiro("study", "watch", study.path, "--db", database).status == 0
    for _ in range(2):
        with hosting(database, study, clock=clock) as host:
            offer = host.offer().study
            assert (offer.name, offer.former_name) == (NAME, "Blöf çalýþmasý")
            play_on(host, key, host.look(key, 1))
    with Store(database) as store, store.reading():
        assert store.studies() == [NAME] and len(store.statuses(NAME)) == 2
        assert [one.value for one in store.answers()] == ["İzmir", "Þórður", "Doğru"] * 2
        assert store.participants()[0].consent.endswith("Teþekkürler.")
        games = list(store.each_game())
    assert [game.status for game in games] == ["finished"] * 2
    assert "yokuş" in str(games[0].record.game.plain_settings())
    assert change(database, "SELECT count(*) FROM opponents") == [(1,)]
    assert change(database, "PRAGMA foreign_key_check") == []


@pytest.mark.parametrize(
    "edit",
    [("Muğla", "Ankara"), ("Muğla", "Muđla"), ("Adınız", "Adiniz"), ("games = 1", "games = 2")],
)
def test_any_other_change_is_refused_and_can_be_undone(database, saved_again, edit):
    with pytest.raises(InputError, match="changed since"), hosting(database, saved_again(*edit)):
        pass
    with hosting(database, saved_again()):
        assert {game.study for game in read_games(database)} == {NAME}


def test_a_study_that_was_read_rightly_is_not_taken_for_a_garbled_one(database, study, tmp_path):
    # "£" in Windows-1252 is "Ł" in Windows-1250.
    shutil.copy(FORMATS / "0.3.0" / "study.db", database)
    file = tmp_path / "old.toml"
    file.write_text((FORMATS / "0.3.0/study.toml").read_text("utf-8").replace("£", "Ł"), "utf-8")
    with pytest.raises(InputError, match="bonus changed"), hosting(database, Study.read(file)):
        pass
    with hosting(database, study(bonus={"per_win": 1, "currency": "£"})) as host:
        host.join("key", "scripted", None, True)
    edited = study(bonus={"per_win": 1, "currency": "Ł"})
    with pytest.raises(InputError, match="bonus changed"), hosting(database, edited):
        pass

"""Bonuses, and the lists by which people are paid."""

import json

import pytest

from tests.play.reporting import read_games, rows
from tests.play.serving import hosting, play_on, take_part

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
        (["--approve", "ids", "--bonuses", "ids"], "would write over"),
    ],
)
def test_a_doubtful_list_is_not_written(ciaogiro, database, study, monkeypatch, flags, cause):
    monkeypatch.chdir(database.parent)
    for name in "AB":
        with hosting(database, study(name=name)):
            pass
    status, _, err = ciaogiro("study", "participants", "--db", database, *flags)
    assert status == 2 and cause in err and not (database.parent / "ids").exists()

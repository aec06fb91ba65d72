import io
import itertools
import sys

import pytest

from ciaogiro.envs._registry import configure
from tests.play.reporting import read_games
from tests.play.serving import write_study
from tests.play.study.test_questions import CHECK, question, stored


@pytest.fixture
def terminal(ciaogiro, monkeypatch, database):
    def run(typed, *options, study=None):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        command = ["study", "serve", study] if study else ["play"]
        return ciaogiro(*command, "--terminal", "--db", database, *options)

    return run


def endless(*lines):
    return itertools.islice(itertools.cycle(lines), 20_000)


def own_actions(game):
    return {move.action for move in game.record.moves if move.seat == game.record.seat}


@pytest.mark.parametrize(
    ("game", "typed", "actions"),
    [
        ("ciao_ciao", ["3", " Accept "], {2, 4}),
        ("ciao_ciao", ["ANNOUNCE 1", "challenge"], {0, 5}),
        ("giro", ["Throw"], {0}),
        ("giro_tactics", [f"Keep  {face}" for face in range(1, 7)], {1, 2, 3, 4, 5, 6}),
    ],
)
def test_games_are_played_by_the_actions_names(terminal, database, game, typed, actions):
    status, out, _ = terminal(endless(*typed), "--game", game, "--bot", "random", "--games", 2)
    games = read_games(database)
    assert (status, out.count("Your reward: ")) == (0, 2)
    assert [game.status for game in games] == ["finished"] * 2
    assert set() < own_actions(games[0]) <= actions


def test_a_bad_line_is_asked_again_and_the_end_of_input_keeps_the_game(terminal, database):
    status, out, _ = terminal(["", "7", "\x1b[2J"], "--bot", "heuristic")
    assert (status, out.count("is not an action here")) == (0, 3) and "\x1b" not in out
    [left] = read_games(database)
    assert (left.status, own_actions(left)) == ("in progress", set())
    terminal(endless("2", "a"), "--bot", "heuristic")
    [resumed] = read_games(database)
    assert (resumed.status, resumed.record.dice[0]) == ("finished", left.record.dice[0])


@pytest.mark.parametrize("name", ["<script>", "=1+1", "[bold]x", "'); DROP TABLE games; --"])
def test_a_nickname_stays_text(terminal, ciaogiro, database, name):
    assert f"Playing as {name}." in terminal(["quit"], "--bot", "random", "--name", name).out
    assert name in ciaogiro("study", "participants", "--db", database).out
    assert read_games(database)[0].nickname == name


def test_a_study_asks_for_consent_hides_its_bots_and_gives_the_code(terminal, database, tmp_path):
    study = write_study(tmp_path, completion_code="C0DE")
    assert "Nothing was recorded" in terminal(["scripted", "maybe", "No"], study=study).out
    assert read_games(database) == []
    out = terminal(["scripted", "YES", *endless("4", "accept")], study=study).out
    assert "Only scripts take part." in out and out.endswith("completion code: C0DE\n")
    assert "heuristic" not in out and "random" not in out
    assert [game.status for game in read_games(database)] == ["finished"] * 2


def test_the_rules_come_before_the_first_game_only_and_a_review_after(terminal):
    options = "--bot", "random", "--set", "planks=3", "--set", "pawns=2", "--review"
    first, second = (terminal(endless("3", "accept"), *options).out for _ in range(2))
    rule = configure("ciao_ciao", settings={"planks": 3, "pawns": 2}).words.rules()[0]
    assert 0 < first.index(f"{rule.topic}: ") < first.index("game 1")
    assert f"{rule.topic}: " not in second
    assert (
        first.index("Your reward") < first.index("Review of game 1") < first.index("You chose to")
    )


def test_a_nickname_that_is_taken_in_a_study_is_asked_about(terminal, database, tmp_path):
    study = write_study(tmp_path, games=1)
    code = terminal(["Kim", "yes", *endless("4", "accept")], study=study).out.split()[-1]
    second = terminal(["Kim", "no", "Kim B", "yes", *endless("4", "accept")], study=study).out
    assert "Was that you?" in second and code not in second
    assert code not in terminal([], "--name", "Kim", study=study).out
    assert terminal(["Kim", "yes"], study=study).out.split()[-1] == code
    assert [game.nickname for game in read_games(database)] == ["Kim", "Kim B"]


def test_a_study_asks_its_questions_in_the_terminal(terminal, database, tmp_path):
    questions = [
        question("age", "number", min=18),
        question("fun", "scale", labels=["dull", "great"]),
        question("remark", "text", required=False),
        CHECK,
    ]
    study = write_study(tmp_path, questions=questions, declined_code="NO")
    assert terminal(["Kim", "no"], study=study).out.endswith("Your code: NO\n")
    out = terminal(
        ["Kim", "y", "ten", "17", "nan", "30", "8", "7", "", "b", "BLUFF"], study=study
    ).out
    assert out.count("a number from 18") == 3 and "Tries left: 1" in out and "game 1 of 2" in out
    assert [answer[3] for answer in stored(database)] == [30, 7, None, "pass", "bluff"]


def test_the_terminal_tells_of_the_bots_the_bonus_and_the_debrief(terminal, database, tmp_path):
    paid = {"bonus": {"per_win": 0.5, "currency": "$"}, "debrief": "Why we asked."}
    study = write_study(tmp_path, games=1, questions=[question("hours", "number")], **paid)
    out = terminal(["Kim", "yes", "1,500", "1,5", *endless("4", "accept")], study=study).out
    told = ["computer programs", "$0.50 for each", "Do you agree", "Your bonus", "Why we", "code: "]
    assert sorted(told, key=out.index) == told and stored(database)[0][3] == 1.5

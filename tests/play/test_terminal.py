import io
import itertools
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from ciaogiro.envs._registry import configure
from tests.play.reporting import read_games
from tests.play.serving import browser, write_study
from tests.play.study.test_questions import CHECK, question, stored


@pytest.fixture
def terminal(ciaogiro, monkeypatch, database):
    def run(typed, *options):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return ciaogiro("play", "--terminal", "--db", database, *options)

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
    assert name in ciaogiro("play", "--db", database, "--participants").out
    assert read_games(database)[0].nickname == name


def test_a_study_asks_for_consent_hides_its_bots_and_gives_the_code(terminal, database, tmp_path):
    study = write_study(tmp_path, completion_code="C0DE")
    assert "Nothing was recorded" in terminal(["scripted", "maybe", "No"], "--study", study).out
    assert read_games(database) == []
    out = terminal(["scripted", "YES", *endless("4", "accept")], "--study", study).out
    assert "Only scripts take part." in out and out.endswith("completion code: C0DE\n")
    assert "heuristic" not in out and "random" not in out
    assert [game.status for game in read_games(database)] == ["finished"] * 2


def test_a_port_in_use_is_refused_before_a_database_is_made(ciaogiro, database):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = ciaogiro("play", "--db", database, "--port", port)
    assert status == 2 and f"port {port} is in use" in err
    assert not database.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--port", 70_000], "--port must be"),
        (["--name", "x"], "--name is for playing with --terminal"),
        (["--study", "study.toml", "--bot", "best"], "--bot cannot be used with --study"),
        (["--terminal", "--games", 0], "--games must be"),
        (["--terminal", "--name", "\x1b"], "no control characters"),
        (["--terminal", "--players", 5], "from 2 to 4"),
        (["--terminal", "--bot", "bets"], "Did you mean 'best'"),
        (["--participants"], "no such database"),
    ],
)
def test_a_mistake_is_refused_and_makes_no_database(ciaogiro, database, options, message):
    status, _, err = ciaogiro("play", "--db", database, *options)
    assert status == 2 and message in err
    assert not database.exists()


HANGS = """
import pathlib, time
def bot(observations, masks):
    if pathlib.Path("hang").exists():
        pathlib.Path("hung").touch()
        time.sleep(600)
    return masks / masks.sum(1, keepdims=True)
"""


def move_on(client, game):
    while game.get("legal"):
        move = {"game": game["id"], "step": game["step"], "action": game["legal"][0]["action"]}
        game = client.post("games/1/moves", json=move).json()


def test_the_server_is_on_loopback_and_stops_cleanly_even_while_a_bot_hangs(tmp_path):
    (tmp_path / "hanging.py").write_text(HANGS)
    study = write_study(tmp_path, bots=["hanging:bot"], bot_seconds=600)
    command = [sys.executable, "-m", "ciaogiro", "play", "--port", "0", "--study", study]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:")
            with browser(link) as client, ThreadPoolExecutor(1) as pool:
                client.post("me", json={"nickname": "scripted", "consent": True})
                game = client.post("games", json={}).json()
                (tmp_path / "hang").touch()
                moving = pool.submit(move_on, client, game)
                while not (tmp_path / "hung").exists():
                    assert wait([moving], 0.02).not_done
                assert "<title>ciaogiro" in client.get(link).text
                server.send_signal(signal.SIGTERM)
                _, err = server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0 and "Traceback" not in err
    assert [file.name for file in tmp_path.glob("ciaogiro.db*")] == ["ciaogiro.db"]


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
    code = terminal(["Kim", "yes", *endless("4", "accept")], "--study", study).out.split()[-1]
    second = terminal(["Kim", "no", "Kim B", "yes", *endless("4", "accept")], "--study", study).out
    assert "Was that you?" in second and code not in second
    assert code not in terminal([], "--study", study, "--name", "Kim").out
    assert terminal(["Kim", "yes"], "--study", study).out.split()[-1] == code
    assert [game.nickname for game in read_games(database)] == ["Kim", "Kim B"]


def test_a_study_asks_its_questions_in_the_terminal(terminal, database, tmp_path):
    questions = [
        question("age", "number", min=18),
        question("fun", "scale", labels=["dull", "great"]),
        question("remark", "text", required=False),
        CHECK,
    ]
    study = write_study(tmp_path, questions=questions, declined_code="NO")
    assert terminal(["Kim", "no"], "--study", study).out.endswith("Your code: NO\n")
    out = terminal(
        ["Kim", "y", "ten", "17", "nan", "30", "8", "7", "", "b", "BLUFF"], "--study", study
    ).out
    assert out.count("a number from 18") == 3 and "Tries left: 1" in out and "game 1 of 2" in out
    assert [answer[3] for answer in stored(database)] == [30, 7, None, "pass", "bluff"]

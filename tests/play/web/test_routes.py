import json
import secrets
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from ciaogiro.play.store import _database
from ciaogiro.play.study._design import Study
from ciaogiro.play.web import _dispatcher, _limits
from tests.play.reporting import read_games
from tests.play.serving import browser, opponents, serving, write_study


def begin(client):
    client.post("me", json={"nickname": "scripted", "consent": True}).raise_for_status()
    choice = next((one["id"] for one in client.get("offer").json()["opponents"]), None)
    return client.post("games", json={"opponent": choice}).raise_for_status().json()


def first_move(shown):
    return {"game": shown["id"], "step": shown["step"], "action": shown["legal"][0]["action"]}


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("routes") / "games.db", opponents()) as link:
        yield link


@pytest.fixture
def client(link):
    with browser(link) as client:
        yield client


def test_the_page_may_load_nothing_from_elsewhere(link, client):
    answer = client.get(link)
    assert answer.status_code == 200
    assert answer.headers["content-security-policy"].startswith("default-src 'self';")
    assert answer.headers["referrer-policy"] == "no-referrer"


def test_a_game_is_given_up_and_one_that_was_never_begun_is_refused(client):
    me = client.post("games/1/abandon", json={"game": begin(client)["id"]}).json()
    assert (me["nickname"], me["ending"]) == ("scripted", None)
    assert [(game["status"], game["share"]) for game in me["games"]] == [("abandoned", None)]
    assert client.get("games/2").json() == {"detail": "You have no game 2.", "code": "no_game"}


def test_one_person_cannot_read_or_play_anothers_game(link, client):
    shown = begin(client)
    with browser(link) as other:
        assert other.get("games/1").status_code == 401
        other.post("me", json={"nickname": "scripted"})
        assert other.get("games/1").status_code == 404
        assert other.get("games/1/review").status_code == 404
        for route, body in {"abandon": {"game": shown["id"]}, "moves": first_move(shown)}.items():
            refused = other.post(f"games/1/{route}", json=body)
            assert (refused.status_code, refused.json()["code"]) == (409, "other_game")
    assert client.get("games/1").json() == shown


def test_of_many_copies_of_a_move_at_once_one_is_played(client):
    move = first_move(begin(client))
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: client.post("games/1/moves", json=move), range(8))
        assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("games/1/moves", b"", 422),
        ("games/1/moves", b"{", 422),
        ("games/1/moves", b"\xff\xfe\xfd", 422),
        ("games/1/moves", b"\xff{", 422),
        ("games/1/moves", b'{"step": STEP, "action": ACTION}', 422),
        ("games/1/moves", b'{"game": "x", "step": STEP, "action": ACTION}', 409),
        ("games/1/moves?since=-1", b'{"game": GAME, "step": STEP, "action": ACTION}', 422),
        ("games/1/moves", b'{"game": GAME, "step": STEP, "action": "0"}', 422),
        ("games/1/moves", b'{"game": GAME, "step": STEP, "action": true}', 422),
        ("games/1/moves", b'{"game": GAME, "step": STEP, "action": 99999999999999999999999}', 422),
        ("games/1/moves", b'{"game": GAME, "step": STEP, "action": ACTION, "seconds": NaN}', 422),
        ("games/1/moves", b'{"game": GAME, "step": STEP, "action": ACTION, "seconds": -1}', 422),
        ("games/1/moves", b'{"game": GAME, "step": STEP, "action": ACTION, "die": 4}', 422),
        ("games/1/moves", b" " * 4097, 413),
        (
            "games/99999999999999999999/moves",
            b'{"game": GAME, "step": STEP, "action": ACTION}',
            422,
        ),
        ("games", b'{"opponent": 3}', 422),
        ("me", b'{"nickname": ""}', 422),
        ("me", b'{"nickname": "%s"}' % (b"n" * 41), 422),
        ("me", rb'{"nickname": "\u001b[2J"}', 422),
        ("me", rb'{"nickname": "\ud800"}', 422),
        ("me", rb'{"\ud800": 1}', 422),
        ("answers", b" " * (512 * 1024 + 1), 413),
        ("resume", rb'{"token": "\ud800"}', 409),
        ("tables", b'{"opponent": "random", "seats": ["you", "friend"]}', 422),
        ("tables/nothing/sit", b"{}", 404),
        ("decline", b"{}", 404),
    ],
    ids=lambda value: f"{value!r:.60}",
)
def test_a_malformed_request_is_refused_and_changes_nothing(client, path, body, status):
    shown = begin(client)
    for name, value in first_move(shown).items():
        body = body.replace(name.upper().encode(), json.dumps(value).encode())
    answer = client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, set(answer.json())) == (status, {"detail", "code"})
    assert 0 < len(answer.json()["detail"]) < 200
    assert client.get("games/1").json() == shown


def test_deeply_nested_json_is_refused(client):
    answer = client.post("me", content=b"[" * 4000, headers={"Content-Type": "application/json"})
    assert answer.is_client_error


def test_only_a_bot_on_the_menu_can_be_chosen(client):
    client.post("me", json={"nickname": "scripted"})
    assert client.post("games", json={"opponent": "random"}).status_code == 422


@pytest.mark.parametrize("form", ["X-Ciaogiro-Key: ", "Authorization: Bearer "])
def test_a_request_without_a_proper_key_is_refused(client, form):
    del client.headers["X-Ciaogiro-Key"]
    header, prefix = form.split(": ")
    for key, status in {"terminal:player": 401, secrets.token_hex(16): 200}.items():
        assert client.get("me", headers={header: prefix + key}).status_code == status


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 1000000000\r\n\r\n", b"413"),
        (b"Transfer-Encoding: chunked\r\n\r\n2000\r\n" + b" " * 0x2000, b"413"),
        (b"Padding: " + b"x" * 17_000 + b"\r\n\r\n", b"431"),
        (b"Content-Length: 10\r\n\r\n{", b"408"),
        (b"Content-Length: ten\r\n\r\n", b"400"),
    ],
    ids=["declared", "chunked", "headers", "stalled", "unreadable"],
)
def test_a_request_past_a_limit_is_refused_unfinished(link, monkeypatch, rest, status):
    if status == b"408":
        monkeypatch.setattr(_limits, "BODY_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", httpx.URL(link).port), timeout=60) as connection:
        connection.sendall(b"POST /api/v2/me HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert connection.recv(4096).split()[1] == status


def test_a_study_names_no_bot_and_answers_at_one_pace(tmp_path, monkeypatch):
    paces, sleep = [], _dispatcher.sleep

    async def record(seconds):
        paces.append(seconds)
        await sleep(0)

    study = Study.read(write_study(tmp_path, completion_code="THE-CODE"))
    monkeypatch.setattr("ciaogiro.play.hosts._bot_trials.SHORTEST_PACE", 1000)
    monkeypatch.setattr(_dispatcher, "sleep", record)
    with serving(tmp_path / "study.db", study) as link, browser(link) as client:
        sent = []
        client.event_hooks["response"].append(lambda answer: sent.append(answer.read().decode()))
        shown, requests = begin(client), 1
        while shown["legal"]:
            shown = client.post("games/1/moves", json=first_move(shown)).json()
            requests += 1
        client.get("me")
        assert client.get("games/1/review").status_code == 403
    assert not [word for word in ("heuristic", "random", "THE-CODE") if word in "".join(sent)]
    assert len(paces) == requests and all(900 < pace < 1000 for pace in paces)


def test_in_a_study_nobody_gives_up_changes_their_name_or_makes_a_table(database, study):
    with serving(database, study()) as link, browser(link) as client:
        too_long = {"link": {"id": "n" * 129}, "consent": True}
        assert client.post("me", json=too_long).status_code == 422
        shown, me = begin(client), client.get("me").json()
        for path, body in {
            "games/1/abandon": {"game": shown["id"]},
            "nickname": {"nickname": "Ben"},
            "tables": {"opponent": "random", "seats": ["you", "friend"]},
        }.items():
            refused = client.post(path, json=body)
            assert (refused.status_code, refused.json()["code"]) == (404, "no_route")
        assert (client.get("games/1").json(), client.get("me").json()) == (shown, me)


def test_a_locked_database_refuses_a_move_that_can_then_be_sent_again(tmp_path, monkeypatch):
    monkeypatch.setattr(_database, "LOCK_SECONDS", 0.01)
    database = tmp_path / "games.db"
    with serving(database, opponents()) as link, browser(link) as client:
        move = first_move(begin(client))
        with closing(sqlite3.connect(database)) as other:
            other.execute("BEGIN IMMEDIATE")
            refused = client.post("games/1/moves", json=move)
        assert refused.status_code == 503 and "games.db" not in refused.text
        step = client.post("games/1/moves", json=move).json()["step"]
    assert len(read_games(database)[0].record.moves) == step


@pytest.mark.parametrize("people", ["1", "2"])
def test_every_answered_move_outlives_a_killed_server(people):
    benchmark = Path(__file__).parents[3] / "benchmarks" / "play_load.py"
    options = ["--tables", "10", "--people", people, "--seconds", "1", "--think", "0"]
    options += ["--bot", "heuristic"]
    done = subprocess.run([sys.executable, benchmark, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "missing after kill -9: 0" in done.stdout

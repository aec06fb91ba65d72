"""A study's waiting room, and the anonymous tables that it fills."""

import json
import socket
import time
from collections import Counter
from urllib.parse import urlsplit

import pytest

from ciaogiro.play.store._store import Store
from ciaogiro.play.web import _study_routes
from ciaogiro.play.web._server import running
from tests.play.reporting import read_games, statuses
from tests.play.serving import browser, hosting
from tests.play.sessions.steps import play_together

WHICH = {"id": "bot", "text": "Which was the bot?", "kind": "bot_seat", "when": "game"}


def wait_together(host, keys):
    for key in keys:
        host.join(key, key, None, True)
        host.wait(key)


def test_a_waiting_room_fills_anonymous_tables_and_asks_which_was_the_bot(database, study, clock):
    design, sent = study(num_players=3, table={"people": 2}, questions=[WHICH]), []
    with hosting(database, design, clock=clock) as host:
        wait_together(host, ["Ann"])
        assert (host.wait("Ann").waiting.present, host.wait("Ann").waiting.needed) == (1, 2)
        for number in (1, 2):
            wait_together(host, ["Ann", "Ben"])
            assert host.wait("Ann").open_game == number
            play_together(host, clock, ["Ann", "Ben"], number, lambda g: sent.append(g["Ann"]))
            for key in ("Ann", "Ben"):
                form = host.me(key).form
                fox, owl = form.questions[0].choices
                assert (fox.label, owl.label) == ("Fox", "Owl")
                host.answer(key, form.id, {"bot": fox.value})
        assert host.me("Ann").stage == "done"
    text = "".join(game.model_dump_json() for game in sent)
    assert not [
        word for word in ("Ben", "heuristic", "random", '"bot",', '"person"') if word in text
    ]
    games = read_games(database)
    assert Counter(game.opponent for game in games) == {"heuristic": 2, "random": 2}
    assert all(sum(game.people) == 2 and not game.fallback for game in games)
    with Store(database) as store, store.reading():
        answers = {(one.participant, one.game): one.value for one in store.answers()}
    assert answers == {(g.participant, g.number): (g.record.seat + 1) % 3 for g in games}


@pytest.mark.parametrize("fallback", ["bots", "finish"])
def test_the_longest_wait_ends_in_the_fallback_and_nobody_absent_is_seated(
    database, study, clock, fallback
):
    table = {"people": 2, "wait_seconds": 10, "fallback": fallback}
    with hosting(database, study(num_players=3, table=table), clock=clock) as host:
        wait_together(host, ["leaver"])
        clock.now += 6
        wait_together(host, ["Ann"])
        clock.now += 5
        assert host.wait("Ann").waiting.seconds_left == 5
        clock.now += 5
        me = host.wait("Ann")
        assert host.me("leaver").games == []
    if fallback == "finish":
        assert me.stage == "done" and me.ending.code and read_games(database) == []
    else:
        [game] = read_games(database)
        assert me.open_game == 1 and game.fallback and sum(game.people) == 1


def test_between_people_a_shared_table_keeps_each_to_their_bot(database, study, clock):
    design = study(num_players=3, table={"people": 2}, assignment="between")
    with hosting(database, design, clock=clock) as host:
        for number, order in [(1, "abcd"), (2, "acbd")]:
            wait_together(host, order)
            play_together(host, clock, order, number)
    met = {(game.nickname, game.opponent) for game in read_games(database)}
    assert len(met) == 4 and Counter(bot for _, bot in met) == {"heuristic": 2, "random": 2}


def test_someone_who_has_left_is_not_seated_by_a_request_that_was_still_open(database, study):
    with hosting(database, study(table={"people": 2})) as host:
        wait_together(host, ["Ann"])
        assert host.me("Ann").in_waiting_room and not host.stop_waiting("Ann").in_waiting_room
        assert host.wait("Ann", enter=False).waiting is None
        wait_together(host, ["Ben"])
        assert host.me("Ann").games == [] and host.wait("Ben").waiting.present == 1


def test_a_page_that_hangs_up_gives_up_its_place_at_once(database, study, clock, monkeypatch):
    design = study(table={"people": 2})
    with (
        hosting(database, design, clock=clock) as host,
        running(host) as link,
        browser(link) as ann,
    ):
        monkeypatch.setattr(_study_routes, "VISIT_SECONDS", 60)

        def until(is_there):
            deadline = time.monotonic() + 60
            while ann.get("me").json()["in_waiting_room"] != is_there:
                assert time.monotonic() < deadline

        ann.post("me", json={"nickname": "scripted", "consent": True})
        key = ann.headers["X-Ciaogiro-Key"]
        with socket.create_connection(("127.0.0.1", urlsplit(link).port)) as page:
            request = f"POST /api/v2/waiting HTTP/1.1\r\nHost: x\r\nX-Ciaogiro-Key: {key}\r\n\r\n"
            page.sendall(request.encode())
            until(True)
        until(False)  # The clock stands still, so the place has not lapsed.


def test_a_page_that_has_gone_silent_is_not_seated_until_it_is_heard_again(database, study, clock):
    with hosting(database, study(table={"people": 2}), clock=clock) as host:
        wait_together(host, ["Ann"])
        clock.now += 1
        host.wait("Ann", enter=False)  # The server answers the request that was open.
        clock.now += 1
        wait_together(host, ["Ben"])
        assert host.wait("Ann", enter=False).games == host.me("Ben").games == []
        assert host.wait("Ann").open_game == host.me("Ben").open_game == 1


def test_a_game_that_a_page_never_fetched_is_not_held_against_it(database, study, clock):
    codes = {"completion_code": "DONE", "screened_out_code": "OUT"}
    design = study(games=1, table={"people": 2}, exclude={"max_abandoned": 0}, **codes)
    with hosting(database, design, clock=clock) as host:
        wait_together(host, ["unaware", "idle"])
        host.look("idle", 1)
    with hosting(database, design, clock=clock) as host:  # A restart forgets nothing.
        host.take_up_shared_tables()
        for _ in range(6):
            clock.now += 61
            for appointment in host.tables.due():
                host.tables.attend(*appointment)
        assert host.look("unaware", 1).status == "failed"
        assert "your page was not connected" in host.me("unaware").notice
        assert [host.me(key).ending.code for key in ("unaware", "idle")] == ["DONE", "OUT"]
    found = {name: (one.abandoned, one.excluded) for name, one in statuses(database, clock).items()}
    assert found == {"unaware": (0, "never_fetched"), "idle": (1, "min_moves")}


def test_someone_who_is_sent_away_halfway_is_no_finisher(ciaogiro, database, study, clock):
    table = {"people": 2, "wait_seconds": 1, "fallback": "finish"}
    with hosting(database, study(table=table, max_participants=2), clock=clock) as host:
        wait_together(host, ["Ann", "Ben"])
        play_together(host, clock, ["Ann", "Ben"], 1)
        host.wait("Ann")
        clock.now += 1
        assert host.wait("Ann").ending.code and not host.offer().study.full
    view = json.loads(ciaogiro("study", "watch", "--db", database, "--json").out)
    assert (view["finishers"], view["statuses"]["no table"]) == (0, 1)
    assert not any(sum(row["finished"]) for row in view["balance"])

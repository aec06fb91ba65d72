"""A study's waiting room, and the anonymous tables that it fills."""

from collections import Counter

import pytest

from ciaogiro.play.store._store import Store
from tests.play.reporting import read_games
from tests.play.serving import hosting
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

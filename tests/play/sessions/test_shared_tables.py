"""Several people at one table. The clock moves, and appointments are kept, only on request."""

import random
import signal
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

from ciaogiro.envs import make
from ciaogiro.play.sessions._bot_pauses import Pauses
from ciaogiro.play.sessions._refusal import Refusal
from ciaogiro.play.store._store import Store
from tests.play.reporting import read_games
from tests.play.serving import SHORT, browser, hosting, opponents, play_on, serving

WHICH = {"id": "bot", "text": "Which was the bot?", "kind": "bot_seat", "when": "game"}


def pass_time(host, clock, seconds):
    clock.now += seconds
    for appointment in host.tables.due():
        host.tables.attend(*appointment)


def play_together(host, clock, keys, number=1, watch=lambda games: None):
    """Move at random whenever it is one of these people's turn. Gives each one's last sight."""
    while True:
        games = {key: host.look(key, number) for key in keys}
        watch(games)
        if all(game.status != "in progress" for game in games.values()):
            return games
        if mover := next((key for key in keys if games[key].legal), None):
            play_on(host, mover, games[mover], 1)
        else:
            pass_time(host, clock, 4)


def among_friends(host, keys, seats):
    for key in keys:
        host.join(key, key, None, False)
    token = host.lobbies.make(keys[0], host.opponents[0], seats, 60).token
    return [token, *(host.lobbies.sit(key, token) for key in keys[1:])]


def wait_together(host, keys):
    for key in keys:
        host.join(key, key, None, True)
        host.wait(key)


@pytest.mark.parametrize("game", ["ciao_ciao", "giro_tactics"])
def test_each_friend_sees_what_the_environment_shows_their_seat(database, clock, game):
    offer, seen = opponents(game, 4, ["heuristic", "random"]), {}

    def watch(games):
        seen.update({(one.step, one.view["seat"]): one.view for one in games.values()})

    with hosting(database, offer, clock=clock) as host:
        among_friends(host, ["Ann", "You"], [offer[1], "friend", "you", offer[0]])
        last = play_together(host, clock, ["Ann", "You"], watch=watch)
    assert last["Ann"].names == ["Owl", "You (2)", "You", "Fox"]
    assert [seat.bot for seat in last["Ann"].seats] == ["random", None, None, "heuristic"]
    first, second = read_games(database)
    assert first.table == second.table and first.record.moves == second.record.moves
    assert first.seat_bots == ("random", None, None, "heuristic") and first.taken_over == {}
    env = make(game, 4)
    env.reset(options={"dice": first.record.dice})
    for step, move in enumerate(first.record.moves):
        assert [seen[step, seat] for seat in (1, 2)] == [env.view(f"player_{s}") for s in (1, 2)]
        assert (move.probabilities is None) == (move.seat in (1, 2))
        env.step(move.action)
    for stored in (first, second):
        assert stored.reward == pytest.approx(env.rewards[f"player_{stored.record.seat}"])


def test_a_table_waits_for_its_friends_and_takes_no_more(database, clock):
    with hosting(database, opponents(players=3), clock=clock) as host:
        token, lobby = among_friends(host, ["Ann", "Ben"], ["you", "friend", "friend"])
        assert [seat.kind for seat in lobby.seats] == ["person", "you", "free"]
        assert host.lobbies.sit("Ben", token) == lobby and host.me("Ben").games == []
        assert not host.lobbies.leave("Ben", token).seated and host.lobbies.sit("Ben", token).seated
        with pytest.raises(Refusal, match="Only the person who made"):
            host.lobbies.start("Ben", token)
        assert host.lobbies.start("Ann", token).seats[2].name == "heuristic"
        assert (
            host.lobbies.look("Ben", token).number,
            host.lobbies.look("nobody", token).number,
        ) == (1, None)
        host.join("Cy", "Cy", None, False)
        with pytest.raises(Refusal, match="begun without you"):
            host.lobbies.sit("Cy", token)
        with pytest.raises(Refusal, match="not your turn"):
            host.move("Ben", 1, 0, 0)
        for seats in (["you", "you", "friend"], ["you", "friend"]):
            with pytest.raises(Refusal, match="3 seats, and one of them is yours"):
                host.lobbies.make("Cy", host.opponents[0], seats, 60)
        token = host.lobbies.make("Cy", host.opponents[0], ["you", "friend", "friend"], 60).token
        assert host.lobbies.leave("Cy", token).state == "closed"


@pytest.mark.parametrize("how", ["timed out", "gave up", "erased"])
def test_a_bot_takes_over_from_someone_who_leaves_and_the_others_finish(
    ciaogiro, database, clock, how
):
    with hosting(database, opponents(**SHORT), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", "friend"])
        play_on(host, "Ann", host.look("Ann", 1), 1)
        pass_time(host, clock, 59)
        late = host.look("Ben", 1)
        assert (late.seconds_left, late.warn_seconds) == (1, 15)
        if how == "gave up":
            host.abandon("Ben", 1)
        elif how == "erased":
            ciaogiro("play", "--db", database, "--forget", 2)
        pass_time(host, clock, 1)
        with pytest.raises(Refusal):
            play_on(host, "Ben", late, 1)
        end = play_together(host, clock, ["Ann"])["Ann"]
        assert end.status == "finished" and end.seats[1].taken_over
        if how == "timed out":
            assert "went on without you" in host.me("Ben").notice
    ann, *others = read_games(database)
    assert ann.taken_over == {1: 1} and all(
        m.probabilities for m in ann.record.moves if m.seat == 1
    )
    expected = [] if how == "erased" else [("abandoned", how, None, 1)]
    assert [(g.status, g.left, g.reward, len(g.record.moves)) for g in others] == expected


def test_a_restart_takes_a_table_up_and_does_not_run_down_the_clock(database, clock):
    with hosting(database, opponents(players=3, **SHORT), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", host.opponents[0], "friend"])
        play_on(host, "Ann", host.look("Ann", 1), 1)
    clock.now += 600
    with hosting(database, opponents(players=3, **SHORT), clock=clock) as host:
        host.take_up_shared_tables()
        games = play_together(host, clock, ["Ann", "Ben"])
    assert [game.status for game in games.values()] == ["finished"] * 2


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


def test_a_bots_pauses_follow_peoples_over_the_same_kind_of_decision():
    rng = random.Random(0)
    pauses = Pauses(rng)
    assert 2 < statistics.median(pauses.draw(4, 60) for _ in range(200)) < 4
    for _ in range(200):
        pauses.note(4, rng.uniform(8, 12)), pauses.note(2, rng.uniform(0.5, 1.5))
    assert 9 < statistics.median(pauses.draw(4, 60) for _ in range(200)) < 11
    assert 0.8 < statistics.median(pauses.draw(2, 60) for _ in range(200)) < 1.2
    assert max(pauses.draw(4, 9) for _ in range(200)) < 9


def test_moves_reach_the_other_page_and_a_dropped_one_catches_up(database):
    with (
        ThreadPoolExecutor(1) as pool,
        serving(database, opponents(players=3)) as link,
        browser(link) as ann,
        browser(link) as ben,
    ):
        for client in (ann, ben):
            client.post("me", json={"nickname": "scripted"}).raise_for_status()
        bot = ann.get("offer").json()["opponents"][0]["id"]
        lobby = ann.post("tables", json={"opponent": bot, "seats": ["you", bot, "friend"]}).json()
        path = f"tables/{lobby['token']}"
        news = pool.submit(ann.get, path, params={"after": lobby["version"]})
        assert ben.post(f"{path}/sit").json()["number"] == news.result().json()["number"] == 1
        mine, theirs = ann.get("games/1").json(), ben.get("games/1").json()
        assert mine["view"]["die"] is not None and theirs["view"]["die"] is None
        news = pool.submit(ben.get, "games/1", params={"after": theirs["version"]})
        assert wait([news], 0.1).not_done
        move = {"game": mine["id"], "step": 0, "action": 0}
        assert ben.post("games/1/moves", json=move).json()["code"] == "other_game"
        mine = ann.post("games/1/moves", json=move).json()
        assert news.result().json()["view"]["claim"] == 1
        after_the_bot = ann.get("games/1", params={"after": mine["version"], "since": 1}).json()
        assert after_the_bot["view"]["history"][0]["seat"] == 1
        caught_up = ben.get("games/1", params={"after": theirs["version"]}).json()
        assert caught_up["view"]["history"][1:2] == after_the_bot["view"]["history"][:1]


def test_moves_whose_commit_fails_are_undone_and_the_table_goes_on(database, clock):
    with hosting(database, opponents(players=3, **SHORT), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", host.opponents[0], "friend"])
        before = host.look("Ann", 1)
        move = partial(host.move, "Ann", 1, 0, 0)
        with pytest.raises(KeyboardInterrupt):
            host.together([move, partial(signal.default_int_handler, signal.SIGINT, None)])
        assert host.look("Ann", 1) == before
        pass_time(host, clock, 1)
        played, twice = host.together([move, move])
        assert (played.step, twice.code) == (1, "stale")
        assert play_together(host, clock, ["Ann", "Ben"])["Ben"].status == "finished"

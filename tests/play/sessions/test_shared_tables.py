"""Several people at one table. The clock moves, and appointments are kept, only on request."""

import signal
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

from ciaogiro.envs import make
from ciaogiro.play.common._refusal import Refusal
from tests.play.reporting import read_games
from tests.play.serving import SHORT, browser, hosting, opponents, play_on, serving
from tests.play.sessions.steps import among_friends, pass_time, play_together


@pytest.mark.parametrize("game", ["ciao_ciao", "giro_tactics"])
def test_each_friend_sees_what_the_environment_shows_their_seat(database, clock, game):
    offer, seen = opponents(game, 4, ["heuristic", "random"]), {}

    def watch(games):
        seen.update({(one.step, one.view["seat"]): one.view for one in games.values()})

    with hosting(database, offer, clock=clock) as host:
        among_friends(host, ["Ann", "You"], [offer[1], "friend", "you", offer[0]])
        last = play_together(host, clock, ["Ann", "You"], watch=watch)
    assert last["Ann"].names == ["Joker", "You (2)", "You", "Rookie"]
    assert last["You"].names == ["Joker", "You", "Ann", "Rookie"]
    for seen_by in last.values():
        assert [seat.face for seat in seen_by.seats] == ["hare", "fox", "star", "owl"]
        assert [seat.costume for seat in seen_by.seats] == ["Joker", None, None, "Rookie"]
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
            ciaogiro("study", "forget", 2, "--db", database)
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


@pytest.mark.parametrize("game", ["ciao_ciao", "giro_tactics"])
def test_a_seat_that_was_given_up_is_a_bots_from_that_move_on(database, clock, game):
    def watch(games):
        gone = host.look("Ann", 1)
        assert not (gone.view.get("die") or gone.view.get("hand") or gone.holding.get("pocket"))
        assert gone.holding["dice"] == [] and gone.names == ["Your bot", "Ben"]

    with hosting(database, opponents(game), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", "friend"])
        play_on(host, "Ann", host.look("Ann", 1), 1)
        host.abandon("Ann", 1)
        end = play_together(host, clock, ["Ben"], watch=watch)["Ben"]
    [farewell] = end.departures
    assert (farewell.step, farewell.seat, end.names) == (1, 0, ["Ann's bot", "You"])
    assert farewell.sentence == "Ann gave up, and a bot has taken that seat."
    first, *later = end.sentences
    later = " ".join([*later, end.verdict, end.ending])
    assert first.startswith("Ann ") and later.count("Ann") == later.count("Ann's bot") > 0


def test_friends_see_the_clock_and_who_has_lost_the_connection(database, clock):
    with hosting(database, opponents(), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", "friend"])
        for seconds, away in (5, False), (7, True), (1, False):
            host.tables.expect("Ann", 1, 2)
            pass_time(host, clock, seconds)
            assert [seat.away for seat in host.look("Ben", 1).seats] == [away, False]
        ben = host.look("Ben", 1)
    assert (ben.seconds_left, ben.turn_seconds_left) == (None, 47)


def test_a_study_shows_no_departure_absence_or_clock_of_another_seat(database, study, clock):
    with hosting(database, study(num_players=3, table={"people": 2}), clock=clock) as host:
        for key in ("Ann", "Ben"):
            host.join(key, key, None, True)
            host.wait(key)
        while not (mover := [key for key in ("Ann", "Ben") if host.look(key, 1).legal]):
            pass_time(host, clock, 4)
        [other] = {"Ann", "Ben"} - set(mover)
        before = host.look(other, 1)
        pass_time(host, clock, before.seconds_allowed)
        assert host.look(mover[0], 1).left == "timed out"
        assert host.look(other, 1) == before and before.turn_seconds_left is None
        assert host.me(other).games[0].friends == []


def test_a_restart_takes_a_table_up_and_does_not_run_down_the_clock(database, clock):
    with hosting(database, opponents(players=3, **SHORT), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", host.opponents[0], "friend"])
        play_on(host, "Ann", host.look("Ann", 1), 1)
    clock.now += 600
    with hosting(database, opponents(players=3, **SHORT), clock=clock) as host:
        host.take_up_shared_tables()
        games = play_together(host, clock, ["Ann", "Ben"])
    assert [game.status for game in games.values()] == ["finished"] * 2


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

"""A table that waits for friends."""

import pytest

from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.sessions._lobbies import INVITATION_SECONDS
from tests.play.serving import SHORT, hosting, opponents, play_on
from tests.play.sessions.steps import among_friends, begin, pass_time, play_together

LAP = {"finish": 20, "aces": [], "openings": [], "black_squares": []}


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
        host.join("Cy", "Cy")
        with pytest.raises(Refusal, match="begun without you"):
            host.lobbies.sit("Cy", token)
        with pytest.raises(Refusal, match="not your turn"):
            host.move("Ben", 1, 0, 0)
        for seats in (["you", "you", "friend"], ["you", "friend"]):
            with pytest.raises(Refusal, match="3 seats, and one of them is yours"):
                host.lobbies.make("Cy", host.opponents[0], seats, 60)
        token = host.lobbies.make("Cy", host.opponents[0], ["you", "friend", "friend"], 60).token
        assert host.lobbies.leave("Cy", token).state == "closed"


def test_the_guests_of_a_table_that_is_replaced_or_too_old_are_told(database, clock):
    def states(key):
        return [lobby.state for lobby in host.lobbies.mine(key)]

    with hosting(database, opponents(players=3), clock=clock) as host:
        first, _ = among_friends(host, ["Ann", "Ben"], ["you", "friend", "friend"])
        assert (states("Ann"), states("Ben"), states("nobody")) == (["waiting"], ["waiting"], [])
        among_friends(host, ["Ann"], ["you", "friend", "friend"])
        assert (states("Ann"), states("Ben")) == (["waiting"], ["closed"])
        host.lobbies.leave("Ben", first)
        clock.now += INVITATION_SECONDS
        assert (states("Ann"), states("Ben")) == (["closed"], [])


def test_friends_meet_again_at_one_rematch_in_which_the_next_seat_starts(database, clock):
    with hosting(database, opponents(players=3, **SHORT), clock=clock) as host:
        token, _ = among_friends(host, ["Ann", "Ben"], ["you", "friend", host.opponents[0]])
        play_together(host, clock, ["Ann", "Ben"])
        before = host.lobbies.of_game("Ann", 1)
        host.join("Cy", "Cy")
        with pytest.raises(Refusal, match="those who played"):
            host.lobbies.rematch("Cy", token)
        host.lobbies.leave("Ann", host.lobbies.rematch("Ann", token).token)
        assert host.lobbies.rematch("Ben", token) == host.lobbies.rematch("Ben", token)
        asked = host.lobbies.look("Ann", token)
        assert asked.version != before.version and asked.rematch.maker == "Ben"
        assert host.lobbies.rematch("Ann", token).number == 2
        host.rename("Ben", " Benjamin ")
        assert host.look("Ann", 2).names == ["Benjamin", "Rookie", "You"]
        assert [seat.face for seat in host.look("Ann", 2).seats] == ["fox", "owl", "star"]
        assert [game.friends for game in host.me("Ann").games] == [["Benjamin"]] * 2


def test_a_person_has_one_seat_at_a_time_and_none_during_a_timed_game(database, clock):
    three = ["you", "friend", "friend"]
    with hosting(database, opponents(players=3), clock=clock) as host:
        anns, _ = among_friends(host, ["Ann", "Ben"], three)
        [cys] = among_friends(host, ["Cy"], three)
        host.lobbies.sit("Ben", cys)
        assert [seat.kind for seat in host.lobbies.look("Ann", anns).seats][1:] == ["free"] * 2
        [dis] = among_friends(host, ["Di"], three)
        assert host.lobbies.sit("Ann", cys).number == 1
        assert host.lobbies.look("Di", anns).state == "closed"
        with pytest.raises(Refusal, match="begun without you"):
            host.lobbies.sit("Di", cys)
        assert host.commitment("Di")[0].table.state == "waiting"  # A refusal costs no seat.
        for deed in (
            lambda: host.lobbies.sit("Ann", dis),
            lambda: host.lobbies.make("Ann", host.opponents[0], three, 60),
            lambda: host.lobbies.rematch("Ann", cys),
        ):
            with pytest.raises(Refusal, match="You are in a game with friends"):
                deed()
        host.abandon("Ann", 1)
        assert host.lobbies.sit("Ann", dis).seated


def test_the_commitment_has_the_clock_the_lost_seat_and_the_offer_of_a_rematch(database, clock):
    def of(key):
        return host.commitment(key)[0]

    with hosting(database, opponents(**SHORT), clock=clock) as host:
        assert of("Ann").quiet
        token, _ = among_friends(host, ["Ann", "Ben"], ["you", "friend"])
        pass_time(host, clock, 20)
        assert (of("Ann").game.seconds_left, of("Ben").game.turn_seconds_left) == (40, 40)
        pass_time(host, clock, 40)
        assert of("Ann").game is None and "went on without you" in of("Ann").notice
        play_together(host, clock, ["Ben"])
        before, watched = host.commitment("Ann")
        offer = host.lobbies.rematch("Ben", token)
        assert offer.token in watched and of("Ann").version != before.version
        assert (of("Ann").played.rematch.maker, of("Ben").played) == ("Ben", None)
        host.lobbies.leave("Ben", offer.token)
        assert of("Ann") == before


def test_a_table_shows_who_is_no_longer_there(database, clock):
    with hosting(database, opponents(players=3), clock=clock) as host:
        token, present = among_friends(host, ["Ann", "Ben"], ["you", "friend", "friend"])
        for seconds, away in (7, True), (5, False):
            host.lobbies.expect("Ann", 2)
            clock.now += seconds
            lobby = host.lobbies.look("Ben", token)
            assert [seat.away for seat in lobby.seats] == [away, False, False]
            assert (lobby.version != present.version) == away


def test_a_game_that_a_bot_won_is_no_friends_win(database, clock):
    with hosting(database, opponents("giro", 3, **LAP), clock=clock) as host:
        winners = []
        for number in range(1, 7):
            among_friends(host, ["Ann", "Ben"], ["you", "friend", host.opponents[0]])
            winners += play_together(host, clock, ["Ann", "Ben"], number)["Ann"].view["winners"]
        assert [game.bot_won for game in host.me("Ann").games] == [one == 2 for one in winners]
    assert {1, 2} <= set(winners)


def test_changed_rules_have_another_id_and_allow_friends_no_rematch(database, clock):
    with hosting(database, opponents(**SHORT), clock=clock) as host:
        token, _ = among_friends(host, ["Ann", "Ben"], ["you", "friend"])
        play_together(host, clock, ["Ann", "Ben"])
        play_on(host, "Ann", begin(host, "Ann"))
    with hosting(database, opponents(**SHORT, crosses=3), clock=clock) as host:
        begin(host, "Ann")
        first, second, third = (game.rules_id for game in host.me("Ann").games)
        assert first == second != third == host.offer().opponents[0].rules_id
        with pytest.raises(Refusal, match="rules or the bots on offer have changed"):
            host.lobbies.rematch("Ann", token)

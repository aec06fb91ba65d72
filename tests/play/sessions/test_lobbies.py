"""A table that waits for friends."""

import pytest

from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.sessions._lobbies import INVITATION_SECONDS
from tests.play.serving import SHORT, hosting, opponents
from tests.play.sessions.steps import among_friends, play_together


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
        assert host.look("Ann", 2).names == ["Benjamin", "Fox", "You"]
        assert [game.friends for game in host.me("Ann").games] == [["Benjamin"]] * 2

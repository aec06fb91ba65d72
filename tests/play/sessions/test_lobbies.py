"""A table that waits for friends."""

import pytest

from ciaogiro.play.sessions._refusal import Refusal
from tests.play.serving import hosting, opponents
from tests.play.sessions.steps import among_friends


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

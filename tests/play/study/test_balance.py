from collections import Counter

import pytest

from ciaogiro.play.common._refusal import Refusal
from tests.play.reporting import read_games
from tests.play.serving import hosting, play_on, take_part


def cells(database, status="finished"):
    games = [game for game in read_games(database) if game.status == status]
    return sorted(Counter((game.opponent, game.record.seat) for game in games).values())


def test_between_people_each_meets_one_bot(database, study):
    with hosting(database, study(assignment="between", games=2)) as host:
        for number in range(4):
            take_part(host, f"scripted {number}")
    met = Counter((game.participant, game.opponent) for game in read_games(database))
    assert list(met.values()) == [2] * 4 and cells(database) == [2] * 4


@pytest.mark.parametrize("leave", ["after consent", "in a game", "in a game, long ago"])
def test_balance_holds_among_those_who_finish(database, study, clock, leave):
    with hosting(database, study(games=1), clock=clock) as host:
        for finisher in range(12):
            take_part(host, f"scripted {finisher}")
            for leaver in range(3):
                clock.now += 1
                host.join(key := f"leaver {finisher} {leaver}", key, None, True)
                if leave != "after consent":
                    host.start(key)
            clock.now += 3600 if "long ago" in leave else 1
    assert cells(database) == [3, 3, 3, 3]


def test_people_who_start_together_are_spread_evenly(database, study):
    with hosting(database, study(games=1)) as host:
        take_part(host, "scripted early")
        for key in (keys := [f"scripted {n}" for n in range(7)]):
            host.join(key, key, None, True)
        for key, game in [(key, host.start(key)) for key in keys]:
            play_on(host, key, game)
    assert cells(database) == [2, 2, 2, 2]


def test_the_cap_counts_finishers_and_those_who_still_may_finish(database, study, clock):
    with hosting(database, study(games=1, max_participants=2), clock=clock) as host:
        take_part(host, "finisher")
        host.join("leaver", "leaver", None, True)
        assert host.offer().study.full and host.join("leaver", "leaver", None, True)
        with pytest.raises(Refusal, match="all the participants"):
            host.join("third", "third", None, True)
        clock.now += 1800
        take_part(host, "third")
        clock.now += 1800
        assert host.offer().study.full

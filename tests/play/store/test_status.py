import pytest

from ciaogiro.envs import InputError
from tests.play.reporting import statuses
from tests.play.serving import hosting, play_on


def test_the_files_rules_name_why_each_person_is_left_out(database, study, clock):
    rules = {"max_abandoned": 0, "min_finished": 2, "min_median_seconds": 1}
    with hosting(database, study(exclude=rules), clock=clock) as host:

        def play(key, seconds, moves=1000):
            game = host.start(key)
            while game.legal and (moves := moves - 1) >= 0:
                clock.now += seconds
                game = play_on(host, key, game, 1)
            clock.now += 1800 * bool(game.legal)

        for key in ("steady", "hasty", "idle", "quitter", "halfway", "listed"):
            host.join(key, None, key, True)
        for _ in range(2):
            play("steady", 2), play("listed", 2), play("hasty", 0.5), play("idle", 2, moves=0)
        play("halfway", 2), play("quitter", 2, moves=1), play("quitter", 2)
        clock.now += 1800
        host.join("newcomer", "newcomer", None, True)
    with hosting(database, study(exclude=rules | {"ids": ["listed"]}), clock=clock):
        pass
    assert {name: one.excluded for name, one in statuses(database, clock).items()} == {
        "steady": None,
        "hasty": "min_median_seconds",
        "idle": "min_moves",
        "quitter": "max_abandoned",
        "halfway": "min_finished",
        "listed": "ids",
        "newcomer": None,
    }
    with pytest.raises(InputError, match="its exclude changed"), hosting(database, study()):
        pass

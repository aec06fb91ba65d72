"""How long a bot waits where it must pass for a person."""

import random
import statistics

from ciaogiro.play.sessions._bot_pauses import Pauses


def test_a_bots_pauses_follow_peoples_over_the_same_kind_of_decision():
    rng = random.Random(0)
    pauses = Pauses(rng)
    assert 2 < statistics.median(pauses.draw(4, 60) for _ in range(200)) < 4
    for _ in range(200):
        pauses.note(4, rng.uniform(8, 12)), pauses.note(2, rng.uniform(0.5, 1.5))
    assert 9 < statistics.median(pauses.draw(4, 60) for _ in range(200)) < 11
    assert 0.8 < statistics.median(pauses.draw(2, 60) for _ in range(200)) < 1.2
    assert max(pauses.draw(4, 9) for _ in range(200)) < 9

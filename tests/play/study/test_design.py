"""Who meets which bot, and in which seat."""

import random
from collections import Counter
from importlib.resources import files
from itertools import pairwise

import pytest

from ciaogiro.play.study._design import Study


@pytest.mark.parametrize("bots", [2, 3, 4])
def test_blocks_put_each_bot_in_each_place_and_after_each_other_equally_often(study, bots):
    names = [f"crowd-{n}" for n in range(bots)]
    design = study(bots=names, order="blocks", games=2 * bots)
    places, follows = Counter(), Counter()
    for rotation in range(design.rotations):
        games = design.schedule(rotation, random.Random(0))
        order = [bot.name for bot, _ in games[::2]]
        assert order == [bot.name for bot, _ in games[1::2]] and sorted(order) == names
        assert len(set(games)) == len(games) and games[0][0] is design.leading_bot(rotation)
        places.update(enumerate(order))
        follows.update(pairwise(order))
    assert (len(places), len(set(places.values()))) == (bots * bots, 1)
    assert (len(follows), len(set(follows.values()))) == (bots * (bots - 1), 1)
    assert [design.settings.block(n) for n in range(1, 5)] == [1, 1, 2, 2]


def test_the_shipped_example_is_balanced_for_each_person():
    study = Study.read(files("ciaogiro.configs") / "studies" / "ciao_ciao.toml")
    games = study.schedule(0, random.Random(0))
    assert list(Counter(games).values()) == [2] * 4


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("games", [1, 3, 4, 7, 12])
def test_bots_and_seats_are_balanced_within_and_across_people(study, seats, games):
    design, chance = study(num_players=seats, games=games), random.Random(0)
    everyone = Counter()
    for rotation in range(design.rotations):
        schedule = design.schedule(rotation, chance)
        everyone.update(schedule)
        bots_met, seats_taken = zip(*schedule, strict=True)
        for met, choices in (bots_met, design.opponents), (seats_taken, range(seats)):
            counts = [met.count(choice) for choice in choices]
            assert max(counts) - min(counts) <= 1
    assert list(everyone.values()) == [games] * 2 * seats


def test_the_order_of_games_is_random(study):
    design, chance = study(games=4), random.Random(0)
    assert len({tuple(design.schedule(0, chance)) for _ in range(300)}) == 24

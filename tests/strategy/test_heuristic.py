import pytest

from ciaogiro.bots import load_bot
from ciaogiro.evaluation import match
from tests.bots.made import choice
from tests.envs.games import CHALLENGE, CROSS, EVERY_TABLE, announce, start


@pytest.mark.parametrize(("game", "players"), [t for t in EVERY_TABLE if t[0] != "giro"])
def test_it_clearly_beats_random_play(game, players):
    assert match("heuristic", "random", game=game, num_players=players, games=600).interval[0] > 0.3


@pytest.mark.parametrize("face", [1, 2, 3, 4])
def test_it_tells_the_truth_when_it_can(face):
    assert choice(load_bot("heuristic"), start("ciao_ciao", dice=[face]))[announce(face)] == 1


def test_its_favourite_bluff_just_gets_it_home():
    env = start("ciao_ciao", dice=[CROSS], position={"positions": [7, 0]})
    assert choice(load_bot("heuristic"), env).argmax() == announce(2)


@pytest.mark.parametrize(("claim", "is_sure"), [(1, False), (2, True)])
def test_it_always_challenges_a_claim_that_would_win(claim, is_sure):
    env = start("ciao_ciao", position={"positions": [7, 5], "podium": [0, 0]})
    env.step(announce(claim))
    assert (choice(load_bot("heuristic"), env)[CHALLENGE] == 1) == is_sure


@pytest.mark.parametrize("name", ["heuristic", "crowd-3"])
def test_scripts_challenge_more_with_more_crosses(name):
    def doubt(crosses):
        env = start("ciao_ciao", dice=[2], crosses=crosses)
        env.step(announce(2))
        return choice(load_bot(name, crosses=crosses), env)[CHALLENGE]

    assert 0 < doubt(0) < doubt(2) < doubt(8) < 1


@pytest.mark.parametrize(
    ("square", "hand", "keep"),
    [(60, [1, 2, 6], 6), (47, [4, 5, 6], 5), (21, [1, 4, 6], 4)],
    ids=["to win", "to avoid a fall", "to avoid the well"],
)
def test_it_plays_the_dice_that_leave_it_best_placed(square, hand, keep):
    env = start("giro_tactics", dice=[hand[0], 1, *hand[1:]], position={"positions": [square, 2]})
    assert choice(load_bot("heuristic", "giro_tactics"), env)[keep] == 1

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.evaluation import exploitability, match
from tests.bots.made import choice
from tests.envs.games import ACCEPT, CHALLENGE, CROSS, announce, start
from tests.strategy import plain


@pytest.fixture(scope="module")
def nash():
    return load_bot("nash")


def test_nobody_who_knows_its_probabilities_can_beat_it(nash):
    assert abs(exploitability(nash.probabilities)) < 1e-9


def test_the_plain_rules_find_no_way_to_beat_it_either():
    bot = load_bot("nash", **plain.SMALL_CIAO_CIAO)
    assert abs(plain.CiaoCiao(**plain.SMALL_CIAO_CIAO).exploitability(bot)) < 1e-9


def test_it_wins_over_075_from_random_play(nash):
    assert match(nash, "random").interval[0] > 0.75


@pytest.mark.parametrize("answer", [ACCEPT, CHALLENGE])
def test_it_punishes_a_player_who_always_gives_the_same_answer(nash, answer):
    def stubborn(observations, masks):
        return np.where(
            masks[:, [answer]], np.eye(6)[answer], nash.probabilities(observations, masks)
        )

    assert match(nash, stubborn, games=2000).interval[0] > 0.02


def test_it_challenges_every_claim_that_would_win_the_game(nash):
    for claim in (2, 3, 4):  # Some of these the equilibrium may never make.
        env = start("ciao_ciao", position={"positions": [7, 3], "podium": [0, 0]})
        env.step(announce(claim))
        assert choice(nash, env)[CHALLENGE] == pytest.approx(1)


@pytest.mark.parametrize("face", [1, 2, 3, 4])
def test_one_step_from_winning_it_tells_the_truth(nash, face):
    env = start("ciao_ciao", dice=[face], position={"positions": [8, 8], "podium": [0, 1, 0, 1]})
    assert choice(nash, env)[announce(face)] == pytest.approx(1)


@pytest.mark.parametrize(("face", "claim"), [(CROSS, 4), (2, 2), (3, 3), (4, 4)])
def test_with_nothing_at_stake_it_tells_the_truth_or_hurries(nash, face, claim):
    env = start("ciao_ciao", dice=[face], position={"pawns": [3, 0]})
    assert choice(nash, env)[announce(claim)] == pytest.approx(1)


def test_in_a_lost_position_it_plays_for_a_mistake(nash):
    """Its last pawn can get 5 points against 7. Only a wrong challenge can save it.

    So it tells the truth, and keeps a forced bluff small, to be challenged as often as it can.
    """
    position = {"pawns": [1, 0], "podium": [None, None, 1, 1]}
    assert plain.CiaoCiao(pawns=7).value(((0, 0), (1, 0), (None, None, 1, 1))) == pytest.approx(-1)
    for face, claim in [(CROSS, 1), (1, 1), (2, 2), (3, 3), (4, 4)]:
        env = start("ciao_ciao", dice=[face], position=position)
        assert choice(nash, env)[announce(claim)] == pytest.approx(1)


def test_it_plays_perfectly_from_a_position_that_the_start_cannot_reach():
    settings, position = plain.SMALL_CIAO_CIAO, ((2, 1), (2, 1), (None,))
    game, bot = plain.CiaoCiao(**settings), load_bot("nash", **settings)
    env, known = start("ciao_ciao", **settings), len(bot._solution[0].graph)
    words = dict(zip(("positions", "pawns", "podium"), position, strict=True))
    announces, challenges = plain.choices_at(bot, env, words)
    worth = game.worth(position, lambda later, seat: game.value(later) * (-1) ** seat)
    assert len(bot._solution[0].graph) > known
    assert plain.least_for_the_announcer(worth, announces) == pytest.approx(game.value(position))
    assert plain.most_for_the_announcer(worth, challenges) == pytest.approx(game.value(position))

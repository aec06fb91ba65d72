"""Both ways of looking ahead for three players, and the attacker that searches."""

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._lookahead import LookaheadBot
from ciaogiro.bots.networks._checkpoint import planner_for
from ciaogiro.bots.networks._perceptron import Network
from ciaogiro.envs import InputError
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation import exploitability
from ciaogiro.strategy.ciao_ciao.bots._lookahead import _outcome_probabilities
from ciaogiro.strategy.ciao_ciao.solver._multiplayer import MultiplayerSolver
from ciaogiro.training import attack, train
from tests.training.runs import untrained

SMALL = {"planks": 2, "pawns": 2, "podium_spaces": 3, "pawns_to_win": 2}
GAME = configure("ciao_ciao", 3, settings=SMALL)
PLAIN, SMOOTH = planner_for(GAME), planner_for(GAME).smoothed()


def careless(planner):
    """A bot whose values are random, and depend on every input."""
    weights = np.random.default_rng(0).normal(0, 0.1, (3, planner.inputs)).astype(np.float32)
    return LookaheadBot(planner, "careless", Network([weights], [np.zeros(3, np.float32)], "relu"))


@pytest.mark.parametrize("planner", [PLAIN, SMOOTH])
def test_the_solvers_short_cut_gives_what_asking_the_bot_gives(planner):
    bot = careless(planner)
    asked = load_bot(bot.probabilities, "ciao_ciao", 3, **SMALL)
    assert exploitability(bot) == pytest.approx(exploitability(asked), abs=2e-3)


def test_small_errors_in_the_values_move_smooth_play_far_less():
    solver = MultiplayerSolver(GAME)
    space = solver.space
    located = space.at_rows(np.arange(space.size - space.states, space.size))
    payoffs, asked = space.payoffs(solver.equilibrium.values, located), space.asked(located)
    errors = np.random.default_rng(0).normal(0, 1e-3, payoffs.shape).astype(np.float32)

    def shift(planner):
        strategies = (planner.solve(seen, asked) for seen in (payoffs, payoffs + errors))
        before, after = (_outcome_probabilities(each, planner.die) for each in strategies)
        return np.square(np.einsum("spco,sco->sp", payoffs, after - before)).mean() ** 0.5

    assert shift(SMOOTH) < shift(PLAIN) / 3


def test_the_smooth_networks_inputs_compare_points_from_the_movers_seat():
    game = configure("ciao_ciao", 3)
    position = {"positions": [0, 4, 0], "pawns": [0, 1, 2], "podium": [1, 0, 1], "to_act": 1}
    features = planner_for(game).smoothed().features(game.state_at(position)[None])
    mover, _, last = features[0, game.observation_size :].reshape(3, -1).tolist()
    assert mover == [1, 0, 0, 0.5, *[1, 1, 1, 1, 0, 1], *[1, 1, 1, 1, 0, 0]]
    assert last == [0, 0, 0, 0, *[0, -1, 0, 0, 0, 0], *[1, 0, 0, 0, 0, 0]]


def test_the_attacker_finds_much_of_what_a_lookahead_bot_gives_away_before_it_has_learned():
    bot = careless(SMOOTH)
    assert attack(bot, steps=1, games=3000).match.interval[0] > 0.4 * exploitability(bot) > 0.05


@pytest.mark.usefixtures("no_curves")
def test_smooth_self_play_learns_and_its_checkpoint_says_how_to_play(tmp_path):
    quick = {"hidden": [32, 32], "num_envs": 128, "minibatch": 256, "memory": 2048, "updates": 2}
    train(
        "ciao_ciao_3p_lookahead",
        tmp_path,
        steps=60_000,
        smooth=True,
        bfloat16=False,
        **quick,
        **SMALL,
    )
    bot = load_bot(tmp_path)
    assert type(bot.planner) is type(SMOOTH)
    assert exploitability(bot) < exploitability(untrained(tmp_path)) / 2


def test_a_game_with_no_smooth_lookahead_says_so(tmp_path):
    with pytest.raises(InputError, match="giro_tactics has no smooth lookahead"):
        train("giro_tactics_2p_lookahead", tmp_path, smooth=True)

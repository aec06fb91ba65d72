"""A few seconds of each trainer, and of the attacker, measured by the exact solver."""

import json

import numpy as np
import pytest
import torch

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability, match
from ciaogiro.training import attack, train
from ciaogiro.training._config import resolve
from ciaogiro.training._run import iterate
from ciaogiro.training.algorithms import _lookahead
from ciaogiro.training.algorithms._lookahead import Lookahead
from ciaogiro.training.algorithms._soap import Soap
from ciaogiro.training.algorithms._torch import (
    perceptron,
    seeded_torch,
    set_learning_rate,
    to_network,
)
from ciaogiro.training.algorithms.ppo._kernels import Rollout, td_errors

from ..envs.games import EVERY_TABLE, SHORT_BOARD, TINY_CIAO_CIAO
from .runs import untrained

pytestmark = pytest.mark.usefixtures("no_curves")
QUICK = {"hidden": [32, 32], "num_envs": 256, "minibatch": 256, "measurements": 1}
MANY_UPDATES = {"steps": 15_000, "num_envs": 128, "updates": 3, "memory": 2048}
# Self-play circles round its equilibrium, and a short run must average a larger share of itself.
SHORT_PPO = TINY_CIAO_CIAO | {"averaging": 0.3}


@pytest.mark.parametrize(
    ("config", "settings", "steps", "bound"),
    [
        ("ciao_ciao_2p_ppo", SHORT_PPO, 250_000, 0.15),
        ("ciao_ciao_2p_ppo", SHORT_PPO | {"optimiser": "adam"}, 400_000, 0.15),
        ("ciao_ciao_2p_lookahead", TINY_CIAO_CIAO | {"memory": 2048, "crosses": 6}, 100_000, 0.04),
        ("giro_tactics_2p_ppo", SHORT_BOARD, 300_000, 0.2),
        ("giro_tactics_2p_lookahead", SHORT_BOARD | {"memory": 2048}, 100_000, 0.03),
    ],
)
def test_training_cuts_exploitability(tmp_path, config, settings, steps, bound):
    bot = train(config, tmp_path, steps=steps, **QUICK, **settings)
    assert exploitability(untrained(tmp_path)) > 2 * bound
    assert exploitability(bot) < bound


@pytest.mark.parametrize("algorithm", ["ppo", "lookahead"])
@pytest.mark.parametrize(
    ("game", "players"), [t for t in EVERY_TABLE if t[0] != "giro" and t[1] > 2]
)
def test_every_larger_table_learns_to_beat_its_untrained_network(
    tmp_path, game, players, algorithm
):
    settings = (TINY_CIAO_CIAO if game == "ciao_ciao" else SHORT_BOARD) | QUICK | {"steps": 50_000}
    if algorithm == "lookahead":  # It would see to the end of a tiny game with no training.
        settings = ({} if game == "ciao_ciao" else SHORT_BOARD) | QUICK | MANY_UPDATES
    bot = train(f"{game}_{players}p_{algorithm}", tmp_path, **settings)
    assert match(bot, untrained(tmp_path), games=1800).interval[0] > 0.01


@pytest.mark.parametrize("algorithm", ["ppo", "lookahead"])
def test_the_money_reward_is_learned(tmp_path, algorithm):
    settings = SHORT_BOARD | {"reward": "money", "stake": 1000, "ante": 100}
    bot = train(f"giro_tactics_2p_{algorithm}", tmp_path, steps=40_000, **QUICK, **settings)
    assert match(bot, untrained(tmp_path), games=3000).interval[0] > 10


def test_a_win_on_anothers_move_is_credited_to_the_seat_that_earned_it():
    seen = Rollout(*(np.zeros((1, 4, 0), np.float32) for _ in Rollout._fields))._replace(
        seats=np.array([[2, 0, 1, 0]]),  # Seat 2 announces, 0 accepts, 1 doubts in vain.
        actions=np.zeros((1, 4), np.int64),
        weights=np.ones((1, 4), np.float32),
        rewards=np.float32([[[0, 0, 0], [0, 0, 0], [-0.5, -0.5, 1], [0, 0, 0]]]),
        ended=np.array([[False, False, True, False]]),
    )
    q_values = np.float32([[[0] * 3] * 3 + [[9] * 3]])  # The next game's must not count.
    errors = td_errors(seen, np.ones((1, 4, 1), np.float32), q_values, 0.5)
    assert errors[0, :3, 0].tolist() == [0.25, -0.25, -0.5]


def test_the_attacker_comes_near_the_exact_best_response():
    bot = load_bot("heuristic", "ciao_ciao", **TINY_CIAO_CIAO)
    result = attack(bot, steps=50_000, games=40_000).match
    assert result.interval[0] - 0.01 < exploitability(bot) < result.interval[1] + 0.01


@pytest.mark.parametrize(("huber", "expected"), [(0, 0.14), (0.005, 0)])
def test_a_few_far_targets_pull_the_values_unless_the_loss_is_hubers(huber, expected):
    values = {"algorithm": "lookahead", "game": "ciao_ciao", "memory": 256, "huber": huber}
    with seeded_torch(config := resolve(values | QUICK, "")):
        trainer = Lookahead(config.make_game(), config)
        trainer.steps, trainer.seen[:] = 256, trainer.game.new_state()
        trainer.targets[::5], rng = 0.7, np.random.default_rng(0)
        for rate in np.linspace(0.003, 0, 200):
            set_learning_rate(trainer.optimiser, rate)
            trainer._fit(rng)
    found = trainer.planner.estimate(trainer.network(), trainer.seen[:1])
    assert found == pytest.approx(expected, abs=0.02)


def test_lookahead_multiplies_in_bfloat16_until_near_the_end(monkeypatch):
    monkeypatch.setattr(_lookahead, "has_bfloat16", lambda: True)

    def error(progress, bfloat16):
        values = {"algorithm": "lookahead", "game": "ciao_ciao", "bfloat16": bfloat16}
        with seeded_torch(config := resolve(values | QUICK, "")):
            return iterate(Lookahead(config.make_game(), config), progress)["value_error"]

    assert error(0, False) != error(0, True) == pytest.approx(error(0, False), rel=0.05)
    assert error(0.9, False) == error(0.9, True)


@pytest.mark.parametrize(
    ("game", "settings"),
    [("ciao_ciao", {"planks": 5, "pawns": 3, "pawns_to_win": 2}), ("giro_tactics", SHORT_BOARD)],
)
def test_an_attack_on_three_players_wins_more_than_its_untrained_network(game, settings):
    table = {"games": 1500, "game": game, "num_players": 3, **settings}
    before, after = (attack("heuristic", steps=steps, **table) for steps in (1, 30_000))
    assert after.match.interval[0] > before.match.interval[1]


def test_a_short_attack_on_the_whole_game_finds_most_of_what_there_is():
    found = attack("heuristic", steps=60_000, games=2000)
    assert found.lower_bound > found.match.interval[0] > 0.5 * exploitability("heuristic")


def test_the_command_calls_an_attack_a_lower_bound(ciaogiro):
    arguments = (
        "eval",
        "random",
        "--players",
        3,
        "--games",
        300,
        "--attack",
        "--attack-minutes",
        0.01,
    )
    assert "a lower bound on exploitability" in ciaogiro(*arguments).out
    result = json.loads(ciaogiro(*arguments, "--json").out)
    low, high = result["attack"]["interval"]
    assert result["exploitability"] is None
    assert low < result["attack"]["lower_bound"] < high


def test_a_game_without_choices_cannot_be_attacked():
    with pytest.raises(InputError, match="no choices"):
        attack("random", game="giro")


@pytest.mark.parametrize("rows", [5, 1024])
def test_torch_and_numpy_agree_on_a_network(rows):
    module, inputs = perceptron([7, 16, 16, 3], "silu"), torch.rand(rows, 7)
    expected = to_network(module, "silu")(inputs.numpy())
    np.testing.assert_allclose(module(inputs).detach(), expected, atol=1e-6)


@pytest.mark.parametrize("rows", [1024, 2176])
def test_a_layer_that_takes_a_large_batch_as_images_has_a_linear_layers_gradients(rows):
    generator, layer = torch.Generator().manual_seed(0), perceptron([7, 19], "silu")[0]
    inputs = torch.randn(rows, 9, generator=generator)[:, :7].requires_grad_()
    gradient = torch.randn(rows, 19, generator=generator)
    layer(inputs).backward(gradient)
    found = inputs.grad, layer.weight.grad, layer.bias.grad
    expected = gradient @ layer.weight, gradient.T @ inputs, gradient.sum(0)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)


def test_soap_solves_a_badly_scaled_problem_that_adam_has_not_yet():
    generator = torch.Generator().manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(12, 12, generator=generator)).Q
    inputs = torch.randn(256, 12, generator=generator) * torch.logspace(0, -2, 12) @ mixing
    truth, errors = torch.randn(4, 12, generator=generator), []
    for kind in (Soap, torch.optim.Adam):
        weight = torch.zeros(4, 12, requires_grad=True)
        optimiser = kind([weight], 0.05)
        for _ in range(300):
            optimiser.zero_grad()
            (inputs @ (weight - truth).T).square().mean().backward()
            optimiser.step()
        errors.append((weight - truth).norm().item())
    assert errors[0] < errors[1] / 5


def test_an_attack_on_a_value_network_starts_as_its_equal():
    bot = load_bot("best", "giro_tactics")
    assert attack(bot, minutes=1e-9, games=1000).match.interval[1] > 0

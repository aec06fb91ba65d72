import numpy as np
import pytest
import supersuit
import torch
from stable_baselines3 import PPO

from ciaogiro.adapters.sb3 import export
from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError, make_parallel
from tests.adapters.helpers import random_play


def vector(env, count=2):
    seats = supersuit.pettingzoo_env_to_vec_env_v1(env)
    return supersuit.concat_vec_envs_v1(seats, count, base_class="stable_baselines3")


@pytest.mark.parametrize("activation", [torch.nn.Tanh, torch.nn.GELU])
def test_export_finds_the_game_and_leaves_out_the_wait(tmp_path, activation):
    game = {"num_players": 3, "planks": 3, "history": 2}
    env = vector(make_parallel("ciao_ciao", flat=True, **game))
    model = PPO("MlpPolicy", env, policy_kwargs={"activation_fn": activation})
    torch.nn.init.normal_(model.policy.action_net.weight)
    export(model, tmp_path / "bot.safetensors")
    bot, (seen, masks) = load_bot(tmp_path / "bot.safetensors"), random_play(**game)
    all_seven = model.policy.get_distribution(torch.tensor(seen)).distribution.probs
    weights = all_seven.numpy(force=True)[:, :6] * masks
    expected = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(bot.probabilities(seen, masks), expected, atol=1e-4)


def test_export_refuses_scaled_and_nested_observations(tmp_path):
    scaled = supersuit.normalize_obs_v0(make_parallel("ciao_ciao", flat=True), -1, 1)
    with pytest.raises(InputError, match="a wrapper changes its observations"):
        export(PPO("MlpPolicy", vector(scaled)), tmp_path / "bot.safetensors")
    with pytest.raises(InputError, match="flat=True"):
        export(PPO("MultiInputPolicy", vector(make_parallel("ciao_ciao"))), tmp_path / "bot")


def test_its_copies_of_one_environment_roll_their_own_dice():
    first_seats = vector(make_parallel("giro_tactics", flat=True), 20).reset()[::2]
    assert len(np.unique(first_seats, axis=0)) > 5

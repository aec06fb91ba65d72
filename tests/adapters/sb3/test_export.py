import json
import threading
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)
from torch import nn

from ciaogiro.adapters.sb3 import export, make_vec_env
from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import explain, exploitability, match
from tests.adapters.helpers import IDS, TINY, random_play
from tests.adapters.sb3.workers import in_workers


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bot.safetensors"


def opinionated(env=None, algorithm=MaskablePPO, policy="MlpPolicy", **policy_kwargs):
    """A model that is far from uniform, which a new one is not."""
    env = env or make_vec_env("ciao_ciao", 4)
    model = algorithm(policy, env, n_steps=64, seed=0, policy_kwargs=policy_kwargs)
    for weight in model.policy.parameters():
        nn.init.normal_(weight, std=0.2)
    return model


@torch.no_grad()
def assert_same_probabilities(path, model, normalizer=None, **game):
    observations, masks = random_play(**game)
    inputs = torch.tensor(normalizer.normalize_obs(observations) if normalizer else observations)
    if isinstance(model, MaskablePPO):
        expected = model.policy.get_distribution(inputs, masks != 0).distribution.probs.numpy()
    else:
        expected = model.policy.get_distribution(inputs).distribution.probs.numpy() * masks
        expected /= expected.sum(axis=1, keepdims=True)
    assert np.abs(expected - masks / masks.sum(axis=1, keepdims=True)).max() > 0.05
    np.testing.assert_allclose(load_bot(path).probabilities(observations, masks), expected, 0, 1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"net_arch": []},
        {"net_arch": {"pi": [8, 16, 8], "vf": [4]}, "activation_fn": nn.SiLU},
        {"activation_fn": nn.ReLU, "share_features_extractor": False},
        {"activation_fn": nn.ELU, "algorithm": PPO},
        {"activation_fn": nn.LeakyReLU, "algorithm": A2C},
    ],
)
def test_the_export_has_the_models_probabilities(options, path):
    model = opinionated(**options)
    export(model, path, game="ciao_ciao", num_players=2)
    assert_same_probabilities(path, model)


def test_the_game_and_its_settings_come_from_the_models_environment(path):
    game = {"num_players": 3, "reward": "money"}
    model = opinionated(gymnasium.make(IDS["giro_tactics"], **game))
    export(model, path)
    assert_same_probabilities(path, model, game="giro_tactics", **game)
    with pytest.raises(InputError, match="reward='money'"):
        load_bot(path, "giro_tactics", 3)


def test_the_command_measures_an_export_exactly(path, ciaogiro):
    export(opinionated(make_vec_env("ciao_ciao", 4, **TINY)), path)
    status, out, _ = ciaogiro("eval", path, "--games", 20, "--json")
    assert status == 0 and 0.1 < json.loads(out)["exploitability"] < 1


@pytest.mark.parametrize("options", [{}, {"clip_obs": 1.5}, {"norm_obs": False}])
def test_vec_normalize_statistics_and_clipping_go_along(options, path):
    env = VecNormalize(make_vec_env("ciao_ciao", 4), **options)
    model = opinionated(env).learn(1)
    export(model, path)
    assert_same_probabilities(path, model, env)


def test_a_loaded_model_needs_its_game_and_its_statistics(path, tmp_path):
    env = VecNormalize(make_vec_env("ciao_ciao", 4))
    opinionated(env).learn(1).save(tmp_path / "model.zip")
    env.save(tmp_path / "statistics.pkl")
    model = MaskablePPO.load(tmp_path / "model.zip")
    with pytest.raises(InputError, match="give game and num_players"):
        export(model, path)
    with pytest.raises(InputError, match="trained under VecNormalize"):
        export(model, path, "ciao_ciao")
    with pytest.raises(InputError, match="maps observations of shape"):
        export(model, path, "ciao_ciao", 3)
    statistics = VecNormalize.load(tmp_path / "statistics.pkl", make_vec_env("ciao_ciao", 1))
    export(model, path, "ciao_ciao", vec_normalize=statistics)
    assert_same_probabilities(path, model, env)


def test_a_model_in_a_fresh_vec_normalize_is_refused(path, tmp_path):
    opinionated(VecNormalize(make_vec_env("ciao_ciao", 4))).learn(1).save(tmp_path / "model.zip")
    fresh = VecNormalize(make_vec_env("ciao_ciao", 4))
    model = MaskablePPO.load(tmp_path / "model.zip", fresh)
    fresh.reset()
    for given in (None, fresh):
        with pytest.raises(InputError, match="not its statistics"):
            export(model, path, vec_normalize=given)


def test_a_loaded_model_whose_rewards_alone_were_scaled_needs_no_statistics(path, tmp_path):
    env = VecNormalize(make_vec_env("ciao_ciao", 4), norm_obs=False)
    opinionated(env).learn(1).save(tmp_path / "model.zip")
    export(model := MaskablePPO.load(tmp_path / "model.zip"), path, "ciao_ciao")
    assert_same_probabilities(path, model)


class Features(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 24)
        self.convolution, self.norm = nn.Conv1d(1, 1, 3), nn.LayerNorm(24)
        self.linear = nn.Linear(space.shape[0] - 2, 24)

    def forward(self, observations):
        return 5 * self.norm(self.linear(self.convolution(observations[:, None]).flatten(1)))


@pytest.mark.parametrize(
    "options",
    [
        {"features_extractor_class": Features},
        {"activation_fn": nn.GELU},
        {"activation_fn": lambda: nn.ELU(2)},
    ],
)
def test_a_policy_that_is_no_plain_perceptron_goes_as_a_graph(options, path):
    env = VecNormalize(make_vec_env("ciao_ciao", 4), clip_obs=1.5)
    export(model := opinionated(env, **options).learn(1), path)
    assert_same_probabilities(path, model, env)


def test_a_recurrent_policy_remembers_as_predict_does(path):
    model = opinionated(None, RecurrentPPO, "MlpLstmPolicy", lstm_hidden_size=8, n_lstm_layers=2)
    export(model, path)
    bot, observations = load_bot(path), random_play()[0].reshape(41, 32, -1)
    ours, theirs = bot.initial_state(32), None
    for seen in observations[:8]:
        probabilities, ours = bot.step(seen, np.ones((32, 6)), ours)
        actions, theirs = model.predict(seen, theirs, deterministic=True)
        assert (probabilities.argmax(axis=1) == actions).all()
    np.testing.assert_allclose(ours[0].swapaxes(0, 1), theirs[0], atol=1e-5)


class Reversed(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_async(self, actions):
        self.venv.step_async(5 - actions)

    def step_wait(self):
        return self.venv.step_wait()


class Halved(VecEnvWrapper):
    def reset(self):
        return self.venv.reset() / 2

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations / 2, *rest


class Clipped(Halved):
    """It leaves the game's own observations alone, but not those of VecNormalize."""

    def reset(self):
        return self.venv.reset().clip(-1, 1)

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations.clip(-1, 1), *rest


class Blurred(gymnasium.Wrapper):
    """It hides one feature, and only after the first step."""

    def step(self, action):
        observation, *rest = self.env.step(action)
        observation[observation.argmax()] = 0
        return observation, *rest


class Stubborn(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(self.unwrapped.action_masks().argmax())


def wrapped(kind):
    return kind(gymnasium.make(IDS["ciao_ciao"]))


def reversed_alone():
    env = gymnasium.make(IDS["ciao_ciao"])
    return opinionated(gymnasium.wrappers.TransformAction(env, lambda a: 5 - a, env.action_space))


class Sharpened(MaskableActorCriticPolicy):
    def _get_action_dist_from_latent(self, latent_pi):
        return super()._get_action_dist_from_latent(2 * latent_pi)


def diverged():
    model = opinionated()
    nn.init.constant_(model.policy.action_net.bias, np.nan)
    return model


def rescaled():
    env = gymnasium.make(IDS["ciao_ciao"])
    return opinionated(gymnasium.wrappers.NormalizeObservation(env))


REFUSALS = {
    "DQNPolicy gives no probabilities": lambda: DQN(
        "MlpPolicy", make_vec_env("ciao_ciao", 1), buffer_size=1
    ),
    "a wrapper changes its actions": reversed_alone,
    "changes its actions": lambda: opinionated(Reversed(make_vec_env("ciao_ciao", 1))),
    "differ from those of its layers": lambda: opinionated(policy=Sharpened),
    "NaN": diverged,
    "a wrapper changes its observations": rescaled,
    "changes its observations": lambda: opinionated(Halved(make_vec_env("ciao_ciao", 4))),
    "its observations": lambda: opinionated(Clipped(VecNormalize(make_vec_env("ciao_ciao", 4)))),
    "only VecNormalize is kept": lambda: opinionated(wrapped(Blurred)),
    "a checkpoint cannot hold that": lambda: opinionated(wrapped(Stubborn)),
    "maps observations of shape": lambda: opinionated(
        VecFrameStack(make_vec_env("ciao_ciao", 1), 2)
    ),
    "trained on 3 players, not 2": lambda: opinionated(make_vec_env("ciao_ciao", 1, 3)),
    "export takes a model": lambda: "model.zip",
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_policy_that_cannot_be_exported_is_refused_with_the_reason(reason, path):
    path.write_bytes(b"the last export")
    with pytest.raises(InputError, match=reason):
        export(REFUSALS[reason](), path, game="ciao_ciao", num_players=2)
    assert path.read_bytes() == b"the last export"


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (gymnasium.wrappers.NormalizeObservation, "other bounds"),
        (lambda env: gymnasium.wrappers.TransformObservation(env, np.negative, None), "beyond"),
    ],
)
def test_a_loaded_model_that_was_trained_on_changed_observations_is_refused(path, wrap, cause):
    opinionated(wrap(gymnasium.make(IDS["ciao_ciao"]))).learn(1).save(path.with_suffix(".zip"))
    with pytest.raises(InputError, match=cause):
        export(MaskablePPO.load(path.with_suffix(".zip")), path, "ciao_ciao")
    assert not path.exists()


def test_a_wrapper_in_a_worker_process_is_seen(path):
    env = in_workers([partial(wrapped, Blurred)])
    try:
        with pytest.raises(InputError, match="changes its observations"):
            export(opinionated(env), path)
    finally:
        env.close()


class Scheduled(gymnasium.Wrapper):
    """It divides observations. No copy of it runs, because a generator cannot be copied."""

    def __init__(self, env):
        super().__init__(env)
        self.divisors = (step % 3 for step in range(10**9))

    def step(self, action):
        observation, *rest = self.env.step(action)
        return observation / max(next(self.divisors), 1), *rest


@pytest.mark.parametrize("vector", [DummyVecEnv, in_workers])
def test_a_wrapper_that_cannot_be_tried_is_refused_and_its_games_go_on(vector, path, caplog):
    env = vector([partial(wrapped, Scheduled)])
    try:
        with pytest.raises(InputError, match=r"cannot be checked.*load it with no environment"):
            export(model := opinionated(env), path)
        assert model.learn(1).num_timesteps == 64
    finally:
        env.close()
    assert not path.exists()
    assert vector is not DummyVecEnv or caplog.text.count("TypeError") == 1


class Configured(gymnasium.Wrapper):
    def __init__(self, env, mode):
        super().__init__(env)
        self.config = SimpleNamespace(inputs={"mode": mode, "lock": threading.Lock()})

    def step(self, action):
        observation, *rest = self.env.step(action)
        with self.config.inputs["lock"]:
            return observation / (2 if self.config.inputs["mode"] == "halve" else 1), *rest


def test_a_setting_that_is_kept_beside_a_lock_still_counts(path):
    export(model := opinionated(wrapped(partial(Configured, mode="keep"))), path)
    assert_same_probabilities(path, model)
    with pytest.raises(InputError, match="changes its observations"):
        export(opinionated(wrapped(partial(Configured, mode="halve"))), path)


class BySeat(VecEnvWrapper):
    """It shapes rewards by what only Gymnasium's environments put in their infos."""

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards + [info["seat"] for info in infos], dones, infos


@pytest.mark.parametrize("vector", [DummyVecEnv, in_workers])
def test_vector_wrappers_are_tried_around_the_kind_of_games_that_they_have(vector, path):
    env = vector([partial(wrapped, Monitor)] * 2)
    try:
        export(model := opinionated(BySeat(env)), path)
        assert_same_probabilities(path, model)
        for wrapper, fault in ((Halved, "observations"), (Reversed, "actions")):
            with pytest.raises(InputError, match=f"changes its {fault}"):
                export(opinionated(wrapper(env)), path)
    finally:
        env.close()


def test_naming_the_game_keeps_the_settings_that_it_was_trained_on(path):
    export(model := opinionated(make_vec_env("ciao_ciao", 4, **TINY)), path, "ciao_ciao")
    assert_same_probabilities(path, model, **TINY)
    with pytest.raises(InputError, match="it was trained on"):
        export(model, path, "ciao_ciao", planks=5)


class Noted(VecEnvWrapper):
    """It shapes rewards with noise, counts its steps, and writes to a file."""

    def __init__(self, venv, file):
        super().__init__(venv)
        self.file, self.steps = file, []

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        self.steps.append(self.file.write("a step\n"))
        return observations, rewards + np.random.normal(size=self.num_envs), dones, infos


@pytest.mark.filterwarnings("ignore:The environment is already")
def test_an_export_disturbs_neither_the_run_nor_its_statistics(path, tmp_path):
    def run(exports):
        with open(tmp_path / "notes", "w") as file:
            noted = Noted(VecMonitor(make_vec_env("ciao_ciao", 4), str(tmp_path)), file)
            model = opinionated(env := VecNormalize(noted)).learn(1)
            if exports:
                export(model, path)
            model.learn(1, reset_num_timesteps=False)
        env.close()
        lines = [(tmp_path / name).read_text().count("\n") for name in ("notes", "monitor.csv")]
        return lines, noted.steps, vars(env.obs_rms), model.policy.parameters_to_vector()

    np.testing.assert_equal(run(True), run(False))


class Residual(nn.Module):
    latent_dim_pi = latent_dim_vf = 82

    def __init__(self):
        super().__init__()
        self.policy_net = nn.Sequential(nn.Linear(82, 82), nn.Tanh())

    def forward_actor(self, features):
        return features + self.policy_net(features)


class OwnPolicy(MaskableActorCriticPolicy):
    def _build_mlp_extractor(self):
        self.mlp_extractor = Residual()


def test_a_policy_that_only_looks_like_a_perceptron_goes_as_a_graph(path):
    export(model := opinionated(policy=OwnPolicy), path)
    assert_same_probabilities(path, model)


def test_a_live_model_is_the_bot_that_its_export_is(path, tmp_path):
    model = opinionated(VecNormalize(make_vec_env("ciao_ciao", 4, **TINY))).learn(1)
    export(model, path)
    assert exploitability(model) == exploitability(path)
    assert match(model, "nash", games=200, seed=0) == match(path, "nash", games=200, seed=0)
    assert explain(model).exploitability == pytest.approx(exploitability(path))
    with pytest.raises(InputError, match="it was trained on"):
        exploitability(model, game="ciao_ciao", planks=5)
    with pytest.raises(InputError, match="changes its observations"):
        match(opinionated(Halved(make_vec_env("ciao_ciao", 4))), "random")
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="trained under VecNormalize"):
        exploitability(MaskablePPO.load(tmp_path / "model.zip"), **TINY)

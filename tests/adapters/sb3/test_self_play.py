from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

from ciaogiro.adapters.sb3 import SelfPlay, make_vec_env
from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability
from tests.adapters.helpers import IDS, TINY, random_play
from tests.adapters.sb3.test_export import Features, Halved
from tests.adapters.sb3.workers import in_workers

UPDATE = 64 * 8
KEY = "ciaogiro/exploitability"


class Rows(KVWriter, list):
    def write(self, key_values, key_excluded, step=0):
        self.append({"step": step, **key_values})


def tiny():
    return make_vec_env("ciao_ciao", 64, **TINY)


def logged(env, rate=0.01, **options):
    options = {"n_steps": 8, "n_epochs": 2, "ent_coef": 0.1, "seed": 0} | options
    size = options["n_steps"] * getattr(env, "num_envs", 1) // 2
    model = MaskablePPO("MlpPolicy", env, rate, batch_size=size, **options)
    model.set_logger(Logger(None, [rows := Rows()]))
    return model, rows


def play_of(bot):
    return load_bot(bot).probabilities(*random_play(**TINY))


class Generous(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, 2 * rewards + dones, dones, infos


@pytest.mark.parametrize(
    ("wrap", "policy"),
    [
        (VecNormalize, {}),
        (Generous, {}),
        (VecNormalize, {"features_extractor_class": Features}),
    ],
)
def test_it_learns_and_logs_the_true_games_figure_beside_the_losses(wrap, policy, tmp_path):
    model, rows = logged(wrap(tiny()), 0.003, policy_kwargs=policy)
    untrained, self_play = exploitability(model), SelfPlay(measure_every=20 * UPDATE)
    model.learn(40 * UPDATE, self_play)
    self_play.save(path := tmp_path / "bot.safetensors")
    first, _, last = [row for row in rows if KEY in row]
    assert first[KEY] == pytest.approx(untrained, abs=0.01) and last[KEY] < untrained / 2
    assert last["step"] == 40 * UPDATE and "train/value_loss" in last
    assert last[KEY] == pytest.approx(exploitability(path), abs=1e-4)
    assert last["ciaogiro/latest_exploitability"] == pytest.approx(exploitability(model))


def test_the_pool_and_the_average_go_on_across_calls_of_learn():
    (model, _), selves = logged(VecNormalize(tiny())), []
    self_play = SelfPlay(pool=2, pool_every=2, measure_every=None)
    model.learn(UPDATE, self_play)
    for _ in range(5):
        selves.append(play_of(model))
        model.learn(UPDATE, self_play, reset_num_timesteps=False)
    present, latest, earlier = map(play_of, model.env.get_attr("opponent", 0)[0])
    np.testing.assert_allclose(
        [present, latest, earlier], [selves[4], selves[3], selves[1]], 0, 1e-5
    )
    assert np.abs(selves[3] - selves[1]).max() > 0.01


def test_with_an_averaging_of_1_the_bot_has_the_mean_of_all_updates_weights():
    (model, _), self_play, biases = logged(tiny()), SelfPlay(averaging=1, measure_every=None), []
    for _ in range(3):
        biases.append(model.learn(UPDATE, self_play).policy.action_net.bias.detach().clone())
    np.testing.assert_allclose(self_play.bot.network.biases[-1], torch.stack(biases).mean(0), 1e-4)


def test_measuring_and_checking_do_not_change_what_is_learned():
    def learned(measure_every):
        model, _ = logged(VecNormalize(Generous(tiny())))
        return play_of(model.learn(4 * UPDATE, SelfPlay(measure_every=measure_every)))

    np.testing.assert_array_equal(learned(None), learned(1))


def test_a_loaded_model_goes_on_beside_an_evaluation_callback(tmp_path):
    self_play = SelfPlay()
    logged(tiny())[0].learn(2 * UPDATE, self_play).save(tmp_path / "model.zip")
    model = MaskablePPO.load(tmp_path / "model.zip", tiny())
    before, evaluation = play_of(model), MaskableEvalCallback(tiny(), eval_freq=4, verbose=0)
    model.learn(UPDATE, CallbackList([self_play, evaluation]), reset_num_timesteps=False)
    for opponent in model.env.get_attr("opponent", 0)[0]:
        np.testing.assert_allclose(play_of(opponent), before, atol=1e-6)
    assert evaluation.eval_env.get_attr("opponent", 0) == ["random"]
    assert np.isfinite(evaluation.best_mean_reward)


def test_the_pool_reaches_a_gymnasium_environment_under_its_wrappers():
    env = gymnasium.make(IDS["ciao_ciao"], **TINY)
    model, _ = logged(gymnasium.wrappers.TransformReward(env, np.sign), n_steps=32)
    model.learn(32, SelfPlay(measure_every=None))
    assert env.reset()[1]["opponents"] == ("a past self",)


@pytest.mark.parametrize(
    "game",
    [
        {"game": "giro_tactics", "num_players": 3},
        {"game": "ciao_ciao", "history": 2, "series": 2, **TINY},
    ],
)
def test_where_no_figure_is_exact_a_match_is_logged(game):
    model, rows = logged(make_vec_env(num_envs=16, **game))
    model.learn(1, SelfPlay())
    assert KEY not in rows[-1] and -1 < rows[-1]["ciaogiro/reward_against_heuristic"] < 0


@pytest.mark.filterwarnings("ignore:an action that the mask forbids")
def test_a_recurrent_model_plays_selves_that_remember():
    options = {"n_steps": 4, "n_epochs": 1, "policy_kwargs": {"lstm_hidden_size": 8}}
    model, self_play = RecurrentPPO("MlpLstmPolicy", tiny(), **options), SelfPlay()
    model.learn(512, self_play)
    assert all(bot.has_state for bot in (self_play.bot, *model.env.get_attr("opponent", 0)[0]))


def test_what_export_refuses_is_refused_before_any_learning():
    for model, cause in [
        (logged(Halved(tiny()))[0], "changes its observations"),
        (DQN("MlpPolicy", tiny(), buffer_size=64), "gives no probabilities"),
        (MaskablePPO("MlpPolicy", "CartPole-v1"), "needs an environment with opponents"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.learn(UPDATE, SelfPlay())
        assert model.num_timesteps == 0


@pytest.mark.parametrize(
    "given", [{"pool": -1}, {"pool_every": 0}, {"averaging": 0}, {"measure_every": 0.5}]
)
def test_a_bad_argument_is_named(given):
    with pytest.raises(InputError, match=f"{next(iter(given))} must be"):
        SelfPlay(**given)


def test_there_is_no_bot_before_learning():
    with pytest.raises(InputError, match="no bot yet"):
        exploitability(SelfPlay().bot)


def test_the_bot_keeps_its_history_after_the_workers_are_closed():
    game = partial(gymnasium.make, "ciaogiro.adapters:CiaoCiao-v0", history=2)
    env, self_play = in_workers([game]), SelfPlay(measure_every=None)
    try:
        MaskablePPO("MlpPolicy", env, n_steps=64).learn(1, self_play)
    finally:
        env.close()
    assert self_play.bot.history == 2

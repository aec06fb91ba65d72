import copy
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from ciaogiro.adapters.sb3 import make_vec_env
from ciaogiro.envs import InputError
from tests.adapters.helpers import (
    ACCEPT,
    ANNOUNCE_1,
    ANNOUNCE_4,
    IDS,
    always,
    first_legal,
    legal_actions,
)

pytestmark = pytest.mark.filterwarnings("error:an action that the mask forbids")


def steps(env, count):
    rng = np.random.default_rng(0)
    yield env.reset()
    for _ in range(count):
        observations, rewards, dones, infos = env.step(legal_actions(get_action_masks(env), rng))
        for info in infos:
            info.get("episode", {}).pop("t", None)
        yield observations, rewards, dones, infos


@pytest.mark.parametrize(
    ("game", "settings"), [("ciao_ciao", {}), ("giro", {"max_turns": 40}), ("giro_tactics", {})]
)
def test_each_row_reports_what_sb3s_own_vec_env_does_over_the_single_environment(game, settings):
    options = {"num_players": 3, "opponent": first_legal, "seat": 1, **settings}
    ours = make_vec_env(game, 1, seed=4, **options)
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make(IDS[game], **options))])
    theirs.seed(4)
    got, expected = list(steps(ours, 150)), list(steps(theirs, 150))
    infos = [step[3][0] for step in expected[1:]]
    for info in infos:
        del info["action_mask"], info["seat"]
    np.testing.assert_equal(got, expected)
    assert sum("terminal_observation" in info and "episode" in info for info in infos) >= 3
    assert any(info["TimeLimit.truncated"] for info in infos) == (game == "giro")


def test_no_later_step_writes_over_what_was_returned():
    env = make_vec_env("ciao_ciao", 8, seed=0)
    pairs = [((s, m), copy.deepcopy((s, m))) for s in steps(env, 40) for m in [env.action_masks()]]
    np.testing.assert_equal(*zip(*pairs, strict=True))


def test_a_seed_repeats_the_games_once_and_each_environment_has_its_own():
    env = make_vec_env("ciao_ciao", 8, opponent=["random", "heuristic"], seed=1)
    first, second = list(steps(env, 8)), list(steps(env, 8))
    assert len(env.seed(1)) == 8
    np.testing.assert_equal(list(steps(env, 8)), first)
    assert (first[-1][0] != second[-1][0]).any()
    assert len(np.unique(first[-1][0], axis=0)) == 8


def test_attributes_and_methods_answer_for_each_environment():
    env = make_vec_env("ciao_ciao", 16, seed=0)
    env.reset()
    masks = get_action_masks(env)
    assert is_masking_supported(env) and not env.has_attr("nonsense")
    assert masks[:, ANNOUNCE_1].tolist() == [seat == 0 for seat in env.get_attr("seat")]
    np.testing.assert_equal(env.env_method("action_masks", indices=[5, 2]), list(masks[[5, 2]]))
    np.testing.assert_equal([method() for method in env.get_attr("action_masks")], list(masks))
    assert env.get_attr("render_mode", 3) == [None]
    assert env.env_is_wrapped(Monitor, [0, 1]) == [False, False]
    env.set_attr("label", "mine", [1])
    assert env.get_attr("label", 1) == ["mine"]
    for ask in partial(env.get_attr, "label", 0), partial(env.env_method, "nonsense"):
        with pytest.raises(AttributeError):
            ask()


def test_what_a_batch_cannot_change_is_refused():
    env = make_vec_env("ciao_ciao", 2)
    with pytest.raises(InputError, match="seat cannot be set"):
        env.set_attr("seat", 1)
    with pytest.raises(InputError, match="all environments share"):
        env.set_attr("opponent", "heuristic", 0)
    with pytest.raises(InputError, match="needs a single environment"):
        env.set_options({"dice": [1]})


@pytest.mark.parametrize("count", [0, 2.0, "2", 10**9])
def test_a_bad_number_of_environments_is_refused(count):
    with pytest.raises(InputError, match="num_envs"):
        make_vec_env("ciao_ciao", count)


def test_setting_the_opponent_changes_the_games_under_way():
    env = make_vec_env("ciao_ciao", 4, opponent=always(ANNOUNCE_1, ACCEPT), seat=0)
    env.reset()
    env.set_attr("opponent", always(ANNOUNCE_4, ACCEPT))
    observations = env.step(np.full(4, ANNOUNCE_1))[0]
    assert observations[:, env.observation_slices["claim"]].tolist() == [[0, 0, 0, 1]] * 4


def test_maskable_ppo_learns_under_vec_normalize_with_its_evaluation_callback(tmp_path):
    log = tmp_path / "monitor.csv"
    env = VecNormalize(VecMonitor(make_vec_env("ciao_ciao", 128), str(log)))
    test = VecNormalize(VecMonitor(make_vec_env("ciao_ciao", 100, seed=1)), training=False)
    callback = MaskableEvalCallback(
        test, n_eval_episodes=200, eval_freq=64, log_path=str(tmp_path), verbose=0
    )
    model = MaskablePPO("MlpPolicy", env, 2e-3, n_steps=16, batch_size=512, n_epochs=4, seed=0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.learn(128 * 128, callback)
    env.close()
    assert np.load(tmp_path / "evaluations.npz")["results"].shape == (2, 200)
    assert callback.best_mean_reward > 0.5
    logged = np.loadtxt(log, delimiter=",", skiprows=2)
    assert set(logged[:, 0]) <= {-1, 0, 1} and len(logged) > 300


@pytest.mark.parametrize(
    "algorithm", [partial(PPO, n_steps=16, n_epochs=1), partial(DQN, buffer_size=256)]
)
def test_a_learner_without_masks_runs_and_is_told_what_to_use(algorithm):
    model = algorithm("MlpPolicy", make_vec_env("ciao_ciao", 8), seed=0)
    with pytest.warns(UserWarning, match="MaskablePPO"):
        model.learn(128)
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1}


def test_masks_come_through_a_subprocess_worker():
    env = SubprocVecEnv([partial(gymnasium.make, IDS["ciao_ciao"])], "spawn")
    try:
        model = MaskablePPO("MlpPolicy", VecMonitor(env), n_steps=128, n_epochs=1, seed=0)
        model.learn(128)
    finally:
        env.close()
    assert min(episode["l"] for episode in model.ep_info_buffer) > 4

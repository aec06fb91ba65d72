import copy
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NumpyToTorch, RecordEpisodeStatistics
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from ciaogiro.envs import InputError, make
from ciaogiro.evaluation import match
from tests.adapters.helpers import (
    ACCEPT,
    ANNOUNCE_1,
    ANNOUNCE_4,
    CHALLENGE,
    IDS,
    TINY,
    always,
    first_legal,
    legal_actions,
)
from tests.core.test_pickles import through_public_names
from tests.formats.write_pickles import go_on

CIAO = IDS["ciao_ciao"]


def play(env, seed):
    observation, info = env.reset(seed=seed)
    seen, rng = [observation.tolist()], np.random.default_rng(0)
    while True:
        observation, reward, *ended, info = env.step(legal_actions(info["action_mask"], rng))
        seen.append((observation.tolist(), reward))
        if any(ended):
            return seen


def first_rewards(envs, seed=0):
    """Each environment's first reward under random play, so that short games count no more."""
    _, info = envs.reset(seed=seed)
    rng, results = np.random.default_rng(seed), np.full(envs.num_envs, np.nan)
    while np.isnan(results).any():
        _, rewards, terminated, truncated, info = envs.step(legal_actions(info["action_mask"], rng))
        new = (terminated | truncated) & np.isnan(results)
        results[new] = rewards[new]
    return results


@pytest.mark.parametrize("check", [check_env, sb3_check_env], ids=["gymnasium", "sb3"])
@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("game", IDS)
def test_check_env_passes_with_no_warning_of_its_own(game, players, check):
    env = gymnasium.make(IDS[game], num_players=players, opponent="heuristic").unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "an action that the mask forbids")
        check(env)


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize("seat", range(3))
@pytest.mark.parametrize("game", IDS)
def test_the_learner_sees_and_earns_what_its_seat_does_in_the_aec_game(game, seat, vector):
    options = {"num_players": 3, "opponent": first_legal, "seat": seat}
    if vector:
        env = gymnasium.make_vec(IDS[game], 1, **options)
    else:
        env = gymnasium.make(IDS[game], **options)
    aec, agent, rng = make(game, 3), f"player_{seat}", np.random.default_rng(seat)
    aec.reset(seed=seat)
    observation, info = env.reset(seed=seat)
    reward, ended = 0, [False, False]
    while not aec.terminations[agent]:
        seen = aec.observe(aec.agent_selection)
        action = seen["action_mask"].argmax()
        if aec.agent_selection == agent:
            assert (reward, *ended) == (0, False, False)
            np.testing.assert_array_equal(observation.ravel(), seen["observation"])
            np.testing.assert_array_equal(info["action_mask"].ravel(), seen["action_mask"])
            np.testing.assert_array_equal(env.unwrapped.action_masks(), info["action_mask"])
            action = legal_actions(seen["action_mask"], rng)
            observation, reward, *ended, info = env.step([action] if vector else action)
        aec.step(action)
    assert (reward, *ended) == (pytest.approx(aec.rewards[agent]), True, False)
    np.testing.assert_array_equal(observation.ravel(), aec.observe(agent)["observation"])


def test_an_opponent_can_be_named_as_module_and_function():
    named = gymnasium.make(CIAO, opponent="tests.adapters.helpers:first_legal")
    assert play(named, 0) == play(gymnasium.make(CIAO, opponent=first_legal), 0)
    assert play(named, 0) != play(gymnasium.make(CIAO), 0)


def test_the_shipped_best_bot_is_an_opponent():
    assert first_rewards(gymnasium.make_vec(CIAO, 200, opponent="best")).mean() < -0.5


def test_the_mean_reward_is_that_of_a_match():
    rewards = first_rewards(gymnasium.make_vec(CIAO, 4000, num_players=3, opponent="heuristic"))
    expected = match("random", "heuristic", games=6000, num_players=3).mean_reward
    assert rewards.mean() == pytest.approx(expected, abs=0.02)


def test_the_seat_is_drawn_for_each_game():
    env = gymnasium.make(CIAO, num_players=3)
    env.reset(seed=0)
    counts = np.bincount([env.reset()[1]["seat"] for _ in range(300)])
    assert counts.tolist() == pytest.approx([100] * 3, abs=30)


def test_a_seed_repeats_the_game_and_no_seed_goes_on():
    env, twin = (gymnasium.make(CIAO, opponent=["random", "heuristic"]) for _ in range(2))
    first, second = play(env, np.int32(3)), play(env, None)
    assert first != second
    assert [play(twin, 3), play(twin, None)] == [first, second]


@pytest.mark.parametrize("clone", [copy.deepcopy, through_public_names])
@pytest.mark.parametrize("opponent", ["heuristic", ["crowd", "random"]])
def test_a_copy_goes_on_identically(clone, opponent):
    options = {"opponent": opponent, "series": 2, "history": 1, "planks": 3}
    env, envs = gymnasium.make(CIAO, **options), gymnasium.make_vec(CIAO, 3, **options)
    assert play(clone(env), 0) == play(env, 0)
    np.testing.assert_equal(clone(envs).reset(seed=0), envs.reset(seed=0))
    for kind, thing in ("gymnasium", env), ("vector", envs):
        env.reset()
        go_on(kind, thing)
        assert go_on(kind, clone(thing)) == go_on(kind, thing)


def test_a_spec_that_a_release_stored_still_makes_the_environment():
    spec = gymnasium.make(CIAO).spec
    assert "._" not in spec.entry_point
    stored = EnvSpec.from_json(spec.to_json().replace("adapters:", "adapters._gymnasium:"))
    assert play(gymnasium.make(stored), 0) == play(gymnasium.make(spec), 0)


def test_a_bot_from_the_pool_keeps_its_seat_for_a_game():
    pool = [always(ANNOUNCE_1, ACCEPT), always(ANNOUNCE_4, ACCEPT)]
    envs = gymnasium.make_vec(CIAO, 200, opponent=pool, seat=1, planks=40)
    observations, info = envs.reset(seed=0)
    claims = []
    for _ in range(6):
        if info["action_mask"][0, ACCEPT]:
            claims.append(observations[:, envs.observation_slices["claim"]].argmax(axis=1) + 1)
        observations, *_, info = envs.step(info["action_mask"].argmax(axis=1))
    assert len(claims) == 3 and (claims == claims[0]).all()
    assert set(claims[0]) == {1, 4} and 70 < (claims[0] == 1).sum() < 130


def test_the_opponents_of_all_environments_are_asked_together():
    asked = []

    def bot(observations, masks):
        asked.append(len(masks))
        return first_legal(observations, masks)

    gymnasium.make_vec(CIAO, 100, opponent=bot, seat=1).reset(seed=0)
    assert asked == [100]


def test_the_learner_cannot_tell_a_bluff_from_the_truth():
    env = gymnasium.make(CIAO, opponent=always(ANNOUNCE_4, ACCEPT), seat=1, render_mode="ansi")
    seen = [(env.reset(seed=0, options={"dice": [die]}), env.render()) for die in (0, 4)]
    np.testing.assert_equal(*seen)


def test_a_game_that_ends_before_the_first_move_is_paid_on_the_first_step():
    # Seat 1 catches a bluff of 4 or is thrown off by a true one, so seat 2 is never asked.
    bot = always(ANNOUNCE_4, CHALLENGE)
    env = gymnasium.make(CIAO, num_players=3, seat=2, opponent=bot, **TINY)
    _, info = env.reset(seed=0)
    assert info["action_mask"].all()
    assert env.step(ACCEPT)[1:4] == (-0.5, True, False)


@pytest.mark.parametrize(
    ("game", "options", "forbidden", "loss"),
    [
        ("ciao_ciao", {}, ACCEPT, -1),
        ("ciao_ciao", {"num_players": 3}, ACCEPT, -0.5),
        ("giro", {"reward": "money", "max_turns": 50}, 1, -60),
    ],
)
def test_a_forbidden_action_forfeits_and_warns_once(game, options, forbidden, loss):
    env = gymnasium.make(IDS[game], seat=0, **options).unwrapped
    with pytest.warns(UserWarning, match="MaskablePPO") as caught:
        for seed in range(2):
            env.reset(seed=seed)
            assert env.step(forbidden)[1:4] == (loss, True, False)
    assert len(caught) == 1
    with pytest.raises(InputError, match="call reset"):
        env.step(0)


def test_a_race_that_is_called_off_is_a_truncation():
    env = gymnasium.make(IDS["giro"], seat=0, max_turns=2)
    env.reset(seed=0)
    assert env.step(0)[1:4] == (0, False, True)


@pytest.mark.parametrize("action", [1.0, "1", None, True, -1, 6, [1, 2]])
def test_what_is_no_action_is_refused_and_changes_nothing(action):
    env, twin = (gymnasium.make(CIAO, seat=0).unwrapped for _ in range(2))
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(InputError, match="the action must be"):
        env.step(action)
    np.testing.assert_equal(env.step(np.array(1, np.uint8)), twin.step(1))


@pytest.mark.parametrize("make_env", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seat": 2}, "seat must be a whole number from 0 to 1"),
        ({"opponent": []}, "empty list"),
        ({"opponent": "randon"}, "Did you mean 'random'"),
        ({"plank": 3}, "Did you mean 'planks'"),
        ({"opponent": "best", "planks": 3}, "planks=8, not planks=3"),
    ],
)
def test_a_bad_argument_is_named(make_env, options, cause):
    with pytest.raises(InputError, match=cause):
        make_env(CIAO, **options)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_behaves_as_gymnasiums_own_vector_environment(mode):
    options = {"opponent": first_legal, "seat": 1, **TINY}
    ours = gymnasium.make_vec(CIAO, 1, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(CIAO, 1, "sync", {"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] is mode
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    endings, rng = 0, np.random.default_rng(0)
    for _ in range(40):
        actions = legal_actions(ours.action_masks(), rng)
        step = ours.step(actions)
        np.testing.assert_equal(listed(step), listed(theirs.step(actions)))
        endings += step[2][0]
        if step[2][0] and mode is AutoresetMode.DISABLED:
            again = [envs.reset(options={"reset_mask": step[2]}) for envs in (ours, theirs)]
            np.testing.assert_equal(*again)
    assert endings > 5


def listed(step):
    """NumPy cannot compare arrays of arrays."""
    return [*step[:4], {k: list(v) if k == "final_obs" else v for k, v in step[4].items()}]


def test_the_action_after_an_ending_is_ignored():
    envs = gymnasium.make_vec(CIAO, 3, opponent=always(ANNOUNCE_1, ACCEPT), seat=0, **TINY)
    envs.reset(seed=0)
    assert envs.step([ANNOUNCE_4, ANNOUNCE_1, ANNOUNCE_4])[2].tolist() == [True, False, True]
    _, rewards, terminated, _, info = envs.step([99, ACCEPT, CHALLENGE])
    assert not rewards.any() and not terminated.any()
    assert info["action_mask"][:, ANNOUNCE_1].all()


def test_without_autoreset_only_the_chosen_environments_restart():
    bot = always(ANNOUNCE_1, ACCEPT)
    envs = gymnasium.make_vec(CIAO, 2, opponent=bot, seat=0, autoreset_mode="Disabled", **TINY)
    envs.reset(seed=0)
    before, _, ended, *_ = envs.step([ANNOUNCE_1, ANNOUNCE_4])
    with pytest.raises(InputError, match="environment 1 is over"):
        envs.step([ACCEPT, ACCEPT])
    after, _ = envs.reset(options={"reset_mask": ended})
    assert (before == after).all(axis=1).tolist() == [True, False]


def test_vector_results_are_fresh_and_in_their_space_and_environments_differ():
    envs = RecordEpisodeStatistics(gymnasium.make_vec(IDS["giro_tactics"], 16, num_players=3))
    results, rng = [envs.reset(seed=0)], np.random.default_rng(0)
    copies = copy.deepcopy(results)
    for _ in range(60):
        results.append(envs.step(legal_actions(results[-1][-1]["action_mask"], rng)))
        copies.append(copy.deepcopy(results[-1]))
        assert results[-1][0] in envs.observation_space
    np.testing.assert_equal(results, copies)
    assert len(np.unique(results[5][0], axis=0)) == 16
    assert set(envs.return_queue) == {1, -0.5}


def test_a_vector_environment_refuses_what_it_cannot_do():
    envs = gymnasium.make_vec(CIAO, 2)
    with pytest.raises(InputError, match="call reset"):
        envs.step([0, 0])
    with pytest.raises(InputError, match="needs a single environment"):
        envs.reset(options={"dice": [1]})
    with pytest.raises(InputError, match="Did you mean 'position'"):
        envs.reset(options={"positions": [1, 0]})
    envs.reset(seed=0)
    for actions, cause in (
        ([0], "2 integers"),
        ([0.0, 1.0], "2 integers"),
        ([0, 6], "environment 1"),
    ):
        with pytest.raises(InputError, match=cause):
            envs.step(actions)
    with pytest.raises(InputError, match="sync"):
        gymnasium.make_vec(CIAO, 2, render_mode="ansi")


def test_an_unknown_keyword_is_also_the_type_error_that_libraries_probe_for():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make(CIAO, frameskip=1)


def test_without_the_opponents_names_all_converts_to_tensors():
    one = gymnasium.wrappers.NumpyToTorch(gymnasium.make(CIAO, opponent_names=False))
    many = NumpyToTorch(gymnasium.make_vec(CIAO, 3, opponent_names=False, **TINY))
    for env in (one, many):
        _, info = env.reset(seed=0)
        for _ in range(1 if env is one else 9):
            observations, *_, info = env.step(info["action_mask"].argmax(-1))
        assert torch.is_tensor(observations) and "opponents" not in info

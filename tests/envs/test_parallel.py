import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from ciaogiro.envs import InputError, make, make_parallel
from tests.adapters.helpers import ACCEPT, ANNOUNCE_4, IDS, legal_actions
from tests.core.test_pickles import through_public_names

WAIT = 6


@pytest.mark.filterwarnings("ignore:an action that the mask forbids")
@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("game", IDS)
def test_pettingzoos_own_tests_pass(game, flat):
    parallel_api_test(make_parallel(game, 3, flat=flat), 200)
    parallel_seed_test(lambda: make_parallel(game, flat=flat), 100)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("ciao_ciao", {"num_players": 4, "history": 2}),
        ("giro", {"max_turns": 9}),
        ("giro_tactics", {"num_players": 3, "reward": "money"}),
    ],
)
def test_a_seed_gives_the_games_of_the_aec_environment_whatever_the_others_send(game, options):
    env, aec, rng = make_parallel(game, **options), make(game, **options), np.random.default_rng(0)
    for seed in (5, None):
        observations, _ = env.reset(seed=seed)
        aec.reset(seed=seed)
        while env.agents:
            mover = aec.agent_selection
            for agent, seen in observations.items():
                own = aec.observe(agent)
                assert seen in env.observation_space(agent)
                assert seen["observation"].tolist() == own["observation"].tolist()
                assert seen["action_mask"].tolist() == [*own["action_mask"], agent != mover]
            assert env.state().tolist() == aec.state().tolist()
            action = legal_actions(observations[mover]["action_mask"], rng)
            observations, *outcome, _ = env.step(dict.fromkeys(env.agents, "?") | {mover: action})
            aec.step(action)
            assert outcome == [aec.rewards, aec.terminations, aec.truncations]
        assert all(aec.terminations.values()) or all(aec.truncations.values())
        assert all(seen["action_mask"][-1] for seen in observations.values())


def test_flat_observations_have_their_masks_in_the_infos():
    nested, _ = make_parallel("ciao_ciao").reset(seed=0)
    flat, infos = make_parallel("ciao_ciao", flat=True).reset(seed=0)
    joined = {a: {"observation": flat[a], "action_mask": infos[a]["action_mask"]} for a in flat}
    np.testing.assert_equal(joined, nested)


def test_another_seat_cannot_tell_a_bluff_from_the_truth():
    def seen(die):
        env = make_parallel("ciao_ciao", render_mode="ansi", flat=True)
        env.reset(options={"dice": [die]})
        parts = [part["player_1"] for part in env.step({"player_0": ANNOUNCE_4})]
        return parts, env.view("player_1"), env.render()

    np.testing.assert_equal(seen(0), seen(4))


def test_the_movers_illegal_action_forfeits_and_warns_once():
    env = make_parallel("ciao_ciao", 3)
    with pytest.warns(UserWarning, match="forfeits") as caught:
        for action in (ACCEPT, WAIT):
            assert not any(info["forfeit"] for info in env.reset()[1].values())
            _, rewards, terminated, truncated, infos = env.step({"player_0": action})
            assert [info["forfeit"] for info in infos.values()] == [True, False, False]
            assert list(rewards.values()) == [-0.5, 0.25, 0.25] and not env.agents
            assert all(terminated.values()) and not any(truncated.values())
    assert len(caught) == 1
    with pytest.raises(InputError, match="call reset"):
        env.step({"player_0": 0})
    env.reset()
    assert env.step({"player_0": 0})[4]["player_0"]["forfeit"] is False


@pytest.mark.parametrize("actions", [{"player_0": 1.0}, {"player_0": 7}, {"player_1": 0}, [0, 6]])
def test_what_is_no_action_is_refused_and_changes_nothing(actions):
    env = make_parallel("ciao_ciao")
    env.reset(seed=0)
    twin = through_public_names(env)
    with pytest.raises(InputError, match="player_0"):
        env.step(actions)
    np.testing.assert_equal(env.step({"player_0": np.array(1)}), twin.step({"player_0": 1}))


def test_pettingzoos_registry_has_it():
    assert pettingzoo.make("parallel", "ciaogiro/giro-v0").action_names[-1] == "wait"

"""Seeded random settings, boards, start positions and actions."""

import json

import numpy as np
import pytest

from ciaogiro.envs import InputError, make, make_batch

from .games import EVERY_TABLE, is_over, random_action, random_actions, random_settings


def random_position(game, players, settings, rng):
    """Often one that the game refuses."""

    def numbers(high):
        return rng.integers(0, high + 1, players).tolist()

    position = {"to_act": int(rng.integers(players))}
    if game != "ciao_ciao":
        return position | {"positions": numbers(settings["finish"]), "waits": numbers(1)}
    owners = [[None, *range(players)][i] for i in rng.integers(players + 1, size=rng.integers(4))]
    pawns = numbers(settings["pawns"])
    positions = np.minimum(numbers(settings["planks"]), np.multiply(pawns, 99)).tolist()
    return position | {"positions": positions, "pawns": pawns, "podium": owners}


@pytest.mark.parametrize(("game", "players"), EVERY_TABLE)
def test_any_accepted_start_plays_to_an_end_within_the_spaces(game, players):
    rng, played = np.random.default_rng(players), 0
    while played < 25:
        settings = random_settings(game, rng)
        env = make(game, players, "ansi", **settings)
        try:
            env.reset(
                seed=played, options={"position": random_position(game, players, settings, rng)}
            )
        except InputError:
            continue
        played += 1
        for _ in range(2000):
            agent = env.agents[rng.integers(players)]
            assert env.observe(agent) in env.observation_space(agent)
            assert env.state() in env.state_space
            if is_over(env):
                break
            env.step(random_action(env, rng))
        assert is_over(env)
        assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)
        assert json.loads(json.dumps(env.view(agent))) == env.view(agent)
        assert all(agent in env.render() for agent in env.agents)


@pytest.mark.parametrize(("game", "players"), EVERY_TABLE)
def test_an_observation_can_be_turned_back_into_its_state(game, players):
    rng = np.random.default_rng(players)
    for seed in range(10):
        batch = make_batch(game, 16, players, seed, **random_settings(game, rng))
        step = batch.reset()
        for _ in range(40):
            observations, masks = batch._game.observe_states(
                batch._game.recall_states(step.observation)
            )
            assert np.array_equal(observations, step.observation)
            assert np.array_equal(masks, step.action_mask)
            step = batch.step(random_actions(step, rng))

"""The peers' environments, each as work for `rate` to time, with its observation size."""

# Only `make bench` installs the peers.
# pyright: reportMissingImports=false

import math
import random
import time
from typing import Any

import numpy as np
from paths import Work, aec, legal_actions, timed

Peer = tuple[Work, int]


def pgx_batch(env: Any, num_envs: int) -> Peer:
    """`jit` and `vmap` with auto-reset, replaying recorded actions on keys that are made before."""
    import jax
    from pgx.experimental import auto_reset

    rng = np.random.default_rng(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    keys = [jax.random.split(jax.random.PRNGKey(n), num_envs) for n in range(65)]
    state = start = jax.jit(jax.vmap(env.init))(keys.pop())
    recorded = []
    for key in keys:
        recorded.append(
            (jax.numpy.asarray(legal_actions(np.asarray(state.legal_action_mask), rng)), key)
        )
        state = step(state, *recorded[-1])

    def work() -> int:
        state = start
        for actions, key in recorded:
            state = step(state, actions, key)
        jax.block_until_ready(state)
        return len(recorded) * num_envs

    return timed(work), math.prod(env.observation_shape)


def envpool_batch(name: str, num_envs: int) -> Peer:
    """Its C++ game on one thread. Its own auto-reset takes a step, which is not counted."""
    import envpool

    env: Any = envpool.make_gymnasium(name, num_envs=num_envs, num_threads=1)
    rng, (observations, info) = np.random.default_rng(0), env.reset()
    over = np.zeros(num_envs, np.bool_)

    def work() -> tuple[int, float]:
        actions, began = legal_actions(info["legal_action_mask"], rng), time.perf_counter()
        _, _, terminated, _, after = env.step(actions)
        spent, decisions = time.perf_counter() - began, int(np.count_nonzero(~over))
        info.update(after)
        over[:] = terminated
        return decisions, spent

    return work, observations[0].size


def pettingzoo_loop(game: str) -> Peer:
    import pettingzoo

    env: Any = pettingzoo.make("aec", game)
    space = env.observation_space(env.possible_agents[0])["observation"]
    return aec(env), math.prod(space.shape)


def openspiel_loop(name: str) -> Peer:
    """The observation and the mask come as the lists that OpenSpiel gives, not made into arrays."""
    import pyspiel

    game, chance = pyspiel.load_game(name), random.Random(0)

    def work() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(chance.choice(state.legal_actions()))  # The dice are fair.
            else:
                state.observation_tensor()
                state.legal_actions_mask()
                state.apply_action(chance.choice(state.legal_actions()))
                decisions += 1
        state.returns()
        return decisions

    return timed(work), game.observation_tensor_size()


def maskable_ppo(env: Any, config: dict[str, Any]) -> Work:
    """One rollout and its update, with the network and the batches of our PPO's `config`."""
    from sb3_contrib import MaskablePPO
    from torch import nn

    activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "silu": nn.SiLU}[config["activation"]]
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=config["rollout"],
        batch_size=config["minibatch"],
        n_epochs=config["epochs"],
        policy_kwargs={"net_arch": config["hidden"], "activation_fn": activation},
        device="cpu",
    )

    def work() -> int:
        before = model.num_timesteps
        model.learn(1, reset_num_timesteps=False)
        return model.num_timesteps - before

    return timed(work)

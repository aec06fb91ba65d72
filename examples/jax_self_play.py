"""JAX: PPO in self-play as a learner for the benchmark, with the game inside its compiled program.

python examples/jax_self_play.py [--seeds N] [--steps S]
Or, from this folder: ciaogiro compare jax_self_play:jax_ppo
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ciaogiro.adapters.jax import Env
from ciaogiro.training import Task, compare

NUM_ENVS, ROLLOUT, MINIBATCHES, HIDDEN = 256, 16, 4, (64, 64)
CLIP, LAMBDA = 0.2, 0.7

Layers = list[tuple[Array, Array]]
Nets = dict[str, Layers]
Learner = tuple[Nets, Nets]  # The networks, and the mean squares of their gradients.
Seen = dict[str, Array]


def new_layers(env: Env, key: Array, outputs: int) -> Layers:
    sizes = list(pairwise([*env.observation_shape, *HIDDEN, outputs]))
    scales = [(2 / inputs) ** 0.5 for inputs, _ in sizes[:-1]] + [0.01]
    return [
        (scale * jax.random.normal(own, (rows, columns)), jnp.zeros(rows))
        for own, scale, (columns, rows) in zip(
            jax.random.split(key, len(sizes)), scales, sizes, strict=True
        )
    ]


def forward(layers: Layers, x: Array) -> Array:
    for weight, bias in layers[:-1]:
        x = jax.nn.relu(x @ weight.T + bias)
    return x @ layers[-1][0].T + layers[-1][1]


def predict(nets: Nets, observation: Array, mask: Array) -> tuple[Array, Array]:
    """The log-probability of each action, and the value for the seat to act."""
    logits = jnp.where(mask, forward(nets["policy"], observation), -1e9)
    return jax.nn.log_softmax(logits), forward(nets["value"], observation)[..., 0]


def play(env: Env, nets: Nets, state: Any, key: Array) -> tuple[Any, Seen]:
    """One decision in every environment. A game that ends is replaced by a new one."""
    choice, dice, restart = jax.random.split(key, 3)
    log_probs, value = predict(nets, state.observation, state.legal_action_mask)
    action = jax.nn.one_hot(jax.random.categorical(choice, log_probs), env.num_actions)
    after = jax.vmap(env.step)(state, action.argmax(axis=1), jax.random.split(dice, NUM_ENVS))
    fresh = jax.vmap(env.init)(jax.random.split(restart, NUM_ENVS))
    seen = {
        "observation": state.observation,
        "mask": state.legal_action_mask,
        "seat": state.current_player,
        "action": action,
        "log_prob": (log_probs * action).sum(axis=1),
        "value": value,
        "rewards": after.rewards,
        "ended": after.terminated,
    }
    return jax.tree.map(partial(jax.vmap(jnp.where), after.terminated), fresh, after), seen


def look_back(returns: Array, seen: Seen) -> tuple[Array, Array]:
    """Each seat's lambda-return. It uses that seat's own values, as each sees its own die."""
    returns = jnp.where(seen["ended"][:, None], seen["rewards"], returns)
    is_own = jnp.arange(returns.shape[1]) == seen["seat"][:, None]
    target = (returns * is_own).sum(axis=1)
    blended = LAMBDA * target + (1 - LAMBDA) * seen["value"]
    return jnp.where(is_own, blended[:, None], returns), target


def loss(nets: Nets, seen: Seen, entropy_weight: Array) -> Array:
    log_probs, value = predict(nets, seen["observation"], seen["mask"])
    ratio = jnp.exp((log_probs * seen["action"]).sum(axis=-1) - seen["log_prob"])
    advantage = seen["target"] - seen["value"]
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=-1)
    return ((value - seen["target"]) ** 2 / 2 - gain - entropy_weight * entropy).mean()


def learn(rate: Array, entropy: Array, learner: Learner, seen: Seen) -> tuple[Learner, None]:
    """One step of RMSprop on a minibatch."""
    nets, squares = learner
    gradient = jax.grad(loss)(nets, seen, entropy)
    squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g**2, squares, gradient)
    nets = jax.tree.map(lambda w, g, s: w - rate * g / (s**0.5 + 1e-8), nets, gradient, squares)
    return (nets, squares), None


@partial(jax.jit, static_argnums=0)
def iterate(env: Env, learner: Learner, state: Any, key: Array, rate: Any, entropy: Any) -> Any:
    """A rollout and its updates."""
    key, own = jax.random.split(key)
    keys = jax.random.split(own, ROLLOUT)
    state, seen = jax.lax.scan(partial(play, env, learner[0]), state, keys)
    value = predict(learner[0], state.observation, state.legal_action_mask)[1]
    is_own = jnp.arange(env.num_players) == state.current_player[:, None]
    last = jnp.where(is_own, 1, -1 / (env.num_players - 1)) * value[:, None]
    seen["target"] = jax.lax.scan(look_back, last, seen, reverse=True)[1]
    minibatches = jax.tree.map(lambda x: x.reshape(MINIBATCHES, -1, *x.shape[2:]), seen)
    return jax.lax.scan(partial(learn, rate, entropy), learner, minibatches)[0], state, key


def jax_ppo(
    task: Task, learning_rate: float = 3e-3, entropy: float = 0.2, final_entropy: float = 0.04
) -> Iterator[Layers]:
    """Without the entropy bonus, self-play circles round the equilibrium."""
    env = task.make_jax()
    policy, value, start, key = jax.random.split(jax.random.key(task.seed), 4)
    nets = {"policy": new_layers(env, policy, env.num_actions), "value": new_layers(env, value, 1)}
    learner = nets, jax.tree.map(jnp.zeros_like, nets)
    state = jax.vmap(env.init)(jax.random.split(start, NUM_ENVS))
    while True:
        yield learner[0]["policy"]
        done = task.progress
        rate = learning_rate * min(20 * done, 1 - done)
        bonus = entropy * (final_entropy / entropy) ** done
        task.count(NUM_ENVS * ROLLOUT)
        # JAX returns before it has finished. Waiting keeps its work apart from the measuring.
        learner, state, key = jax.block_until_ready(iterate(env, learner, state, key, rate, bonus))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--steps", type=int, help="decisions for each seed. Default: the task's")
    args = parser.parse_args()
    found = compare(jax_ppo, "runs/jax", seeds=args.seeds, steps=args.steps, workers=1)
    [result] = found["results"]
    print(f"Trained {args.seeds} seeds for {result['steps']:,} steps each.")
    for path, score in zip(result["policies"], result["exploitability"], strict=True):
        print(f"runs/jax/{path}: exploitability {score:.3f}")

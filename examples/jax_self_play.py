"""JAX: PPO in self-play, with rollouts and updates in one compiled program, mapped over seeds.

python examples/jax_self_play.py [--seeds N] [--steps S]
"""

import argparse
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ciaogiro.adapters import jax as ciaogiro_jax
from ciaogiro.bots import save_bot
from ciaogiro.evaluation import exploitability

SETTINGS: dict[str, Any] = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
NUM_ENVS, ROLLOUT, MINIBATCHES, HIDDEN = 256, 16, 4, (64, 64)
LEARNING_RATE, CLIP, LAMBDA = 3e-3, 0.2, 0.7
ENTROPY = 0.2, 0.04  # First and last. Without it, self-play circles round the equilibrium.

Layers = list[tuple[Array, Array]]
Nets = dict[str, Layers]
Learner = tuple[Nets, Nets]  # The networks, and the mean squares of their gradients.
Seen = dict[str, Array]

env = ciaogiro_jax.make("ciao_ciao", **SETTINGS)


def new_layers(key: Array, outputs: int) -> Layers:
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


def play(nets: Nets, state: Any, key: Array) -> tuple[Any, Seen]:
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
    is_own = jnp.arange(2) == seen["seat"][:, None]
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


def learn(progress: Array, learner: Learner, seen: Seen) -> tuple[Learner, None]:
    """One step of RMSprop on a minibatch."""
    nets, squares = learner
    gradient = jax.grad(loss)(nets, seen, ENTROPY[0] * (ENTROPY[1] / ENTROPY[0]) ** progress)
    squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g**2, squares, gradient)
    rate = LEARNING_RATE * jnp.minimum(20 * progress, 1 - progress)
    nets = jax.tree.map(lambda w, g, s: w - rate * g / (s**0.5 + 1e-8), nets, gradient, squares)
    return (nets, squares), None


def iterate(carried: tuple[Learner, Any], now: tuple[Array, Array]) -> tuple[Any, None]:
    (learner, state), (key, progress) = carried, now
    state, seen = jax.lax.scan(partial(play, learner[0]), state, jax.random.split(key, ROLLOUT))
    value = predict(learner[0], state.observation, state.legal_action_mask)[1]
    last = jnp.where(jnp.arange(2) == state.current_player[:, None], 1, -1) * value[:, None]
    seen["target"] = jax.lax.scan(look_back, last, seen, reverse=True)[1]
    minibatches = jax.tree.map(lambda x: x.reshape(MINIBATCHES, -1, *x.shape[2:]), seen)
    return (jax.lax.scan(partial(learn, progress), learner, minibatches)[0], state), None


def train(iterations: int, seed: Array) -> Layers:
    policy, value, start, key = jax.random.split(jax.random.key(seed), 4)
    nets = {"policy": new_layers(policy, env.num_actions), "value": new_layers(value, 1)}
    learner = nets, jax.tree.map(jnp.zeros_like, nets)
    state = jax.vmap(env.init)(jax.random.split(start, NUM_ENVS))
    schedule = jax.random.split(key, iterations), jnp.arange(iterations) / iterations
    ((nets, _), _), _ = jax.lax.scan(iterate, (learner, state), schedule)
    return nets["policy"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--steps", type=int, default=4_000_000, help="decisions for each seed")
    args = parser.parse_args()
    program = jax.jit(jax.vmap(partial(train, max(args.steps // (NUM_ENVS * ROLLOUT), 1))))
    print(f"Training {args.seeds} seeds for {args.steps:,} steps each.", flush=True)
    policies = program(jnp.arange(args.seeds))
    for seed in range(args.seeds):
        layers, path = [(w[seed], b[seed]) for w, b in policies], f"jax_{seed}.safetensors"
        save_bot(layers, path, "ciao_ciao", activation="relu", **SETTINGS)
        print(f"{path}: exploitability {exploitability(path):.3f}")

"""Networks, checkpoints and observations for tests, none of them trained."""

import json
from itertools import pairwise

import numpy as np
import safetensors.numpy
from safetensors import safe_open

from ciaogiro.bots.networks._checkpoint import Checkpoint, planner_for
from ciaogiro.bots.networks._perceptron import Network
from ciaogiro.bots.networks._safetensors import pack
from ciaogiro.envs import make_batch
from ciaogiro.envs._registry import configure
from tests.envs.games import random_actions

ONE_TURN = {"planks": 1, "pawns": 1, "pawns_to_win": 1}  # If the claim is 2 or more.


def checkpoint(game="ciao_ciao", players=2, kind="policy", seed=0, **settings):
    table, rng = configure(game, players, None, settings), np.random.default_rng(seed)
    outputs = table.num_actions if kind == "policy" else planner_for(table).outputs
    layers = list(pairwise([table.observation_size, 8, outputs]))
    weights = [rng.normal(0, 0.3, (m, n)).astype(np.float32) for n, m in layers]
    biases = [rng.normal(0, 0.3, m).astype(np.float32) for _, m in layers]
    return Checkpoint(table, kind, Network(weights, biases, "tanh"))


def saved(path, *arguments, **settings):
    checkpoint(*arguments, **settings).save(path)
    return path


def read(path):
    """The arrays and the description, as any program would read them."""
    with safe_open(path, "numpy") as file:
        description = json.loads(file.metadata()["ciaogiro"])
    return safetensors.numpy.load_file(path), description


def write(path, arrays, description):
    """With a right checksum, so that any other fault shows."""
    path.write_bytes(pack(arrays, description))


def situations(game="ciao_ciao", players=2, **settings):
    """Observations and masks from all stages of some random games."""
    batch, rng = make_batch(game, 16, players, seed=0, **settings), np.random.default_rng(0)
    steps = [batch.reset()]
    for _ in range(50):
        steps.append(batch.step(random_actions(steps[-1], rng)))
    return np.vstack([s.observation for s in steps]), np.vstack([s.action_mask for s in steps])


def choice(bot, env):
    """The bot's probabilities for the seat to act."""
    seen = env.observe(env.agent_selection)
    return bot.probabilities([seen["observation"]], [seen["action_mask"]])[0]


def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


def always(claim, answer):
    """A Ciao Ciao policy with one claim and one answer."""
    return lambda _, masks: np.eye(6)[np.where(masks[:, 0], claim - 1, answer)]

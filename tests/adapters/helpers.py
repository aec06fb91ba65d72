"""What the adapters' tests share."""

import re
import runpy
from pathlib import Path

import numpy as np

from ciaogiro.envs import make_batch

EXAMPLES = Path(__file__).parents[2] / "examples"
IDS = {
    "ciao_ciao": "ciaogiro.adapters:CiaoCiao-v0",
    "giro": "ciaogiro.adapters:Giro-v0",
    "giro_tactics": "ciaogiro.adapters:GiroTactics-v0",
}
ANNOUNCE_1, ANNOUNCE_4, ACCEPT, CHALLENGE = 0, 3, 4, 5
# A claim of 2 or more that stands wins at once.
TINY = {"planks": 1, "pawns": 1, "pawns_to_win": 1}
SMALL = {"planks": 4, "pawns": 3, "pawns_to_win": 2}  # What the examples train on.


def run_example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


def numbers(text):
    return [float(number) for number in re.findall(r"[-+]?\d+\.\d+", text)]


def assert_learns(printed):
    """An example prints its exploitability before and after."""
    untrained, trained = numbers("\n".join(re.findall("Exploitability.*", printed)))
    assert trained < untrained - 0.1, printed


def legal_actions(masks, rng):
    return (masks * (1 + rng.random(np.shape(masks)))).argmax(axis=-1)


def first_legal(observations, masks):
    return np.eye(masks.shape[1])[masks.argmax(axis=1)]


def always(*actions):
    """A bot that takes whichever of these actions is legal."""

    def bot(observations, masks):
        return masks * np.isin(np.arange(masks.shape[1]), actions)

    return bot


def random_play(game="ciao_ciao", **settings):
    """The observations and masks of some random games."""
    batch, rng = make_batch(game, 32, seed=7, **settings), np.random.default_rng(7)
    steps = [batch.reset()]
    for _ in range(40):
        steps.append(batch.step(legal_actions(steps[-1].action_mask, rng)))
    observations = np.concatenate([step.observation for step in steps])
    return observations, np.concatenate([step.action_mask for step in steps])

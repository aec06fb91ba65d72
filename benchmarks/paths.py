"""Our environments as work to be timed.

Run by itself, it is the worker in which `speed.py` times code compiled for another processor. Each
line that it reads names a path and a time, and it answers with the rate.
"""

import copy
import json
import random
import sys
import time
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ciaogiro.envs import make_batch

# Does a little, and gives the decisions that it took and the seconds that count.
Work = Callable[[], tuple[int, float]]

NUM_ENVS = 4096
_RECORDED = 1_000_000  # Decisions: too many for a processor to learn their branches by heart.
_SETTLING_STEPS = 60


def rate(work: Work, seconds: float) -> float:
    """Decisions a second, from doing the work over and over."""
    decisions, spent = 0, 0.0
    while spent < seconds:
        more, longer = work()
        decisions, spent = decisions + more, spent + longer
    return decisions / spent


def timed(task: Callable[[], int]) -> Work:
    def work() -> tuple[int, float]:
        began = time.perf_counter()
        return task(), time.perf_counter() - began

    return work


def legal_actions(masks: Any, rng: np.random.Generator) -> NDArray[np.int64]:
    return (masks * (1 + rng.random(masks.shape, np.float32))).argmax(axis=1)


def batch(game: str, num_envs: int = NUM_ENVS, **options: Any) -> Work:
    """Record random play, and play it again, so that choosing the actions is not timed."""
    options.setdefault("copy", False)
    env, rng = make_batch(game, num_envs, seed=0, **options), np.random.default_rng(0)
    step = env.reset()
    for _ in range(_SETTLING_STEPS):  # Until the environments are at all stages of their games.
        step = env.step(legal_actions(step.action_mask, rng))
    start, recorded = copy.deepcopy(env), []
    for _ in range(np.clip(_RECORDED // num_envs, 8, 2000)):
        recorded.append(legal_actions(step.action_mask, rng))
        step = env.step(recorded[-1])

    def work() -> tuple[int, float]:
        twin = copy.deepcopy(start)
        twin.step(recorded[0])  # The first write to a new array waits for its memory.
        began = time.perf_counter()
        for actions in recorded[1:]:
            twin.step(actions)
        return (len(recorded) - 1) * num_envs, time.perf_counter() - began

    return work


def writing(game: str, **options: Any) -> Work:
    """The limit of a batch: filling the arrays that a step returns, with no game behind them."""
    arrays = astuple(make_batch(game, NUM_ENVS, **options).reset())
    outputs = [array.reshape(-1).view(np.uint8) for array in arrays if array is not None]

    def fill() -> int:
        for array in outputs:
            array.fill(0)
        return NUM_ENVS

    return timed(fill)


def _learning(masks: Callable[[], Any], step: Callable[[Any], object]) -> Work:
    """Fetching the masks and stepping are timed, and the learner's choice is not."""
    rng = np.random.default_rng(0)

    def work() -> tuple[int, float]:
        began = time.perf_counter()
        legal = masks()
        spent, actions = time.perf_counter() - began, legal_actions(legal, rng)
        began = time.perf_counter()
        step(actions)
        return len(actions), spent + time.perf_counter() - began

    for _ in range(_SETTLING_STEPS):
        work()
    return work


def gymnasium_vector(game: str, opponent: str) -> Work:
    name = f"ciaogiro.adapters:{game.title().replace('_', '')}-v0"
    envs = gymnasium.make_vec(name, NUM_ENVS, opponent=opponent)
    info = envs.reset(seed=0)[1]
    return _learning(
        lambda: info["action_mask"], lambda actions: info.update(envs.step(actions)[4])
    )


def sb3_vector(game: str, opponent: str) -> Work:
    from sb3_contrib.common.maskable.utils import get_action_masks

    from ciaogiro.adapters.sb3 import make_vec_env

    env = make_vec_env(game, NUM_ENVS, opponent=opponent, seed=0)
    env.reset()
    return _learning(lambda: get_action_masks(env), env.step)


def aec(env: Any) -> Work:
    """One game of PettingZoo's usual loop, for any AEC environment with masks."""
    chance = random.Random(0)
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(chance.choice(observation["action_mask"].nonzero()[0].tolist()))
                decisions += 1
        return decisions

    play()
    return timed(play)


if __name__ == "__main__":
    works: dict[str, Work] = {}
    for line in sys.stdin:
        path, options, seconds = json.loads(line)
        if line not in works:
            works[line] = globals()[path](**options)
        print(rate(works[line], seconds), flush=True)

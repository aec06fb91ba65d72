"""How many decisions a second the environments take under random legal play."""

import copy
import random
import time
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np

from ..bots._bot import sample
from ..envs._batch import BatchEnv

Work = Callable[[], int]  # Does a little, and says how many decisions that was.

_RECORDED = 1_000_000  # Decisions: too many for a processor to learn their branches by heart.
_STEPS = 8, 2000
_SETTLING_STEPS = 60


def rate(work: Work, seconds: float) -> float:
    """Decisions a second, from doing the work over and over."""
    decisions, began = 0, time.perf_counter()
    while True:
        decisions += work()
        if (spent := time.perf_counter() - began) >= seconds:
            return decisions / spent


def batch_rate(batch: BatchEnv, seconds: float) -> float:
    """Record random play, and play it again, so that choosing the actions is not timed."""
    rng, step = np.random.default_rng(0), batch.reset(seed=0)
    for _ in range(_SETTLING_STEPS):  # Until the environments are at all stages of their games.
        step = batch.step(sample(step.action_mask, rng))
    start, recorded = copy.deepcopy(batch), []
    for _ in range(np.clip(_RECORDED // batch.num_envs, *_STEPS)):
        recorded.append(sample(step.action_mask, rng))
        step = batch.step(recorded[-1])
    steps, spent = 0, 0.0
    while spent < seconds:
        twin = copy.deepcopy(start)
        twin.step(recorded[0])  # The first write to a new array waits for its memory.
        began = time.perf_counter()
        for actions in recorded[1:]:
            twin.step(actions)
        steps, spent = steps + len(recorded) - 1, spent + time.perf_counter() - began
    return steps * batch.num_envs / spent


def mere_writing(batch: BatchEnv) -> Work:
    """The limit of a batch: filling the arrays that a step returns, with no game behind them."""
    arrays = astuple(batch.reset())
    outputs = [array.reshape(-1).view(np.uint8) for array in arrays if array is not None]

    def work() -> int:
        for array in outputs:
            array.fill(0)
        return batch.num_envs

    return work


def aec_play(env: Any) -> Work:
    """One game of PettingZoo's usual loop, for any AEC environment with masks."""
    chance = random.Random(0)
    env.reset(seed=0)

    def work() -> int:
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

    work()
    return work

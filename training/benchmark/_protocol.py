"""The protocol, which is shipped in configs/benchmark, and how it scores a bot."""

import tomllib
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError

from ...bots._agent import StatefulBot
from ...bots._bot import Bot, Masks, State
from ...bots._loading import bot_for
from ...bots._seating import Seating
from ...envs._batch import BatchEnv
from ...envs._game import AnyGame
from ...envs._state import Floats
from ...evaluation._exploitability import exact_measures
from ...evaluation._match import envs_at_once

FOLDER = files("ciaogiro.configs") / "benchmark"
PROTOCOL = tomllib.loads((FOLDER / "protocol.toml").read_text("utf-8"))
CROWD = PROTOCOL["crowd"]

_TRAINING = range(CROWD["training_members"])
_HELD_OUT = range(CROWD["training_members"], 10**9)


def tuned_keys(task: str, algorithm: str) -> dict[str, Any]:
    """What the search chose for this algorithm on this task, if it has been tuned there."""
    tuned = tomllib.loads((FOLDER / "tuned.toml").read_text("utf-8"))
    return tuned.get(task, {}).get(algorithm, {})


def measure_of(task: str | None) -> str:
    return "reward" if task in CROWD["tasks"] else "exploitability"


def log_key(task: str | None) -> str:
    """Where a run's log has the measure. A learner may log a `reward` of its own."""
    return "held_out_reward" if task in CROWD["tasks"] else "exploitability"


class Members(StatefulBot):
    """Part of the crowd, by default the part to train on. One is drawn for each series."""

    def __init__(self, game: AnyGame, numbers: range = _TRAINING) -> None:
        super().__init__(game, "crowd")
        self._crowd, self._numbers = bot_for("crowd", game), numbers
        self.history = self._crowd.history

    def initial_state(self, count: int) -> State:
        return np.full(count, self._numbers.start)

    def draw_state(self, count: int, rng: np.random.Generator) -> State:
        return rng.integers(self._numbers.start, self._numbers.stop, count)

    def _step(self, observations: Floats, masks: Masks, state: State) -> tuple[NDArray[Any], State]:
        return self._crowd.step(observations, masks, state)


def score(bot: Bot, task: str, seed: int, is_last: bool = True) -> float:
    """The task's measure. Each seed has its own members and dice, so their luck averages out."""
    if measure_of(task) == "reward":
        count = CROWD["scored_series" if is_last else "curve_series"]
        bots = [bot, Members(bot.game, _HELD_OUT)]
        at_once = envs_at_once(bots, count)
        total = sum(
            _total_reward(bots, min(at_once, count - first), [seed, count, first])
            for first in range(0, count, at_once)
        )
        return total / (count * CROWD["series"])
    found = exact_measures(bot).get("exploitability")
    if found is None:
        raise InputError(
            f"its bot has no exact exploitability, which scores the task {task}. That needs a "
            "game that is solved in seconds, and a bot whose probabilities depend on the "
            "observation alone: no history, no memory and no random draws."
        )
    return found


def _total_reward(bots: list[Bot], count: int, entropy: list[int]) -> float:
    """What the first bot wins in so many series against the second.

    Unlike in a match, each table has draws of its own. So where another processor's rounding
    changes a move, the other tables play as before, and the figure can be verified.
    """
    game, rng, series = bots[0].game, np.random.default_rng(entropy), CROWD["series"]
    seating, tables = Seating(game, bots, count), np.arange(count)
    is_rival = (tables[:, None] + np.arange(game.num_players)) % game.num_players != 0
    seating.begin_series(tables, is_rival, rng)
    dice = int(rng.integers(2**63))
    batch = BatchEnv(
        game, count, dice, copy=False, history=seating.history, series=series, brief=True
    )
    step, played, actions, total = batch.reset(), np.zeros(count), np.zeros(count, np.int64), 0.0
    while len(tables := np.flatnonzero(played < series)):
        draws = rng.random((count, 1))
        shown = step.seat[tables], step.observation[tables], step.action_mask[tables]
        for own, probabilities in seating.decide(tables, *shown):
            below = probabilities.cumsum(axis=1, dtype=np.float64)
            actions[tables[own]] = (below > draws[tables[own]] * below[:, -1:]).argmax(axis=1)
        step = batch.step(actions, where=played < series)
        ended = np.flatnonzero(step.terminated | step.truncated)
        total += float(step.rewards[ended, seating.seated[ended].argmin(axis=1)].sum())
        played[ended] += 1
        seating.next_game(ended)
    return total

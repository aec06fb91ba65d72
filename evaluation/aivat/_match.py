"""Taking the luck out of a match between bots.

Every die, and every draw of every bot, has known probabilities. So what each gave beyond its mean
can be taken off the result, as AIVAT does (Burch and others, 2018). That leaves the mean reward as
it was, however wrong the values are by which the luck is measured.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ...bots._seating import Indices, Seating
from ...envs._batch import BatchEnv, saved_games
from ...envs._game import AnyGame
from ...envs._state import NOBODY, Floats
from ...solvers._state_graph import Values
from ..records._moves import Moves, Numbers
from ._luck import SWING

_FOLDS = 10
_STIFFNESS = 0.1  # Of the pull towards the first model alone, in squared luck.


@dataclass(frozen=True, kw_only=True)
class Adjusted:
    """A match's mean reward with the luck taken out, and its 95% interval."""

    mean_reward: float
    interval: tuple[float, float]


class NotedSeating(Seating):
    """Notes down each move that its bots make at the tables of `batch`."""

    def follow(self, batch: BatchEnv) -> None:
        self._batch, self._noted = batch, list[tuple[NDArray[Any], ...]]()

    def decide(self, tables: Indices, seats: Indices, observations: Floats, masks: Any) -> Any:
        self._drawn_from = np.empty(masks.shape)
        for own, probabilities in super().decide(tables, seats, observations, masks):
            self._drawn_from[own] = probabilities
            yield own, probabilities

    def act(self, tables: Indices, *arguments: Any) -> NDArray[np.int64]:  # pyright: ignore[reportIncompatibleMethodOverride]
        actions = super().act(tables, *arguments)
        before = saved_games(self._batch)["tables"][tables]
        self._noted.append((tables, before, actions, self._drawn_from))
        return actions

    def take_moves(self, player: Numbers, shares: Values) -> Moves:
        """The game that each table has just played, which is then forgotten."""
        columns, self._noted = list(map(np.concatenate, zip(*self._noted, strict=True))), []
        order = np.argsort(columns[0], kind="stable")
        plain = [bot for bot in dict.fromkeys(self.bots) if bot.is_plain]
        numbers = np.array([plain.index(bot) if bot.is_plain else NOBODY for bot in self.bots])
        games, tables, actions, drawn_from = (column[order] for column in columns)
        return Moves(
            games, tables, actions, drawn_from, player, shares, numbers[self.seated], plain
        )


def adjusted(game: AnyGame, rewards: Values, luck: Values, groups: Numbers) -> Adjusted:
    """From each series' mean reward and its [series, model] luck. All `groups` weigh the same.

    The models' measures are mixed by least squares. Each series gets the mix that fits the other
    folds, since a mix that it had a say in would be biased.
    """
    sizes, scale = np.bincount(groups), game.reward_scale
    rest, luck = rewards - scale * luck[:, 0], scale * luck
    design = np.column_stack([luck, scale * np.eye(len(sizes), dtype=np.float32)[groups]])
    pull = scale**2 * np.diag([*[_STIFFNESS] * luck.shape[1], *[1e-6] * len(sizes)])
    folds = np.arange(len(rest)) // len(sizes) % _FOLDS
    squares, products, scores = design.T @ design + pull, design.T @ rest, rest.copy()
    for fold in np.unique(folds):
        own = design[folds == fold]
        mix = np.linalg.solve(squares - own.T @ own, products - own.T @ rest[folds == fold])
        scores[folds == fold] -= luck[folds == fold] @ mix[: luck.shape[1]]
    means = np.bincount(groups, scores) / sizes
    # Seats differ, but each has its fixed share of the games, so only spread within them counts.
    within = len(scores) >= 2 * len(sizes)
    residuals = scores - (means[groups] if within else scores.mean())
    freedom = len(scores) - (len(sizes) if within else 1)
    variance = (residuals @ residuals + 2 * (SWING * scale) ** 2) / freedom
    margin = float(stdtrit(freedom, 0.975) * (variance * (1 / sizes).sum()) ** 0.5 / len(sizes))
    mean = float(means.mean())
    return Adjusted(mean_reward=mean, interval=(mean - margin, mean + margin))

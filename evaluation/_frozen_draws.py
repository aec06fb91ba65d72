"""How far a match may be off because a language model's replies are drawn once and then reused.

More games do not average that noise away. By the delta method, its variance is a sum over the
decisions, each of which has its own draws: the slope of the result in the decision's probabilities,
times the covariance of their estimate, times the slope again. The slopes come from the match
itself, as in REINFORCE, so this needs no solver and no further call.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..bots._bot import Bot, Masks
from ..bots._seating import Indices
from ..bots.language._bot import TextBot
from ..envs._game import AnyGame
from ..envs._state import Floats
from ..solvers._state_graph import Values
from .records._recorder import Recorder
from .statistics._quantiles import t_quantile

_MOST_MOVES = 500_000  # Later batches would add little to the slopes, and need memory.
_LEAST_FREEDOM, _MOST_FREEDOM = 3, 1000  # Bounds on Satterthwaite's degrees of freedom.


class FrozenDraws:
    """Notes the moves that language models make in one match."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, bytes], int] = {}
        self._strategies: list[tuple[Values, Values | None]] = []
        self._moves: list[tuple[int, int, int]] = []  # Series, decision and action.
        self._count = 0
        self._freedom: list[int] = []

    def recorder(self, game: AnyGame, bots: Sequence[Bot], num_tables: int) -> Recorder:
        """The seating for the match's next so many series."""
        if len(self._moves) > _MOST_MOVES:
            return Recorder(game, bots, num_tables)
        self._count += num_tables
        return _Noting(game, bots, num_tables, self, self._count - num_tables)

    def note(self, series: int, bot: TextBot, observation: Floats, action: int) -> None:
        seen = observation[: bot.game.observed_size(bot.history)].tobytes()
        number = self._numbers.setdefault((bot.player, seen), len(self._numbers))
        if number == len(self._strategies):
            self._strategies.append(bot.estimate_at(seen))
            self._freedom.append(max(bot.samples - 1, 1))
        self._moves.append((series, number, action))

    def margin(self, results: Values, spread: float, length: int) -> float:
        """Half of the 95% interval that the draws alone would give.

        Args:
            results: Each series' mean result, less the mean of those that were seated alike.
            spread: The gap between the best result and the worst.
            length: The games in a series.
        """
        if not self._moves:
            return 0.0
        series, decisions, actions = np.array(self._moves).T
        means = np.array([mean for mean, _ in self._strategies])
        count, width = means.shape
        pairs, pair = np.unique(series * count + decisions, return_inverse=True)
        met = pairs % count
        slopes = np.zeros((len(pairs), width))
        np.add.at(slopes, (pair, actions), results[series] / means[decisions, actions])
        # One draw shows no spread. The worst case is that it decides every game that meets it.
        is_single = np.array([covariance is None for _, covariance in self._strategies])
        worst = spread / 2 * np.minimum(np.bincount(pair) / length, 1)
        slopes[is_single[met]] = worst[is_single[met], None] / width**0.5
        covariances = np.array([np.eye(width) if c is None else c for _, c in self._strategies])
        totals = np.zeros((count, width))
        np.add.at(totals, met, slopes)
        # A series' product with itself is left out: it is luck, which the games' interval holds.
        own = sum(slopes[:, a] * (covariances[met, a] * slopes).sum(axis=1) for a in range(width))
        luck, products = np.bincount(met, own), self._count * (self._count - 1)
        parts = np.einsum("da,dab,db->d", totals, covariances, totals) - luck
        # Few games give rough slopes, so the variance is raised by its own standard error.
        error = (2 * luck**2 @ (1 - 1 / np.bincount(met))) ** 0.5
        variance = max(parts.sum(), 0) + error
        if variance <= 1e-12 * products:
            return 0.0
        freedom = variance**2 / max((parts**2 / self._freedom).sum(), variance**2 / _MOST_FREEDOM)
        return float(t_quantile(max(freedom, _LEAST_FREEDOM)) * (variance / products) ** 0.5)


class _Noting(Recorder):
    def __init__(
        self, game: AnyGame, bots: Sequence[Bot], num_tables: int, draws: FrozenDraws, first: int
    ) -> None:
        super().__init__(game, bots, num_tables)
        self._draws, self._first = draws, first

    def act(
        self,
        tables: Indices,
        seats: Indices,
        observations: Floats,
        masks: Masks,
        rng: np.random.Generator,
    ) -> NDArray[np.int64]:
        actions = super().act(tables, seats, observations, masks, rng)
        for row, index in enumerate(self.seated[tables, seats].tolist()):
            if isinstance(bot := self.bots[index], TextBot) and bot.is_sampled:
                series = self._first + tables.item(row)
                self._draws.note(series, bot, observations[row], actions.item(row))
        return actions

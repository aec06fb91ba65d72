"""People's games against one bot, as the numbers from which every score is estimated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ..envs._game import AnyGame
from ..envs._table import share
from ..solvers._graph import Values
from ._estimate import Estimate, estimate
from ._judge import Judge
from ._luck import SWING, without_luck
from ._replay import Replay

Measure = Literal["reward", "share"]


@dataclass(frozen=True)
class Results:
    """An entry for each game, with each person's in the order played. An unfinished one is lost."""

    game: AnyGame
    people: NDArray[np.int64]
    finished: NDArray[np.bool_]
    reward: Values
    share: Values
    luck: Values | None  # [game, model]

    @classmethod
    def of(cls, games: Sequence[Replay], people: Sequence[int], judge: Judge | None) -> Self:
        return cls(
            game=games[0].record.game,
            people=np.array(people),
            finished=np.array([game.end.over for game in games]),
            reward=np.array([_reward(game) for game in games]),
            share=np.array([share(g.end.table, g.record.game.rules, g.record.seat) for g in games]),
            luck=None if judge is None else judge.luck(games),
        )

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, some: slice | NDArray[np.intp]) -> Self:
        fields = {name: at[some] for name, at in vars(self).items() if isinstance(at, np.ndarray)}
        return replace(self, **fields)

    def extremes(self, measure: Measure) -> tuple[float, float]:
        """What a loss and a win are worth: exactly, except for money."""
        scale = self.game.reward_scale
        return (0.0, 1.0) if measure == "share" else (-scale / (self.game.num_players - 1), scale)

    def scores(self, measure: Measure, adjusted: bool, only_finished: bool = False) -> Values:
        """What each game adds to the total."""
        counts = self._counts(only_finished)
        totals = counts * (self.share if measure == "share" else self.reward)
        if not adjusted:
            return totals
        assert self.luck is not None
        loss, win = self.extremes(measure)
        return without_luck(totals, counts, self.luck, self.people, (win - loss) / 2)

    def estimate(self, measure: Measure, adjusted: bool, only_finished: bool = False) -> Estimate:
        totals, counts = self.scores(measure, adjusted, only_finished), self._counts(only_finished)
        loss, win = self.extremes(measure)
        mean = totals.sum() / counts.sum()
        # For a raw score, the two imagined games are a win and a loss.
        swing = SWING * (win - loss) / 2 if adjusted else np.hypot(win - mean, loss - mean) / 2**0.5
        return estimate(totals, counts, self.people, swing)

    def _counts(self, only_finished: bool) -> Values:
        return (self.finished | (not only_finished)).astype(np.float64)


def pays_money(game: AnyGame) -> bool:
    return getattr(game.settings, "reward", None) == "money"


def _reward(replayed: Replay) -> float:
    game, seat, end = replayed.record.game, replayed.record.seat, replayed.end
    if end.over:
        return end.rewards()[seat]
    if pays_money(game):
        return -float(game.settings.stake + game.view(end.table, None)["antes"][seat])
    return -1 / (game.num_players - 1)

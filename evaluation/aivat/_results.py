"""People's games against one bot, as the numbers from which every score is estimated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError

from ...envs._game import AnyGame
from ...envs._state import share
from ...solvers._state_graph import Values
from ..records._habits import check_outcome, habits_of, tally
from ..records._moves import Moves
from ..records._replay import Replay
from ..statistics._estimate import Estimate, estimate
from ..statistics._rates import Tallies, mean_rate
from ._control_variates import SWING, without_luck
from ._estimator import AnyEstimator

Measure = Literal["reward", "share"]
Selection = slice | NDArray[np.intp] | NDArray[np.bool_]


@dataclass(frozen=True)
class Results:
    """An entry for each person in each game, in the order played. An unfinished game is lost.

    Indexing gives some of the entries, as with an array.

    Attributes:
        people: Whose each entry is.
        share: That person's share of the win.
        luck: [entry, model]: the luck as measured by each model's values, or None.
        tables: Where people sat together, a number for each table, rising in the order begun.
        habits: [entry, habit, times or chances]: that person's, in a game that has habits.
    """

    game: AnyGame
    people: NDArray[np.int64]
    finished: NDArray[np.bool_]
    reward: Values
    share: Values
    luck: Values | None
    tables: NDArray[np.int64] | None = None
    habits: NDArray[np.int64] | None = None

    @classmethod
    def of(
        cls,
        games: Sequence[Replay],
        people: Sequence[int],
        estimator: AnyEstimator | None,
        tables: Sequence[int] | None = None,
    ) -> Self:
        rules = games[0].record.game
        tallies = [tally(game, [game.record.seat]) for game in games] if habits_of(rules) else None
        return cls(
            game=rules,
            people=np.array(people),
            finished=np.array([game.end.over for game in games]),
            reward=np.array([_reward(game) for game in games]),
            share=np.array([share(g.end.state, g.record.game.rules, g.record.seat) for g in games]),
            luck=None if estimator is None else estimator.luck(Moves.of(games)),
            tables=None if tables is None else np.array(tables),
            habits=None if tallies is None else np.array(tallies),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The entries of each part, one after another."""
        arrays = [name for name, at in vars(parts[0]).items() if isinstance(at, np.ndarray)]
        whole = {name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays}
        return replace(parts[0], **whole)

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, some: Selection) -> Self:
        fields = {name: at[some] for name, at in vars(self).items() if isinstance(at, np.ndarray)}
        return replace(self, **fields)

    def extremes(self, measure: Measure) -> tuple[float, float]:
        """The values of a loss and of a win: exactly, except for money."""
        scale = self.game.reward_scale
        return (0.0, 1.0) if measure == "share" else (-scale / (self.game.num_players - 1), scale)

    def counts(self, only_finished: bool) -> Values:
        """1 for each entry that counts, and 0 for one that is left out."""
        return (self.finished | (not only_finished)).astype(np.float64)

    def scores(self, measure: Measure, adjusted: bool, only_finished: bool = False) -> Values:
        """What each entry adds to the total."""
        counts = self.counts(only_finished)
        totals = counts * (self.share if measure == "share" else self.reward)
        if not adjusted:
            return totals
        assert self.luck is not None
        (loss, win), (least, most) = self.extremes(measure), self.game.win_bounds
        scale = (win - loss) / (most - least)
        return without_luck(totals, counts, self.luck, self.people, scale, self.tables)

    def estimate(
        self,
        measure: Measure,
        adjusted: bool,
        only_finished: bool = False,
        among: Selection = slice(None),
    ) -> Estimate:
        """The mean `reward` or `share`, with the luck taken out if it is `adjusted`.

        With `among`, it is the mean of those entries, but the luck's mix is fitted on all.
        """
        totals, some = self.scores(measure, adjusted, only_finished)[among], self[among]
        counts = some.counts(only_finished)
        swing = self.swing(measure, adjusted, totals.sum() / counts.sum())
        return estimate(totals, counts, some.people, swing, some.tables)

    def rate(self, habit: str) -> Estimate | None:
        """The mean of each person's own rate of a habit, or None if nobody had a chance of it."""
        return mean_rate(self.tallies(habit))

    def tallies(self, habit: str, only_finished: bool = False) -> Tallies:
        """The entries in which the person had a chance to show the habit with this key."""
        check_outcome(self.game, habit)
        if self.habits is None or habit == "reward":
            raise InputError(f"these results hold no habit {habit!r}")
        times, chances = self.habits[:, [*habits_of(self.game)].index(habit)].T
        had = chances * self.counts(only_finished) > 0
        tables = None if self.tables is None else self.tables[had]
        return Tallies(times[had], chances[had], self.people[had], tables)

    def swing(self, measure: Measure, adjusted: bool, mean: float) -> float:
        """How far from the mean an interval's two extra games are: if raw, a win and a loss."""
        loss, win = self.extremes(measure)
        return SWING * (win - loss) / 2 if adjusted else np.hypot(win - mean, loss - mean) / 2**0.5


def _reward(replayed: Replay) -> float:
    game, seat, end = replayed.record.game, replayed.record.seat, replayed.end
    return end.rewards()[seat] if end.over else game.forfeit_reward(end.state, seat)

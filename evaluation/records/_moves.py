"""Every move of many games, as arrays: from people's records, or from a recorder in a match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...bots._bot import Bot
from ...envs._state import DICE_DUE, NOBODY, RUNNING, STATUS, GameState, win_reward
from ...solvers._state_graph import Values
from ._recorder import Recorder
from ._replay import Replay

NOT_MADE = -1  # The action of a move whose dice were rolled when its record stops.

Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Moves:
    """The first four have a row for each move, game after game. The next three, for each game.

    Attributes:
        states: Before the move, with its dice rolled.
        drawn_from: The probabilities that a bot drew the action from. Zeros for a person.
        player: The seat whose luck is wanted.
        shares: Its share of the win, where all share a game that is called off. NaN if unfinished.
        seated: [game, seat]: an index into `bots`, or NOBODY where it is not known how it plays.
        bots: Plain ones only, so that they can be asked what they would have done.
    """

    games: Numbers
    states: GameState
    actions: Numbers
    drawn_from: Values
    player: Numbers
    shares: Values
    seated: Numbers
    bots: Sequence[Bot]

    @classmethod
    def of(cls, replays: Sequence[Replay]) -> Self:
        states = np.concatenate([game.states for game in replays])
        lengths = [len(game.states) for game in replays]
        actions = np.full(len(states), NOT_MADE)
        drawn_from = np.zeros((len(states), replays[0].record.game.num_actions))
        for first, game in zip(np.cumsum([0, *lengths]).tolist(), replays, strict=False):
            for at, move in enumerate(game.record.moves, first):
                actions[at] = move.action
                if move.probabilities is not None:
                    drawn_from[at] = move.probabilities
        seated, bots = _numbered([game.record.bots for game in replays])
        games = np.repeat(np.arange(len(replays)), lengths)
        rolled = (states[:, STATUS] == RUNNING) & (states[:, DICE_DUE] == 0)
        players = np.array([game.record.seat for game in replays])
        rows = games[rolled], states[rolled], actions[rolled], drawn_from[rolled]
        return cls(*rows, players, np.array(list(map(_share, replays))), seated, bots)

    @classmethod
    def recorded(cls, recorder: Recorder, player: Numbers, shares: Values) -> Self:
        """The game that each of the recorder's environments has just played."""
        moves, ([numbers], bots) = recorder.take(), _numbered([recorder.bots])
        rows = moves.envs.astype(np.intp), moves.states, moves.actions, moves.probabilities
        return cls(*rows, player, shares, numbers[recorder.seated], bots)

    def pieces(self, size: int) -> Iterator[Self]:
        """The same moves, about so many at a time, in whole games. Games keep their numbers."""
        cuts = np.union1d(0, np.searchsorted(self.games, self.games[::size]))
        for some in (slice(*ends) for ends in pairwise([*cuts, len(self.games)])):
            names = ("games", "states", "actions", "drawn_from")
            yield replace(self, **{name: getattr(self, name)[some] for name in names})

    @property
    def surprise(self) -> Values:
        """[move, action]: 1 for the action drawn, less its probability. Zeros for a person."""
        taken = self.actions[:, None] == np.arange(self.drawn_from.shape[1])
        return taken * self.drawn_from.any(axis=1, keepdims=True) - self.drawn_from


def _numbered(tables: Sequence[Sequence[Bot | None]]) -> tuple[Numbers, list[Bot]]:
    """Each one's index among the different bots that can be asked, or NOBODY, and those bots."""
    bots: dict[Bot, int] = {}
    seated = [
        [
            bots.setdefault(bot, len(bots)) if bot and bot.can_be_tabulated else NOBODY
            for bot in table
        ]
        for table in tables
    ]
    return np.array(seated), list(bots)


def _share(replayed: Replay) -> float:
    game, end = replayed.record.game, replayed.end
    loss, win = game.win_bounds
    reward = win_reward(end.state, game.rules, replayed.record.seat) if end.over else np.nan
    return (reward - loss) / (win - loss)

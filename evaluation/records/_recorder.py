"""Recording games as they are played: bots' moves in a batch, or whole records with their dice."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...bots._bot import Masks, Probabilities, sample
from ...bots._seating import Indices, Seating
from ...envs._batch import BatchEnv, states_of
from ...envs._playthrough import Playthrough
from ...envs._state import TO_ACT, Floats, GameState
from ._record import Move


class Recorded(NamedTuple):
    """A row for each move. An environment's rows stand together, in the order of play."""

    envs: Indices
    seats: NDArray[Any]
    states: GameState
    observations: Floats
    masks: Masks
    actions: NDArray[np.int64]
    probabilities: Probabilities


class Recorder(Seating):
    """A seating that records each move of its bots."""

    def follow(self, batch: BatchEnv, observed: int = 0) -> None:
        """Record the games of `batch`, with the first so many entries of each observation."""
        self._batch, self._observed, self._moves = batch, observed, list[Recorded]()

    def act(
        self,
        tables: Indices,
        seats: Indices,
        observations: Floats,
        masks: Masks,
        rng: np.random.Generator,
    ) -> NDArray[np.int64]:
        actions, probabilities = np.empty(len(tables), np.int64), np.empty(masks.shape)
        for own, answers in self.decide(tables, seats, observations, masks):
            probabilities[own], actions[own] = answers, sample(answers, rng)
        states = states_of(self._batch, tables)
        seen = observations[:, : self._observed].copy()
        self._moves.append(Recorded(tables, seats, states, seen, masks, actions, probabilities))
        return actions

    def take(self) -> Recorded:
        """The moves since the last call."""
        columns, self._moves = [np.concatenate(c) for c in zip(*self._moves, strict=True)], []
        order = np.argsort(columns[0], kind="stable")
        return Recorded._make(column.take(order, axis=0) for column in columns)


# Is given the games in which a seat is to act. For each group of them it yields their numbers,
# the probabilities of the seats to act, and whether those are bots, whose probabilities are kept.
Players = Callable[[NDArray[np.intp]], Iterable[tuple[NDArray[Any], Probabilities, bool]]]


def play_out(
    plays: Sequence[Playthrough], players: Players, rng: np.random.Generator
) -> tuple[list[list[int]], list[list[Move]]]:
    """The dice and the moves of each game. One that `players` leaves out stops there."""
    dice, moves = [list[int]() for _ in plays], [list[Move]() for _ in plays]
    playing, faces = list(range(len(plays))), plays[0].game.faces
    while playing:
        while due := [game for game in playing if plays[game].dice_due]:
            for game, face in zip(due, rng.choice(faces, len(due)).tolist(), strict=True):
                dice[game].append(face)
                plays[game].apply_die(face)
        waiting, playing = [game for game in playing if not plays[game].over], []
        for games, answers, are_bots in players(np.array(waiting)) if waiting else ():
            actions = sample(answers, rng).tolist()
            for game, action, row in zip(games.tolist(), actions, answers.tolist(), strict=True):
                seat = plays[game].state.item(TO_ACT)
                moves[game].append(Move(seat, action, tuple(row) if are_bots else None))
                plays[game].apply(action)
                playing.append(game)
        playing.sort()
    return dice, moves

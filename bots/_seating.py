"""The one loop that seats bots at tables: for matches, learners' opponents and people's."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..envs._batch import BatchEnv, BatchStep
from ..envs._game import AnyGame
from ..envs._playthrough import Playthrough
from ..envs._state import Floats
from ._agent import arrays_of, map_state
from ._bot import Bot, Masks, Probabilities, State, sample

NOBODY = -1  # In a seat that the caller plays: a learner's, or a person's.

Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


class Seating:
    """Which bot sits in each seat of each table, and what it remembers there.

    A seat's memory (its bot's `state`) is shown to nobody else, follows its player from game to
    game, and is replaced when a series begins. `tables` arguments are arrays of table numbers: in
    a batch, each environment is one table.

    Attributes:
        history: The most turns that any of the bots asks for. Observations must hold as many.
        seated: [table, seat]: an index into `bots`, or `NOBODY`.
    """

    def __init__(self, game: AnyGame, bots: Sequence[Bot], num_tables: int) -> None:
        self.game, self.bots = game, list(bots)
        self.history = max((bot.history for bot in bots), default=0)
        self.seated = np.full((num_tables, game.num_players), NOBODY)
        self._rows = np.arange(self.seated.size).reshape(self.seated.shape)  # Of the memories.
        self._states = {
            index: map_state(np.array, bot.initial_state(self.seated.size))
            for index, bot in enumerate(bots)
            if bot.has_state
        }

    def begin_series(self, tables: ArrayLike, seated: ArrayLike, rng: np.random.Generator) -> None:
        """Seat these bots with nothing remembered. Plain bots draw nothing from `rng` here."""
        tables = np.asarray(tables, np.intp)
        self.seated[tables] = seated
        for index in self._states:
            rows = self._rows[tables][self.seated[tables] == index]
            if len(rows):
                self._store(index, rows, self.bots[index].draw_state(len(rows), rng))

    def next_game(self, tables: ArrayLike, shift: int = 1) -> None:
        """Whoever had seat s takes seat s - `shift`, and keeps what it remembers."""
        tables = np.asarray(tables, np.intp)
        for by_seat in (self.seated, self._rows):
            by_seat[tables] = np.roll(by_seat[tables], -shift, axis=1)

    def play(
        self, batch: BatchEnv, step: BatchStep, playing: Flags, rng: np.random.Generator
    ) -> Iterator[BatchStep]:
        """Let the bots move until each table in `playing` waits for `NOBODY` or its game ends.

        It yields the result of every step, from which the caller takes the endings.
        """
        tables, actions = np.flatnonzero(playing), np.zeros(len(playing), np.int64)
        while len(tables := tables[self.seated[tables, step.seat[tables]] != NOBODY]):
            seen, masks = step.observation.take(tables, 0), step.action_mask.take(tables, 0)
            actions[tables] = self.act(tables, step.seat[tables], seen, masks, rng)
            moving = np.zeros(len(playing), np.bool_)
            moving[tables] = True
            step = batch.step(actions, where=moving)
            tables = tables[~(step.terminated | step.truncated)[tables]]
            yield step

    def act(
        self,
        tables: Indices,
        seats: Indices,
        observations: Floats,
        masks: Masks,
        rng: np.random.Generator,
    ) -> NDArray[np.int64]:
        """An action for each of these seats, which all hold bots. Their memories move on."""
        actions = np.empty(len(tables), np.int64)
        for own, probabilities in self.decide(tables, seats, observations, masks):
            actions[own] = sample(probabilities, rng)
        return actions

    def decide(
        self, tables: Indices, seats: Indices, observations: Floats, masks: Masks
    ) -> Iterator[tuple[Flags, Probabilities]]:
        """As `act`, less the draws: for each bot, which of the rows are its, and its answers."""
        who = self.seated[tables, seats]
        is_one = len(who) > 0 and (who == who[0]).all()
        # Another order than a set's would change the games of a seed.
        for index in [who.item(0)] if is_one else set(who.tolist()):
            assert index != NOBODY
            bot, own = self.bots[index], who == index
            seen = [rows if is_one else rows.compress(own, 0) for rows in (observations, masks)]
            if bot.has_state:
                rows = self._rows[tables[own], seats[own]]
                answers, state = bot.step(seen[0], seen[1], self._load(index, rows))
                self._store(index, rows, state)
            else:
                answers = bot.probabilities(*seen)
            yield own, answers

    def ask(self, play: Playthrough, table: int = 0) -> Probabilities:
        """[A]: the probabilities of the bot to act in one game. Its memory moves on."""
        seat = play.to_act
        assert seat is not None
        seen = play.observation(seat, self.history)
        where = np.array([table]), np.array([seat])
        [(_, probabilities)] = self.decide(*where, seen[None], play.mask(seat)[None])
        return probabilities[0]

    def state_of(self, table: int, seat: int) -> State:
        """A copy of one seat's memory, as one row."""
        index = self.seated.item(table, seat)
        return self._load(index, self._rows[table, [seat]]) if index in self._states else ()

    def names(self, table: int) -> list[str | None]:
        """Who is in each seat, with None for `NOBODY`."""
        return [
            None if index == NOBODY else self.bots[index].name_in(self.state_of(table, seat))
            for seat, index in enumerate(self.seated[table].tolist())
        ]

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.seated, twin._rows = self.seated.copy(), self._rows.copy()
        twin._states = {index: map_state(np.array, s) for index, s in self._states.items()}
        return twin

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that changes in play, for a training run to save and refill in place."""
        arrays = {"seated": self.seated, "rows": self._rows}
        for index, state in self._states.items():
            arrays |= {f"state.{index}.{n}": array for n, array in enumerate(arrays_of(state))}
        return arrays

    def _load(self, index: int, rows: Indices) -> State:
        return map_state(lambda array: array[rows], self._states[index])

    def _store(self, index: int, rows: Indices, state: State) -> None:
        for kept, new in zip(arrays_of(self._states[index]), arrays_of(state), strict=True):
            kept[rows] = new

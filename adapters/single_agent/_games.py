"""The games under a single-agent interface: many in compiled code, or one that can be drawn."""

import ctypes
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import whole_number

from ...bots._bot import Bot, Masks, RandomBot
from ...envs._aec import GameEnv, next_game, playthrough_of
from ...envs._batch_states import BatchStates
from ...envs._game import AnyGame
from ...envs._history import MAX_SERIES
from ...envs._kernel import COMPILING
from ...envs._state import TO_ACT, Floats
from . import _compiled_loop
from ._compiled_loop import FORFEIT, GO_ON, RESTART, Learners

Data = dict[str, Any]
Rows = NDArray[np.int64]
Flags = NDArray[np.bool_]


class ManyGames:
    """Environments that carry out orders in compiled code, where simple bots play too.

    Attributes:
        turns: The learner's history. The states may keep more, for the bots.
        compiled: The one opponent, if `play` makes its moves.
    """

    def __init__(self, game: AnyGame, count: int, history: int, series: int) -> None:
        self.states = BatchStates(game, count, None, width=1, history=history, series=series)
        self.count, self.turns, self.series = self.states.count, self.states.history, series
        self.compiled: Bot | None = None

    def as_data(self) -> Data:
        kept = {"kept": self.states.history, "states": self.states.saved()}
        return {"history": self.turns, "series": self.series} | kept

    @classmethod
    def from_data(cls, game: AnyGame, data: Data) -> Self:
        games = cls(game, len(data["states"]["allowed"]), data["history"], data["series"])
        games.states.remember(data["kept"])
        games.states.load(data["states"])
        return games

    def prepare(self, bots: list[Bot]) -> None:
        """Get ready for these opponents."""
        self.states.remember(max(bot.history for bot in bots))
        [bot, *others] = bots
        is_simple = type(bot) is RandomBot or "weigh" in vars(type(bot))
        self.compiled = bot if is_simple and COMPILING and not others else None

    def reseed(self, seed: int, where: Flags) -> None:
        self.states.reseed(seed, where)

    def play(self, learners: Learners, rows: Rows, orders: Rows, rng: np.random.Generator) -> Rows:
        """Carry out an order in each of these environments. Returns those that wait for a bot."""
        states, game, rows = self.states, self.states.game, rows.copy()
        generator = (0, 0)
        if self.compiled is not None:
            interface = rng.bit_generator.ctypes
            generator = (
                ctypes.cast(interface.next_double, ctypes.c_void_p).value,
                interface.state_address,
            )
        room = np.empty(game.state_size, np.int32), np.empty(game.num_actions)
        games = states.blocks, states.rules, states.start, states.streams, states.allowed
        learning = tuple(learners), self.turns, float(game.reward_bounds[0])
        with rng.bit_generator.lock:
            return rows[
                : self._loops().play_games(*games, *learning, rows, orders, generator, room)
            ]

    def show(self, rows: Rows) -> tuple[Rows, Floats, Masks]:
        """The seat to act in each of these environments, its observation and its mask."""
        states, game = self.states, self.states.game
        shown = (
            np.empty(len(rows), np.int64),
            np.empty((len(rows), game.observed_size(states.history)), np.float32),
            np.empty((len(rows), game.num_actions), np.int8),
        )
        self._loops().show_games(states.blocks, states.rules, states.allowed, rows, *shown)
        return shown

    def _loops(self) -> Any:
        weigh = getattr(self.compiled, "weigh", None)
        return self.states.loops(_compiled_loop, weigh=weigh, WEIGHS=weigh is not None)


class OneGame:
    """`ManyGames` over the AEC environment, which can be set up and drawn.

    Attributes:
        options: For the first game of the next episode.
    """

    count, compiled = 1, None

    def __init__(self, game: AnyGame, render_mode: str | None, history: int, series: int) -> None:
        self.env = GameEnv(game, render_mode)
        self.options: Mapping[str, Any] | None = None
        self.turns = game.checked_history(history)
        self.series = whole_number("series", series, 1, MAX_SERIES)
        self._game, self._seed, self._played, self._bots_turns = game, None, 0, 0

    def as_data(self) -> Data:
        played = {"env": self.env, "played": self._played}
        return {"history": self.turns, "series": self.series} | played

    @classmethod
    def from_data(cls, game: AnyGame, data: Data) -> Self:
        games = cls(game, None, data["history"], data["series"])
        games.env, games._played = data["env"], data["played"]
        return games

    def prepare(self, bots: list[Bot]) -> None:
        self._bots_turns = max(bot.history for bot in bots)

    def reseed(self, seed: int, where: Flags) -> None:
        self._seed = seed

    def play(self, learners: Learners, rows: Rows, orders: Rows, rng: np.random.Generator) -> Rows:
        env, order, seat = self.env, orders.item(), learners.seat.item()
        if order == RESTART:
            seed, self._seed, self._played = self._seed, None, 0
            env.reset(seed, self.options)
        elif order > GO_ON:
            env.step(order)
        game = playthrough_of(env)
        if game.over or order == FORFEIT:
            worst = self._game.reward_bounds[0]
            learners.rewards[0] += worst if order == FORFEIT else game.rewards()[seat]
            self._played += 1
            if self._played == self.series:
                learners.truncated[0] = is_called_off = game.winners() == []
                learners.terminated[0] = not is_called_off
                learners.observation[0], learners.mask[0] = game.observation(seat, self.turns), 1
                return rows[:0]
            learners.seat[0] = seat = (seat - 1) % self._game.num_players
            game = next_game(env)
        if game.to_act != seat:
            return rows
        learners.observation[0], learners.mask[0] = (
            game.observation(seat, self.turns),
            game.mask(seat),
        )
        return rows[:0]

    def show(self, rows: Rows) -> tuple[Rows, Floats, Masks]:
        game = playthrough_of(self.env)
        seat = game.state.item(TO_ACT)
        return (
            np.array([seat]),
            game.observation(seat, self._bots_turns)[None],
            game.mask(seat)[None],
        )

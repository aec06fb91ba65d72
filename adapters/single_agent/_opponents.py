"""One learner at each table and bots in the other seats, for every single-agent interface."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ciaogiro._errors import InputError, whole_number

from ...bots._bot import Bot
from ...bots._loading import BotSource, bot_for
from ...bots._seating import NOBODY, Seating
from ...envs._batch import checked_actions
from ...envs._batch_states import Arrays, own_arrays
from ...envs._game import AnyGame
from ...envs._state import Floats
from ._compiled_loop import CUT_SHORT, FORFEIT, GO_ON, RESTART, Learners
from ._games import Flags, ManyGames, OneGame, Rows

Opponent = BotSource | Sequence[BotSource]
_T = TypeVar("_T", ManyGames, OneGame)


class Opposition(Generic[_T]):
    """Plays the bots' moves, so that between calls each table waits for its learner or is over.

    An episode is a series of games. A table whose episode is over shows the learner's last
    observation and allows every action, because an empty mask would break a softmax. Its next
    `step` ignores the action and reports the result. That is how a game that ends before the
    learner's first move is paid: dealing again would bias the mean reward.

    Attributes:
        learners: Their side of each table. Every call writes over it.
        forfeits: Where the last step was one.
        names: For each table, a tuple of the bots' names, in playing order after the learner.
        is_one_bot: Whether those are always the same.
    """

    def __init__(self, game: AnyGame, tables: _T, opponent: Opponent, seat: int | None) -> None:
        count = tables.count
        self.game, self.tables = game, tables
        self.learners = Learners(
            np.zeros((count, game.observed_size(tables.turns)), np.float32),
            np.ones((count, game.num_actions), np.int8),
            np.zeros(count, np.int64),
            np.zeros(count, np.float32),
            *(np.zeros(count, np.bool_) for _ in range(3)),
        )
        self.everywhere = np.ones(count, np.bool_)
        self.forfeits = np.zeros(count, np.bool_)
        self.names = np.empty(count, object)
        self.fix_seat(seat)
        self._started = self._warned = False
        self.set_pool(opponent, np.random.default_rng())

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An unpickled array may be a view of a read-only buffer."""
        learners = Learners(*(array.copy() for array in state["learners"]))
        vars(self).update(own_arrays(state), learners=learners, _seating=state["_seating"].copy())

    def fix_seat(self, seat: int | None) -> None:
        """The learner's seat in the first game of each later episode, or None to draw it."""
        last = self.game.num_players - 1
        self.fixed_seat = None if seat is None else whole_number("seat", seat, 0, last)

    def bots_of(self, opponent: Opponent) -> list[Bot]:
        sources: Any = opponent if isinstance(opponent, list | tuple) else [opponent]
        if not sources:
            raise InputError("opponent is an empty list: give a bot, or a list of bots")
        return [bot_for(source, self.game) for source in sources]

    def set_pool(self, opponent: Opponent, rng: np.random.Generator) -> None:
        """Change the bots at once, in the games under way too."""
        bots = self.bots_of(opponent)
        self.tables.prepare(bots)
        self._seating = Seating(self.game, bots, self.tables.count)
        self.is_one_bot = len(bots) == 1 and not bots[0].has_state
        if self.is_one_bot:
            self.names.fill((bots[0].name,) * (self.game.num_players - 1))
        self._seat_bots(np.arange(self.tables.count), rng)

    def start(self, where: Flags, rng: np.random.Generator, seed: int | None = None) -> None:
        """Begin new episodes, each with a seat for the learner and a bot for every other seat."""
        learners, (rows,) = self.learners, where.nonzero()
        if not (self._started or where.all()):
            raise InputError("the first reset() must start every table")
        if seed is not None:
            self.tables.reseed(seed, where)
        orders = np.where(learners.dealt[rows] & (seed is None), GO_ON, RESTART)
        seats, fixed = self.game.num_players, self.fixed_seat
        learners.seat[rows] = rng.integers(seats, size=len(rows)) if fixed is None else fixed
        if not self.tables.compiled:  # One bot is seated without a draw.
            self._seat_bots(rows, rng)
        for array in (*learners[3:], self.forfeits):
            array[rows] = 0
        self._started = True
        self._play(rows, orders, rng)

    def step(
        self, actions: ArrayLike, where: Flags, rng: np.random.Generator
    ) -> tuple[Floats, Flags, Flags]:
        """Take the learners' actions. Returns every table's reward, terminated and truncated."""
        if not self._started:
            raise InputError("there is no game yet: call reset() first")
        learners, limit = self.learners, self.game.num_actions
        chosen = checked_actions(actions, len(where)) * where
        if chosen.view(np.uint64).max() >= limit:
            table = np.flatnonzero((chosen < 0) | (chosen >= limit))[0]
            raise InputError(f"table {table}: action {chosen[table]} is not from 0 to {limit - 1}")
        (rows,) = (where & ~(learners.terminated | learners.truncated)).nonzero()
        orders = chosen[rows]
        is_legal = learners.mask.take(rows * limit + orders)
        self.forfeits[:] = False
        if not is_legal.all():
            self._warn_of_forfeits()
            self.forfeits[rows], orders[is_legal == 0] = is_legal == 0, FORFEIT
        self._play(rows, orders, rng)
        rewards, learners.rewards[:] = learners.rewards.copy(), 0
        return rewards, learners.terminated.copy(), learners.truncated.copy()

    def cut_short(self: "Opposition[ManyGames]", where: Flags, rng: np.random.Generator) -> None:
        """Truncate these episodes, which are under way."""
        (rows,) = where.nonzero()
        self._play(rows, np.full(len(rows), CUT_SHORT), rng)

    def saved(self: "Opposition[ManyGames]") -> Arrays:
        """The games under way, for a training run to save."""
        return self.tables.tables.saved() | self.learners._asdict()

    def restore(self: "Opposition[ManyGames]", saved: Arrays) -> None:
        """Undo `saved`. Call `set_pool` next: the bots are not kept."""
        if ((saved["seat"] < 0) | (saved["seat"] >= self.game.num_players)).any():
            raise InputError("its array 'seat' is damaged")
        self.tables.tables.restore(saved)
        for name, array in self.learners._asdict().items():
            array[:] = saved[name]
        # A mask decides which actions reach the kernels, so it is not taken on trust.
        rows = np.flatnonzero(~(self.learners.terminated | self.learners.truncated))
        self.learners.mask[rows] = self.tables.show(rows)[2]

    def _seat_bots(self, rows: Rows, rng: np.random.Generator) -> None:
        seating, players, own = self._seating, self.game.num_players, self.learners.seat[rows]
        seated = rng.integers(len(seating.bots), size=(len(rows), players))
        seated[np.arange(len(rows)), own] = NOBODY
        seating.begin_series(rows, seated, rng)
        for table, seat in () if self.is_one_bot else zip(rows.tolist(), own.tolist(), strict=True):
            names = seating.names(table)
            self.names[table] = (*names[seat + 1 :], *names[:seat])

    def _play(self, rows: Rows, orders: Rows, rng: np.random.Generator) -> None:
        tables, seating = self.tables, self._seating
        while len(rows):
            waiting = tables.play(self.learners, rows, orders, rng)
            while tables.series > 1 and not tables.compiled and len(rows := self._behind(rows)):
                seating.next_game(rows)
            rows = waiting
            if len(rows):
                orders = seating.act(rows, *tables.show(rows), rng)

    def _behind(self, rows: Rows) -> Rows:
        """Those of these tables whose seats have gone round, while the seating has not."""
        return rows[self._seating.seated[rows, self.learners.seat[rows]] != NOBODY]

    def _warn_of_forfeits(self) -> None:
        """Checkers and learners that know no masks play forbidden actions, so this cannot raise."""
        if not self._warned:
            self._warned, worst = True, self.game.reward_bounds[0]
            warnings.warn(
                f"an action that the mask forbids forfeits the game, for a reward of {worst:.3g}. "
                "Use a learner that reads masks, such as sb3_contrib.MaskablePPO, or choose among "
                "the actions that action_masks() allows.",
                stacklevel=4,
            )


def refuse_set_up(options: Mapping[str, Any]) -> None:
    """A batch cannot follow these options, and to ignore them would mislead."""
    for key in ("dice", "position"):
        if options.get(key) is not None:
            raise InputError(f"the option {key!r} needs a single environment, from gymnasium.make")

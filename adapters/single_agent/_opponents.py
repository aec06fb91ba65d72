"""One learner in each environment and bots in the other seats, for every single-agent interface."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from ciaogiro._errors import InputError, whole_number

from ...bots._bot import Bot
from ...bots._loading import BotSource, bot_for
from ...bots._seating import NOBODY, Seating
from ...envs._aec import RESET_OPTIONS, box, refuse_misspelt
from ...envs._batch import checked_actions
from ...envs._batch_states import Arrays
from ...envs._game import AnyGame
from ...envs._seeding import SeededByGenerator
from ...envs._state import Floats
from ._compiled_loop import CUT_SHORT, FORFEIT, GO_ON, RESTART, Learners
from ._games import Data, Flags, ManyGames, OneGame, Rows

Opponent = BotSource | Sequence[BotSource]
_T = TypeVar("_T", ManyGames, OneGame)


class Opposition(Generic[_T]):
    """Plays the bots' moves until each environment waits for its learner or is over.

    An episode is a series of games. An environment whose episode is over shows the learner's last
    observation and allows every action, because an empty mask would break a softmax. Its next
    `step` ignores the action and reports the result. That is how a game that ends before the
    learner's first move is paid: dealing again would bias the mean reward.

    Attributes:
        learners: Their side of each environment. Every call writes over it.
        forfeits: Where the last step was one.
        names: For each environment, the bots' names, in playing order after the learner.
        is_one_bot: Whether those are always the same.
    """

    def __init__(self, game: AnyGame, games: _T, opponent: Opponent, seat: int | None) -> None:
        count = games.count
        self.game, self.games = game, games
        self.learners = Learners(
            np.zeros((count, game.observed_size(games.turns)), np.float32),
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

    def as_data(self) -> Data:
        """All that a pickle needs, with no private class in it."""
        return {
            "game": self.game,
            "games": self.games.as_data(),
            "bots": self._seating.bots,
            "seat": self.fixed_seat,
            "arrays": self._arrays(),
            "started": self._started,
            "warned": self._warned,
        }

    @staticmethod
    def from_data(data: Data) -> "Opposition[Any]":
        game = data["game"]
        games: Any = (OneGame if "env" in data["games"] else ManyGames).from_data(
            game, data["games"]
        )
        made = Opposition(game, games, data["bots"], data["seat"])
        made._started, made._warned = data["started"], data["warned"]
        arrays = made._arrays()
        for name, array in data["arrays"].items():
            arrays[name][:] = array
        return made

    def _arrays(self) -> Arrays:
        own = {"forfeits": self.forfeits, "names": self.names}
        return self.learners._asdict() | self._seating.arrays() | own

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
        self.games.prepare(bots)
        self._seating = Seating(self.game, bots, self.games.count)
        self.is_one_bot = len(bots) == 1 and not bots[0].has_state
        if self.is_one_bot:
            self.names.fill((bots[0].name,) * (self.game.num_players - 1))
        self._seat_bots(np.arange(self.games.count), rng)

    def start(self, where: Flags, rng: np.random.Generator, seed: int | None = None) -> None:
        """Begin new episodes, each with a seat for the learner and a bot for every other seat."""
        learners, (rows,) = self.learners, where.nonzero()
        if not (self._started or where.all()):
            raise InputError("the first reset() must start every environment")
        if seed is not None:
            self.games.reseed(seed, where)
        orders = np.where(learners.dealt[rows] & (seed is None), GO_ON, RESTART)
        seats, fixed = self.game.num_players, self.fixed_seat
        learners.seat[rows] = rng.integers(seats, size=len(rows)) if fixed is None else fixed
        if not self.games.compiled:  # One bot is seated without a draw.
            self._seat_bots(rows, rng)
        for array in (*learners[3:], self.forfeits):
            array[rows] = 0
        self._started = True
        self._play(rows, orders, rng)

    def step(
        self, actions: ArrayLike, where: Flags, rng: np.random.Generator
    ) -> tuple[Floats, Flags, Flags]:
        """Take the learners' actions. Returns the rewards, terminated and truncated."""
        if not self._started:
            raise InputError("there is no game yet: call reset() first")
        learners, limit = self.learners, self.game.num_actions
        chosen = checked_actions(actions, len(where)) * where
        if chosen.view(np.uint64).max() >= limit:
            row = np.flatnonzero((chosen < 0) | (chosen >= limit))[0]
            raise InputError(
                f"environment {row}: action {chosen[row]} is not from 0 to {limit - 1}"
            )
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
        return self.games.states.saved() | self.learners._asdict()

    def restore(self: "Opposition[ManyGames]", saved: Arrays) -> None:
        """Undo `saved`. Call `set_pool` next: the bots are not kept."""
        if ((saved["seat"] < 0) | (saved["seat"] >= self.game.num_players)).any():
            raise InputError("its array 'seat' is damaged")
        self.games.states.restore(saved)
        for name, array in self.learners._asdict().items():
            array[:] = saved[name]
        # A mask decides which actions reach the kernels, so it is not taken on trust.
        rows = np.flatnonzero(~(self.learners.terminated | self.learners.truncated))
        self.learners.mask[rows] = self.games.show(rows)[2]

    def _seat_bots(self, rows: Rows, rng: np.random.Generator) -> None:
        seating, players, own = self._seating, self.game.num_players, self.learners.seat[rows]
        seated = rng.integers(len(seating.bots), size=(len(rows), players))
        seated[np.arange(len(rows)), own] = NOBODY
        seating.begin_series(rows, seated, rng)
        for row, seat in () if self.is_one_bot else zip(rows.tolist(), own.tolist(), strict=True):
            names = seating.names(row)
            self.names[row] = (*names[seat + 1 :], *names[:seat])

    def _play(self, rows: Rows, orders: Rows, rng: np.random.Generator) -> None:
        games, seating = self.games, self._seating
        while len(rows):
            waiting = games.play(self.learners, rows, orders, rng)
            while games.series > 1 and not games.compiled and len(rows := self._behind(rows)):
                seating.next_game(rows)
            rows = waiting
            if len(rows):
                orders = seating.act(rows, *games.show(rows), rng)

    def _behind(self, rows: Rows) -> Rows:
        """Those of these environments whose seats have gone round, while the seating has not."""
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


class AgainstBots(SeededByGenerator):
    """What every single-agent environment offers, beyond its library's interface."""

    def _set_up(self, game: AnyGame, games: Any, opponent: Opponent, seat: int | None) -> Any:
        """Seat the bots. Returns one environment's spaces of observations and actions."""
        self._game, self._opponent = game, opponent
        self._opposition: Opposition[Any] = Opposition(game, games, opponent, seat)
        self.observation_slices = game.observed_layout(games.turns)
        self.action_names = game.action_names
        return box(game.observation_space_high(games.turns)), Discrete(game.num_actions)

    @property
    def opponent(self) -> Opponent:
        """New bots play at once in a vector environment, and otherwise from the next episode."""
        return self._opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        self._change_bots(opponent)
        self._opponent = opponent

    def _change_bots(self, opponent: Opponent) -> None:
        self._opposition.set_pool(opponent, self.np_random)

    def action_masks(self) -> Flags:
        """Which actions are legal now."""
        return self._opposition.learners.mask != 0


def refuse_set_up(options: Mapping[str, Any]) -> None:
    """A batch cannot follow these options, and to ignore them would mislead."""
    refuse_misspelt(options)
    for key in RESET_OPTIONS:
        if options.get(key) is not None:
            raise InputError(f"the option {key!r} needs a single environment, from gymnasium.make")

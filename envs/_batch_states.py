"""Many games under way, laid out for the compiled loops, and saved and restored."""

from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number

from ._game import AnyGame
from ._history import MAX_SERIES, unpack_turn
from ._kernel import _batch_loop, _loops, skip_dispatch, specialise
from ._seeding import new_streams
from ._state import DICE_DUE, HISTORY, SERIES, GameState

MAX_ENVS = 10_000_000
MAX_BATCH_BYTES = 8 * 2**30
WORTH_COMPILING = 2048  # From so many environments on, a batch gets code for its exact settings.
_CACHE_LINE = 64

Arrays = dict[str, NDArray[Any]]


class BatchStates:
    """The states of `count` environments, in blocks of `width`. Spares fill up the last block.

    To pickle them, take `saved`: the blocks' layout depends on the processor.

    Attributes:
        blocks: [block, field * width + lane]: a game's fields, and then those of its series.
        allowed: One bit for each legal action in each environment.
    """

    def __init__(
        self,
        game: AnyGame,
        count: int,
        seed: int | None,
        *,
        width: int,
        history: int,
        series: int,
        observations: int = 1,
        brief: bool = False,
    ) -> None:
        self.game, self.width = game, width
        self.count = whole_number("num_envs", count, 1, MAX_ENVS)
        self.history = game.checked_history(history)
        self.series = whole_number("series", series, 1, MAX_SERIES)
        fields = game.state_size + _loops.TURNS + self.history
        size = 4 * self.count * (fields + game.observed_size(self.history) * observations)
        if size > MAX_BATCH_BYTES:
            raise InputError(
                f"{self.count:,} environments of {game} need {size / 2**30:.0f} GiB, "
                f"over the limit of {MAX_BATCH_BYTES // 2**30} GiB for one batch: lower num_envs"
            )
        self._is_fitted = self.count >= WORTH_COMPILING and not brief
        self.rules, self.start = game.rules.copy(), game.new_state()
        self.rules[HISTORY], self.rules[SERIES] = self.history, self.series
        blocks = -(-self.count // width)
        self.blocks = aligned_copy(np.zeros((blocks, fields * width), np.int32))
        self.streams = aligned_copy(new_streams(seed, blocks * width))
        self.allowed = aligned_copy(np.zeros(blocks * width, np.int32))

    def loops(self, *templates: ModuleType, **bound: Any) -> Any:
        """The batch's compiled loops, with those of more templates."""
        fixed = self.rules.tobytes() if self._is_fitted else b""
        shape = self.width, self.game.turn_size > 0, fixed
        return _compiled(self.game.kernels, *shape, templates, tuple(bound.items()))

    def remember(self, history: int) -> None:
        """Keep at least so many turns from here on."""
        if (more := history - self.history) > 0:
            self.blocks = aligned_copy(np.pad(self.blocks, [(0, 0), (0, more * self.width)]))
            self.history = self.rules[HISTORY] = history

    def reseed(self, seed: int, where: NDArray[np.bool_]) -> None:
        self.streams[: self.count][where] = new_streams(seed, self.count)[where]

    def rows(self) -> GameState:
        """A copy, as [environment, field]."""
        by_lane = self.blocks.reshape(len(self.blocks), -1, self.width).transpose(0, 2, 1)
        return by_lane.reshape(len(self.allowed), -1)[: self.count].copy()

    def _lay_out(self, rows: GameState) -> None:
        """Undo `rows`."""
        by_lane = rows[np.arange(len(self.allowed)) % self.count].reshape(
            -1, self.width, rows.shape[1]
        )
        self.blocks = aligned_copy(by_lane.transpose(0, 2, 1).reshape(len(by_lane), -1))

    def saved(self) -> Arrays:
        """The games under way. Training runs store these names, with the states as "tables"."""
        rows, size = self.rows(), self.game.state_size
        saved = {"tables": rows[:, :size], "streams": self.streams, "allowed": self.allowed}
        if self.history or self.series > 1:
            saved["series"] = rows[:, size:]
        return {name: array[: self.count].copy() for name, array in saved.items()}

    def load(self, saved: Arrays) -> None:
        """Undo `saved`, with no check."""
        series = saved.get("series", np.zeros((self.count, _loops.TURNS), np.int32))
        self._lay_out(np.column_stack([saved["tables"], series]))
        self.streams[: self.count], self.allowed[: self.count] = saved["streams"], saved["allowed"]

    def restore(self, saved: Arrays) -> None:
        """Undo `saved`, if the arrays are fit for kernels."""
        game, present = self.game, self.saved()
        for name, array in present.items():
            if (saved[name].shape, saved[name].dtype) != (array.shape, array.dtype):
                raise InputError(f"its array {name!r} is damaged, or is of another batch")
        states = saved["tables"].copy()
        game.check_states(states)
        allowed = game.observe_states(states)[1] @ (1 << np.arange(game.num_actions))
        if (
            states[:, DICE_DUE].any()
            or (allowed != saved["allowed"]).any()
            or ("series" in present and not self._fits(saved["series"]))
        ):
            raise InputError(f"its states are damaged: no game of {game} reaches them")
        self.load({name: saved[name] for name in present})

    def _fits(self, series: NDArray[np.int32]) -> bool:
        """Whether these are counts of games in a series, each followed by turns."""
        played, turns = series[:, _loops.GAMES_PLAYED], np.unique(series[:, _loops.TURNS :])
        game, size = self.game, self.game.turn_size
        for turn in turns[turns != 0].tolist():
            mover, answerer, _, _ = unpack_turn(turn)
            if not (0 <= mover < game.num_players and answerer < game.num_players):
                return False
            seen = np.zeros(size + 2 * 16, np.float32)  # Room for any four bits on either side.
            game.kernels.observe_turn(turn, game.rules, mover, seen, 16)
            if seen[16 + size :].any():
                return False
        return bool(((played >= 0) & (played < self.series)).all())


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An empty array that begins a cache line. Vectors that straddle two are far slower."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.empty(size + _CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    twin = aligned(array.shape, array.dtype)
    twin[...] = array
    return twin


@cache
def _compiled(
    kernels: ModuleType,
    width: int,
    remembers: bool,
    rules: bytes,
    templates: tuple[ModuleType, ...],
    bound: tuple[tuple[str, Any], ...],
) -> Any:
    loops = specialise(
        _loops,
        _batch_loop,
        *templates,
        game=kernels,
        WIDTH=width,
        ACTIONS=kernels.ACTIONS,
        IN_BLOCKS=width > 1,
        IN_ROWS=1 < width <= 8,
        REMEMBERS=remembers,
        FIXED_RULES=np.frombuffer(rules, np.int32),
        **dict(bound),
    )
    for name in ("give_orders", "advance_blocks"):
        skip_dispatch(loops, name)
    return loops

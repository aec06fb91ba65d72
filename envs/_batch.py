"""Many tables stepped in one compiled call, written once for all games."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ciaogiro._errors import InputError, whole_number

from ._batch_states import Arrays, BatchStates, aligned, aligned_copy, own_arrays
from ._game import AnyGame
from ._kernel import lanes_for
from ._kernel._batch_loop import REST, RESTART
from ._playthrough import illegal_action
from ._state import Floats

MAX_THREADS = 256
_TABLES_A_THREAD = 16_384  # With fewer, waking a thread costs about as much as it saves.


@dataclass(slots=True, eq=False)
class BatchStep:
    """What N tables of P seats report.

    A finished table has restarted already. Its `rewards`, `terminated`, `truncated`, `winners`
    and `final_observation` are the ended game's; the rest is the new game's.
    """

    observation: Floats  # [N, D], for the seat to act
    action_mask: NDArray[np.int8]  # [N, A]
    seat: NDArray[np.int64]  # [N]
    rewards: Floats  # [N, P]
    terminated: NDArray[np.bool_]  # [N]
    truncated: NDArray[np.bool_]  # [N]
    winners: NDArray[np.bool_]  # [N, P]
    final_observation: Floats | None  # [N, P, D] on request, zeros where no game ended


class BatchEnv:
    """Independent tables of one game. See `make_batch`.

    Attributes:
        observation_slices: Where each named part of an observation is.
        observation_scale: What to multiply an observation by to get the float32 one.
        action_names: What each action means.
    """

    def __init__(
        self,
        game: AnyGame,
        num_envs: int,
        seed: int | None = None,
        *,
        copy: bool = True,
        threads: int = 1,
        final_observations: bool = False,
        history: int = 0,
        series: int = 1,
        dtype: DTypeLike = "float32",
        brief: bool = False,
    ) -> None:
        """A `brief` batch is not worth the seconds that compiling for its settings takes."""
        self._tables = tables = BatchStates(
            game,
            num_envs,
            seed,
            width=lanes_for(game.kernels),
            history=history,
            series=series,
            brief=brief,
            observations=1 + game.num_players * final_observations,
        )
        self.num_envs = tables.count
        self.num_players = game.num_players
        self.observation_size = game.observed_size(tables.history)
        self.observation_slices = game.observed_layout(tables.history)
        self.observation_scale = np.ones(self.observation_size, np.float32)
        self.action_names = game.action_names
        self._game, self._dtype = game, _checked_dtype(dtype, game)
        self._counted, self._units = _counted_entries(game)
        if self._dtype == np.uint8:
            self.observation_scale[self._counted] = self._units
        self._copy, self._final_observations = copy, final_observations
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self._started = False
        self._make_scratch()

    def _make_scratch(self) -> None:
        """All that a pickle leaves out: compiled code, and the arrays that a step writes over."""
        tables = self._tables
        self._loops = tables.loops(IN_BYTES=self._dtype == np.uint8)
        self._orders = aligned_copy(np.full(len(tables.allowed), REST, np.int32))
        self._kept = None if self._copy else tuple(map(aligned_copy, self._new_outputs()))
        parts = max(min(self._threads, _cores(), self.num_envs // _TABLES_A_THREAD), 1)
        edges = [len(tables.blocks) * part // parts for part in range(parts + 1)]
        sheet = (
            (2 * self.observation_size * tables.width,),
            np.int32 if tables.width > 1 else np.float32,
        )
        self._parts = [(aligned(*sheet), first, last) for first, last in pairwise(edges)]

    def __getstate__(self) -> dict[str, Any]:
        scratch = ("_loops", "_orders", "_kept", "_parts")
        return {name: value for name, value in vars(self).items() if name not in scratch}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(own_arrays(state))
        self._make_scratch()

    def reset(self, seed: int | None = None, *, where: ArrayLike | None = None) -> BatchStep:
        """Start new games at all tables, or at those where the boolean array `where` is true.

        Without a seed, each table goes on with its stream of dice.
        """
        chosen = self._chosen(where)
        if not (self._started or chosen.all()):
            raise InputError("the first reset() must start every table")
        if seed is not None:
            self._tables.reseed(seed, chosen)
        self._started = True
        self._orders[: self.num_envs] = np.where(chosen, RESTART, REST)
        return self._advance()

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> BatchStep:
        """Take one action at each table, or only where the boolean array `where` is true.

        Tables left out report their observation again, with no reward. One illegal action
        refuses the whole step.
        """
        if not self._started:
            raise InputError("there are no games yet: call reset() first")
        actions, chosen = checked_actions(actions, self.num_envs), self._chosen(where)
        if not self._loops.give_orders(self._tables.allowed, actions, chosen, self._orders):
            raise self._refusal(actions, chosen)
        return self._advance()

    def _refusal(self, actions: NDArray[np.int64], chosen: NDArray[np.bool_]) -> InputError:
        allowed = self._tables.allowed[: self.num_envs]
        is_legal = (actions >= 0) & (allowed >> actions.clip(0, self._game.num_actions) & 1 == 1)
        table = int(np.argmax(chosen & ~is_legal))
        seat = self._tables.seat_to_act(table)
        cause = illegal_action(self._game, actions.item(table), seat, allowed.item(table))
        return InputError(f"table {table}: {cause}")

    def _chosen(self, where: ArrayLike | None) -> NDArray[np.bool_]:
        if where is None:
            return self._everywhere
        chosen = np.array(where)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(
                f"where must be {self.num_envs} booleans, one for each table, "
                f"not {chosen.dtype} of shape {chosen.shape}"
            )
        return chosen

    def _new_outputs(self) -> tuple[Any, ...]:
        tables, seats, size = len(self._orders), self.num_players, self.observation_size
        return (
            np.empty((tables, size), self._dtype),
            np.empty((tables, self._game.num_actions), np.int8),
            np.empty(tables, np.int64),
            np.empty((tables, seats), np.float32),
            np.empty(tables, np.bool_),
            np.empty(tables, np.bool_),
            np.empty((tables, seats), np.bool_),
            np.empty((tables if self._final_observations else 0, seats, size), self._dtype),
        )

    def _advance(self) -> BatchStep:
        tables, outputs = self._tables, self._kept or self._new_outputs()
        inputs = tables.blocks, tables.rules, tables.start, tables.streams, tables.allowed
        inputs += self._orders, self._counted, self._units
        advance, (first, *rest) = self._loops.advance_blocks, self._parts
        others = [_pool(os.getpid()).submit(advance, *inputs, *part, *outputs) for part in rest]
        advance(*inputs, *first, *outputs)
        for other in others:
            other.result()
        if len(self._orders) > self.num_envs:
            outputs = tuple(array[: self.num_envs] for array in outputs)
        step = BatchStep(*outputs)
        if not self._final_observations:
            step.final_observation = None
        return step


def secrets_of(batch: BatchEnv) -> Floats:
    """What the observation of each seat to act leaves out, for a central critic."""
    game, tables = batch._game, batch._tables
    secrets = np.zeros((batch.num_envs, len(game.secret_high)), np.float32)
    game.loops.reveal_states(tables.rows(), game.rules, secrets)
    return secrets


def saved_games(batch: BatchEnv) -> Arrays:
    """A copy of the games under way, for a training run to save."""
    return batch._tables.saved()


def resume_games(batch: BatchEnv, saved: Arrays) -> BatchStep:
    """Undo `saved_games`. Damaged arrays are refused."""
    batch._tables.restore(saved)
    batch._started = True
    return batch.reset(where=~batch._everywhere)


def checked_actions(actions: ArrayLike, count: int) -> NDArray[np.int64]:
    given = np.asarray(actions)
    if given.shape != (count,) or given.dtype.kind not in "iu":
        raise InputError(
            f"actions must be {count} integers, one for each table, "
            f"not {given.dtype} of shape {given.shape}"
        )
    return np.ascontiguousarray(given, np.int64)


def _checked_dtype(dtype: Any, game: AnyGame) -> np.dtype[Any]:
    try:
        name = np.dtype(dtype).name
    except (TypeError, ValueError):
        name = None
    if name not in ("float32", "uint8"):
        raise InputError(f'dtype must be "float32" or "uint8", not {dtype!r}')
    for run in game.observation_slices() if name == "uint8" else ():
        most = run.most or round(run.high / (run.unit or 1))
        if run.size and most > 255:
            raise InputError(
                f'dtype="uint8" holds up to 255, and with these settings an entry of {run.name!r} '
                f'can reach {most:,}. Use dtype="float32", or settings for a shorter game.'
            )
    return np.dtype(name)


def _counted_entries(game: AnyGame) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The entries of an observation that count something, and the unit of each."""
    units = np.zeros(game.observation_size)
    for run in game.observation_slices():
        units[game.layout[run.name]] = run.unit or 0
    return np.flatnonzero(units), units[units > 0]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(MAX_THREADS, "ciaogiro")

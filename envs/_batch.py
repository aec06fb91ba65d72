"""Many environments stepped in one compiled call, written once for all games."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ciaogiro._errors import InputError, whole_number
from ciaogiro._threads import cores

from ._batch_states import Arrays, BatchStates, aligned, aligned_copy
from ._game import AnyGame
from ._kernel import lanes_for
from ._kernel._batch_loop import REST, RESTART
from ._playthrough import illegal_action
from ._state import TO_ACT, Floats, GameState

MAX_THREADS = 256
_ENVS_A_THREAD = 16_384  # With fewer, waking a thread costs about as much as it saves.


@dataclass(slots=True, eq=False)
class BatchStep:
    """What N environments of P seats report.

    A finished environment has restarted already. Its `rewards`, `terminated`, `truncated`,
    `winners` and `final_observation` are the ended game's; the rest is the new game's.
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
    """Independent environments of one game. See `make_batch`.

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
        self._states = states = BatchStates(
            game,
            num_envs,
            seed,
            width=lanes_for(game.kernels),
            history=history,
            series=series,
            brief=brief,
            observations=1 + game.num_players * final_observations,
        )
        self.num_envs = states.count
        self.num_players = game.num_players
        self.observation_size = game.observed_size(states.history)
        self.observation_slices = game.observed_layout(states.history)
        self.observation_scale = np.ones(self.observation_size, np.float32)
        self.action_names = game.action_names
        self._game, self._dtype = game, _checked_dtype(dtype, game)
        self._counted, self._units = _counted_entries(game)
        if self._dtype == np.uint8:
            self.observation_scale[self._counted] = self._units
        self._final_observations = final_observations
        threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._options: dict[str, Any] = {
            "copy": copy,
            "threads": threads,
            "final_observations": final_observations,
            "history": states.history,
            "dtype": self._dtype.name,
        }
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self._started = False
        self._loops = states.loops(IN_BYTES=self._dtype == np.uint8)
        self._orders = aligned_copy(np.full(len(states.allowed), REST, np.int32))
        self._kept = None if copy else tuple(map(aligned_copy, self._new_outputs()))
        parts = max(min(threads, cores(), self.num_envs // _ENVS_A_THREAD), 1)
        edges = [len(states.blocks) * part // parts for part in range(parts + 1)]
        sheet = (
            (2 * self.observation_size * states.width,),
            np.int32 if states.width > 1 else np.float32,
        )
        self._parts = [(aligned(*sheet), first, last) for first, last in pairwise(edges)]

    def __reduce__(self) -> tuple[Any, ...]:
        """A call of `make_batch`, and the games as arrays that suit any processor."""
        from . import make_batch

        game, states = self._game, self._states
        options = game.plain_settings() | self._options
        maker = partial(make_batch, game.full_name, self.num_envs, game.num_players, **options)
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        games = {"games": states.saved(), "series": states.series, "_started": self._started}
        return maker, (), public | games

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "_tables" in stored:
            stored = self._made_from_attributes(stored)
        elif stored["series"] > 1:  # Only our own learners ask for that, and not by `make_batch`.
            self.__init__(self._game, self.num_envs, series=stored["series"], **self._options)
        self._states.load(stored["games"])
        vars(self).update({k: stored[k] for k in stored.keys() - {"games", "series"}})

    def _made_from_attributes(self, old: dict[str, Any]) -> dict[str, Any]:
        """Set up as the batch that version 0.1 or 0.2 pickled, and return its games."""
        states, options = (
            old["_tables"],
            {k: old[f"_{k}"] for k in ("threads", "final_observations")},
        )
        if isinstance(states, BatchStates):
            games = states.saved()
            options |= {"copy": old["_copy"], "dtype": old["_dtype"]}
            options |= {"history": states.history, "series": states.series}
        else:
            games = {"tables": states, "streams": old["_streams"], "allowed": old["_allowed"]}
            options["copy"] = old["_kept_outputs"] is None
        self.__init__(old["_game"], old["num_envs"], **options)
        return {"games": games, "_started": old["_started"]}

    def reset(self, seed: int | None = None, *, where: ArrayLike | None = None) -> BatchStep:
        """Start new games in all environments, or where the boolean array `where` is true.

        Without a seed, each environment goes on with its stream of dice.
        """
        chosen = self._chosen(where)
        if not (self._started or chosen.all()):
            raise InputError("the first reset() must start every environment")
        if seed is not None:
            self._states.reseed(seed, chosen)
        self._started = True
        self._orders[: self.num_envs] = np.where(chosen, RESTART, REST)
        return self._advance()

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> BatchStep:
        """Take one action in each environment, or only where the boolean array `where` is true.

        Those left out report their observation again, with no reward. One illegal action
        refuses the whole step.
        """
        if not self._started:
            raise InputError("there are no games yet: call reset() first")
        actions, chosen = checked_actions(actions, self.num_envs), self._chosen(where)
        if not self._loops.give_orders(self._states.allowed, actions, chosen, self._orders):
            raise self._refusal(actions, chosen)
        return self._advance()

    def _refusal(self, actions: NDArray[np.int64], chosen: NDArray[np.bool_]) -> InputError:
        allowed = self._states.allowed[: self.num_envs]
        is_legal = (actions >= 0) & (allowed >> actions.clip(0, self._game.num_actions) & 1 == 1)
        first = int(np.argmax(chosen & ~is_legal))
        seat = self._states.rows().item(first, TO_ACT)
        cause = illegal_action(self._game, actions.item(first), seat, allowed.item(first))
        return InputError(f"environment {first}: {cause}")

    def _chosen(self, where: ArrayLike | None) -> NDArray[np.bool_]:
        if where is None:
            return self._everywhere
        chosen = np.array(where)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(
                f"where must be {self.num_envs} booleans, one for each environment, "
                f"not {chosen.dtype} of shape {chosen.shape}"
            )
        return chosen

    def _new_outputs(self) -> tuple[Any, ...]:
        count, seats, size = len(self._orders), self.num_players, self.observation_size
        return (
            np.empty((count, size), self._dtype),
            np.empty((count, self._game.num_actions), np.int8),
            np.empty(count, np.int64),
            np.empty((count, seats), np.float32),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
            np.empty((count, seats), np.bool_),
            np.empty((count if self._final_observations else 0, seats, size), self._dtype),
        )

    def _advance(self) -> BatchStep:
        states, outputs = self._states, self._kept or self._new_outputs()
        inputs = states.blocks, states.rules, states.start, states.streams, states.allowed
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
    game, states = batch._game, batch._states
    secrets = np.zeros((batch.num_envs, len(game.secret_high)), np.float32)
    game.loops.reveal_states(states.rows(), game.rules, secrets)
    return secrets


def states_of(batch: BatchEnv, envs: NDArray[np.integer[Any]]) -> GameState:
    """A copy of the states of these environments."""
    states = batch._states
    by_field = states.blocks.reshape(len(states.blocks), -1, states.width)
    block, lane = np.divmod(envs, states.width)
    return np.ascontiguousarray(by_field[block, : batch._game.state_size, lane])


def saved_games(batch: BatchEnv) -> Arrays:
    """A copy of the games under way, for a training run to save."""
    return batch._states.saved()


def resume_games(batch: BatchEnv, saved: Arrays) -> BatchStep:
    """Undo `saved_games`. Damaged arrays are refused."""
    batch._states.restore(saved)
    batch._started = True
    return batch.reset(where=~batch._everywhere)


def checked_actions(actions: ArrayLike, count: int) -> NDArray[np.int64]:
    given = np.asarray(actions)
    if given.shape != (count,) or given.dtype.kind not in "iu":
        raise InputError(
            f"actions must be {count} integers, one for each environment, "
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


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(MAX_THREADS, "ciaogiro")

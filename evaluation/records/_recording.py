"""Collecting decisions for a dataset, from bots as they play or from a recorded game."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number

from ...bots._bot import Bot
from ...bots._seating import Flags, Seating
from ...envs._batch import BatchEnv, BatchStep
from ...envs._game import AnyGame
from ...envs._history import MAX_HISTORY
from ...envs._playthrough import Playthrough
from .._match import Progress, check_length
from ._dataset import Dataset, Rows, check_size
from ._record import GameRecord

_TABLES = 1024
_UNRECORDED = -1


def check_recordable(game: AnyGame, history: int) -> None:
    whole_number("history", history, 0, MAX_HISTORY)
    if not game.has_choices:
        raise InputError(f"{game.name} has no choices, so there are no decisions to write")


def record_bots(
    bots: Sequence[Bot],
    against: Bot | None,
    games: int,
    series: int,
    history: int,
    seed: int,
    progress: Progress | None = None,
) -> Dataset:
    """The decisions of `bots`, which play each other, or else copies of `against`."""
    game, (count, series) = bots[0].game, check_length(games, series, 1)
    check_recordable(game, history)
    rng, parts = np.random.default_rng(whole_number("seed", seed, 0)), list[Rows]()
    numbers: dict[str, int] = {}
    for first in range(0, count, _TABLES):
        which = np.arange(first, min(first + _TABLES, count))
        seating = Seating(game, [*bots, against] if against else bots, len(which))
        seated = _seated(which, len(bots), game.num_players, against is not None, rng)
        seating.begin_series(np.arange(len(which)), seated, rng)
        players = np.full(seated.shape, _UNRECORDED)
        for table, seat in np.argwhere(seated < len(bots)):
            name = bots[seated.item(table, seat)].name_in(seating.state_of(table, seat))
            players[table, seat] = numbers.setdefault(name, len(numbers))
        recorder = _Recorder(seating, history, series, rng)
        for number in range(series):
            parts.append(recorder.play(which * series + number, np.roll(players, -number, axis=1)))
            check_size(sum(len(part.action) for part in parts), game, history)
            if progress:
                progress((first + len(which) * (number + 1) / series) / count)
    return Dataset(game, history, "bots", Rows.joined(parts), list(numbers))


def _seated(
    which: NDArray[np.intp], bots: int, seats: int, has_rival: bool, rng: np.random.Generator
) -> NDArray[np.intp]:
    """[series, seat]: which bot begins there. The rival comes after the others."""
    if has_rival:
        is_own = np.arange(seats) == (which // bots % seats)[:, None]
        return np.where(is_own, (which % bots)[:, None], bots)
    orders = rng.permuted(np.tile(np.arange(bots), (len(which), 1)), axis=1)
    return orders[:, np.arange(seats) % bots]


class _Recorder:
    """Stands between the seating loop and its batch, and notes what passes."""

    def __init__(
        self, seating: Seating, history: int, series: int, rng: np.random.Generator
    ) -> None:
        game, tables = seating.game, len(seating.seated)
        self._seating, self._rng, self._width = seating, rng, game.observed_size(history)
        longest = max(history, seating.history)
        self._batch = BatchEnv(
            game, tables, int(rng.integers(2**63)), history=longest, series=series
        )
        self._now = self._batch.reset()
        self._noted: list[tuple[NDArray[Any], ...]] = []

    def step(self, actions: NDArray[np.int64], *, where: Flags) -> BatchStep:
        now, at = self._now, np.flatnonzero(where)
        seen = now.observation[at, : self._width]
        self._noted.append((at, seen, now.action_mask[at], actions[at], now.seat[at]))
        self._now = self._batch.step(actions, where=where)
        return self._now

    def play(self, games: NDArray[np.intp], players: NDArray[np.intp]) -> Rows:
        """One game at each table, with these numbers and these [table, seat] players."""
        self._noted, results = [], np.zeros(players.shape, np.float32)
        for step in self._seating.play(self, self._now, np.ones(len(games), np.bool_), self._rng):
            ended = step.terminated | step.truncated
            results[ended] = step.rewards[ended]
        self._seating.next_game(np.arange(len(games)))
        at, seen, masks, actions, seats = map(np.concatenate, zip(*self._noted, strict=True))
        rows = Rows(seen, masks, actions, seats, games[at], players[at, seats], results[at, seats])
        return rows.take(rows.player != _UNRECORDED)


def rows_of(record: GameRecord, history: int, game: int, player: int, result: float) -> Rows:
    """The decisions of the record's own seat."""
    seat, seen, masks, actions = record.seat, [], [], []
    play, dice = Playthrough(record.game), iter(record.dice)
    for move in record.moves:
        while play.dice_due:
            play.apply_die(next(dice))
        if move.seat == seat:
            seen.append(play.observation(seat, history))
            masks.append(play.mask(seat))
            actions.append(move.action)
        play.apply(move.action)
    same = (np.full(len(actions), value) for value in (seat, game, player, result))
    return Rows(np.array(seen), np.array(masks), np.array(actions), *same)

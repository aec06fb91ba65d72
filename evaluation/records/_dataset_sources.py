"""The rows of a dataset, from bots as they play or from a recorded game."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number

from ...bots._bot import Bot
from ...envs._batch import BatchEnv
from ...envs._game import AnyGame
from ...envs._history import MAX_HISTORY
from ...envs._playthrough import Playthrough
from ...solvers._solver import Progress
from ...solvers._state_graph import Values
from .._match import check_length, envs_at_once
from ._dataset import Dataset, Rows, check_size
from ._record import GameRecord
from ._recorder import Recorded, Recorder
from ._replay import play_back

_ENVS_AT_ONCE = 1024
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
    everyone = [*bots, against] if against else bots
    at_once = envs_at_once(everyone, _ENVS_AT_ONCE)
    for first in range(0, count, at_once):
        which = np.arange(first, min(first + at_once, count))
        seating = Recorder(game, everyone, len(which))
        seated = _seated(which, len(bots), game.num_players, against is not None, rng)
        seating.begin_series(np.arange(len(which)), seated, rng)
        players = np.full(seated.shape, _UNRECORDED)
        for env, seat in np.argwhere(seated < len(bots)):
            name = bots[seated.item(env, seat)].name_in(seating.state_of(env, seat))
            players[env, seat] = numbers.setdefault(name, len(numbers))
        dice, longest = int(rng.integers(2**63)), max(history, seating.history)
        batch = BatchEnv(game, len(which), dice, history=longest, series=series, brief=True)
        seating.follow(batch, game.observed_size(history))
        step, everywhere = batch.reset(), np.ones(len(which), np.bool_)
        for number in range(series):
            results, steps = np.zeros(players.shape), seating.play(batch, step, everywhere, rng)
            for step in steps:
                ended = step.terminated | step.truncated
                results[ended] = step.rewards[ended]
            seating.next_game(np.arange(len(which)))
            seated_now = np.roll(players, -number, axis=1)
            parts.append(_rows(seating.take(), which * series + number, seated_now, results))
            done = (first + len(which) * (number + 1) / series) / count
            # The games so far foretell the rest, so far too large a file is refused at once.
            decisions = sum(len(part.action) for part in parts)
            check_size(int(decisions * max(1, 0.8 / done)), game, history)
            if progress:
                progress(done)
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


def _rows(
    moves: Recorded, games: NDArray[np.intp], players: NDArray[np.intp], results: Values
) -> Rows:
    """`games` has each environment's number, and the other two are [environment, seat]."""
    at = moves.envs, moves.seats
    decisions = moves.observations, moves.masks, moves.actions, moves.seats
    rows = Rows(*decisions, games[moves.envs], players[at], results[at].astype(np.float32))
    return rows.take(rows.player != _UNRECORDED)


def rows_of(record: GameRecord, history: int, game: int, player: int, result: float) -> Rows:
    """The decisions of the record's own seat."""
    seat, seen, masks, actions = record.seat, [], [], []
    play = Playthrough(record.game)
    for move in play_back(play, record.dice, record.moves):
        if move.seat == seat:
            seen.append(play.observation(seat, history))
            masks.append(play.mask(seat))
            actions.append(move.action)
    same = (np.full(len(actions), value) for value in (seat, game, player, result))
    return Rows(np.array(seen), np.array(masks), np.array(actions), *same)

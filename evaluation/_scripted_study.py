"""Scripted players in the place of a study's participants, with every game recorded and scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number

from ..bots._bot import Bot, Probabilities
from ..bots._seating import NOBODY, Seating
from ..envs._history import carried
from ..envs._playthrough import Playthrough
from ._match import MAX_GAMES
from .aivat._estimator import estimator_of
from .aivat._results import Results
from .records._record import GameRecord
from .records._recorder import play_out
from .records._replay import replay


@dataclass(frozen=True)
class Round:
    """One game of each player, table by table."""

    records: list[GameRecord]
    people: list[int]
    tables: list[int] | None  # Where they sat together.

    def results(self, with_luck: bool = True) -> Results:
        estimator = estimator_of(self.records[0]) if with_luck else None
        replays = [replay(record) for record in self.records]
        return Results.of(
            replays, self.people, None if isinstance(estimator, str) else estimator, self.tables
        )


def play_study(
    players: Sequence[Bot], against: Sequence[Bot], games: int, together: int, room: int, seed: int
) -> list[Results]:
    whole_number("games", games, 1, MAX_GAMES)
    whole_number("room", room, 1)
    whole_number("seed", seed, 0)
    return [
        Results.joined(
            [r.results() for r in rounds(players, bot, games, together, room, (seed, n))]
        )
        for n, bot in enumerate(against)
    ]


def rounds(
    players: Sequence[Bot], bot: Bot, games: int, together: int, room: int, seeds: tuple[int, int]
) -> Iterator[Round]:
    """Each of `players` plays so many games against copies of `bot`.

    Alone at a table, a player keeps the same opponents, who remember the earlier games. Players
    who sit `together` are dealt to new tables for each game, within rooms of `room` players.

    Args:
        seeds: The first decides who each `crowd` player is. The second is the bot's number in
            its study, which gives it games and table numbers of its own.
    """
    game, count = bot.game, len(players)
    size = game.num_players
    whole_number("people_at_table", together, 1, size - 1)
    if room % together or count % room:
        raise InputError(f"{count} players do not fill rooms of {room} and tables of {together}")
    distinct, rng = list(dict.fromkeys(players)), np.random.default_rng([*seeds, 1])
    # A player's memory is kept in the first seat of a table of their own, wherever they play.
    people, homes = Seating(game, distinct, count), np.full((count, size), NOBODY)
    homes[:, 0] = [distinct.index(player) for player in players]
    people.begin_series(np.arange(count), homes, np.random.default_rng(seeds[0]))
    tables = np.arange(count // together)
    bots, earlier = Seating(game, [bot], len(tables)), [[] for _ in tables]
    who = np.where(np.arange(size) == tables[:, None] % size, tables[:, None], NOBODY)
    for number in range(games):
        if together > 1:
            who = np.full_like(who, NOBODY)
            who[:, :together] = rng.permuted(np.arange(count).reshape(-1, room), axis=1).reshape(
                -1, together
            )
            who = rng.permuted(who, axis=1)
        if together > 1 or not number:
            bots.begin_series(tables, np.where(who == NOBODY, 0, NOBODY), rng)
        plays = [Playthrough(game, earlier=turns) for turns in earlier]
        dice, moves = play_out(plays, partial(_decide, plays, who, people, bots), rng)
        at, seats = (each.tolist() for each in np.nonzero(who != NOBODY))
        seated = [tuple(bot if one == NOBODY else None for one in row) for row in who.tolist()]
        yield Round(
            [
                GameRecord(game, seat, seated[table], tuple(dice[table]), tuple(moves[table]))
                for table, seat in zip(at, seats, strict=True)
            ],
            who[at, seats].tolist(),
            [(seeds[1] * games + number) * len(tables) + table for table in at]
            if together > 1
            else None,
        )
        if together == 1:
            who = np.roll(who, -1, axis=1)
            bots.next_game(tables)
            if remembered := max(people.history, bots.history):
                earlier = [carried(game, play.turns(remembered)) for play in plays]


def _decide(
    plays: list[Playthrough],
    who: NDArray[np.int64],
    people: Seating,
    bots: Seating,
    tables: NDArray[np.intp],
) -> Iterator[tuple[NDArray[np.intp], Probabilities, bool]]:
    """The `Players` of these tables. `who` has each seat's player, or `NOBODY` for a bot."""
    seats = np.array([plays[table].to_act for table in tables.tolist()])
    movers = who[tables, seats]
    for side, rows in ((people, movers != NOBODY), (bots, movers == NOBODY)):
        turns = list(zip(tables[rows].tolist(), seats[rows].tolist(), strict=True))
        seen = np.array([plays[table].observation(seat, side.history) for table, seat in turns])
        masks = np.array([plays[table].mask(seat) for table, seat in turns])
        where = (tables[rows], seats[rows]) if side is bots else (movers[rows], 0 * seats[rows])
        answers = np.empty((len(turns), bots.game.num_actions))
        for own, probabilities in side.decide(*where, seen, masks):
            answers[own] = probabilities
        yield tables[rows], answers, side is bots

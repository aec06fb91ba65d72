"""Reading each condition's games, a few at a time, and keeping only the numbers needed of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ...envs._game import AnyGame
from ...evaluation.aivat._estimator import estimator_of
from ...evaluation.aivat._results import Results
from ...evaluation.records._habits import habits_of, tally
from ...evaluation.records._replay import Replay, replay
from ..store._database import DatabaseError
from ..store._records import StoredGame

_AT_ONCE = 1000  # Games that are held with all their moves.


@dataclass(frozen=True)
class Entry:
    """One person's game. Its dice and moves have been dropped from `game.record`."""

    game: StoredGame
    moves: int
    thinking_seconds: float
    own_moves: int
    bots_habits: NDArray[np.int64] | None  # [habit, times or chances]


@dataclass
class GameGroup:
    """All games of one condition: the same study, rules, bots and number of people at the table."""

    first: StoredGame
    entries: list[Entry] = field(default_factory=list)
    not_adjusted: str | None = "no game has ended"
    _parts: list[Results] = field(default_factory=list)

    @property
    def rules(self) -> AnyGame:
        return self.first.record.game

    def results(self) -> Results | None:
        """Of the entries that are scored."""
        return Results.joined(self._parts) if self._parts else None

    def add(self, games: list[tuple[StoredGame, Replay]]) -> None:
        self.entries += [self._entry(*game) for game in games]
        if scored := [(game, replayed) for game, replayed in games if game.is_scored]:
            found = estimator_of(self.first.record) if bots_at(self.first) else "no bot played"
            self.not_adjusted = found if isinstance(found, str) else None
            estimator = None if isinstance(found, str) else found
            people = [game.participant for game, _ in scored]
            tables = [game.table for game, _ in scored] if sum(self.first.people) > 1 else None
            self._parts.append(Results.of([pair[1] for pair in scored], people, estimator, tables))

    def _entry(self, game: StoredGame, replayed: Replay) -> Entry:
        record, bots = game.record, [seat for seat, sat in enumerate(game.people) if not sat]
        own = [move.seconds or 0.0 for move in record.moves if move.seat == record.seat]
        habits = tally(replayed, bots) if habits_of(self.rules) else None
        bare = replace(game, record=replace(record, dice=(), moves=()))
        return Entry(bare, len(record.moves), sum(own), len(own), habits)


def bots_at(game: StoredGame) -> list[str]:
    """The names of the bots that had seats from the start, each once."""
    return sorted({name for name in game.seat_bots if name is not None})


def bot_names(game: StoredGame) -> tuple[str, str]:
    """What to call the game's bots together, and the same with a lone checkpoint's digest."""
    name = " + ".join(bots_at(game)) or "no bot"
    return name, game.opponent_identity if name == game.opponent else name


def read_groups(games: Iterable[StoredGame], path: StrPath) -> list[GameGroup]:
    """Practice comes last. `games` are by opponent, so that each estimator is made only once."""
    groups: dict[tuple[Any, ...], GameGroup] = {}
    games = iter(games)
    while some := list(islice(games, _AT_ONCE)):
        parts = defaultdict(list)
        for game in some:
            bots = tuple(sorted(name for name in game.seat_bots if name is not None))
            # With no bot seated, a table's opponent gives only the rules.
            rules = game.record.game
            opponent = game.opponent_id if bots else 0
            key = game.practice, game.study or "", -sum(game.people), opponent, bots, rules
            parts[key].append((game, checked_replay(game, path)))
        for key, part_of_group in parts.items():
            groups.setdefault(key, GameGroup(part_of_group[0][0])).add(part_of_group)
    return [groups[key] for key in sorted(groups, key=lambda key: key[:-1])]


def is_bots_move(game: StoredGame, at: int) -> bool:
    seat = game.record.moves[at].seat
    return not game.people[seat] or at >= game.taken_over.get(seat, at + 1)


def checked_replay(game: StoredGame, path: StrPath) -> Replay:
    """The game by the rules. Every score comes from this, so it must agree with what is stored."""
    record = game.record
    try:
        replayed = replay(record)
        drawn = [m.probabilities for at, m in enumerate(record.moves) if is_bots_move(game, at)]
        probabilities = np.array(drawn, np.float64).reshape(len(drawn), record.game.num_actions)
        reward = replayed.end.rewards()[record.seat] if replayed.end.over else None
        if reward != game.reward or replayed.end.over != (game.status == "finished"):
            raise InputError("its moves do not lead to its result")
        if not (
            (probabilities >= 0).all() and (np.abs(probabilities.sum(axis=1) - 1) < 1e-5).all()
        ):
            raise InputError("the bot's probabilities do not sum to 1")
    except (ValueError, TypeError, IndexError) as error:
        cause = error if isinstance(error, InputError) else "its moves cannot be read"
        raise DatabaseError(
            f"{path}: game {game.id} is damaged: {cause}. Go back to a copy of the file."
        ) from None
    return replayed

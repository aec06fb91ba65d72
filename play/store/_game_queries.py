"""Tables, with their dice and moves, and each person's place at them."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

from ...evaluation.records._record import GameRecord, Move
from ..common._terms import Left
from ._database import DatabaseError
from ._opponent_queries import OpponentQueries
from ._records import Invitation, Place, StoredGame, StoredTable

_TABLE = "opponent, seats, move_seconds, fallback, steps, started, updated, ended"
# Its parameter is the time. A table that all have left has its last move as its deadline. Any other
# shared one gets past the deadline only if the server has stopped, which is no player's fault.
_TABLE_STATUS = (
    "CASE WHEN failed THEN 'failed' WHEN ended IS NOT NULL THEN 'finished'"
    " WHEN deadline > ? THEN 'in progress'"
    " WHEN move_seconds IS NULL OR deadline = updated THEN 'abandoned' ELSE 'failed' END"
)
# That of a person's own game. One that never reached their page is void, like a failed one.
PLACE_STATUS = (
    f"CASE WHEN left_how IS NULL THEN {_TABLE_STATUS}"
    " WHEN left_how = 'never fetched' THEN 'failed' ELSE 'abandoned' END"
)
_PLACES = (
    f"SELECT games.*, {_TABLE}, {_TABLE_STATUS} AS status, key, nickname, ending, recruiting_id,"
    " study, scripted FROM games JOIN tables ON table_id = tables.id"
    " JOIN participants ON participant = participants.id"
)
_WHO = itemgetter("id", "participant", "key", "nickname", "ending", "number")


class GameQueries(OpponentQueries):
    def add_table(
        self,
        opponent: int,
        seats: Sequence[int | None],
        move_seconds: float | None = None,
        fallback: bool = False,
    ) -> int:
        """An empty table, to be followed by `add_place` for each person and then `add_moves`."""
        now = self.clock()
        return self._insert(
            "tables",
            opponent=opponent,
            seats=json.dumps(seats),
            move_seconds=move_seconds,
            fallback=fallback,
            package_version=self._version,
            dice="[]",
            steps=0,
            started=now,
            updated=now,
            deadline=now,
        )

    def add_place(
        self, table: int, seat: int, participant: int, practice: bool, block: int | None
    ) -> int:
        """Seat a person, and give the game's number among theirs."""
        query = "SELECT ifnull(max(number), 0) + 1 FROM games WHERE participant = ?"
        [number] = self._run(query, participant).fetchone()
        place = {"table_id": table, "seat": seat, "practice": practice, "block": block}
        self._insert("games", participant=participant, number=number, **place)
        return number

    def add_moves(
        self,
        table: int,
        kept: int,
        record: tuple[Sequence[int], Sequence[Move]],
        results: Sequence[tuple[float, float]] | None,
        seconds_allowed: float,
    ) -> None:
        """Store a game's dice and its moves after the first `kept`, and renew its deadline.

        `results` has each seat's reward and share, once the game is over.
        """
        (dice, moves), now = record, self.clock()
        present = "table_id = ? AND seat = ? AND left_how IS NULL"
        for number, move in enumerate(moves[kept:], kept):
            probabilities = move.probabilities and json.dumps(move.probabilities)
            values = table, number, move.seat, move.action, probabilities, move.seconds
            self._run("INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?)", *values)
            if probabilities is None:
                count = f"UPDATE games SET own_moves = own_moves + 1 WHERE {present}"
                self._run(count, table, move.seat)
        for seat, result in enumerate(results or ()):
            score = f"UPDATE games SET reward = ?, share = ? WHERE {present}"
            self._run(score, *result, table, seat)
        times = {"updated": now, "deadline": now + seconds_allowed, "ended": results and now}
        self._update("tables", table, dice=json.dumps(dice), steps=len(moves), **times)

    def awaits(self, table: StoredTable, person: int | None) -> bool:
        """Whether the table is still at this step, with the seat `person`, or anyone, present."""
        return self._run(
            "SELECT count(*) > 0 FROM tables JOIN games ON table_id = tables.id WHERE tables.id = ?"
            " AND steps = ? AND NOT failed AND deadline > ? AND left_how IS NULL"
            " AND seat = ifnull(?, seat)",
            *(table.id, table.steps, self.clock(), person),
        ).fetchone()[0]

    def leave(self, place: Place, how: Left) -> None:
        """A table that its last person leaves is played no further."""
        table, dice = place.table, len(self.dice(place.table.id))
        self._update(
            "games", place.id, left_how=how, moves_when_left=table.steps, dice_when_left=dice
        )
        if not any(other.status == "in progress" for other in self.places_at(table.id)):
            self._update("tables", table.id, deadline=table.updated)

    def note_unfetched(self, table: int) -> None:
        """Record that these people were seated without asking for the game."""
        self._run("INSERT INTO unfetched SELECT id FROM games WHERE table_id = ?", table)

    def note_fetched(self, place: Place) -> None:
        self._run("DELETE FROM unfetched WHERE game = ?", place.id)

    def is_unfetched(self, place: Place) -> bool:
        query = "SELECT count(*) FROM unfetched WHERE game = ?"
        return not place.own_moves and bool(self._run(query, place.id).fetchone()[0])

    def fail(self, table: int) -> None:
        self._run("UPDATE tables SET failed = 1 WHERE id = ? AND ended IS NULL", table)

    def restart_clock(self, table: int, seconds_allowed: float) -> None:
        now = self.clock()
        self._update("tables", table, updated=now, deadline=now + seconds_allowed)

    def running_shared_tables(self, study: str | None, scripted: bool) -> set[StoredTable]:
        running = "move_seconds IS NOT NULL AND ended IS NULL AND NOT failed AND deadline > ?"
        whose = f"study IS ? AND scripted = ? AND {running}"
        return {place.table for place in self._places(whose, study, scripted, self.clock())}

    def dice(self, table: int) -> tuple[int, ...]:
        [dice] = self._run("SELECT dice FROM tables WHERE id = ?", table).fetchone()
        return tuple(json.loads(dice))

    def moves(self, table: int) -> tuple[Move, ...]:
        query = "SELECT seat, action, probabilities, seconds FROM moves WHERE table_id = ?"
        return tuple(
            Move(seat, action, probabilities and tuple(json.loads(probabilities)), seconds)
            for seat, action, probabilities, seconds in self._run(f"{query} ORDER BY number", table)
        )

    def add_invitation(self, invitation: Invitation) -> None:
        """It takes the place of one with the same token."""
        values = [json.dumps(v) if isinstance(v, tuple) else v for v in vars(invitation).values()]
        self._run("INSERT OR REPLACE INTO invitations VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)

    def drop_unused_invitations(self, maker: int) -> list[str]:
        unused = "FROM invitations WHERE maker = ? AND table_id IS NULL"
        tokens = [token for [token] in self._run(f"SELECT token {unused}", maker)]
        self._run(f"DELETE {unused}", maker)
        return tokens

    def invitation(self, token: str) -> Invitation | None:
        return next(iter(self._invitations("token = ?", token)), None)

    def invitation_at(self, table: int) -> Invitation | None:
        return next(iter(self._invitations("table_id = ?", table)), None)

    def unused_invitations(self, participant: int) -> list[Invitation]:
        """Those at which this person has a seat, expired or not."""
        seated = "? IN (SELECT value FROM json_each(people))"
        return self._invitations(f"table_id IS NULL AND {seated}", participant)

    def _invitations(self, where: str, *values: object) -> list[Invitation]:
        rows = self._run(f"SELECT * FROM invitations WHERE {where}", *values)
        return [
            Invitation(token, maker, opponent, _seats(bots), _seats(people), *rest)
            for token, maker, opponent, bots, people, *rest in rows
        ]

    def place(self, participant: int, number: int) -> Place | None:
        return next(iter(self._places("participant = ? AND number = ?", participant, number)), None)

    def place_by_key(self, key: str, study: str | None, number: int) -> Place | None:
        whose = "key = ? AND +study IS ? AND number = ?"  # The plus picks the index of keys.
        return next(iter(self._places(whose, key, study, number)), None)

    def places(self, participant: int, after: int = 0) -> list[Place]:
        return self._places("participant = ? AND number > ? ORDER BY number", participant, after)

    def last_place(self, participant: int) -> Place | None:
        last = "participant = ? ORDER BY number DESC LIMIT 1"
        return next(iter(self._places(last, participant)), None)

    def opponents_met(self, participant: int) -> Counter[int]:
        """How many counted games they have begun at each opponent's tables."""
        own = "games JOIN tables ON table_id = tables.id WHERE participant = ? AND NOT practice"
        rows = self._run(f"SELECT opponent, count(*) FROM {own} GROUP BY opponent", participant)
        return Counter(dict(map(tuple, rows)))

    def places_at(self, table: int) -> list[Place]:
        return self._places("table_id = ?", table)

    def _places(self, where: str, *values: object) -> list[Place]:
        tables: dict[int, StoredTable] = {}
        places = []
        for row in self._run(f"{_PLACES} WHERE {where}", self.clock(), *values).fetchall():
            if row["table_id"] not in tables:
                tables[row["table_id"]] = _table(row)
            places.append(_place(row, tables[row["table_id"]]))
        return places

    def count_games(self) -> int:
        return self._run("SELECT count(*) FROM games").fetchone()[0]

    def each_game(self, by_opponent: bool = False) -> Iterator[StoredGame]:
        """Every game, oldest first or first by opponent and table, read as it is asked for."""
        has_a_bot = "seats GLOB '*[0-9]*'"  # Otherwise its opponent makes no difference.
        order = f"opponent * ({has_a_bot}), table_id, games.id" if by_opponent else "games.id"
        return map(self._game, self._run(f"{_PLACES} ORDER BY {order}", self.clock()))

    def games_of(
        self, scripted: bool, progress: Callable[[float], None] | None, by_opponent: bool = False
    ) -> Iterator[StoredGame]:
        """As `each_game`, for scripted players or for people."""
        total = self.count_games()
        for done, game in enumerate(self.each_game(by_opponent), 1):
            if game.scripted == scripted:
                yield game
            if progress:
                progress(done / total)

    def game(self, place: Place) -> StoredGame:
        rows = self._run(f"{_PLACES} WHERE games.id = ?", self.clock(), place.id)
        return self._game(rows.fetchone())

    def game_by_id(self, number: int | None) -> StoredGame | None:
        """With no id, the newest game that has ended."""
        where, *values = ("ended IS NOT NULL",) if number is None else ("games.id = ?", number)
        query = f"{_PLACES} WHERE {where} ORDER BY games.id DESC"
        row = self._run(query, self.clock(), *values).fetchone()
        return row and self._game(row)

    def _game(self, row: sqlite3.Row) -> StoredGame:
        try:
            place = _place(row, table := _table(row))
            dice, moves = self.dice(table.id), self.moves(table.id)
        except (ValueError, TypeError):
            raise DatabaseError(f"{self.path}: game {row['id']} is damaged") from None
        opponent = self.opponent(table.opponent)
        seated = [None if number is None else self.opponent(number) for number in table.seats]
        record = GameRecord(
            opponent.game,
            place.seat,
            tuple(one and one.bot for one in seated),
            dice[: row["dice_when_left"]],
            moves[: row["moves_when_left"]],
        )
        as_stored = "id participant number nickname recruiting_id study block started updated"
        return StoredGame(
            **{column: row[column] for column in (*as_stored.split(), "reward", "share")},
            practice=place.practice,
            status=place.status,
            ended=table.ended if place.status == "finished" else None,
            opponent=opponent.name,
            opponent_identity=opponent.identity,
            opponent_id=table.opponent,
            record=record,
            table=table.id,
            scripted=bool(row["scripted"]),
            fallback=table.fallback,
            people=tuple(one is None for one in seated),
            seat_bots=tuple(one and one.name for one in seated),
            taken_over=self._takeovers(table, moves) if table.shared else {},
            left=place.left,
        )

    def _takeovers(self, table: StoredTable, moves: Sequence[Move]) -> dict[int, int]:
        # Of someone who was erased, only the bot's moves in their seat tell that they had left.
        by_bots = {
            move.seat: step
            for step, move in reversed(list(enumerate(moves)))
            if move.probabilities and table.seats[move.seat] is None
        }
        left = "SELECT seat, moves_when_left FROM games WHERE table_id = ? AND left_how IS NOT NULL"
        return by_bots | dict(map(tuple, self._run(left, table.id)))


@lru_cache(maxsize=256)
def _seats(text: str) -> tuple[int | None, ...]:
    return tuple(json.loads(text))


def _table(row: sqlite3.Row) -> StoredTable:
    return StoredTable(
        row["table_id"],
        row["opponent"],
        _seats(row["seats"]),
        row["move_seconds"],
        bool(row["fallback"]),
        row["steps"],
        row["started"],
        row["updated"],
        row["ended"],
        row["status"],
    )


def _place(row: sqlite3.Row, table: StoredTable) -> Place:
    left, status = row["left_how"], table.status
    if left:
        status = "failed" if left == "never fetched" else "abandoned"
    return Place(
        *_WHO(row),
        table=table,
        seat=row["seat"],
        practice=bool(row["practice"]),
        block=row["block"],
        own_moves=row["own_moves"],
        status=status,
        left=left or ("timed out" if status == "abandoned" else None),
        left_at=row["moves_when_left"],
        reward=row["reward"],
        share=row["share"],
    )

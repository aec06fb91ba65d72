"""Working out reviews, which is slow the first time for each bot."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ...evaluation.records._record import GameRecord
from ..store._opponent import Opponent
from ..store._records import Place
from ._live_games import LiveGames
from ._refusal import Refusal
from ._responses import Review
from ._review import shown_review
from ._timeout import Hung, within

REVIEW_SECONDS = 180.0


class Reviews:
    def __init__(self, tables: LiveGames) -> None:
        self._tables = tables
        self._solving = defaultdict[Opponent, threading.Lock](threading.Lock)

    def of(
        self, place: Place, opponent: Opponent, record: GameRecord, names: Sequence[str]
    ) -> Review:
        work = partial(shown_review, record, names)
        # The first review against a bot solves the game, and the next ones should wait for that.
        with self._solving[opponent]:
            try:
                is_users = opponent.kind == "function"
                found = within(REVIEW_SECONDS, work, in_turn=False) if is_users else work()
            except Hung:
                raise Refusal("not_now", "The review took too long, and was stopped.") from None
        return Review(**found, noticed=self._noticed(place, opponent))

    def _noticed(self, place: Place, opponent: Opponent) -> list[str]:
        """What a bot that learns its opponent had made of this person by the game's end."""
        tell = getattr(opponent.bot, "noticed", None)
        seat = (place.seat + 1) % opponent.game.num_players
        if tell is None or place.table.seats[seat] != place.table.opponent:
            return []
        return tell(self._tables.memory_after(place).seating.state_of(0, seat))

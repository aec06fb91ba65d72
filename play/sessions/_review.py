"""A finished game's review, laid out for stepping through."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ...envs._game import Json
from ...envs._words import listed
from ...evaluation.aivat._review import review
from ...evaluation.records._record import GameRecord
from ...evaluation.records._replay import replay
from ..store._opponent import Opponent
from ..store._records import Place
from ._live_games import LiveGames
from ._refusal import Refusal
from ._responses import Review
from ._timeout import Hung, within
from ._views import choices, seat_names

REVIEW_SECONDS = 180.0
# Probabilities are compared as they are shown, in tenths of a percent, so that the words agree
# with the figures.
_NEAR = 5
_MARKS = 3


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


def shown_review(record: GameRecord, names: Sequence[str] | None = None) -> Json:
    """Step n is the state after n moves and the roll that follows them.

    A step has the `sentence` of the move that led to it, what the player is `holding` there, the
    player's `chance`, and any `decision`, whose `rows` are the choices and where each led.
    """
    found, game = review(record), record.game
    names = names or seat_names(game.num_players, record.seat)
    replayed = replay(record)
    view = replayed.end.view(record.seat)
    sentences = [None, *(game.narrate(event, names) for event in view["history"])]
    hedge = "probably " if found["estimated"] else ""
    decisions = {
        one["move"]: _judged(one, choices(game, replayed.states[one["move"]], names), hedge)
        for one in found["decisions"]
    }
    costly = [move for move, decision in decisions.items() if decision["better"]]
    return {
        "available": found["available"],
        "note": found["note"],
        "steps": [
            {
                "sentence": sentences[step],
                "holding": game.words.holding(replayed.states[step], record.seat),
                "chance": chance,
                "decision": decisions.get(step),
            }
            for step, chance in enumerate(found["chances"])
        ],
        "costliest": sorted(costly, key=lambda move: -decisions[move]["cost"])[:_MARKS],
    }


def _judged(decision: Json, legal: list[Json], hedge: str) -> Json:
    taken = decision["action"]
    tenths = {name: round(1000 * chance) for name, chance in decision["options"].items()}
    best = max(tenths, key=decision["options"].__getitem__)
    lost = tenths[best] - tenths[taken]
    equal = [name for name in tenths if name != taken and abs(tenths[name] - tenths[taken]) < _NEAR]
    if lost >= _NEAR:
        figures = f"{_percent(tenths[best])}, not {_percent(tenths[taken])}"
        verdict = f"It was {hedge}better to {best}: {figures}."
    elif equal:
        verdict = f"That was as good as {listed(equal)}, to within {_percent(_NEAR)}."
    else:
        verdict = f"That was {hedge}the best move."

    def mark(name: str) -> str:
        if name == taken:
            return "your move"
        return "equal" if name in equal else "better" if tenths[name] > tenths[taken] else "worse"

    return {
        **decision,
        "better": best if lost >= _NEAR else None,
        "lost": _percent(lost),
        "advice": f"You chose to {taken}. {verdict}",
        "rows": [
            {**row, "chance": _percent(tenths[row["name"]]), "mark": mark(row["name"])}
            for row in legal
        ],
    }


def _percent(tenths: int) -> str:
    return f"{tenths / 10:.1f}%"

"""A finished game's review, laid out for stepping through."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from ciaogiro._language import N_, _, decimal, listed, ngettext, speaking, spoken

from ...bots._bot import Bot
from ...envs._game import Json
from ...evaluation.aivat._review import review
from ...evaluation.records._record import GameRecord
from ...evaluation.records._replay import replay
from ..common._game_responses import Review
from ..common._refusal import Refusal
from ..common._terms import seat_names
from ..store._opponent import Opponent
from ..store._records import Place
from ._live_games import LiveGames
from ._timeout import Hung, within
from ._views import NamesAt, choices, sentences

REVIEW_SECONDS = 180.0
# Probabilities are compared as they are shown, in tenths of a percent, so that the words agree
# with the figures.
_NEAR = 5
_MARKS = 3
_NO_VALUES = N_("Your chances are not known for this table's rules, so here are the moves alone.")
_BETTER = (  # Against a bot and against people, each with exact and with estimated chances.
    (
        N_("It was better to {action}: {best}, not {chosen}."),
        N_("It was probably better to {action}: {best}, not {chosen}."),
    ),
    (
        N_("Against a strong player, it was better to {action}: {best}, not {chosen}."),
        N_("Against a strong player, it was probably better to {action}: {best}, not {chosen}."),
    ),
)


class Reviews:
    def __init__(self, tables: LiveGames) -> None:
        self._tables = tables
        self._solving = defaultdict[Opponent, threading.Lock](threading.Lock)

    def of(self, place: Place, opponent: Opponent, record: GameRecord, names_at: NamesAt) -> Review:
        as_played, noticed = self._go_over(place, opponent, record)
        work = speaking(spoken())(partial(shown_review, record, names_at, as_played, noticed))
        # The first review against a bot solves the game, and the next ones should wait for that.
        with self._solving[opponent]:
            try:
                is_users = opponent.kind == "function"
                found = within(REVIEW_SECONDS, work) if is_users else work()
            except Hung:
                raise Refusal("not_now", _("The review took too long, and was stopped.")) from None
        return Review(**found)

    def _go_over(
        self, place: Place, opponent: Opponent, record: GameRecord
    ) -> tuple[dict[int, Bot], list[str]]:
        """Each agent, and each bot that took over, as it was at its moves, and what was noticed."""
        plain = {seat for seat, bot in enumerate(record.bots) if bot and bot.is_plain}
        moves = enumerate(record.moves)
        steps = [step for step, move in moves if move.probabilities and move.seat not in plain]
        if not steps or not self._tables.can_play(place.table):
            return {}, []
        memory = self._tables.memory_before(place)
        as_played = memory.follow(record.dice, record.moves, freeze=steps)
        tell = getattr(opponent.bot, "noticed", None)
        seat = (place.seat + 1) % opponent.game.num_players
        if tell is None or place.table.seats[seat] != place.table.opponent:
            return as_played, []
        return as_played, tell(memory.seating.state_of(0, seat))


def shown_review(
    record: GameRecord,
    names_at: NamesAt | None = None,
    as_played: Mapping[int, Bot] | None = None,
    noticed: Sequence[str] = (),
) -> Json:
    """Step n is the state after n moves and the roll that follows them.

    A step has the `sentence` of the move that led to it, what the player is `holding` there, the
    player's `chance`, and any `decision`, whose `rows` are the choices and where each led.
    """
    found, game, replayed = review(record, as_played or {}), record.game, replay(record)
    names_at = names_at or (lambda step: seat_names(game.num_players, record.seat))
    told = [None, *sentences(game, replayed.end.history(), names_at)]
    # A person's strategy is not known, and may bluff where the stand-in never does.
    has_people = any(m.probabilities is None and m.seat != record.seat for m in record.moves)
    doubts = has_people, found["estimated"]
    decisions = {
        move: _judged(one, choices(game, replayed.states[move], names_at(move)), *doubts)
        for move, one in ((one["move"], one) for one in found["decisions"])
    }
    costly = [move for move, decision in decisions.items() if decision["better"]]
    return {
        "available": found["available"],
        "note": found["note"] if found["available"] else _(_NO_VALUES),
        "steps": [
            {
                "sentence": told[step],
                "holding": game.words.holding(replayed.states[step], record.seat),
                "chance": chance,
                "decision": decisions.get(step),
            }
            for step, chance in enumerate(found["chances"])
        ],
        "costliest": sorted(costly, key=lambda move: -decisions[move]["cost"])[:_MARKS],
        "verdict": _verdict(list(decisions.values()), may_praise=not noticed),
        "noticed": noticed,
    }


def _verdict(decisions: list[Json], may_praise: bool) -> str:
    """There is no praise beside a bot's notes on how to beat this player."""
    near, total = _percent(_NEAR), round(1000 * sum(one["cost"] for one in decisions))
    if costly := sum(one["better"] is not None for one in decisions):
        return ngettext(
            "{costly} of your {n} decision cost {near} or more.",
            "{costly} of your {n} decisions cost {near} or more.",
            len(decisions),
            costly=costly,
            near=near,
        )
    if total >= _NEAR:
        return _(
            "No decision cost {near} by itself, but together they cost {total}.",
            near=near,
            total=_percent(total),
        )
    if not decisions:
        return ""
    verdict = _("Your decisions cost less than {near}.", near=near)
    return f"{verdict} {_('Well played!')}" if may_praise else verdict


def _judged(decision: Json, legal: list[Json], has_people: bool, estimated: bool) -> Json:
    taken, labels = decision["action"], {row["name"]: row["label"] for row in legal}
    tenths = {name: round(1000 * chance) for name, chance in decision["options"].items()}
    best = max(tenths, key=decision["options"].__getitem__)
    lost = tenths[best] - tenths[taken]
    equal = [name for name in tenths if name != taken and abs(tenths[name] - tenths[taken]) < _NEAR]
    if lost >= _NEAR:
        figures = {"best": _percent(tenths[best]), "chosen": _percent(tenths[taken])}
        verdict = _(_BETTER[has_people][estimated], action=labels[best], **figures)
    elif equal:
        others, near = listed([labels[name] for name in equal]), _percent(_NEAR)
        verdict = _("That was as good as {others}, to within {near}.", others=others, near=near)
    else:
        verdict = (
            _("That was probably the best move.") if estimated else _("That was the best move.")
        )

    def mark(name: str) -> str:
        if name == taken:
            return "your move"
        return "equal" if name in equal else "better" if tenths[name] > tenths[taken] else "worse"

    return {
        **decision,
        "better": best if lost >= _NEAR else None,
        "lost": _percent(lost),
        "advice": f"{_('You chose to {action}.', action=labels[taken])} {verdict}",
        "rows": [
            {**row, "chance": _percent(tenths[row["name"]]), "mark": mark(row["name"])}
            for row in legal
        ],
    }


def _percent(tenths: int) -> str:
    return _("{n}%", n=decimal(tenths / 10, ".1f"))

"""A study as it stands, for the researcher. It holds no score, so that none can end it early."""

import statistics
from collections import Counter

from ...envs._game import Json
from ..store._status import ParticipantStatus
from ..store._store import Store
from ._file import StudySettings
from ._flow import LAPSE_SECONDS, stage_of

_FORMS = {"before": "first questions", "check": "rules check", "end": "last questions"}


def overview(store: Store, name: str) -> Json:
    """Call it inside `reading`. It is of scripted players only if nobody else has joined."""
    design, now, everyone = store.design(name), store.clock(), store.statuses(name).values()
    joined = [one for one in everyone if not one.person.scripted] or list(everyone)
    settings = StudySettings.of_design(name, design)
    playing = [one for one in joined if one.phase == "playing"]
    finishers = [one for one in joined if one.phase == "finished" and not one.excluded]
    minutes = [(one.active - one.person.joined) / 60 for one in finishers]
    scripted = any(one.person.scripted for one in joined)
    return {
        "study": name,
        "scripted": scripted,
        "closed": store.is_closed(name),
        "max_participants": store.terms(name).get("max_participants"),
        "minutes": (now - joined[0].person.joined) / 60 if joined else 0,
        "median_minutes": statistics.median(minutes) if minutes else None,
        "joined": len(joined),
        "finishers": len(finishers),
        "places_taken": len(finishers) + sum(not one.excluded for one in playing),
        "statuses": Counter(one.phase for one in joined),
        "excluded": Counter(one.excluded for one in joined if one.excluded),
        "left_at": Counter(_stage(store, settings, one) for one in joined if one.phase == "gone"),
        "abandoned_games": sum(one.abandoned for one in joined),
        "failed_games": store.failures(name, scripted),
        "balance": _balance(design, finishers, playing),
        "playing": [
            {
                "participant": one.person.id,
                "name": one.person.recruiting_id or one.person.nickname,
                "stage": _stage(store, settings, one),
                "minutes": (now - one.person.joined) / 60,
                "idle_seconds": now - one.active,
                "waiting_seconds": _waiting(one, now),
            }
            for one in playing
        ],
    }


def _waiting(one: ParticipantStatus, now: float) -> float | None:
    is_there = one.waiting_since is not None and now - one.active < LAPSE_SECONDS
    return now - (one.waiting_since or 0) if is_there else None


def _stage(store: Store, settings: StudySettings, one: ParticipantStatus) -> str:
    me = stage_of(store, settings, one.person)
    if me.form:
        return _FORMS.get(me.form.when, f"questions on {settings.label(one.games).lower()}")
    if me.next_game is None:
        return "the end"
    game = me.next_game.label.lower()
    if _waiting(one, store.clock()) is not None:
        return f"waiting room for {game}"
    return game if one.deadline else f"before {game}"


def _balance(
    design: Json, finishers: list[ParticipantStatus], playing: list[ParticipantStatus]
) -> list[Json]:
    """By the bot that a schedule starts from. Finishers are also given by its first seat."""
    bots, seats = design.get("bots", []), design.get("num_players", 1)
    rows = [{"bot": bot, "finished": [0] * seats, "playing": 0} for bot in bots]
    for one in finishers + playing:
        if one.person.rotation is not None and not one.excluded:
            bot, seat = divmod(one.person.rotation, seats)
            row = rows[bot % len(bots)]
            row["finished"][seat] += one.phase == "finished"
            row["playing"] += one.phase == "playing"
    return rows

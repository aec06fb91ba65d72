"""How far each participant of a study has come, and whom its rules leave out."""

import math
from dataclasses import dataclass
from typing import Literal

from ...envs._game import Json
from ._records import Participant

Phase = Literal["playing", "gone", "finished", "no table", "screened out"]


@dataclass(frozen=True)
class Activity:
    """The sums of all that one participant has done."""

    games: int  # Begun, with practice.
    deadline: float | None  # Of their game in progress.
    abandoned_the_last: bool
    finished: int  # Counted games only, as in the next five.
    abandoned: int
    failed: int
    never_fetched: int  # Among the failed.
    moves: int
    wins: float
    began: float  # When their first counted game started, or else when they joined.
    active: float  # When they last moved, answered or waited.
    check_failures: int
    median_seconds: float | None  # Worked out only if a rule needs it.
    waiting_since: float | None
    told_of_bots: bool | None
    is_listed: bool  # In `exclude.ids`.


@dataclass(frozen=True)
class ParticipantStatus(Activity):
    person: Participant
    phase: Phase  # "gone" after `abandon_minutes` with nothing done. They may still come back.
    to_play: int  # With practice.
    excluded: str | None  # The first rule that leaves them out, or why they could not meet it.
    expires: float  # When time alone may change this status.


def status_of(person: Participant, done: Activity, design: Json, now: float) -> ParticipantStatus:
    planned = design["practice_games"] + design["games"]
    total = planned if person.schedule is None else len(person.schedule)
    to_play = 0 if person.ending else max(total - done.games + (done.deadline is not None), 0)
    asks_later = any(question["when"] != "before" for question in design["questions"])
    expires = done.deadline or done.active + 60 * design["abandon_minutes"]
    phase: Phase = "playing"
    if person.ending == "no table":
        phase = "no table"
    elif person.ending:
        phase = "screened out" if person.screened_out else "finished"
    elif not to_play and not asks_later:
        phase = "gone" if done.abandoned_the_last or not done.games else "finished"
    elif now >= expires:
        phase = "gone"
    rule = _broken_rule(person, done, design["exclude"], phase)
    return ParticipantStatus(
        **vars(done),
        person=person,
        phase=phase,
        to_play=to_play,
        excluded=rule and (_excuse(rule, person, done, design, phase) or rule),
        expires=expires if phase == "playing" else math.inf,
    )


def _broken_rule(person: Participant, done: Activity, rules: Json, phase: Phase) -> str | None:
    def below(rule: str, value: float | None) -> bool:
        return phase != "playing" and None not in (rules[rule], value) and value < rules[rule]

    def above(rule: str, value: float) -> bool:
        return rules[rule] is not None and value > rules[rule]

    broken = {
        "screened_out": person.ending == "failed the check",
        "ids": done.is_listed,
        "max_check_failures": above("max_check_failures", done.check_failures),
        "min_moves": below("min_moves", done.moves),
        "max_abandoned": above("max_abandoned", done.abandoned),
        "min_finished": below("min_finished", done.finished),
        "min_median_seconds": below("min_median_seconds", done.median_seconds),
    }
    return next((rule for rule, is_broken in broken.items() if is_broken), None)


def _excuse(rule: str, person: Participant, done: Activity, design: Json, phase: Phase) -> str:
    """What kept someone from playing enough, where the rule's name would mislead."""
    has_begun = done.finished or done.abandoned or done.failed
    if rule.startswith("min_") and phase == "gone" and not has_begun:
        return "left_before_games"
    left_enough = design["games"] - done.abandoned >= (design["exclude"]["min_finished"] or 0)
    is_blameless = {
        "min_moves": not done.abandoned,
        "min_finished": phase in ("finished", "no table") and left_enough,
    }
    causes = {
        "no_table": person.ending == "no table",
        "game_failed": done.failed > done.never_fetched,
        "never_fetched": done.never_fetched,
        "no_turn": done.finished and not done.moves,
    }
    return next((cause for cause, holds in causes.items() if holds and is_blameless.get(rule)), "")

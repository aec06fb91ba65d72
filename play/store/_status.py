"""How far each participant of a study has come, and whom its rules leave out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...envs._game import Json
from ._records import Answer, Participant, Place

Phase = Literal["playing", "gone", "finished", "screened out"]


@dataclass(frozen=True)
class ParticipantStatus:
    person: Participant
    phase: Phase  # "gone" after `abandon_minutes` with nothing done. They may still come back.
    finished: int  # Counted games, like the next and `moves`.
    abandoned: int
    to_play: int  # Practice included.
    moves: int
    check_failures: int
    excluded: str | None  # The first rule that leaves them out.
    began: float  # When their first counted game started, or else when they joined.
    active: float  # When they last did anything.


def status_of(
    person: Participant,
    places: Sequence[Place],
    answers: Sequence[Answer],
    design: Json,
    now: float,
    median_time: Callable[[int], float | None],
) -> ParticipantStatus:
    counted = [place for place in places if not place.practice]
    results = [place.status for place in counted]
    finished, abandoned = results.count("finished"), results.count("abandoned")
    moves = sum(place.own_moves for place in counted)
    failures = len({answer.attempt for answer in answers if answer.correct is False})
    planned = design["practice_games"] + design["games"]
    total = planned if person.schedule is None else len(person.schedule)
    over = sum(place.status != "in progress" for place in places)
    to_play = 0 if person.ending else max(total - over, 0)
    times = [person.joined, *(p.table.updated for p in places), *(a.time for a in answers)]

    phase: Phase = "playing"
    asks_later = any(question["when"] != "before" for question in design["questions"])
    if person.ending:
        phase = "screened out" if person.screened_out else "finished"
    elif not to_play and results[-1:] == ["finished"] and not asks_later:
        phase = "finished"
    elif over == len(places) and (
        now >= max(times) + 60 * design["abandon_minutes"] or not (to_play or asks_later)
    ):
        phase = "gone"

    rules = design["exclude"]

    def below(rule: str, value: float) -> bool:
        return phase != "playing" and rules[rule] is not None and value < rules[rule]

    def above(rule: str, value: float) -> bool:
        return rules[rule] is not None and value > rules[rule]

    seconds = median_time(person.id) if rules["min_median_seconds"] else None
    broken = {
        "ids": person.recruiting_id in rules["ids"],
        "screened_out": person.ending == "failed the check",
        "max_check_failures": above("max_check_failures", failures),
        "min_moves": below("min_moves", moves),
        "max_abandoned": above("max_abandoned", abandoned),
        "min_finished": below("min_finished", finished),
        "min_median_seconds": seconds is not None and below("min_median_seconds", seconds),
    }
    excluded = next((rule for rule, is_broken in broken.items() if is_broken), None)
    began = counted[0].table.started if counted else person.joined
    return ParticipantStatus(
        person, phase, finished, abandoned, to_play, moves, failures, excluded, began, max(times)
    )

"""Who counts towards a study's sample, and which schedule the next person should get."""

from collections.abc import Sequence

from ..store._status import ParticipantStatus


def places_taken(statuses: Sequence[ParticipantStatus]) -> int:
    """Those who have finished and count, and those who still may."""
    return sum(one.phase in ("finished", "playing") and not one.excluded for one in statuses)


def loads(statuses: Sequence[ParticipantStatus], rotations: int) -> list[tuple[float, int]]:
    """For each rotation, the finishers to be expected, and those that it has. The least is next.

    Someone who is still playing counts as much as people have been likely to finish. Counting
    them in full lets those who leave hold places for good, and not counting them sends everyone
    who arrives at one time to the same rotation.
    """
    begun = [one for one in statuses if one.person.rotation is not None]
    finishers = [one for one in begun if one.phase == "finished" and not one.excluded]
    # Whoever has done nothing while a later person played the whole study has probably left.
    latest = max((one.began for one in finishers), default=0.0)
    playing = [
        one for one in begun if one.phase == "playing" and not one.excluded and one.active >= latest
    ]
    finish_rate = (len(finishers) + 1) / (len(begun) - len(playing) + 1)
    finished, expected = [0] * rotations, [0] * rotations
    for counts, people in ((finished, finishers), (expected, playing)):
        for one in people:
            counts[(one.person.rotation or 0) % rotations] += 1
    return [
        (sure + finish_rate * more, sure) for sure, more in zip(finished, expected, strict=True)
    ]

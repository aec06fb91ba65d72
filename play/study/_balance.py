"""Who counts towards a study's sample, and which schedule the next person should get.

Call these inside `writing`.
"""

from ..store._store import Store


def places_taken(store: Store, study: str, scripted: bool) -> int:
    """Those who have finished and count, and those who still may."""
    counts = (store.head_count(study, scripted, phase)[0] for phase in ("finished", "playing"))
    return sum(count.total() for count in counts)


def loads(store: Store, study: str, scripted: bool, rotations: int) -> list[tuple[float, int]]:
    """For each rotation, the finishers to be expected, and those that it has. The least is next.

    Someone who is still playing counts as much as people have been likely to finish. Counting
    them in full lets those who leave hold places for good, and not counting them sends everyone
    who arrives at one time to the same rotation.
    """
    finished, latest = store.head_count(study, scripted, "finished")
    # Whoever has done nothing while a later person played the whole study has probably left.
    playing, _ = store.head_count(study, scripted, "playing", active_since=latest)
    del finished[None], playing[None]  # They have begun no counted game.
    ended = store.count_scheduled(study, scripted) - playing.total()
    finish_rate = (finished.total() + 1) / (ended + 1)
    return [(finished[n] + finish_rate * playing[n], finished[n]) for n in range(rotations)]

"""Another game that a seat cannot tell from the one that it is in."""

from collections.abc import Callable, Sequence

from ...envs.ciao_ciao._rules import CHALLENGE


def redraw(
    steps: Sequence[tuple[int, bool, int]],
    seat: int,
    seats: int,
    below: Callable[[int], int],
    faces: Sequence[int],
) -> list[int]:
    """The same announcements and answers, with each die that `seat` never saw rolled again."""
    numbers, shown = [], False
    for actor, is_die, number in reversed(steps):
        is_secret = is_die and actor != seat and not shown
        numbers.append(faces[below(len(faces))] if is_secret else number)
        shown = not is_die and (shown or number == CHALLENGE)
    return numbers[::-1]

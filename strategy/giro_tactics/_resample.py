"""Another race that a rider cannot tell from the one that it is in."""

from collections.abc import Callable, Sequence


def redraw(
    steps: Sequence[tuple[int, bool, int]],
    seat: int,
    seats: int,
    below: Callable[[int], int],
    faces: Sequence[int],
) -> list[int]:
    """The same dice played, with the rivals' hands drawn again.

    A rival is taken to keep any of its three dice alike. Its pocket is then a fresh die, and each
    die of an earlier hand is as likely as the others to have come from the pocket.
    """
    numbers = [number for *_, number in steps]

    def roll() -> int:
        return faces[below(len(faces))]

    # The pockets are filled first. Then each turn is two dice and the face that was kept.
    for rival in set(range(min(seats, len(steps)))) - {seat}:
        pocket, turns = numbers[rival], []
        for at in (at for at in range(seats, len(steps), 3) if steps[at][0] == rival):
            if at + 2 < len(steps):
                played = sorted([pocket, *numbers[at : at + 2]])
                played.remove(pocket := numbers[at + 2])
                turns.append((at, played))
            else:
                numbers[at:] = [roll() for _ in numbers[at:]]
        pocket = roll()
        for at, played in reversed(turns):
            hand, kept = [pocket, *played], pocket
            pocket, first = hand.pop(below(3)), hand.pop(below(2))
            numbers[at : at + 3] = first, *hand, kept
        numbers[rival] = pocket
    return numbers

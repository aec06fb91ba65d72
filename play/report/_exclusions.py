"""Who is left out of the scores, and why. Nothing is erased."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ciaogiro._errors import InputError

from ..store._ids import folded_id
from ..store._records import Participant, StoredGame
from ..store._status import ParticipantStatus
from ._summary import Exclusion

BY_HAND = "exclude"  # The reason that `--exclude` gives, beside the names of the rules.


def named(given: str, people: Sequence[Participant]) -> list[Participant]:
    """Those whom one `--exclude` means: by recruiting id, or by their number."""
    text = given.strip()
    forms = text, text.removeprefix("id:")
    # Two who joined under 0.3.0 may differ only in letter case, so the exact id comes first.
    by_id = [one for one in people if one.recruiting_id in forms] or [
        one for one in people if folded_id(one.recruiting_id) in map(folded_id, forms)
    ]
    by_number = [one for one in people if str(one.id) == text.removeprefix("participant:")]
    if by_id and by_number and by_id != by_number:
        raise InputError(
            f"--exclude {text} is the recruiting id of participant {by_id[0].id}, and also the "
            f"number of another. Write id:{text} or participant:{text}."
        )
    if not by_id and not by_number:
        raise InputError(
            f"--exclude {given!r} is nobody's recruiting id or participant number. "
            "`ciaogiro study participants` lists them."
        )
    return by_id or by_number


def by_rules(statuses: Iterable[ParticipantStatus], apply_rules: bool) -> dict[int, str]:
    """Why each is left out by their study. Those who were screened out always are."""
    if apply_rules:
        return {one.person.id: one.excluded for one in statuses if one.excluded}
    return {s.person.id: s.excluded or "screened_out" for s in statuses if s.person.screened_out}


def exclusions(
    reasons: Mapping[int, str], people: Iterable[Participant], games: Iterable[StoredGame]
) -> list[Exclusion]:
    """An entry for each rule of each study that left someone out. Practice is not counted."""
    played = Counter(game.participant for game in games if not game.practice)
    groups: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for person in people:
        if person.id in reasons:
            groups[person.study, reasons[person.id]].append(person.id)
    return [
        Exclusion(study, rule, len(numbers), sum(played[number] for number in numbers), numbers)
        for (study, rule), numbers in groups.items()
    ]

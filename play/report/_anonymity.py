"""Taking ids out of what is read, before any figure or file is made from it."""

import re
from dataclasses import replace

from ..store._ids import visible_id
from ..store._records import Answer, Participant
from ..study._file import StudySettings

_MARK = "[id]"
_SHORTEST = 4  # In a sentence, a shorter id is more likely a number or a word.
_LIKE_AN_ID = re.compile(r"(?=.*\d).{6,}")
_PROLIFIC = "[0-9a-f]{24,}"  # Its ids are found even if they are mistyped or are nobody's here.


class Anonymity:
    """It knows everyone's ids, since people quote each other's, and those on exclusion lists."""

    def __init__(self, everyone: list[Participant], designs: dict[str, StudySettings]) -> None:
        self._kinds = {(n, q.id): q.kind for n in designs for q in designs[n].questions}
        listed = [text for design in designs.values() for text in design.exclude.ids]
        self._own = {one.id: visible_id(one.recruiting_id or "").lower() for one in everyone}
        others = [text for one in everyone if one.study for text in one.parameters.values()]
        others += [one.nickname for one in everyone if one.study]
        known = [*self._own.values(), *listed, *filter(_LIKE_AN_ID.fullmatch, others)]
        self._known = {visible_id(text).lower() for text in known if len(text) >= _SHORTEST}

    def person(self, person: Participant) -> Participant:
        """In open play a nickname is chosen to be shown. In a study it is often the id."""
        is_recruited = person.study or person.recruiting_id
        nickname = f"participant {person.id}" if is_recruited else self._text(person.nickname)
        return replace(person, nickname=nickname, recruiting_id=None, parameters={})

    def answer(self, answer: Answer) -> Answer:
        """What was picked from a list or a scale cannot be an id."""
        kind = self._kinds.get((answer.study, answer.question))
        value, own = answer.value, self._own[answer.participant]
        if isinstance(value, str) and kind != "choice":
            is_own = own and visible_id(value).lower() == own
            return replace(answer, value=_MARK if is_own else self._text(value))
        if kind == "number" and value and own in self._known and f"{value:.15g}" == own.lstrip("0"):
            return replace(answer, value=_MARK)
        return answer

    def _text(self, text: str) -> str:
        plain = visible_id(text)
        lower = plain.lower()
        found = sorted((one for one in self._known if one and one in lower), key=len, reverse=True)
        # A long id is one wherever it stands. A short one may be part of a word or a number.
        ids = [
            re.escape(i) if len(i) > 7 else rf"(?<![^\W_]){re.escape(i)}(?![^\W_])" for i in found
        ]
        cleaned, changes = re.subn("|".join([*ids, _PROLIFIC]), _MARK, plain, flags=re.IGNORECASE)
        return cleaned if changes else text

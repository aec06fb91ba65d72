"""A study's questions: which are due, how they are shown, and what counts as an answer."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ciaogiro._language import _
from ciaogiro._text import printable

from ..common._refusal import Refusal, without_direction_marks
from ..common._study_responses import Choice, Form, Question
from ..common._terms import When, seat_names
from ..store._records import Answer, Place
from ..store._store import Store
from ._file import QuestionSettings, StudySettings, is_within

MAX_ANSWER = 1000
_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")  # As word processors paste them.

Value = str | float | None


@dataclass(frozen=True)
class DueForm:
    """The questions that one person is to answer next."""

    settings: StudySettings
    when: When
    questions: Sequence[QuestionSettings]
    game: Place | None
    block: int | None
    attempt: int
    wrong: list[str]  # At the last attempt.

    @property
    def id(self) -> str:
        return f"{self.when}-{self.game.number if self.game else self.block or self.attempt}"

    def shown(self) -> Form:
        counted = self.game and self.game.number - self.settings.practice_games
        title = {
            "before": _("Before you play"),
            "check": _("A check on the rules"),
            "game": _("About game {n}", n=counted),
            "block": _("About the games that you have just played"),
            "end": _("Before you go"),
        }[self.when]
        tries_left = self.settings.check_tries - self.attempt + 1
        return Form(
            id=self.id,
            when=self.when,
            title=title,
            questions=[self._shown(question) for question in self.questions],
            wrong=self.wrong,
            tries_left=tries_left if self.when == "check" else None,
        )

    def answers(self, given: Mapping[str, Value], participant: int, now: float) -> list[Answer]:
        """What to store of a reply, or a refusal that says what to put right."""
        if stray := given.keys() - {question.id for question in self.questions}:
            raise Refusal(
                "bad_answer", _("There is no question {id}.", id=printable(min(stray)[:40]))
            )
        whose = participant, self.settings.name
        moment = self.when, self.game and self.game.number, self.block, self.attempt
        answers = []
        for question in self.questions:
            value = self._checked(question, given.get(question.id))
            correct = value == question.right_answer if self.when == "check" else None
            answers.append(Answer(*whose, question.id, *moment, value, correct, now))
        return answers

    def _choices(self, question: QuestionSettings) -> list[Choice]:
        if question.kind == "scale":
            return [Choice(value=point, label=str(point)) for point in question.points]
        if question.kind == "bot_seat" and self.game:
            own, players = self.game.seat, len(self.game.table.seats)
            names, others = seat_names(players, own), range(own + 1, own + players)
            return [Choice(value=seat % players, label=names[seat % players]) for seat in others]
        return [Choice(value=choice, label=choice) for choice in question.choices]

    def _shown(self, question: QuestionSettings) -> Question:
        is_scale = question.kind == "scale"
        return Question(
            **question.model_dump(include={"id", "kind", "text", "required"}),
            labels=list(question.labels),
            choices=self._choices(question),
            min=question.points[0] if is_scale else question.min,
            max=question.points[-1] if is_scale else question.max,
            max_length=MAX_ANSWER if question.kind == "text" else None,
        )

    def _checked(self, question: QuestionSettings, value: Value) -> Value:
        if isinstance(value, str):
            value = _LINE_BREAK.sub("\n", without_direction_marks(value)).strip() or None
        if value is None:
            if not question.required:
                return None
            need = _("an answer")
        elif choices := [choice.value for choice in self._choices(question)]:
            if value in choices:
                return choices[choices.index(value)]  # pyright: ignore[reportArgumentType]
            need = _("one of its choices")
        elif question.kind == "number":
            if not isinstance(value, str) and is_within(question.min, question.max, value):
                return value
            need = a_number(question.min, question.max)
        else:
            text = str(value).replace("\t", " ")
            if len(text) <= MAX_ANSWER and printable(text) == text:
                return text
            need = _("at most {n} characters, and no control characters", n=MAX_ANSWER)
        raise Refusal(
            "bad_answer",
            _("\u201c{question}\u201d needs {what}.", question=question.text[:80], what=need),
        )


def a_number(low: float | None, high: float | None) -> str:
    if low is not None and high is not None:
        return _("a number from {low} up to {high}", low=low, high=high)
    if high is not None:
        return _("a number up to {high}", high=high)
    return _("a number") if low is None else _("a number from {low}", low=low)


def typed_number(text: str) -> float:
    """With a decimal point or comma. 1,500 and 1.500 may be thousands, so they are refused."""
    text = unicodedata.normalize("NFKC", without_direction_marks(text)).replace("\u2212", "-")
    if not re.fullmatch(r"\s*[-+]?(?![1-9]\d{0,2}[.,]\d{3}\s*$)[\d.,]+\s*", text):
        raise ValueError(text)
    return float(text.replace(",", "."))


def due_form(
    store: Store, settings: StudySettings, participant: int, last: Place | None
) -> DueForm | None:
    """The first form that a person has come to and not yet answered, or not yet rightly.

    No game starts while one is due, so only those that follow their `last` game can be.
    """
    for when, game, block in _forms_after(settings, last):
        questions = [
            question
            for question in settings.questions
            if when == (question.when if question.correct is None else "check")
        ]
        if not questions:
            continue
        given = store.answers_to(participant, when, game and game.number, block)
        attempts = max((one.attempt for one in given), default=0)
        wrong = [one.question for one in given if one.attempt == attempts and one.correct is False]
        if wrong or not given:
            return DueForm(settings, when, questions, game, block, attempts + 1, wrong)
    return None


def _forms_after(
    settings: StudySettings, place: Place | None
) -> Iterator[tuple[When, Place | None, int | None]]:
    if place is None:
        yield "before", None, None
        yield "check", None, None
    elif not place.practice and place.status != "in progress":
        if place.status == "finished":
            yield "game", place, place.block
        if settings.block(place.number + 1) != place.block:
            yield "block", None, place.block
        if place.number == settings.total_games:
            yield "end", None, None

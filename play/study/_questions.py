"""A study's questions: which are due, how they are shown, and what counts as an answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ciaogiro._text import printable

from ..sessions._refusal import Refusal
from ..sessions._responses import Choice, Form, Question
from ..sessions._views import seat_names
from ..store._records import Answer, Place, When
from ._design import Study
from ._file import QuestionSettings, is_within

MAX_ANSWER = 1000

Value = str | float | None


@dataclass(frozen=True)
class DueForm:
    """The questions that one person is to answer next."""

    study: Study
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
        title = {
            "before": "Before you play",
            "check": "A check on the rules",
            "game": f"About {self.study.label(self.game.number if self.game else 0).lower()}",
            "block": "About the games that you have just played",
            "end": "Before you go",
        }[self.when]
        tries_left = self.study.settings.check_tries - self.attempt + 1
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
            raise Refusal("bad_answer", printable(f"There is no question {min(stray):.40}."))
        whose = participant, self.study.settings.name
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
            **question.model_dump(include={"id", "kind", "text", "required", "labels"}),
            choices=self._choices(question),
            min=question.points[0] if is_scale else question.min,
            max=question.points[-1] if is_scale else question.max,
            max_length=MAX_ANSWER if question.kind == "text" else None,
        )

    def _checked(self, question: QuestionSettings, value: Value) -> Value:
        if isinstance(value, str):
            value = value.strip().replace("\r\n", "\n") or None
        if value is None:
            if not question.required:
                return None
            need = "an answer"
        elif choices := [choice.value for choice in self._choices(question)]:
            if value in choices:
                return choices[choices.index(value)]  # pyright: ignore[reportArgumentType]
            need = "one of its choices"
        elif question.kind == "number":
            if not isinstance(value, str) and is_within(question.min, question.max, value):
                return value
            need = a_number(question.min, question.max)
        else:
            text = str(value).replace("\t", " ")
            if len(text) <= MAX_ANSWER and printable(text) == text:
                return text
            need = f"at most {MAX_ANSWER} characters, and no control characters"
        raise Refusal("bad_answer", f"\u201c{question.text:.80}\u201d needs {need}.")


def a_number(low: float | None, high: float | None) -> str:
    bounds = {" from": low, " up to": high}
    return "a number" + "".join(f"{word} {n:g}" for word, n in bounds.items() if n is not None)


def due_form(study: Study, places: Sequence[Place], answers: Sequence[Answer]) -> DueForm | None:
    """The first form that a person has come to and not yet answered, or not yet rightly."""
    for when, game, block in _moments(study, places):
        questions = [
            question
            for question in study.settings.questions
            if when == (question.when if question.correct is None else "check")
        ]
        if not questions:
            continue
        moment = when, game and game.number, block
        given = [one for one in answers if (one.when, one.game, one.block) == moment]
        attempts = max((one.attempt for one in given), default=0)
        wrong = [one.question for one in given if one.attempt == attempts and one.correct is False]
        if wrong or not given:
            return DueForm(study, when, questions, game, block, attempts + 1, wrong)
    return None


def _moments(
    study: Study, places: Sequence[Place]
) -> Iterator[tuple[When, Place | None, int | None]]:
    yield "before", None, None
    yield "check", None, None
    for place in places:
        if place.practice or place.status == "in progress":
            continue
        if place.status == "finished":
            yield "game", place, place.block
        if study.block(place.number + 1) != place.block:
            yield "block", None, place.block
        if place.number == study.total_games:
            yield "end", None, None

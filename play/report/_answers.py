"""What participants answered, tied to the games and the bots that they were asked about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...evaluation.statistics._estimate import estimate
from ..store._records import Answer, StoredGame
from ..study._file import QuestionSettings, StudySettings
from ._game_groups import bots_at
from ._summary import QuestionSummary


class Reply(NamedTuple):
    answer: Answer
    game: StoredGame | None  # The one that it is about.
    bot: str | None  # That of the game, or the only one of the block, or of the whole study.
    correct: bool | None  # In the rules check, or as a guess at the bot's seat.


def replies(
    answers: Iterable[Answer], games: Iterable[StoredGame], designs: Mapping[str, StudySettings]
) -> list[Reply]:
    played: dict[int, dict[int, StoredGame]] = defaultdict(dict)
    for game in games:
        played[game.participant][game.number] = game
    kinds = {(name, q.id): q.kind for name in designs for q in designs[name].questions}
    found = []
    for answer in answers:
        own, correct = played[answer.participant], answer.correct
        game = own.get(answer.game or 0) if answer.when == "game" else None
        counted = [each for each in own.values() if not each.practice]
        about = {
            "game": [game] if game else [],
            "block": [each for each in counted if each.block == answer.block],
            "end": counted if designs[answer.study].assignment == "between" else [],
        }.get(answer.when, [])
        bots = {name for each in about for name in bots_at(each)}
        is_guess = kinds.get((answer.study, answer.question)) == "bot_seat"
        if game and is_guess:
            correct = next(
                (not sat for at, sat in enumerate(game.people) if at == answer.value), None
            )
        found.append(Reply(answer, game, bots.pop() if len(bots) == 1 else None, correct))
    return found


def summarise_answers(design: StudySettings, given: Sequence[Reply]) -> list[QuestionSummary]:
    """An entry for each question, and for each bot where it was asked about one.

    Of the rules check only first tries count. Guesses at the bot's seat go with the conditions.
    """
    groups: dict[str, dict[str | None, list[Reply]]] = defaultdict(lambda: defaultdict(list))
    for reply in given:
        is_practice = reply.game is not None and reply.game.practice
        if reply.answer.value is not None and reply.answer.attempt == 1 and not is_practice:
            groups[reply.answer.question][reply.bot].append(reply)
    return [
        _summary(question, bot, groups[question.id][bot])
        for question in design.questions
        if question.kind != "bot_seat"
        for bot in sorted(groups[question.id], key=lambda bot: bot or "") or [None]
    ]


def _summary(
    question: QuestionSettings, bot: str | None, given: Sequence[Reply]
) -> QuestionSummary:
    # A question's kind can change between two rehearsals into one file.
    is_text = question.kind in ("choice", "text")
    given = [reply for reply in given if isinstance(reply.answer.value, str) == is_text]
    values = [reply.answer.value for reply in given]
    people = np.array([reply.answer.participant for reply in given])
    counts = mean = interval = correct = None
    if question.correct is not None:
        correct = sum(bool(reply.correct) for reply in given)
    if question.kind == "choice":
        counts = dict.fromkeys(question.choices, 0) | Counter(map(str, values))
    elif question.kind in ("scale", "number") and values:
        # On a scale, two extra answers a step from the mean keep agreement from being certainty.
        step = 1.0 if question.kind == "scale" else 0.0
        found = estimate(np.array(values, np.float64), np.ones(len(values)), people, step)
        mean, interval = found.mean, found.interval(*question.bounds)
    return QuestionSummary(
        id=question.id,
        text=question.text,
        kind=question.kind,
        when=question.when,
        bot=bot,
        answers=len(values),
        counts=counts,
        mean=mean,
        interval=interval,
        correct=correct,
    )

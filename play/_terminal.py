"""The same games and studies at a prompt."""

import math
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._text import printable

from .sessions._host import Host
from .sessions._refusal import MAX_NICKNAME, Refusal, checked_name
from .sessions._responses import Ending, Form, Game, Me, Question
from .store._records import TERMINAL_KEY
from .study._file import is_within
from .study._questions import Value, a_number, typed_number

DEFAULT_NAME = "player"
_WIDTH = 80


def play_in_terminal(host: Host, name: str | None, games: int | None, review: bool) -> None:
    """Play `games` games: by default one, or all of a study. Leaving keeps the game for later.

    With `review`, each game that has one is followed by it. At a keyboard it is offered anyway.
    """
    if host.study and host.study.settings.table:
        raise InputError("this study has shared tables, which need the page: leave out --terminal")
    try:
        if key := _enter(host, name):
            _play(host, key, games or (math.inf if host.study else 1), review)
    except (EOFError, KeyboardInterrupt):
        _say("\nGoodbye. The same command takes up an unfinished game.")
    except Refusal as refusal:
        if refusal.code == "join_first":
            raise InputError("the researcher has erased your entry, with all its games.") from None
        raise


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _ask(prompt: str) -> str:
    answer = input(printable(prompt)).strip()
    if answer.lower() == "quit":
        raise EOFError
    return answer


def _yes(question: str) -> bool:
    while (answer := _ask(f"{question} (yes, no): ").lower()) not in ("yes", "y", "no", "n"):
        _say("Please type yes or no.")
    return answer.startswith("y")


def _enter(host: Host, name: str | None) -> str | None:
    """The player's key, or None if they decline. Here a name is all that a person is known by."""
    if host.study is None:
        name = name or DEFAULT_NAME
        host.join(TERMINAL_KEY + name, name, None, consent=True)
        return TERMINAL_KEY + name
    settings = host.study.settings
    what = "id" if settings.require_id else "nickname"
    while True:
        name = name or _ask_for_a_name(what)
        key = TERMINAL_KEY + name
        if host.me(key).nickname is None:
            break
        if _yes(f"Somebody has already taken part as {name}. Was that you?"):
            return key
        _say(f"Then please give another {what}.")
        name = None
    offer = host.offer().study
    assert offer
    _say("\n\n".join(filter(None, [offer.company, offer.bonus, offer.consent.expandtabs()])) + "\n")
    recruiting_id = name if settings.require_id else None
    if not _yes("Do you agree?"):
        _say("Nothing was recorded.")
        _tell_the_code(host.decline({settings.id_parameter: recruiting_id or ""}), "code")
        return None
    host.join(key, name, recruiting_id, consent=True)
    return key


def _ask_for_a_name(what: str) -> str:
    while True:
        try:
            return checked_name(what, _ask(f"{what.capitalize()}: "), MAX_NICKNAME)
        except Refusal as refusal:
            _say(str(refusal))


def _play(host: Host, key: str, games: float, review: bool) -> None:
    me, played = host.me(key), 0
    _say(f"Playing as {me.nickname}. Type an action, rules, or quit.")
    if me.notice:
        _say(me.notice)
    if not me.ending and all(game.game != host.opponents[0].game.name for game in me.games):
        _tell_the_rules(host)
    while not me.ending and (me.form or played < games):
        if me.form:
            _fill_in(host, key, me.form)
        else:
            choice = host.opponents[len(me.games) % len(host.opponents)]
            game = _play_game(host, key, _at_one_pace(host, host.start, key, choice))
            played += 1
            if game.reviewable and (review or _wants_a_review("this game")):
                _tell_the_review(host, key, game.number)
        me = host.me(key)
    if me.ending:
        _take_leave(host, key, me, me.ending, review)


def _take_leave(host: Host, key: str, me: Me, ending: Ending, review: bool) -> None:
    numbers = [game.number for game in me.games if game.reviewable]
    if numbers and (review or _wants_a_review("your games")):
        for number in numbers:
            _tell_the_review(host, key, number)
    _say(f"\n{ending.text}")
    _tell_the_code(ending, "completion code" if me.stage == "done" else "code")


def _tell_the_code(ending: Ending, what: str) -> None:
    for text in filter(None, [ending.bonus, ending.debrief]):
        _say(f"\n{text.expandtabs()}\n")
    if ending.link:
        _say(f"Please open {ending.link}")
    if ending.code:
        _say(f"Your {what}: {ending.code}")


def _tell_the_rules(host: Host) -> None:
    game = host.opponents[0].game
    for topic, text in game.words.rules():
        _say("\n" + textwrap.fill(f"{topic}: {text}", _WIDTH))


def _fill_in(host: Host, key: str, form: Form) -> None:
    _say(f"\n{form.title}")
    if form.wrong:
        _say(f"Not all of those answers were right. Tries left: {form.tries_left}.")
    answers = {question.id: _ask_the_question(host, question) for question in form.questions}
    try:
        host.answer(key, form.id, answers)
    except Refusal as refusal:
        if refusal.code != "bad_answer":
            raise
        _say(str(refusal))


def _ask_the_question(host: Host, question: Question) -> Value:
    _say(f"\n{question.text}{' (You may leave this empty.)' * (not question.required)}")
    typed: dict[str, Value] = {choice.label.lower(): choice.value for choice in question.choices}
    if question.kind == "scale":
        ends = zip((question.min, question.max), question.labels or ("", ""), strict=True)
        _say("  " + " to ".join(f"{point:g} {label}".strip() for point, label in ends))
    else:
        # Letters, because choices are often numbers themselves.
        for letter, choice in zip("abcdefghijklmnopqrstuvwxyz", question.choices, strict=False):
            typed.setdefault(letter, choice.value)
            _say(f"  {letter}) {choice.label}")
        for choice in question.choices[26:]:
            _say(f"  {choice.label}")
    while True:
        answer = _ask("Your answer: ")
        if answer.lower() in typed:
            return typed[answer.lower()]
        if answer.lower() == "rules":
            _tell_the_rules(host)
        elif (question.kind == "text" and answer) or not (answer or question.required):
            return answer or None
        elif question.kind == "number":
            with suppress(ValueError):
                if is_within(question.min, question.max, number := typed_number(answer)):
                    return int(number) if number.is_integer() else number
            _say(f"Please type {a_number(question.min, question.max)}.")
        else:
            _say("Please give one of those answers." if typed else "Please give an answer.")


def _at_one_pace(host: Host, call: Callable[..., Game], *arguments: Any) -> Game:
    due = time.monotonic() + host.pace
    shown = call(*arguments)
    time.sleep(max(due - time.monotonic(), 0))
    return shown


def _play_game(host: Host, key: str, shown: Game) -> Game:
    game, number, told = host.opponents[0].game, shown.number, 0
    count = f" of {host.study.total_games}" if host.study else ""
    against = f", against {shown.opponent}" if shown.opponent else ""
    _say(f"\n{game.title}: game {number}{count}{' (practice)' * shown.practice}{against}")
    while True:
        for sentence in shown.sentences[told:]:
            _say(f"  {sentence}")
        told = len(shown.sentences)
        _say(f"\n{game.text({**shown.view, 'history': []}, shown.names)}")
        if shown.status != "in progress":
            break
        began = time.monotonic()
        action = _ask_for_an_action(host, shown)
        move = key, number, shown.step, action, time.monotonic() - began
        try:
            shown = _at_one_pace(host, host.move, *move)
        except Refusal as refusal:  # The time ran out, or another terminal has moved.
            shown = host.look(key, number)
            if not shown.notice:
                _say(str(refusal))
    _say(" ".join(filter(None, [shown.notice, shown.ending, shown.verdict])))
    if shown.status == "finished":
        _say(f"Your reward: {shown.reward:+.3g}")
    return shown


def _ask_for_an_action(host: Host, shown: Game) -> int:
    actions = {}
    _say(shown.prompt or "")
    for legal in shown.legal:
        verb, _, number = legal["name"].partition(" ")
        actions |= dict.fromkeys([legal["name"], verb + number, number or verb[0]], legal["action"])
        if legal.get("hint"):
            _say(f"  {legal['name']}: {legal['hint']}")
    options = ", ".join(legal["name"] for legal in shown.legal)
    while (answer := " ".join(_ask(f"{options}? ").lower().split())) not in actions:
        if answer == "rules":
            _tell_the_rules(host)
        else:
            _say(f"{answer[:40]!r} is not an action here. Type one of: {options}.")
    return actions[answer]


def _wants_a_review(what: str) -> bool:
    """A script that feeds moves through a pipe expects no such question."""
    try:
        return sys.stdin.isatty() and _ask(f"Review {what}? (yes, No): ").lower() in ("y", "yes")
    except EOFError:
        return False


def _tell_the_review(host: Host, key: str, number: int) -> None:
    _say(f"\nReview of game {number}. The first one against a bot takes some seconds.")
    review = host.review(key, number)
    _say(textwrap.fill(review.note, _WIDTH))
    if not review.available:
        _say("\n".join(f"  {sentence}" for sentence in host.look(key, number).sentences))
    for index, step in enumerate(review.steps):
        _say(f"{step.chance:7.1%}  {step.sentence or 'The start.'}")
        if step.decision:
            mark = "!" if index in review.costliest else " "
            words = " ".join(filter(None, [step.holding["sentence"], step.decision["advice"]]))
            _say(f"{mark:>7}    {words}")
    if review.verdict:
        _say(review.verdict + " The costliest are marked with !." * bool(review.costliest))
    if review.noticed:
        _say("\n".join(["", "What the bot has noticed:", *(f"  {one}" for one in review.noticed)]))

"""The same games and studies at a prompt."""

import math
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from babel import default_locale

from ciaogiro._errors import InputError
from ciaogiro._language import N_, _, decimal, speaking
from ciaogiro._text import printable

from .common._catalogues import preferred_language
from .common._game_responses import GameView
from .common._person_responses import Me
from .common._refusal import MAX_NICKNAME, Refusal, checked_name
from .common._study_responses import Farewell, Form, Question
from .hosts._base import Host
from .hosts._open_play import OpenPlayHost
from .hosts._study import StudyHost
from .store._records import TERMINAL_KEY
from .study._file import is_within
from .study._questions import Value, a_number, typed_number

DEFAULT_NAME = N_("player")
_WIDTH = 80


def play_in_terminal(
    host: Host, name: str | None, games: int | None, review: bool, is_kept: bool = True
) -> None:
    """Play `games` games: by default one, or all of a study. If `is_kept`, a game can be resumed.

    With `review`, each game that has one is followed by it. At a keyboard it is offered anyway.
    """
    with speaking(host.language or preferred_language(default_locale("LC_MESSAGES") or "")):
        try:
            if isinstance(host, OpenPlayHost):
                _play_openly(host, name, games or 1, review)
            elif isinstance(host, StudyHost):
                _take_part(host, name, games or math.inf, review)
        except (EOFError, KeyboardInterrupt):
            goodbye = _("Goodbye. The same command takes up an unfinished game.")
            _say("\n" + goodbye if is_kept else "")
        except Refusal as refusal:
            if refusal.code == "join_first":
                erased = _("the researcher has erased your entry, with all its games.")
                raise InputError(erased) from None
            raise


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _ask(prompt: str) -> str:
    answer = input(printable(prompt)).strip()
    if answer.lower() in ("quit", _("quit").lower()):
        raise EOFError
    return answer


def _yes_or_no(answer: str) -> bool | None:
    """Its beginning will do, with or without accents, unless both words begin so."""
    typed, *words = (normalize("NFD", word.lower()) for word in (answer, _("yes"), _("no")))
    is_yes, is_no = (word.startswith(typed) for word in words)
    return None if is_yes == is_no else is_yes


def _yes(question: str) -> bool:
    words = {"yes": _("yes"), "no": _("no")}
    while (answer := _yes_or_no(_ask(f"{question} ({', '.join(words.values())}): "))) is None:
        _say(_("Please type {yes} or {no}.", **words))
    return answer


def _play_openly(host: OpenPlayHost, name: str | None, games: int, review: bool) -> None:
    key = TERMINAL_KEY + (name or DEFAULT_NAME)
    _greet(host, host.join(key, name or _(DEFAULT_NAME)))
    for _game in range(games):
        choice = host.opponents[len(host.me(key).games) % len(host.opponents)]
        game = _play_game(host, key, host.start(key, choice))
        if game.reviewable and (review or _wants_a_review(_("Review this game?"))):
            _tell_the_review(host, key, game.number)


def _take_part(host: StudyHost, name: str | None, games: float, review: bool) -> None:
    if host.study.settings.table:
        raise InputError("this study has shared tables, which need the page: leave out --terminal")
    if (key := _enter(host, name)) is None:
        return
    me, played = host.me(key), 0
    _greet(host, me)
    while not me.ending and (me.form or played < games):
        if me.form:
            _fill_in(host, key, me.form)
        else:
            _play_game(host, key, _at_one_pace(host, host.start, key), host.study.total_games)
            played += 1
        me = host.me(key)
    if me.ending:
        _take_leave(host, key, me, me.ending, review)


def _enter(host: StudyHost, name: str | None) -> str | None:
    """The player's key, or None if they decline. Here a name is all that a person is known by."""
    settings = host.study.settings
    what = _("id") if settings.require_id else _("nickname")
    while True:
        name = name or _ask_for_a_name(what)
        offer = host.offer({settings.id_parameter: name} if settings.require_id else {}).study
        assert offer
        name = offer.link_id or name
        key = TERMINAL_KEY + name
        if host.me(key).nickname is None:
            break
        if _yes(_("Somebody has already taken part as {name}. Was that you?", name=name)):
            return key
        _say(_("Then please give another {what}.", what=what))
        name = None
    if offer.already_joined:
        raise InputError(offer.already_joined)
    _say("\n\n".join(filter(None, [offer.company, offer.bonus, offer.consent.expandtabs()])) + "\n")
    recruiting_id = name if settings.require_id else None
    if not _yes(_("Do you agree?")):
        _say(_("Nothing was recorded."))
        _tell_the_code(host.decline({settings.id_parameter: recruiting_id or ""}))
        return None
    host.join(key, name, recruiting_id, consent=True)
    return key


def _ask_for_a_name(what: str) -> str:
    while True:
        try:
            return checked_name(what, _ask(f"{what.capitalize()}: "), MAX_NICKNAME)
        except Refusal as refusal:
            _say(str(refusal))


def _greet(host: Host, me: Me) -> None:
    greeting = N_("Playing as {name}. Type an action, {rules}, or {quit}.")
    _say(_(greeting, name=me.nickname, rules=_("rules"), quit=_("quit")))
    if me.notice:
        _say(me.notice)
    if not me.ending and all(game.game != host.opponents[0].game.name for game in me.games):
        _tell_the_rules(host)


def _take_leave(host: Host, key: str, me: Me, ending: Farewell, review: bool) -> None:
    numbers = [game.number for game in me.games if game.reviewable]
    if numbers and (review or _wants_a_review(_("Review your games?"))):
        for number in numbers:
            _tell_the_review(host, key, number)
    _say(f"\n{ending.text}")
    _tell_the_code(ending, completed=me.stage == "done")


def _tell_the_code(ending: Farewell, completed: bool = False) -> None:
    for text in filter(None, [ending.bonus, ending.debrief]):
        _say(f"\n{text.expandtabs()}\n")
    if ending.link:
        _say(_("Please open {link}", link=ending.link))
    elif ending.code:
        _say(_("Enter this code on the site that sent you here, or give it to the researcher."))
    if ending.code:
        _say(f"{_('Your completion code:') if completed else _('Your code:')} {ending.code}")


def _tell_the_rules(host: Host) -> None:
    game = host.opponents[0].game
    for topic, text in game.words.rules():
        _say("\n" + textwrap.fill(f"{topic}: {text}", _WIDTH))


def _fill_in(host: StudyHost, key: str, form: Form) -> None:
    _say(f"\n{form.title}")
    if form.wrong:
        _say(_("Not all of those answers were right. Tries left: {n}.", n=form.tries_left))
    answers = {question.id: _ask_the_question(host, question) for question in form.questions}
    try:
        host.answer(key, form.id, answers)
    except Refusal as refusal:
        if refusal.code != "bad_answer":
            raise
        _say(str(refusal))


def _ask_the_question(host: Host, question: Question) -> Value:
    optional = "" if question.required else f" {_('(optional)')}"
    _say(f"\n{question.text}{optional}")
    typed: dict[str, Value] = {choice.label.lower(): choice.value for choice in question.choices}
    if question.kind == "scale":
        ends = zip((question.min, question.max), question.labels or ("", ""), strict=True)
        low, high = (f"{point:g} {label}".strip() for point, label in ends)
        _say("  " + _("{low} to {high}", low=low, high=high))
    else:
        # Letters, because choices are often numbers themselves.
        for letter, choice in zip("abcdefghijklmnopqrstuvwxyz", question.choices, strict=False):
            typed.setdefault(letter, choice.value)
            _say(f"  {letter}) {choice.label}")
        for choice in question.choices[26:]:
            _say(f"  {choice.label}")
    while True:
        answer = _ask(_("Your answer:") + " ")
        if answer.lower() in typed:
            return typed[answer.lower()]
        if answer.lower() in ("rules", _("rules").lower()):
            _tell_the_rules(host)
        elif (question.kind == "text" and answer) or not (answer or question.required):
            return answer or None
        elif question.kind == "number":
            with suppress(ValueError):
                if is_within(question.min, question.max, number := typed_number(answer)):
                    return int(number) if number.is_integer() else number
            _say(_("Please type {number}.", number=a_number(question.min, question.max)))
        else:
            _say(_("Please give one of those answers.") if typed else _("Please give an answer."))


def _at_one_pace(host: Host, call: Callable[..., GameView], *arguments: Any) -> GameView:
    due = time.monotonic() + host.pace
    shown = call(*arguments)
    time.sleep(max(due - time.monotonic(), 0))
    return shown


def _play_game(host: Host, key: str, shown: GameView, total: int | None = None) -> GameView:
    game, number, told = host.opponents[0].game, shown.number, 0
    title = _("game {n} of {total}", n=number, total=total) if total else _("game {n}", n=number)
    practice = f" {_('(practice)')}" if shown.practice else ""
    against = f", {_('against {name}', name=shown.opponent)}" if shown.opponent else ""
    _say(f"\n{shown.title}: {title}{practice}{against}")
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
        _say(_("Your reward: {n}", n=decimal(shown.reward, "+.3g")))
    return shown


def _ask_for_an_action(host: Host, shown: GameView) -> int:
    actions = {}
    _say(shown.prompt or "")
    for legal in shown.legal:
        verb, _space, number = legal["name"].partition(" ")
        actions |= dict.fromkeys([legal["name"], verb + number, number or verb[0]], legal["action"])
        if legal.get("hint"):
            _say(f"  {legal['label']}: {legal['hint']}")
    actions |= {legal["label"].lower(): legal["action"] for legal in shown.legal}
    options = ", ".join(legal["label"] for legal in shown.legal)
    while (answer := " ".join(_ask(f"{options}? ").lower().split())) not in actions:
        if answer in ("rules", _("rules").lower()):
            _tell_the_rules(host)
        else:
            refusal = N_("{typed} is not an action here. Type one of: {options}.")
            _say(_(refusal, typed=repr(answer[:40]), options=options))
    return actions[answer]


def _wants_a_review(question: str) -> bool:
    """A script that feeds moves through a pipe expects no such question."""
    try:
        prompt = f"{question} ({_('yes')}, {_('no').capitalize()}): "
        return sys.stdin.isatty() and bool(_yes_or_no(_ask(prompt)))
    except EOFError:
        return False


def _tell_the_review(host: Host, key: str, number: int) -> None:
    _say("\n" + _("Review of game {n}. The first one against a bot takes some seconds.", n=number))
    review = host.review(key, number)
    _say(textwrap.fill(review.note, _WIDTH))
    if not review.available:
        _say("\n".join(f"  {sentence}" for sentence in host.look(key, number).sentences))
    for index, step in enumerate(review.steps):
        chance = _("{n}%", n=decimal(100 * step.chance, ".1f"))
        _say(f"{chance:>7}  {step.sentence or _('The start.')}")
        if step.decision:
            mark = "!" if index in review.costliest else " "
            words = " ".join(filter(None, [step.holding["sentence"], step.decision["advice"]]))
            _say(f"{mark:>7}    {words}")
    if review.verdict:
        marks = " " + _("The costliest are marked with !.") if review.costliest else ""
        _say(review.verdict + marks)
    if review.noticed:
        _say("\n  ".join([f"\n{_('What the bot has noticed')}:", *review.noticed]))

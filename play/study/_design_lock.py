"""Trying the bots before anyone waits on them, and holding a study to its design."""

import math
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ciaogiro._errors import InputError

from ...envs._game import Json
from ..sessions._session import BotMemories, Session
from ..sessions._views import display
from ..store._opponent import Opponent
from ..store._store import Store
from ._design import Study

_START_SECONDS = 120.0  # A bot's first call may load or compile what it needs.
_TIMED_ANSWERS = 9
_PROBED_DECISIONS = 60
_TRIAL_SECONDS = 4.0  # A slow bot is asked less, so that the server still starts soon.


def _random_turns(opponent: Opponent, rng: random.Random) -> Iterator[tuple[Session, BotMemories]]:
    """One game after another, each given again until it is over. The caller makes the moves."""
    game, asked, began = opponent.game, 0, math.inf
    while True:
        session = Session.begin(game, rng)
        memory = BotMemories([opponent] * game.num_players, [0], _START_SECONDS)
        while not session.play.over:
            yield session, memory
            asked, began = asked + 1, min(began, time.monotonic())
            if asked >= 3 and time.monotonic() > began + _TRIAL_SECONDS:
                return


def answer_seconds(opponent: Opponent) -> list[float]:
    """How long the bots take to answer some moves. Asking compiles the kernels, or shows a fault.

    The first answer is left out, since it may load or compile what the bot needs.
    """
    rng, seconds = random.Random(0), []
    for session, memory in islice(_random_turns(opponent, rng), _TIMED_ANSWERS):
        began = time.perf_counter()
        session.move(rng.choice(session.play.legal_actions()), 0, rng)
        session.let_bots_answer(0, memory, rng)
        seconds.append(time.perf_counter() - began)
        display(session.play, 0, [""] * opponent.game.num_players, playing=True)
        session.results()
    return seconds[1:]


def as_begun(store: Store, study: Study) -> Study:
    """The study with the shipped bots that its people have met, should an upgrade have new ones."""
    with store.reading():
        if not store.count_participants(study.settings.name):
            return study
        design = store.design(study.settings.name)

        def kept(opponent: Opponent, identities: list[str]) -> Opponent:
            own = [one for one in identities if one.startswith(f"{opponent.name}@")]
            if not (opponent.is_shipped and own) or own[0] == opponent.identity:
                return opponent
            return store.opponent_known_as(own[0]) or opponent

        return replace(
            study,
            opponents=[kept(opponent, design["bots"]) for opponent in study.opponents],
            practice_opponent=kept(study.practice_opponent, [design["practice_bot"]]),
        )


def fix_design(store: Store, study: Study) -> None:
    """Record a study. Its design may change only until a person has joined."""
    name, design = study.settings.name, study.design()
    everyone = [*study.opponents, study.practice_opponent]
    met = everyone if study.settings.practice_games else study.opponents
    functions = {one.name: _traits(one) for one in met if one.kind == "function"}
    with store.writing():
        if store.count_participants(name):
            stored = store.design(name)
            del stored["exclude"]["ids"]
            known = stored.pop("functions", {})
            # After `as_begun`, a shipped bot differs only if nobody was to meet the old one.
            shipped = {one.name: one.identity for one in everyone if one.is_shipped}
            *stored["bots"], stored["practice_bot"] = (
                shipped.get(identity.rpartition("@")[0], identity)
                for identity in (*stored["bots"], stored["practice_bot"])
            )
            changes = [
                _change(key, value, design.get(key))
                for key, value in stored.items()
                if design.get(key) != value
            ]
            changes += [
                f"its bot {bot} changed since: {how}"
                for bot in known.keys() & functions.keys()
                if (how := _difference(known[bot], functions[bot]))
            ]
            if changes:
                raise InputError(
                    f"people have joined the study {name!r} in {store.path}, and {changes[0]}. "
                    "Undo the change, or give the study a new name."
                )
            functions |= known
        store.add_study(name, design | {"functions": functions}, study.settings.terms())
        store.add_consent(name, study.settings.consent)


def _change(key: str, old: Any, new: Any) -> str:
    """In words, the first difference between two versions of one key of a design."""
    what = key
    if key == "questions":
        old, new = ({one["id"]: one for one in version} for version in (old, new))
        name = next((name for name in old | new if old.get(name) != new.get(name)), None)
        if name is None:
            return f"the order of its questions changed since: it was {', '.join(old)}"
        if name not in old or name not in new:
            return f"its question {name!r} was {'added' if name in new else 'removed'} since"
        what, old, new = f"question {name!r}", old[name], new[name]
    if isinstance(old, dict) and isinstance(new, dict):
        inner = next(name for name in old | new if old.get(name) != new.get(name))
        was = f"{old[inner]!r:.200}" if old.get(inner) is not None else "not set"
        return f"its {what} changed since: {inner} was {was}"
    return f"its {what} changed since: it was {'not set' if old is None else repr(old):.200}"


def _traits(opponent: Opponent) -> Json:
    """Its code, and its answers if they repeat: those also show a change in a file of weights."""
    answers = _probe(opponent)
    repeats = all(a == b for a, b in zip(answers, _probe(opponent), strict=False))
    return {"code": opponent.code_sha256, "answers": answers if repeats else None}


def _probe(opponent: Opponent) -> list[list[float]]:
    rng, answers = random.Random(0), []
    for session, memory in islice(_random_turns(opponent, rng), _PROBED_DECISIONS):
        answers.append([round(probability, 4) for probability in memory.decide(session)])
        session.move(rng.choice(session.play.legal_actions()), 0, rng)
    return answers


def _difference(old: Json, new: Json) -> str | None:
    if old["code"] != new["code"]:
        return "its code was edited"
    if old["answers"] and new["answers"]:
        pairs = np.array(list(zip(old["answers"], new["answers"], strict=False)))
        differs = np.abs(pairs[:, 0] - pairs[:, 1]).max(axis=1) > 1e-3
        # Another processor may settle a near tie the other way.
        if differs.mean() > 0.05:
            return "it gives other answers, so something that it loads was replaced"
    return None

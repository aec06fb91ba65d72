"""Holding a study to its design."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ciaogiro._errors import InputError

from ...envs._game import Json
from ..store._opponent import Opponent
from ..store._store import Store
from ._design import Study
from ._exclusion_list import whereabouts

Probe = Callable[[Opponent], list[list[float]]]  # A bot's answers in some fixed positions.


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


def fix_design(store: Store, study: Study, probe: Probe, scripted: bool) -> None:
    """Record a study. Its design may change only until a person has joined.

    A `scripted` rehearsal is also held to an earlier one, because the report pools the two.
    """
    name, design = study.settings.name, study.design()
    everyone = [*study.opponents, study.practice_opponent]
    met = everyone if study.settings.practice_games else study.opponents
    functions = {one.name: _traits(one, probe) for one in met if one.kind == "function"}
    terms = study.settings.terms() | whereabouts(store, study.path)
    with store.writing():
        has_people = store.count_participants(name)
        if has_people or (scripted and store.count_participants(name, scripted=True)):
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
            if changes and not has_people:
                raise InputError(
                    f"{store.path} holds a rehearsal of the study {name!r}, and {changes[0]}. "
                    "Name a new file with --db, so that the report does not mix two designs."
                )
            if changes:
                raise InputError(
                    f"people have joined the study {name!r} in {store.path}, and {changes[0]}. "
                    "Undo the change, or give the study a new name."
                )
            functions |= known
        store.add_study(name, design | {"functions": functions}, terms)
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


def _traits(opponent: Opponent, probe: Probe) -> Json:
    """Its code, and its answers if they repeat: those also show a change in a file of weights."""
    answers = probe(opponent)
    repeats = all(a == b for a, b in zip(answers, probe(opponent), strict=False))
    return {"code": opponent.code_sha256, "answers": answers if repeats else None}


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

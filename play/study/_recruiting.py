"""The ways in and out of a study: the link that people come by, and the codes they leave with."""

import re
import secrets
from collections.abc import Iterator, Mapping
from typing import Literal
from urllib.parse import quote

from ciaogiro._language import N_, PLACEHOLDER, _, ngettext

from ..common._refusal import checked_name, without_direction_marks
from ..common._study_responses import Farewell
from ..store._ids import visible_id
from ..store._records import Participant
from ._file import StudySettings

MAX_RECRUITING_ID = 128

_CODE_LETTERS = "ACDEFHJKLMNPRTUVWXY3479"  # None is easily taken for another.
# What a recruiting site puts an id in place of. A preview or a copied link still has it.
_UNFILLED = re.compile(r"\{\{.*\}\}|%\w+%")
_FAREWELLS = {
    "finished": N_("That was the last game. Thank you for taking part."),
    "no table": N_("Too few other players came, so the study ends here. Thank you for waiting."),
    "failed the check": N_("The answers about the rules were not right, so the study ends here."),
    "too few moves": N_(
        "Too few moves were made for these games to count, so the study ends here."
    ),
}


def random_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _place in range(8))


def _parameter(link: Mapping[str, str], name: str) -> str | None:
    given = (value for key, value in link.items() if key.lower() == name.lower())
    values = (without_direction_marks(value).strip() for value in given)
    return next((value for value in values if value and not _UNFILLED.fullmatch(value)), None)


def id_in(link: Mapping[str, str], settings: StudySettings) -> str | None:
    return _parameter(link, settings.id_parameter)


def parameters_in(link: Mapping[str, str], settings: StudySettings) -> dict[str, str]:
    """Those that the study asks for, under its own spelling."""
    found = {name: _parameter(link, name) for name in settings.link_parameters}
    return {
        name: checked_name(_("link's {name}", name=name), value, MAX_RECRUITING_ID)
        for name, value in found.items()
        if value
    }


def declined(settings: StudySettings, link: Mapping[str, str]) -> Farewell:
    text = _("You chose not to take part. Nothing has been recorded.")
    recruiting_id = id_in(link, settings)
    if recruiting_id:
        checked_name(_("recruiting id"), recruiting_id, MAX_RECRUITING_ID)
    values = recruiting_id and visible_id(recruiting_id), parameters_in(link, settings)
    return _ending(settings, "declined", text, settings.declined_code, *values)


def farewell(settings: StudySettings, person: Participant, wins: float) -> Farewell:
    text = _(_FAREWELLS[person.ending or "finished"])
    values = person.recruiting_id, person.parameters
    if person.ending == "failed the check" and _is_for_prolific(settings):
        text += " " + _("Please return your submission on Prolific.")
    if person.screened_out:
        return _ending(settings, "screened_out", text, settings.screened_out_code, *values)
    code = settings.completion_code or person.completion_code
    ending = _ending(settings, "completion", text, code, *values)
    if bonus := settings.bonus:
        ending.bonus = ngettext(
            "Your bonus, for {n} win, is {amount}.",
            "Your bonus, for {n} wins, is {amount}.",
            round(wins, 2),
            amount=bonus.shown(wins),
        )
    return ending


def _is_for_prolific(settings: StudySettings) -> bool:
    links = settings.completion_link, settings.declined_link, settings.screened_out_link
    return "prolific" in str((settings.id_parameter, settings.link_parameters, links)).lower()


def breaches_of_prolifics_rules(settings: StudySettings) -> Iterator[str]:
    """A study whose id parameter and links do not name Prolific has none."""
    if not _is_for_prolific(settings):
        return
    if settings.hide_bots:
        yield "hide_bots: Prolific treats a bot that passes for a person as deception."
    check = [question for question in settings.questions if question.correct is not None]
    if not check:
        return
    if settings.check_tries < 2:
        yield "check_tries: Prolific asks for at least two tries at a check."
    if typed := [question.id for question in check if question.kind != "choice"]:
        yield f"questions: Prolific allows no typed answer in a check. Make {typed[0]} a choice."
    if settings.screened_out_code in (None, settings.completion_code):
        yield (
            "screened_out_code: Prolific asks that those who fail a check return the study. Give "
            'them a code of their own, with the action "Request a return".'
        )


def _ending(
    settings: StudySettings,
    kind: Literal["completion", "declined", "screened_out"],
    text: str,
    code: str | None,
    recruiting_id: str | None,
    parameters: Mapping[str, str],
) -> Farewell:
    given = {**parameters, settings.id_parameter: recruiting_id, "id": recruiting_id, "code": code}
    values = {name.lower(): quote(value or "", safe="") for name, value in given.items()}
    template: str | None = getattr(settings, f"{kind}_link")
    link = template and PLACEHOLDER.sub(lambda name: values.get(name[1].lower(), ""), template)
    debrief = None if kind == "declined" else settings.debrief
    return Farewell(text=text, code=code, link=link, debrief=debrief)

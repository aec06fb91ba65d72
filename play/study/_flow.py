"""One person's way through a study: admission, schedule, questions and ending."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ciaogiro._language import N_, _

from ..common._person_responses import Me
from ..common._refusal import Refusal
from ..common._study_responses import Farewell, NextGame, StudyOffer
from ..store._hashes import sha256
from ..store._ids import visible_id
from ..store._opponent import Opponent
from ..store._records import Ending, Participant
from ..store._store import Store
from ._balance import loads, places_taken
from ._design import Study
from ._file import StudySettings
from ._questions import Value, due_form
from ._recruiting import declined, farewell, id_in, random_code

LAPSE_SECONDS = 6.0  # A place in the waiting room is lost after so long with no visit.

_ALREADY_JOINED = N_(
    "This id has joined already. Please go on in the browser where you began, or ask the "
    "researcher for a link to go on here. To withdraw, ask the researcher to erase your data."
)


def _consent_id(text: str) -> str:
    return sha256(text)[:16]


def stage_of(store: Store, settings: StudySettings, person: Participant) -> Me:
    """What a person is to do now. At "done" with no `ending` yet, the flow has to `settle` it."""
    if person.ending:
        wins = store.status(person, store.design(settings.name)).wins
        stage = "screened_out" if person.screened_out else "done"
        return Me(stage=stage, ending=farewell(settings, person, wins))
    last = store.last_place(person.id)
    if form := due_form(store, settings, person.id, last):
        return Me(stage="questions", form=form.shown())
    is_open = last is not None and last.status == "in progress"
    number = (last.number if last else 0) + (not is_open)
    if number > settings.total_games:
        return Me(stage="done")
    practice = settings.block(number) is None
    game = NextGame(number=number, practice=practice, label=settings.label(number))
    must_wait = settings.table and not (is_open or practice)
    return Me(stage="waiting" if must_wait else "game", next_game=game)


def _company(settings: StudySettings) -> str:
    """Whom a participant is told that they will face."""
    if settings.hide_bots:
        return _("Your opponents are other players.")
    if settings.table is None:
        return _("Your opponents are computer programs.")
    told = [
        _("Your opponents are other people."),
        _("A program takes the seat of anyone who leaves."),
    ]
    if settings.table.people < settings.num_players:
        told[0] = _(
            "Your opponents are people and computer programs, and you will not be told which is "
            "which."
        )
    if settings.table.fallback == "bots":
        told[1] = _("A program takes the seat of anyone who leaves or does not come.")
    if settings.practice_games:
        told.append(_("Practice is against a program."))
    return " ".join(told)


def _promise(settings: StudySettings) -> str | None:
    if (bonus := settings.bonus) is None:
        return None
    promise = _(
        "If you finish the study, you get a bonus of {amount} for each game that you win, up to "
        "{most}. A tie splits it.",
        amount=bonus.shown(1),
        most=bonus.shown(settings.games),
    )
    return f"{promise} {_('Practice does not count.')}" if settings.practice_games else promise


class ParticipantFlow:
    """Call its methods inside `writing`. People and scripts are counted apart."""

    def __init__(self, store: Store, study: Study, rng: random.Random, scripted: bool) -> None:
        self._store, self._rng, self._scripted = store, rng, scripted
        self.study, self.settings = study, study.settings

    def offer(self, link: Mapping[str, str]) -> StudyOffer:
        settings, closed = self.settings, self._is_closed()
        link_id = self.as_stored(id_in(link, settings))
        public = "name consent num_players practice_games games abandon_minutes id_parameter"
        return StudyOffer(
            **settings.model_dump(include={*public.split(), "require_id"}),
            consent_id=_consent_id(settings.consent),
            link_id=link_id,
            shared=bool(settings.table),
            move_seconds=settings.table and settings.table.move_seconds,
            full=closed or self._is_full(),
            closed=closed,
            company=_company(settings),
            bonus=_promise(settings),
            already_joined=_(_ALREADY_JOINED) if self._has_joined(link_id) else None,
            former_name=self._store.former_name(settings.name),
        )

    def as_stored(self, recruiting_id: str | None) -> str | None:
        """The spelling under which this id has joined, or would join."""
        if not recruiting_id:
            return None
        person = self._store.recruited(recruiting_id, self.settings.name)
        return person.recruiting_id if person else visible_id(recruiting_id) or None

    def decline(self, link: Mapping[str, str]) -> Farewell:
        ending = declined(self.settings, link)
        if self._has_joined(id_in(link, self.settings)):
            raise Refusal("id_taken", _(_ALREADY_JOINED))
        return ending

    def admission(self, recruiting_id: str | None, consent: bool | str) -> dict[str, Any]:
        """What to store of a newcomer who may join. `consent` may name the wording agreed to."""
        store, settings = self._store, self.settings
        if not consent:
            raise Refusal("invalid", _("Taking part needs your consent."))
        if settings.require_id and not recruiting_id:
            raise Refusal(
                "id_required",
                _(
                    "This study needs your id, and the link has no {parameter}. Please open it "
                    "again from the site where you signed up.",
                    parameter=settings.id_parameter,
                ),
            )
        # An id travels in links, so knowing one must not be enough to take over its games.
        if self._has_joined(recruiting_id):
            raise Refusal("id_taken", _(_ALREADY_JOINED))
        if self._is_closed():
            raise Refusal("full", _("This study is not taking new participants now."))
        if self._is_full():
            raise Refusal("full", _("This study has all the participants that it needs."))
        wordings = {_consent_id(text): text for text in store.consents(settings.name)}
        text = settings.consent if consent is True else wordings.get(consent)
        if text is None:
            raise Refusal(
                "consent_changed", _("The consent text has changed. Please read it again.")
            )
        return {
            "study": settings.name,
            "consent": text,
            "completion_code": random_code(),
            "told_of_bots": not settings.hide_bots,
        }

    def settle(self, person: Participant) -> Participant:
        """Record how the study ends for someone who has played and answered all of it."""
        store, settings = self._store, self.settings
        done = store.status(person, store.design(settings.name))
        is_idle = done.moves < settings.exclude.min_moves
        is_at_fault = is_idle and done.abandoned and not done.failed
        can_screen = settings.screened_out_code or settings.screened_out_link
        ending: Ending = "too few moves" if is_at_fault and can_screen else "finished"
        store.set_ending(person.id, ending)
        return replace(person, ending=ending)

    def answer(self, person: Participant, form: str, given: Mapping[str, Value]) -> None:
        """A form that is not the one due was sent twice, or from an old tab, and is ignored."""
        store = self._store
        due = due_form(store, self.settings, person.id, store.last_place(person.id))
        if person.ending or due is None or due.id != form:
            return
        answers = due.answers(given, person.id, store.clock())
        for answer in answers:
            store.add_answer(answer)
        if due.attempt >= self.settings.check_tries and any(a.correct is False for a in answers):
            store.set_ending(person.id, "failed the check")

    def game_for(self, person: Participant, number: int) -> tuple[int, int]:
        """The opponent's id and the person's seat in their game of this number."""
        if person.schedule is None and self.settings.block(number) is None:
            return self._practice(person)[number - 1]
        return (person.schedule or self.assign(person))[number - 1]

    def assign(self, person: Participant, lead: Opponent | None = None) -> list[tuple[int, int]]:
        """Give a person the schedule that most lacks finishers, among those that `lead` starts.

        This waits for their first counted game, so that whoever leaves earlier upsets nothing.
        """
        study, rng, taken = self.study, self._rng, self.loads()
        fitting = [r for r in range(study.rotations) if lead in (None, study.leading_bot(r))]
        rotation = min(fitting, key=lambda r: (taken[r], rng.random()))
        games = study.schedule(rotation, rng)
        ids = {opponent: self._store.add_opponent(opponent) for opponent in dict(games)}
        schedule = [*self._practice(person), *((ids[opponent], seat) for opponent, seat in games)]
        self._store.set_schedule(person.id, rotation, schedule)
        return schedule

    def loads(self) -> list[tuple[float, int]]:
        return loads(self._store, self.settings.name, self._scripted, self.study.rotations)

    def _practice(self, person: Participant) -> list[tuple[int, int]]:
        games, seats = self.settings.practice_games, self.study.game.num_players
        opponent = self._store.add_opponent(self.study.practice_opponent) if games else 0
        return [(opponent, (person.id + n) % seats) for n in range(games)]

    def _has_joined(self, recruiting_id: str | None) -> bool:
        return bool(recruiting_id and self._store.recruited(recruiting_id, self.settings.name))

    def _is_closed(self) -> bool:
        return not self._scripted and self._store.is_closed(self.settings.name)

    def _is_full(self) -> bool:
        cap, whose = self.settings.max_participants, (self.settings.name, self._scripted)
        if cap is None or self._store.count_participants(*whose) < cap:
            return False
        return places_taken(self._store, *whose) >= cap

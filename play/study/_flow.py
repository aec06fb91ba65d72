"""One person's way through a study: admission, schedule, questions and ending."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..sessions._refusal import Refusal
from ..sessions._responses import Me, NextGame, StudyOffer
from ..store._hashes import sha256
from ..store._opponent import Opponent
from ..store._records import Ending, Participant, Place
from ..store._status import ParticipantStatus
from ..store._store import Store
from ._balance import loads, places_taken
from ._design import Study
from ._questions import Value, due_form
from ._recruiting import farewell, id_in, random_code


def _consent_id(text: str) -> str:
    return sha256(text)[:16]


class ParticipantFlow:
    """Call its methods inside a transaction. People and scripts are counted apart."""

    def __init__(self, store: Store, study: Study, rng: random.Random, scripted: bool) -> None:
        self._store, self._rng, self._scripted = store, rng, scripted
        self.study, self.settings = study, study.settings

    def offer(self, link: Mapping[str, str]) -> StudyOffer:
        settings = self.settings
        public = "name consent num_players practice_games games abandon_minutes id_parameter"
        return StudyOffer(
            **settings.model_dump(include={*public.split(), "require_id"}),
            consent_id=_consent_id(settings.consent),
            link_id=id_in(link, settings),
            shared=bool(settings.table),
            move_seconds=settings.table and settings.table.move_seconds,
            full=self._is_full(),
        )

    def admission(self, recruiting_id: str | None, consent: bool | str) -> dict[str, str]:
        """What to store of a newcomer who may join. `consent` may name the wording agreed to."""
        store, settings = self._store, self.settings
        if not consent:
            raise Refusal("invalid", "Taking part needs your consent.")
        if settings.require_id and not recruiting_id:
            raise Refusal(
                "id_required",
                f"This study needs your id, and the link has no {settings.id_parameter}. Please "
                "open it again from the site where you signed up.",
            )
        # An id travels in links, so knowing one must not be enough to take over its games.
        if recruiting_id and store.is_recruited(recruiting_id, settings.name):
            raise Refusal(
                "id_taken",
                "This id has joined already. Please go on in the browser where you began, or ask "
                "the researcher for a link to go on here.",
            )
        if self._is_full():
            raise Refusal("full", "This study has all the participants that it needs.")
        wordings = {_consent_id(text): text for text in store.consents(settings.name)}
        text = settings.consent if consent is True else wordings.get(consent)
        if text is None:
            raise Refusal("consent_changed", "The consent text has changed. Please read it again.")
        return {"study": settings.name, "consent": text, "completion_code": random_code()}

    def stage(self, person: Participant, places: Sequence[Place]) -> Me:
        """What a person is to do now. At "done" with no `ending` yet, call `settle`."""
        if person.ending:
            stage = "screened_out" if person.screened_out else "done"
            return Me(stage=stage, ending=farewell(self.settings, person))
        if form := due_form(self.study, places, self._store.answers(person.id)):
            return Me(stage="questions", form=form.shown())
        is_open = bool(places) and places[-1].status == "in progress"
        number = len(places) + (not is_open)
        if number > self.study.total_games:
            return Me(stage="done")
        practice = self.study.block(number) is None
        game = NextGame(number=number, practice=practice, label=self.study.label(number))
        must_wait = self.settings.table and not (is_open or practice)
        return Me(stage="waiting" if must_wait else "game", next_game=game)

    def settle(self, person: Participant, places: Sequence[Place]) -> Participant:
        """Record how the study ends for someone who has played and answered all of it."""
        settings, counted = self.settings, [place for place in places if not place.practice]
        is_idle = sum(place.own_moves for place in counted) < settings.exclude.min_moves
        is_at_fault = is_idle and all(place.status != "failed" for place in counted)
        can_screen = settings.screened_out_code or settings.screened_out_link
        ending: Ending = "too few moves" if is_at_fault and can_screen else "finished"
        self._store.set_ending(person.id, ending)
        return replace(person, ending=ending)

    def answer(self, person: Participant, form: str, given: Mapping[str, Value]) -> None:
        """A form that is not the one due was sent twice, or from an old tab, and is ignored."""
        store = self._store
        due = due_form(self.study, store.places(person.id), store.answers(person.id))
        if person.ending or due is None or due.id != form:
            return
        answers = due.answers(given, person.id, store.clock())
        for answer in answers:
            store.add_answer(answer)
        if due.attempt >= self.settings.check_tries and any(a.correct is False for a in answers):
            store.set_ending(person.id, "failed the check")

    def game_for(self, person: Participant, number: int) -> tuple[int, int]:
        """The opponent's id and the person's seat in their game of this number."""
        if person.schedule is None and self.study.block(number) is None:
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
        return loads(self._statuses(), self.study.rotations)

    def _practice(self, person: Participant) -> list[tuple[int, int]]:
        games, seats = self.settings.practice_games, self.study.game.num_players
        opponent = self._store.add_opponent(self.study.practice_opponent) if games else 0
        return [(opponent, (person.id + n) % seats) for n in range(games)]

    def _statuses(self) -> list[ParticipantStatus]:
        everyone = self._store.statuses(self.settings.name).values()
        return [one for one in everyone if one.person.scripted == self._scripted]

    def _is_full(self) -> bool:
        cap = self.settings.max_participants
        return cap is not None and places_taken(self._statuses()) >= cap

"""A dry run of a study: scripted players go through its routes, as browsers would."""

import json
import secrets
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np

from ciaogiro._errors import InputError

from ..bots._bot import Bot, sample
from ..bots._seating import Seating
from ..envs._game import Json
from ..evaluation._match import Progress
from ..evaluation.records._replay import replay
from .store._hashes import sha256
from .store._store import Store
from .study._design import Study
from .study._planning import stand_ins

MOST_PLAYERS = 10_000
_TIMEOUT_SECONDS = 30  # Seconds, beyond what a bot may take. The longest poll is shorter.


class _Full(Exception):
    """The study has no room for another player."""


@dataclass
class _Shared:
    """What the players of one rehearsal share."""

    study: Study
    store: Store
    link: str
    deciding: threading.Lock = field(default_factory=threading.Lock)
    called_off: threading.Event = field(default_factory=threading.Event)


def rehearse(
    link: str, study: Study, store: Store, players: int, seed: int, progress: Progress
) -> Json:
    """What `ciaogiro study rehearse --json` prints. A host for scripts serves at `link`."""
    shared, kinds, table = _Shared(study, store, link), stand_ins(study.game), study.settings.table
    with store.reading():
        earlier = store.count_participants(study.settings.name, scripted=True)
    # Alone they play one after another, so that a seed repeats. Shared tables need company.
    at_once = table.people * min(2 * len(study.opponents), 16) if table else 1
    endings: list[Json | None] = []
    with ThreadPoolExecutor(at_once) as threads:
        try:
            visits = [
                threads.submit(_Player(shared, kinds[number % len(kinds)], number, seed).take_part)
                for number in range(earlier + 1, earlier + players + 1)
            ]
            for visit in as_completed(visits):
                endings.append(visit.result())
                progress(len(endings) / players)
        finally:
            shared.called_off.set()
            threads.shutdown(cancel_futures=True)
    joined = [me for me in endings if me]
    stages = Counter(me["stage"] for me in joined)
    games = Counter(game["status"] for me in joined for game in me["games"])
    return {
        "study": study.settings.name,
        "scripted_players": [kind.name for kind in kinds],
        "finished": stages["done"],
        "screened_out": stages["screened_out"],
        "turned_away": players - len(joined),
        "games": games["finished"],
        "abandoned": games["abandoned"],
        "failed": games["failed"],
        "ending": joined[-1]["ending"] if joined else None,
    }


class _Player:
    def __init__(self, shared: _Shared, bot: Bot, number: int, seed: int) -> None:
        self._shared, self._bot, self._settings = shared, bot, shared.study.settings
        self._key, self._rng = secrets.token_hex(16), np.random.default_rng([seed, number])
        self._nickname = f"scripted {number}"

    def take_part(self) -> Json | None:
        """From the link to the last page. It gives what that page shows, or None if turned away."""
        game = self._bot.game
        seating = Seating(game, [self._bot], 1)
        seating.begin_series([0], [[0] * game.num_players], self._rng)
        try:
            me = self._join()
        except _Full:
            return None
        while me["stage"] not in ("done", "screened_out"):
            if me["stage"] == "questions":
                form = me["form"]
                answers = {each["id"]: self._answer(each) for each in form["questions"]}
                me = self._ask("answers", form=form["id"], answers=answers)
            elif me["stage"] == "waiting":
                me = self._ask("waiting", method="POST")
            else:
                self._play(self._ask("games", method="POST"), seating)
                me = self._ask("me")
        return me

    def _join(self) -> Json:
        link = dict.fromkeys(self._settings.link_parameters, "scripted")
        link[self._settings.id_parameter] = f"scripted-{self._key[:8]}"
        consent = self._ask(f"offer?{urlencode(link)}")["study"]["consent_id"]
        return self._ask("me", nickname=self._nickname, link=link, consent=True, consent_id=consent)

    def _answer(self, shown: Json) -> Any:
        """The right answer in the check of the rules, and any allowed one elsewhere."""
        question = next(each for each in self._settings.questions if each.id == shown["id"])
        if question.correct is not None:
            return question.right_answer
        if choices := shown["choices"]:
            return choices[self._rng.integers(len(choices))]["value"]
        if shown["kind"] == "text":
            return "Written by a script."
        low, high = shown["min"], shown["max"]
        low = min(0, (high or 0) - 1) if low is None else low
        high = low + 100 if high is None else high
        return min(max(round(self._rng.uniform(low, high)), low), high)

    def _play(self, game: Json, seating: Seating) -> None:
        route = f"games/{game['number']}"
        while game["status"] == "in progress":
            if game["legal"]:
                move = {"game": game["id"], "step": game["step"]}
                game = self._ask(f"{route}/moves", **move, action=self._choose(game, seating))
            else:
                game = self._ask(f"{route}?{urlencode({'after': game['version']})}")

    def _choose(self, shown: Json, seating: Seating) -> int:
        """A script reads arrays and not a page, so its seat's observation comes from the store."""
        store = self._shared.store
        with store.reading():
            person = store.participant(sha256(self._key), self._settings.name)
            place = person and store.place(person.id, shown["number"])
            if place is None:
                raise InputError(f"{self._nickname} was erased during the rehearsal")
            record = store.game(place).record
        play, home = replay(record).end, np.zeros(1, np.intp)
        if play.to_act != record.seat:
            raise InputError(f"{self._nickname} ran out of time: raise move_seconds")
        seen, mask = play.observation(record.seat, seating.history), play.mask(record.seat)
        with self._shared.deciding:
            [(_, probabilities)] = seating.decide(home, home, seen[None], mask[None])
        return int(sample(probabilities, self._rng)[0])

    def _ask(self, route: str, method: str = "GET", **body: Any) -> Json:
        if self._shared.called_off.is_set():
            raise InputError("the rehearsal was stopped")
        method = "POST" if body else method
        headers = {"X-Ciaogiro-Key": self._key, "Content-Type": "application/json"}
        content = json.dumps(body).encode() if method == "POST" else None
        seconds = _TIMEOUT_SECONDS + self._settings.bot_seconds
        with closing(HTTPConnection(urlsplit(self._shared.link).netloc, timeout=seconds)) as server:
            server.request(method, f"/api/v2/{route}", content, headers)
            answer = server.getresponse()
            text = answer.read().decode()
        if answer.status < 400:
            return json.loads(text)
        refusal = json.loads(text) if text.startswith("{") else {"detail": text}
        if refusal.get("code") == "full":
            raise _Full
        raise InputError(
            f"the server refused {self._nickname} at {method} {route} "
            f"with status {answer.status}: {refusal['detail']}"
        )

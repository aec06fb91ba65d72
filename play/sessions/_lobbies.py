"""Tables of open play that a person makes, and that their friends come to by a link."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from ciaogiro._language import N_, _

from ..common._open_play_responses import Lobby, LobbySeat
from ..common._refusal import Refusal
from ..store._hashes import sha256
from ..store._opponent import Opponent
from ..store._records import Invitation, Participant, Place
from ..store._store import Store
from ._live_games import LiveGames

INVITATION_SECONDS = 24 * 60 * 60
_GRACE_SECONDS = 4.0  # For a page to load, or to send its next request.
_RULES_CHANGED = N_(
    "The rules or the bots on offer have changed since that game, so there is no rematch. Please "
    "make a new table."
)

Sitter = Opponent | Literal["you", "friend"]


class Lobbies:
    """Each method takes the key of the person who asks, and gives the table as they see it.

    A person waits at one table or plays one game with a clock, never two: see `_commit`.

    Args:
        person: Finds whose key it is, or refuses it.
        is_on_menu: Whether the opponent with this id is on offer.
    """

    def __init__(
        self,
        store: Store,
        tables: LiveGames,
        person: Callable[[str], Participant],
        is_on_menu: Callable[[int], bool],
    ) -> None:
        self._store, self._tables = store, tables
        self._person, self._is_on_menu = person, is_on_menu
        self._expected: dict[int, float] = {}  # By participant: when their page will next ask.
        self._began = store.clock()

    def make(
        self, key: str, opponent: Opponent, seats: Sequence[Sitter], move_seconds: float
    ) -> Lobby:
        with self._store.writing():
            maker = self._person(key)
            invitation = self._invitation(maker, opponent, seats, move_seconds)
            changed = self._commit(maker)
            lobby = self._shown(invitation := self._keep(invitation), maker)
        if invitation.table:
            self._tables.open(invitation.table)
        self._tables.on_change([key, *changed])
        return lobby

    def rematch(self, key: str, token: str) -> Lobby:
        """Sit at the table that follows this one. The first to ask makes it."""
        following, begun, changed = rematch_token(token), None, []
        with self._store.writing():
            if (stored := self._store.invitation(token)) and not self._is_offered(stored):
                raise Refusal("no_table", _(_RULES_CHANGED))
            person, played = self._person(key), self._find(token)
            if person.id not in played.people or not played.table:
                raise Refusal("refused", _("A rematch is for those who played at this table."))
            made = self._store.invitation(following)
            if made is None or self._state(made) == "closed":
                changed = self._commit(person)
                people = [one if one == person.id else None for one in played.people]
                made = replace(  # The seats move round, so that the next player starts.
                    played,
                    token=following,
                    maker=person.id,
                    bots=(*played.bots[1:], played.bots[0]),
                    people=(*people[1:], people[0]),
                    expires=self._store.clock() + INVITATION_SECONDS,
                    table=None,
                )
                begun = self._keep(made).table
        if begun:
            self._tables.open(begun)
        lobby = self.sit(key, following)
        self._tables.on_change([token, *changed])
        return lobby

    def mine(self, key: str) -> list[Lobby]:
        """The person's tables that wait, or that closed without their doing."""
        with self._store.reading():
            person = self._store.participant(key, None)
            found = self._store.unused_invitations(person.id) if person else []
            lobbies = [(one, self._shown(one, person)) for one in found]
            return [
                lobby
                for one, lobby in lobbies
                if self._is_offered(one) and (one.expires or not lobby.mine)
            ]

    def timed_game(self, places: Sequence[Place]) -> Place | None:
        running = (one for one in places if one.table.shared and one.status == "in progress")
        return next((one for one in running if self._is_on_menu(one.table.opponent)), None)

    def played(self, key: str, places: Sequence[Place]) -> list[Lobby]:
        """The tables of these games at which a rematch is possible."""
        with self._store.reading():
            person = self._store.participant(key, None)
            found = (self._store.invitation_at(place.table.id) for place in places)
            return [self._shown(one, person) for one in found if one and self._is_offered(one)]

    def of_game(self, key: str, number: int) -> Lobby:
        with self._store.reading():
            person = self._store.participant(key, None)
            place = person and self._store.place(person.id, number)
            invitation = place and self._store.invitation_at(place.table.id)
            if not invitation:
                raise Refusal("no_table", _("That game was not played with friends."))
            return self._shown(invitation, person)

    def look(self, key: str, token: str) -> Lobby:
        """This alone is open to someone who has not joined."""
        with self._store.reading():
            return self._shown(self._find(token), self._store.participant(key, None))

    def expect(self, key: str, seconds: float) -> None:
        """Note that a person has a page open, which will ask for news again in so long."""
        with self._store.reading():
            if person := self._store.participant(key, None):
                self._expected[person.id] = self._store.clock() + seconds

    def sit(self, key: str, token: str) -> Lobby:
        return self._change(self._sit, key, token, commits=True)

    def leave(self, key: str, token: str) -> Lobby:
        """If its maker leaves, the table is closed."""
        return self._change(self._leave, key, token)

    def start(self, key: str, token: str) -> Lobby:
        """Begin now, with the table's bot in the seats that are still free."""
        return self._change(self._start, key, token)

    def _change(
        self,
        change: Callable[[Invitation, Participant], Invitation],
        key: str,
        token: str,
        commits: bool = False,
    ) -> Lobby:
        with self._store.writing():
            person, before = self._person(key), self._find(token)
            changed = self._commit(person) if commits and person.id not in before.people else []
            after = change(before, person)
            lobby = self._shown(after, person)
        if after.table and not before.table:
            self._tables.open(after.table)
        self._tables.on_change([key, token, *changed])
        return lobby

    def _commit(self, person: Participant) -> list[str]:
        """Free a person for a new table, and give the tokens of those that this changed.

        A table that they made is kept as closed, to tell its guests.
        """
        store = self._store
        if self.timed_game(store.places(person.id)):
            message = _("You are in a game with friends. Please finish it, or give it up, first.")
            raise Refusal("busy", message)
        seats = store.unused_invitations(person.id)
        store.drop_unused_invitations(person.id)
        for one in seats:
            if one.maker != person.id or self._state(one) == "waiting":
                self._leave(one, person)
        self._expected[person.id] = max(self._expected.get(person.id, 0), store.clock())
        return [one.token for one in seats]

    def _invitation(
        self, maker: Participant, opponent: Opponent, seats: Sequence[Sitter], move_seconds: float
    ) -> Invitation:
        store, game = self._store, opponent.game
        if len(seats) != game.num_players or list(seats).count("you") != 1:
            message = _("This table has {n} seats, and one of them is yours.", n=game.num_players)
            raise Refusal("invalid", message)
        if any(isinstance(sitter, Opponent) and sitter.game != game for sitter in seats):
            raise Refusal("invalid", _("Every bot must play this game at this table size."))
        return Invitation(
            secrets.token_urlsafe(12),
            maker.id,
            store.add_opponent(opponent),
            tuple(store.add_opponent(one) if isinstance(one, Opponent) else None for one in seats),
            tuple(maker.id if sitter == "you" else None for sitter in seats),
            move_seconds,
            store.clock() + INVITATION_SECONDS,
            table=None,
        )

    def _find(self, token: str) -> Invitation:
        invitation = self._store.invitation(token)
        if invitation is None or not self._is_offered(invitation):
            raise Refusal("no_table", _("There is no such table. Please ask for a new link."))
        # The seat of someone who was erased is free again.
        people = (n if n and self._store.participant_by_id(n) else None for n in invitation.people)
        return replace(invitation, people=tuple(people))

    def _sit(self, invitation: Invitation, person: Participant) -> Invitation:
        if person.id in invitation.people:
            return invitation
        if self._state(invitation) != "waiting":
            raise Refusal("table_full", _("This table has begun without you, or was closed."))
        people = list(invitation.people)
        people[_free_seats(invitation)[0]] = person.id
        return self._keep(replace(invitation, people=tuple(people)))

    def _leave(self, invitation: Invitation, person: Participant) -> Invitation:
        if invitation.table:
            return invitation
        if person.id == invitation.maker:
            return self._keep(replace(invitation, expires=0))
        people = tuple(None if one == person.id else one for one in invitation.people)
        return self._keep(replace(invitation, people=people))

    def _start(self, invitation: Invitation, person: Participant) -> Invitation:
        if person.id != invitation.maker:
            raise Refusal("refused", _("Only the person who made the table can start it early."))
        if self._state(invitation) != "waiting":
            return invitation
        bots = list(invitation.bots)
        for seat in _free_seats(invitation):
            bots[seat] = invitation.opponent
        return self._keep(replace(invitation, bots=tuple(bots)))

    def _shown(
        self, invitation: Invitation, person: Participant | None, deep: bool = True
    ) -> Lobby:
        store, own, seats = self._store, person and person.id, []
        game, state = store.opponent(invitation.opponent).game, self._state(invitation)
        for bot, sitter in zip(invitation.bots, invitation.people, strict=True):
            if sitter:
                kind = "you" if sitter == own else "person"
                due = self._expected.get(sitter, self._began) + _GRACE_SECONDS
                away = state == "waiting" and kind == "person" and store.clock() > due
                seats.append(LobbySeat(kind=kind, name=self._nickname(sitter), away=away))
            else:
                name = store.opponent(bot).label if bot else None
                seats.append(LobbySeat(kind="bot" if bot else "free", name=name))
        places = store.places_at(invitation.table) if invitation.table else []
        following = store.invitation(rematch_token(invitation.token)) if places and deep else None
        rematch = following and self._shown(following, person, deep=False)
        facts = state, invitation.people, [one.away for one in seats], rematch and rematch.version
        return Lobby(
            token=invitation.token,
            version=sha256(str(facts))[:12],
            game=game.name,
            title=_(game.title),
            maker=self._nickname(invitation.maker),
            mine=own == invitation.maker,
            seated=own is not None and own in invitation.people,
            move_seconds=invitation.move_seconds,
            seats=seats,
            state=state,
            number=next((place.number for place in places if place.participant == own), None),
            rematch=rematch,
        )

    def _is_offered(self, invitation: Invitation) -> bool:
        numbers = {invitation.opponent, *invitation.bots}
        return all(self._is_on_menu(number) for number in numbers if number)

    def _nickname(self, participant: int) -> str:
        person = self._store.participant_by_id(participant)
        return person.nickname if person else ""

    def _state(self, invitation: Invitation) -> Literal["waiting", "started", "closed"]:
        if invitation.table:
            return "started"
        return "waiting" if self._store.clock() < invitation.expires else "closed"

    def _keep(self, invitation: Invitation) -> Invitation:
        if not _free_seats(invitation):
            people = {seat: (one, False, None) for seat, one in enumerate(invitation.people) if one}
            bots, seconds = invitation.bots, invitation.move_seconds
            table = self._tables.lay(invitation.opponent, bots, people, seconds)
            invitation = replace(invitation, table=table)
        self._store.add_invitation(invitation)
        return invitation


def rematch_token(token: str) -> str:
    return sha256(f"rematch {token}")[:16]


def _free_seats(invitation: Invitation) -> list[int]:
    sitters = enumerate(zip(invitation.bots, invitation.people, strict=True))
    return [seat for seat, (bot, person) in sitters if not bot and not person]

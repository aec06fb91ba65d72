"""Games as they are shown to people who may know who sits in each seat."""

from collections.abc import Sequence
from string import ascii_uppercase

from ciaogiro._language import _

from ..common._game_responses import Seat
from ..store._records import Place, StoredTable
from ._live_games import Snapshot
from ._menu import costume, portrait
from ._views import FACES, Views


class NamedViews(Views):
    _may_leave = True

    def may_review(self, place: Place) -> bool:
        return True

    def names(self, place: Place, snapshot: Snapshot, step: int) -> list[str]:
        """Friends all use the same names. A bot has the title that it has on the menu."""
        seats, people = place.table.seats, {one.seat: one for one in snapshot.places}
        titles, faces = self._titles(place.table), _faces(place.table, snapshot.places)

        def given_name(seat: int) -> str:
            if not seats[seat]:
                return people[seat].nickname if seat in people else _("Somebody")
            if (title := titles[seat]) is None:
                return _(faces[seat].title())
            if titles.count(title) == 1:
                return title
            return f"{title} {ascii_uppercase[titles[:seat].count(title)]}"

        given = [given_name(seat) for seat in range(len(seats))]

        def name(seat: int) -> str:
            left_at = people[seat].left_at if seat in people else 0  # Or else they were erased.
            has_left = left_at is not None and step >= left_at
            if seat == place.seat:
                return _("Your bot") if has_left and place.table.shared else _("You")
            is_unclear = [_("You"), *given].count(given[seat]) > 1
            person = f"{given[seat]} ({seat + 1})" if is_unclear else given[seat]
            return _("{name}'s bot", name=person) if has_left else person

        return [given[seat] if bot else name(seat) for seat, bot in enumerate(seats)]

    def _company(self, place: Place, places: Sequence[Place]) -> list[Place]:
        return [other for other in places if other.id != place.id]

    def _friends(self, place: Place) -> list[Place]:
        places = self._store.places_at(place.table.id) if place.table.shared else []
        return self._company(place, places)

    def _opponent(self, place: Place) -> str:
        others = [number for seat, number in enumerate(place.table.seats) if seat != place.seat]
        labels = [self._store.opponent(n).label if n else _("friends") for n in others]
        return ", ".join(dict.fromkeys(labels))

    def _seats(self, place: Place, company: Sequence[Place]) -> list[Seat]:
        table, titles = place.table, self._titles(place.table)
        present = {one.seat: one for one in company if not one.left}

        def shown(seat: int, face: str) -> Seat:
            if seat == place.seat:
                return Seat(kind="you", face=face, taken_over=table.shared and bool(place.left))
            if seat in present:
                return Seat(kind="person", face=face, away=self._tables.is_away(present[seat]))
            bot = self._store.opponent(table.seats[seat] or table.opponent)
            if table.seats[seat]:
                return Seat(
                    kind="bot", face=face, costume=titles[seat] and costume(bot), bot=bot.label
                )
            return Seat(kind="person", face=face, bot=bot.label, taken_over=True)

        return [shown(seat, face) for seat, face in enumerate(_faces(table, [place, *company]))]

    def _titles(self, table: StoredTable) -> list[str | None]:
        """Each seat's bot as the menu calls it. In a game of pure luck, nobody chooses one."""
        bots = [self._store.opponent(number) if number else None for number in table.seats]
        return [portrait(bot)[0] if bot and bot.game.has_choices else None for bot in bots]


def _faces(table: StoredTable, places: Sequence[Place]) -> list[str]:
    """People come first, in the order in which they joined, so they keep theirs in a rematch."""
    players = len(table.seats)
    people = [one.seat for one in sorted(places, key=lambda one: one.participant)]
    following = [(people[0] + step) % players for step in range(players)]
    erased = [seat for seat in following if not table.seats[seat] and seat not in people]
    order = [*people, *erased, *(seat for seat in following if table.seats[seat])]
    return [FACES[order.index(seat)] for seat in range(players)]

"""Games as they are shown to people who may know who sits in each seat."""

from collections.abc import Sequence

from ..common._game_responses import Seat
from ..common._terms import OTHER_SEATS, seat_names
from ..store._records import Place
from ._live_games import Snapshot
from ._views import Views


class NamedViews(Views):
    _may_leave = True

    def may_review(self, place: Place) -> bool:
        return True

    def names(self, place: Place, snapshot: Snapshot, step: int) -> list[str]:
        """Friends all use the same names."""
        seats = place.table.seats
        if not place.table.shared:
            return seat_names(len(seats), place.seat)
        animals, people = iter(OTHER_SEATS), {one.seat: one for one in snapshot.places}
        given = [
            next(animals) if bot else people[seat].nickname if seat in people else "Somebody"
            for seat, bot in enumerate(seats)
        ]

        def name(seat: int) -> str:
            left_at = people[seat].left_at if seat in people else 0  # Or else they were erased.
            has_left = left_at is not None and step >= left_at
            if seat == place.seat:
                return "Your bot" if has_left else "You"
            is_unclear = ["You", *given].count(given[seat]) > 1
            person = f"{given[seat]} ({seat + 1})" if is_unclear else given[seat]
            return f"{person}'s bot" if has_left else person

        return [given[seat] if bot else name(seat) for seat, bot in enumerate(seats)]

    def _company(self, place: Place, places: Sequence[Place]) -> list[Place]:
        return [other for other in places if other.id != place.id]

    def _friends(self, place: Place) -> list[str]:
        places = self._store.places_at(place.table.id) if place.table.shared else []
        return sorted(one.nickname for one in self._company(place, places))

    def _opponent(self, place: Place) -> str:
        others = [number for seat, number in enumerate(place.table.seats) if seat != place.seat]
        labels = [self._store.opponent(n).label if n else "friends" for n in others]
        return ", ".join(dict.fromkeys(labels))

    def _other_seat(self, place: Place, company: Sequence[Place], seat: int) -> Seat:
        if number := place.table.seats[seat]:
            return Seat(kind="bot", bot=self._store.opponent(number).label)
        if friend := next((one for one in company if one.seat == seat and not one.left), None):
            return Seat(kind="person", away=self._tables.is_away(friend))
        stand_in = self._store.opponent(place.table.opponent)
        return Seat(kind="person", bot=stand_in.label, taken_over=True)

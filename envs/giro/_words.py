"""What Giro d'Italia tells the person who plays it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ciaogiro._language import N_, _, listed, ngettext

from .._game import Json
from .._state import Floats
from .._words import Passage, Words, counted
from ._render import paid

if TYPE_CHECKING:
    from ._game import Giro  # noqa: F401


class GiroWords(Words["Giro"]):
    turn = N_("On your turn you throw two dice. There are no choices: it is all luck.")
    turn_topic = "dice"

    def rules(self) -> list[Passage]:
        board = self.game.settings
        aim = _(
            "Be the first to stop exactly on square {finish}, and take the pot. Each rider pays a "
            "stake of {stake} into it.",
            finish=board.finish,
            stake=board.stake,
        )
        if board.reward == "money":
            aim += " " + _("Your score is what you take from the pot, less all that you paid.")
        rules = {_("The aim"): aim, _("The dice"): _(self.turn)}
        rules[_("Riding")] = _(
            "Ride on by the sum of the two dice. At the finish you bounce, and ride backwards what "
            "is left over."
        )
        if board.openings:
            ways = (_("{dice} go to {n}", dice=listed(o.dice), n=o.go_to) for o in board.openings)
            rules[_("Openings")] = _("From the start, {openings}.", openings="; ".join(ways))
        if board.aces:
            rules[_("Aces")] = _(
                "On {squares}, ride the same distance again, in the same direction.",
                squares=listed(board.aces),
            )
        rules[_("Swaps")] = _(
            "End on another rider, and they pay an ante of {ante} and go to where you began.",
            ante=board.ante,
        )
        if board.black_squares:
            rules[_("Black squares")] = _("Each costs an ante of {ante}.", ante=board.ante)
        for black in board.black_squares:
            topic = _("Square {square}, {name}", square=black.square, name=_(black.name))
            rules[topic] = f"{black.effect[0].upper()}{black.effect[1:]}."
        if any(black.trap for black in board.black_squares):
            rules[_("Traps")] = _(
                "A trap holds you until another rider lands there and takes your place. If "
                "everyone is trapped, the race is a draw."
            )
        rules[_("A long race")] = ngettext(
            "It is called off after {n} throw.",
            "It is called off after {n} throws.",
            board.max_turns,
        )
        return [Passage(*rule) for rule in rules.items()]

    def guide(self) -> list[Passage]:
        board = self.game.settings
        aim = _(
            "Be the first to stop exactly on {finish}. With too high a throw you bounce back.",
            finish=board.finish,
        )
        passages = [Passage("finish", aim), Passage(self.turn_topic, _(self.turn))]
        if board.openings:
            first = board.openings[0]
            jump = N_("From the start, an opening jumps ahead: {dice} take you straight to {n}.")
            passages.append(Passage("start", _(jump, dice=listed(first.dice), n=first.go_to)))
        if board.aces:
            passages.append(Passage("ace", _("A yellow ace sends you the same distance again.")))
        swap = _("If you land on another rider, they go to where you began.")
        if board.black_squares:
            black = _("A black square costs {ante}, and says what else it does.", ante=board.ante)
            return [*passages, Passage("black", f"{black} {swap}")]
        return [*passages, Passage("start", swap)]

    def label(self, action: int) -> str:
        return _("keep {n}", n=action) if action else _("throw")

    def drawing(self, public: Json) -> Json:
        drawn: Json = {"paid": paid(public, self.game.settings)}
        if "dice" in public and not public["opening"]:
            drawn["legs"] = self._legs(public)
        return drawn

    def _legs(self, event: Json) -> list[list[int]]:
        """The squares passed over, in one list for the throw and one for each ace."""
        landed, move = event["landed"], sum(event["dice"])
        farthest = self.game.settings.finish if event["bounced"] else landed
        way = [*range(event["from"] + 1, farthest + 1), *range(farthest - 1, landed - 1, -1)]
        return [way[start : start + move] for start in range(0, len(way), move)]

    def consequences(self, before: Json, event: Json, names: Sequence[str]) -> list[str]:
        seat = event["displaced"]
        if seat is None or not (before["trapped"][seat] or before["waits"][seat]):
            return []
        return [_("{who} got free.", who=names[seat])]

    def sidelined(self, public: Json, seat: int) -> str | None:
        if public["trapped"][seat]:
            return _(
                "You are trapped until another rider lands on {square}.",
                square=public["positions"][seat],
            )
        waits = public["waits"][seat]
        return ngettext("You miss {n} turn.", "You miss {n} turns.", waits) if waits else None

    def ending(self, view: Json, names: Sequence[str]) -> str:
        board, winners, pot = self.game.settings, view["winners"], view["pot"]
        for_money = board.reward == "money"
        if not winners:
            reason = ngettext(
                "Nobody finished in {n} throw.", "Nobody finished in {n} throws.", board.max_turns
            )
            return f"{reason} {_('Nobody gains or loses money.')}" if for_money else reason
        if len(winners) == 1:
            reason = _(
                "{who} reached the finish and took the pot of {n}.", who=names[winners[0]], n=pot
            )
        else:
            reason = _("Every rider is trapped, so the pot of {pot} is split.", pot=pot)
        if not for_money:
            return reason
        cost = paid(view, board)[view["seat"]]
        taken = round(pot / len(winners), 2) if view["seat"] in winners else 0
        result = N_("You paid {cost} and got {taken}, so you gain {n}.")
        if taken < cost:
            result = N_("You paid {cost} and got {taken}, so you lose {n}.")
        return f"{reason} {_(result, cost=cost, taken=taken, n=abs(taken - cost))}"

    def situation(self, view: Json, names: Sequence[str]) -> list[str]:
        lines = []
        for seat, name in enumerate(names):
            facts = [f"square {view['positions'][seat]}"]
            if view["trapped"][seat]:
                facts.append("trapped")
            if view["waits"][seat] > 0:
                facts.append(f"{counted(view['waits'][seat], 'turn')} to miss")
            if self.game.pays_money:
                facts.append(f"{view['antes'][seat]} paid in antes")
            lines.append(f"{name}: {', '.join(facts)}.")
        if view["hand"]:
            lines.append(f"You hold {listed(view['hand'])}.")
        return lines

    def past_turn(self, turn: Floats, names: Sequence[str]) -> str:
        dice = turn[len(names) :].reshape(2, -1).argmax(axis=1) + 1
        return f"{names[int(turn[: len(names)].argmax())]} rode {listed(dice.tolist())}."

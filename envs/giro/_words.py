"""What Giro d'Italia tells the person who plays it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._game import Json
from .._state import Floats
from .._words import Passage, Words, counted, listed
from ._render import paid

if TYPE_CHECKING:
    from ._game import Giro  # noqa: F401


class GiroWords(Words["Giro"]):
    turn = Passage("dice", "On your turn you throw two dice. There are no choices: it is all luck.")

    def rules(self) -> list[Passage]:
        board = self.game.settings
        aim = (
            f"Be the first to stop exactly on square {board.finish}, and take the pot. Each rider "
            f"pays a stake of {board.stake} into it."
        )
        if board.reward == "money":
            aim += " Your score is what you take from the pot, less all that you paid."
        openings = "; ".join(f"{listed(one.dice)} go to {one.go_to}" for one in board.openings)
        blacks = [
            Passage(f"Square {black.square}, {black.name}", f"{black.effect.capitalize()}.")
            for black in board.black_squares
        ]
        passages = [
            Passage("The aim", aim),
            Passage("The dice", self.turn.text),
            Passage(
                "Riding",
                "Ride on by the sum of the two dice. At the finish you bounce, and ride backwards "
                "what is left over.",
            ),
            openings and Passage("Openings", f"From the start, {openings}."),
            board.aces
            and Passage(
                "Aces",
                f"On {listed(board.aces)}, ride the same distance again, in the same direction.",
            ),
            Passage(
                "Swaps",
                f"End on another rider, and they pay an ante of {board.ante} and go to where you "
                "began.",
            ),
            blacks and Passage("Black squares", f"Each costs an ante of {board.ante}."),
            *blacks,
            any(black.trap for black in board.black_squares)
            and Passage(
                "Traps",
                "A trap holds you until another rider lands there and takes your place. If "
                "everyone is trapped, the race is a draw.",
            ),
            Passage("A long race", f"It is called off after {counted(board.max_turns, 'throw')}."),
        ]
        return [passage for passage in passages if isinstance(passage, Passage)]

    def guide(self) -> list[Passage]:
        board = self.game.settings
        aim = (
            f"Be the first to stop exactly on {board.finish}. With too high a throw you bounce "
            "back."
        )
        passages = [Passage("finish", aim), self.turn]
        if board.openings:
            first = board.openings[0]
            jump = f"{listed(first.dice)} take you straight to {first.go_to}"
            passages.append(Passage("start", f"From the start, an opening jumps ahead: {jump}."))
        if board.aces:
            passages.append(Passage("ace", "A yellow ace sends you the same distance again."))
        swap = "If you land on another rider, they go to where you began."
        if board.black_squares:
            black = f"A black square costs {board.ante}, and says what else it does. {swap}"
            return [*passages, Passage("black", black)]
        return [*passages, Passage("start", swap)]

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
        return [f"{names[seat]} got free."]

    def sidelined(self, public: Json, seat: int) -> str | None:
        if public["trapped"][seat]:
            return f"You are trapped until another rider lands on {public['positions'][seat]}."
        waits = public["waits"][seat]
        return f"You miss {counted(waits, 'turn')}." if waits else None

    def ending(self, view: Json, names: Sequence[str]) -> str:
        board, winners, pot = self.game.settings, view["winners"], view["pot"]
        for_money = board.reward == "money"
        if not winners:
            nothing = " Nobody gains or loses money." if for_money else ""
            return f"Nobody finished in {counted(board.max_turns, 'throw')}.{nothing}"
        if len(winners) == 1:
            reason = f"{names[winners[0]]} reached the finish and took the pot of {pot}."
        else:
            reason = f"Every rider is trapped, so the pot of {pot} is split."
        if not for_money:
            return reason
        cost = paid(view, board)[view["seat"]]
        taken = round(pot / len(winners), 2) if view["seat"] in winners else 0
        result = f"{'lose' if taken < cost else 'gain'} {abs(taken - cost):.12g}"
        return f"{reason} You paid {cost} and got {taken:.12g}, so you {result}."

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

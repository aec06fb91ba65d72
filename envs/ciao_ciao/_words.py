"""What Ciao, Ciao tells the person who plays it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._game import Json
from .._state import TO_ACT, Floats, GameState
from .._words import Passage, Words, counted, listed
from ._foresight import possible_winners
from ._rules import ACCEPT, CHALLENGE, CLAIMS

if TYPE_CHECKING:
    from ._game import CiaoCiao  # noqa: F401


def _result_for(seat: int, winners: list[int] | None) -> str:
    if winners is None:
        return "play on"
    if seat not in winners:
        return "lose"
    return "win" if winners == [seat] else "draw"


def _outlook(results: set[str]) -> str | None:
    """What a choice with these possible results can do to the game."""
    if results == {"play on"}:
        return None
    if results == {"win"}:
        return "wins the game"
    if results == {"lose"}:
        return "loses the game"
    if results == {"draw"}:
        return "ends in a draw"
    if {"win", "lose"} <= results:
        return "may win or lose the game"
    if {"draw", "lose"} <= results:
        return "may draw or lose the game"
    if "lose" in results:
        return "may lose the game"
    if {"win", "draw"} <= results:
        return "may win or draw the game"
    return "may win the game" if "win" in results else "may end in a draw"


class CiaoCiaoWords(Words["CiaoCiao"]):
    def rules(self) -> list[Passage]:
        settings = self.game.settings
        return [
            Passage(
                "The aim",
                f"Be the first to bring {counted(settings.pawns_to_win, 'pawn')} over the bridge "
                f"to the podium. You have {settings.pawns}, and one races at a time.",
            ),
            Passage(
                "Your turn",
                f"Roll a die in secret, and announce 1 to 4: the truth, or a bluff. {self._die()}",
            ),
            Passage(
                "The answer",
                "The others accept or challenge, one by one. If all accept, you advance by what "
                "you said, and nobody sees the die.",
            ),
            Passage(
                "A challenge",
                "The die is shown. Whoever was wrong loses the racing pawn to the river. The "
                "other advances by the number announced.",
            ),
            Passage(
                "The podium",
                f"Past plank {settings.planks}, a pawn takes the podium's next space. The first "
                f"is worth 1 point and the last {settings.podium_spaces}.",
            ),
            Passage(
                "The next pawn",
                "When your pawn falls or reaches the podium, your next one starts afresh at the "
                "start. No planks are carried over.",
            ),
            Passage(
                "Out of pawns",
                "With no pawn left to race you have no turn, but you may challenge while you have "
                "one on the podium. A wrong challenge then costs the one worth least.",
            ),
            Passage(
                "Points",
                "If nobody has a pawn left to race, or the podium is full, most points win. A tie "
                "is shared.",
            ),
        ]

    def rules_for_prompts(self) -> list[Passage]:
        crosses = self.game.settings.crosses
        some = "a cross" if crosses == 1 else f"{crosses} crosses"
        die = f"Its faces are 1, 2, 3, 4 and {some}. On a cross you have to bluff."
        if not crosses:
            die = "Its faces are 1, 2, 3 and 4, with no cross, so you never have to bluff."
        return [Passage(topic, text.replace(self._die(), die)) for topic, text in self.rules()]

    def guide(self) -> list[Passage]:
        settings = self.game.settings
        needed = counted(settings.pawns_to_win, "pawn")
        return [
            Passage(
                "podium",
                f"To win, bring {needed} over the bridge to the podium.",
            ),
            Passage(
                "shaker",
                f"You roll a die in secret, and say 1 to 4: the truth, or a bluff. {self._die()}",
            ),
            Passage(
                "bridge",
                "If the others accept, you walk that many planks. On their turns, you choose "
                "whether to accept or to challenge.",
            ),
            Passage(
                "river",
                "A challenge shows the die. Whoever was right walks. Whoever was wrong falls in "
                "the river, and their next pawn starts afresh.",
            ),
            Passage(
                "podium",
                f"You have only {counted(settings.pawns, 'pawn')}. If everyone runs out, or the "
                "podium fills, most points win. Each step shows its points.",
            ),
        ]

    def _die(self) -> str:
        crosses = self.game.settings.crosses
        if not crosses:
            return "Its faces show 1 to 4. It has no cross, so you never have to bluff."
        if crosses == 1:
            return "Four of its faces show 1 to 4. The other is a cross, on which you must bluff."
        return (
            f"Four of its faces show 1 to 4. The other {crosses} are crosses, on which you must "
            "bluff."
        )

    def prompt(self, view: Json, names: Sequence[str]) -> str:
        actions = (ACCEPT, CHALLENGE) if view["claim"] else range(CLAIMS)
        ways = (possible_winners(self.game, view, view["seat"], action) for action in actions)
        at_stake = any(map(any, ways))
        if claim := view["claim"]:
            claimed = f"{names[view['announcer']]} claims a {claim}"
            if at_stake:
                claimed += ", and the game is at stake"
            return f"{claimed}. Is it true?"
        rolled = f"You rolled a {view['die'] or 'cross'}"
        if at_stake:
            return f"{rolled}, and the game is at stake. What do you say?"
        if not self._may_be_challenged(view):
            return f"{rolled}. Nobody is left to challenge you, so any number will do."
        if view["die"]:
            return f"{rolled}. Tell the truth, or bluff?"
        return f"{rolled}, so you must bluff. What do you say?"

    def choice(self, state: GameState, action: int, names: Sequence[str]) -> Json:
        seat = state.item(TO_ACT)
        view = self.game.view(state, seat)
        ways = possible_winners(self.game, view, seat, action)
        results = {_result_for(seat, winners) for winners in ways}
        outlook = _outlook(results)
        choice: Json = {"risky": "lose" in results}
        if action == CHALLENGE:
            risk = {0: "risks a podium pawn", 1: "risks your last pawn"}
            hint = outlook or risk.get(view["pawns"][seat], "lift the shaker")
            return choice | {"hint": hint, "risky": results != {"win"}}
        if action == ACCEPT:
            announcer, hint = view["announcer"], outlook or "let it pass"
            arrives = view["positions"][announcer] + view["claim"] > self.game.settings.planks
            if ways[0] and all(winners == ways[0] for winners in ways):
                hint = f"{listed([names[winner] for winner in ways[0]])} would win the game"
            elif arrives and not outlook:
                hint = f"{names[announcer]} may reach the podium"
            return choice | {"hint": hint}
        choice["die"] = action + 1
        if not self._may_be_challenged(view):
            return choice | {"hint": outlook or "safe"}
        hint = "the truth" if action + 1 == view["die"] else "bluff"
        if hint == "bluff" and results != {"win"}:
            choice["risky"] = True
        return choice | {"hint": f"{hint}: {outlook}" if outlook else hint}

    @staticmethod
    def _may_be_challenged(view: Json) -> bool:
        owners = {*view["podium"], *(seat for seat, left in enumerate(view["pawns"]) if left)}
        return bool(owners - {None, view["announcer"]})

    def holding(self, state: GameState, seat: int) -> Json:
        view = self.game.view(state, seat)
        if view["die"] is None or view["claim"] is not None:
            return super().holding(state, seat)
        return {"dice": [view["die"]], "sentence": f"You rolled a {view['die'] or 'cross'}."}

    def aside(self, before: GameState, event: Json) -> str:
        if self.game.view(before, event["announcer"])["die"] == event["claim"]:
            return ""
        if event["action"] == "challenge":
            return "The bluff was caught."
        return "It is a bluff." if event["advanced"] is None else "The bluff worked."

    def drawing(self, public: Json) -> Json:
        drawn: Json = {"on_podium": [*map(public["podium"].count, range(self.game.num_players))]}
        if public.get("action") == "challenge":
            drawn["bluff"] = public["lost_pawn"] == public["announcer"]
        if "action" in public and public["advanced"] is None and public["lost_pawn"] is None:
            drawn["pending"] = True  # More seats are to answer the claim.
        return drawn

    def consequences(self, before: Json, event: Json, names: Sequence[str]) -> list[str]:
        told = []
        for seat, name in enumerate(names):
            if points := max(before["points"][seat] - event["points"][seat], 0):
                told.append(f"{name} had staked a podium pawn, worth {counted(points, 'point')}.")
            if not event["pawns"][seat] and (points or before["pawns"][seat]):
                if seat not in event["podium"]:
                    told.append(f"{name} went out of the game.")
                elif not points:
                    told.append(f"{name} ran out of pawns to race.")
        return told

    def sidelined(self, public: Json, seat: int) -> str | None:
        if public["pawns"][seat]:
            return None
        if seat in public["podium"]:
            return "You have no pawn left to race, but you may still challenge."
        return "You are out: you have no pawn left. The others play on."

    def ending(self, view: Json, names: Sequence[str]) -> str:
        settings, first = self.game.settings, view["winners"][0]
        if view["podium"].count(first) == settings.pawns_to_win:
            return f"{names[first]} brought {counted(settings.pawns_to_win, 'pawn')} to the podium."
        full = len(view["podium"]) == settings.podium_spaces
        reason = "The podium is full" if full else "Nobody has a pawn left to race"
        ranked = sorted(zip(view["points"], names, strict=True), key=lambda pair: -pair[0])
        scores = ", ".join(f"{name} {points}" for points, name in ranked)
        return f"{reason}, so points decide: {scores}."

    def situation(self, view: Json, names: Sequence[str]) -> list[str]:
        lines = [
            f"{name}: plank {plank}, {counted(pawns, 'pawn')} left."
            for name, plank, pawns in zip(names, view["positions"], view["pawns"], strict=True)
        ]
        if view["podium"]:
            owners = ("empty" if seat is None else names[int(seat)] for seat in view["podium"])
            lines.append(f"Podium, from the first space: {', '.join(owners)}.")
        if view["die"] is not None:
            lines.append(f"You rolled a {view['die'] or 'cross'}.")
        if view["claim"]:
            lines.append(f"{names[view['announcer']]} announced {view['claim']}.")
        return lines

    def past_turn(self, turn: Floats, names: Sequence[str]) -> str:
        ends = np.cumsum([len(names), CLAIMS, len(names)])
        announcer, claim, challenger, die = np.split(turn, ends)
        who, doubter = (names[int(seat.argmax())] for seat in (announcer, challenger))
        answer = f"{doubter} challenged" if challenger.any() else "All accepted"
        face = f" The die was a {die.argmax() or 'cross'}." if die.any() else ""
        return f"{who} announced {claim.argmax() + 1}. {answer}.{face}"

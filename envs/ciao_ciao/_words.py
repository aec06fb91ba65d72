"""What Ciao, Ciao tells the person who plays it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._game import Json
from .._playthrough import Playthrough
from .._state import TO_ACT, Floats, GameState
from .._words import Passage, Words, counted
from ._rules import ACCEPT, CHALLENGE, CLAIMS

if TYPE_CHECKING:
    from ._game import CiaoCiao  # noqa: F401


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
                "Roll the die in secret, and announce 1 to 4. It shows 1, 2, 3, 4 and two "
                "crosses. You may say any number, so on a cross you have to bluff.",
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

    def guide(self) -> list[Passage]:
        needed = counted(self.game.settings.pawns_to_win, "pawn")
        return [
            Passage(
                "podium",
                f"You are the star. To win, bring {needed} over the bridge to the podium.",
            ),
            Passage(
                "shaker",
                "On your turn you roll a die in secret, and say 1 to 4: the truth, or a bluff. "
                "On a cross you have to bluff.",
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
        ]

    def prompt(self, view: Json, names: Sequence[str]) -> str:
        if view["claim"] is not None:
            return f"{names[view['announcer']]} claims a {view['claim']}. Is it true?"
        if view["die"]:
            return f"You rolled a {view['die']}. Tell the truth, or bluff?"
        return "You rolled a cross, so you must bluff. What do you say?"

    def choice(self, state: GameState, action: int, names: Sequence[str]) -> Json:
        view = self.game.view(state, state.item(TO_ACT))
        if action == CHALLENGE:
            return {"hint": "lift the shaker", "risky": True}
        if action == ACCEPT:
            arrives = self._would_arrive(state)
            hint = f"{names[view['announcer']]} may reach the podium" if arrives else "let it pass"
            return {"hint": hint, "risky": False}
        claim = action + 1
        truthful = claim == view["die"]
        return {"hint": "the truth" if truthful else "bluff", "risky": not truthful, "die": claim}

    def _would_arrive(self, state: GameState) -> bool:
        """Whether the claim takes its pawn to the podium if all accept, which shows no die."""
        trial = Playthrough(self.game, state.copy())
        while ACCEPT in trial.legal_actions():
            trial.apply(ACCEPT)
        return trial.history()[-1]["arrived"]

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
        return drawn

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
            owners = ("empty" if seat is None else names[seat] for seat in view["podium"])
            lines.append(f"Podium, from the first space: {', '.join(owners)}.")
        if view["die"] is not None:
            lines.append(f"You rolled a {view['die'] or 'cross'}.")
        if view["claim"]:
            lines.append(f"{names[view['announcer']]} announced {view['claim']}.")
        return lines

    def past_turn(self, turn: Floats, names: Sequence[str]) -> str:
        ends = np.cumsum([len(names), CLAIMS, len(names)])
        announcer, claim, challenger, die = np.split(turn, ends)
        answer = f"{names[challenger.argmax()]} challenged" if challenger.any() else "All accepted"
        face = f" The die was a {die.argmax() or 'cross'}." * bool(die.any())
        return f"{names[announcer.argmax()]} announced {claim.argmax() + 1}. {answer}.{face}"

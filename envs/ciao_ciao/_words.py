"""What Ciao, Ciao tells the person who plays it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ciaogiro._language import ENGLISH, N_, _, listed, ngettext, speaking

from .._game import Json
from .._state import TO_ACT, Floats, GameState
from .._words import Passage, Words, counted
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
        return _("wins the game")
    if results == {"lose"}:
        return _("loses the game")
    if results == {"draw"}:
        return _("ends in a draw")
    if {"win", "lose"} <= results:
        return _("may win or lose the game")
    if {"draw", "lose"} <= results:
        return _("may draw or lose the game")
    if "lose" in results:
        return _("may lose the game")
    if {"win", "draw"} <= results:
        return _("may win or draw the game")
    return _("may win the game") if "win" in results else _("may end in a draw")


def _rolled(die: int) -> str:
    return _("You rolled a {die}.", die=die) if die else _("You rolled a cross.")


class CiaoCiaoWords(Words["CiaoCiao"]):
    def rules(self) -> list[Passage]:
        settings = self.game.settings
        rules = {
            _("The aim"): ngettext(
                "Be the first to bring {n} pawn over the bridge to the podium. You have "
                "{pawns}, and one races at a time.",
                "Be the first to bring {n} pawns over the bridge to the podium. You have "
                "{pawns}, and one races at a time.",
                settings.pawns_to_win,
                pawns=settings.pawns,
            ),
            _("Your turn"): _("Roll a die in secret, and announce 1 to 4: the truth, or a bluff.")
            + f" {self._die()}",
            _("The answer"): _(
                "The others accept or challenge, one by one. If all accept, you advance by "
                "what you said, and nobody sees the die."
            ),
            _("A challenge"): _(
                "The die is shown. Whoever was wrong loses the racing pawn to the river. The "
                "other advances by the number announced."
            ),
            _("The podium"): _(
                "Past plank {planks}, a pawn takes the podium's next space. The first is worth "
                "1 point and the last {spaces}.",
                planks=settings.planks,
                spaces=settings.podium_spaces,
            ),
            _("The next pawn"): _(
                "When your pawn falls or reaches the podium, your next one starts afresh at "
                "the start. No planks are carried over."
            ),
            _("Out of pawns"): _(
                "With no pawn left to race you have no turn, but you may challenge while you "
                "have one on the podium. A wrong challenge then costs the one worth least."
            ),
            _("Points"): _(
                "If nobody has a pawn left to race, or the podium is full, most points win. A "
                "tie is shared."
            ),
        }
        return [Passage(*rule) for rule in rules.items()]

    @speaking(ENGLISH)
    def rules_for_prompts(self) -> list[Passage]:
        crosses = self.game.settings.crosses
        some = "a cross" if crosses == 1 else f"{crosses} crosses"
        die = f"Its faces are 1, 2, 3, 4 and {some}. On a cross you have to bluff."
        if not crosses:
            die = "Its faces are 1, 2, 3 and 4, with no cross, so you never have to bluff."
        return [Passage(topic, text.replace(self._die(), die)) for topic, text in self.rules()]

    def guide(self) -> list[Passage]:
        settings = self.game.settings
        aim = ngettext(
            "To win, bring {n} pawn over the bridge to the podium.",
            "To win, bring {n} pawns over the bridge to the podium.",
            settings.pawns_to_win,
        )
        roll = _("You roll a die in secret, and say 1 to 4: the truth, or a bluff.")
        answer = _(
            "If the others accept, you walk that many planks. On their turns, you choose whether "
            "to accept or to challenge."
        )
        challenge = _(
            "A challenge shows the die. Whoever was right walks. Whoever was wrong falls in the "
            "river, and their next pawn starts afresh."
        )
        pawns = ngettext("You have only {n} pawn.", "You have only {n} pawns.", settings.pawns)
        points = _(
            "If everyone runs out, or the podium fills, most points win. Each step shows its "
            "points."
        )
        return [
            Passage("podium", aim),
            Passage("shaker", f"{roll} {self._die()}"),
            Passage("bridge", answer),
            Passage("river", challenge),
            Passage("podium", f"{pawns} {points}"),
        ]

    def _die(self) -> str:
        crosses = self.game.settings.crosses
        if not crosses:
            return _("Its faces show 1 to 4. It has no cross, so you never have to bluff.")
        return ngettext(
            "Four of its faces show 1 to 4. The other is a cross, on which you must bluff.",
            "Four of its faces show 1 to 4. The other {n} are crosses, on which you must bluff.",
            crosses,
        )

    def label(self, action: int) -> str:
        answers = {ACCEPT: _("accept"), CHALLENGE: _("challenge")}
        return answers.get(action) or _("announce {n}", n=action + 1)

    def prompt(self, view: Json, names: Sequence[str]) -> str:
        actions = (ACCEPT, CHALLENGE) if view["claim"] else range(CLAIMS)
        ways = (possible_winners(self.game, view, view["seat"], action) for action in actions)
        at_stake = any(map(any, ways))
        if claim := view["claim"]:
            asked = N_("{name} claims a {claim}. Is it true?")
            if at_stake:
                asked = N_("{name} claims a {claim}, and the game is at stake. Is it true?")
            return _(asked, name=names[view["announcer"]], claim=claim)
        die = view["die"]
        if at_stake and die:
            return _("You rolled a {die}, and the game is at stake. What do you say?", die=die)
        if at_stake:
            return _("You rolled a cross, and the game is at stake. What do you say?")
        if not self._may_be_challenged(view):
            return f"{_rolled(die)} " + _("Nobody is left to challenge you, so any number will do.")
        if die:
            return f"{_rolled(die)} " + _("Tell the truth, or bluff?")
        return _("You rolled a cross, so you must bluff. What do you say?")

    def choice(self, state: GameState, action: int, names: Sequence[str]) -> Json:
        seat = state.item(TO_ACT)
        view = self.game.view(state, seat)
        ways = possible_winners(self.game, view, seat, action)
        results = {_result_for(seat, winners) for winners in ways}
        outlook = _outlook(results)
        choice: Json = {"risky": "lose" in results}
        if action == CHALLENGE:
            risk = {0: _("risks a podium pawn"), 1: _("risks your last pawn")}
            hint = outlook or risk.get(view["pawns"][seat], _("lift the shaker"))
            return choice | {"hint": hint, "risky": results != {"win"}}
        if action == ACCEPT:
            announcer, hint = view["announcer"], outlook or _("let it pass")
            arrives = view["positions"][announcer] + view["claim"] > self.game.settings.planks
            if ways[0] and all(winners == ways[0] for winners in ways):
                first, *others = winners = [names[winner] for winner in ways[0]]
                shared = _("{names} would win the game", names=listed(winners))
                hint = shared if others else _("{who} would win the game", who=first)
            elif arrives and not outlook:
                hint = _("{name} may reach the podium", name=names[announcer])
            return choice | {"hint": hint}
        choice["die"] = action + 1
        if not self._may_be_challenged(view):
            return choice | {"hint": outlook or _("safe")}
        is_true = action + 1 == view["die"]
        hint = _("the truth") if is_true else _("bluff")
        if not is_true and results != {"win"}:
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
        return {"dice": [view["die"]], "sentence": _rolled(view["die"])}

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
                told.append(
                    ngettext(
                        "{who} had staked a podium pawn, worth {n} point.",
                        "{who} had staked a podium pawn, worth {n} points.",
                        points,
                        who=name,
                    )
                )
            if not event["pawns"][seat] and (points or before["pawns"][seat]):
                if seat not in event["podium"]:
                    told.append(_("{who} went out of the game.", who=name))
                elif not points:
                    told.append(_("{who} ran out of pawns to race.", who=name))
        return told

    def sidelined(self, public: Json, seat: int) -> str | None:
        if public["pawns"][seat]:
            return None
        if seat in public["podium"]:
            return _("You have no pawn left to race, but you may still challenge.")
        return _("You are out: you have no pawn left. The others play on.")

    def ending(self, view: Json, names: Sequence[str]) -> str:
        settings, first = self.game.settings, view["winners"][0]
        if view["podium"].count(first) == settings.pawns_to_win:
            return ngettext(
                "{who} brought {n} pawn to the podium.",
                "{who} brought {n} pawns to the podium.",
                settings.pawns_to_win,
                who=names[first],
            )
        ranked = sorted(zip(view["points"], names, strict=True), key=lambda pair: -pair[0])
        scores = ", ".join(f"{name} {points}" for points, name in ranked)
        if len(view["podium"]) == settings.podium_spaces:
            return _("The podium is full, so points decide: {scores}.", scores=scores)
        return _("Nobody has a pawn left to race, so points decide: {scores}.", scores=scores)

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

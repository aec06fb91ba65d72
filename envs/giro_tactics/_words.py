"""What Giro d'Italia with a die in the pocket tells the person who plays it."""

from collections.abc import Sequence

from ciaogiro._language import N_, _, listed, ngettext

from .._game import Json
from .._playthrough import Playthrough
from .._state import TO_ACT, GameState
from ..giro._words import GiroWords
from ._rules import POCKET


class GiroTacticsWords(GiroWords):
    turn = N_(
        "You have a hidden die in your pocket, and roll two more. Keep any one of the three for "
        "your next turn, and ride the other two."
    )
    turn_topic = "pocket"

    def prompt(self, view: Json, names: Sequence[str]) -> str:
        return _("You hold {dice}. Which do you keep in your pocket?", dice=listed(view["hand"]))

    def choice(self, state: GameState, action: int, names: Sequence[str]) -> Json:
        trial, board = Playthrough(self.game, state.copy()), self.game.settings
        trial.apply(action)
        [event] = trial.history()
        way = ["+".join(map(str, event["dice"]))]
        if event["opening"]:
            way.append(_("opening"))
        if event["bounced"]:
            way.append(_("bounce"))
        if event["aces"]:
            way.append(ngettext("ace", "{n} aces", event["aces"]))
        hints = [_("{way} to {square}", way=", ".join(way), square=event["landed"])]
        if black := board.black_square(event["landed"]):
            hints.append(black.effect)
        if event["displaced"] is not None:
            hints.append(_("swap with {name}", name=names[event["displaced"]]))
        if event["to"] == board.finish:
            hints.append(_("the finish!"))
        elif trial.winners():
            hints.append(_("all are trapped: a draw"))
        elif trial.over:
            hints.append(_("the race is called off"))
        leads_to = {key: event[key] for key in ("dice", "landed", "to", "displaced")}
        return {"hint": ", ".join(hints), "die": action, "leads_to": leads_to}

    def holding(self, state: GameState, seat: int) -> Json:
        pocket, hand = state.item(POCKET + seat), self.game.view(state, seat)["hand"]
        if seat != state[TO_ACT] or len(hand) < self.game.hand_size:
            return {**super().holding(state, seat), "pocket": pocket}
        rolled = hand.copy()
        rolled.remove(pocket)
        sentence = _(
            "You rolled {dice}, with a {pocket} in your pocket.", dice=listed(rolled), pocket=pocket
        )
        return {"dice": hand, "sentence": sentence, "pocket": pocket, "rolled": rolled}

"""What Giro d'Italia with a die in the pocket tells the person who plays it."""

from collections.abc import Sequence

from .._game import Json
from .._playthrough import Playthrough
from .._state import TO_ACT, GameState
from .._words import Passage, listed
from ..giro._words import GiroWords
from ._rules import POCKET


class GiroTacticsWords(GiroWords):
    turn = Passage(
        "pocket",
        "You have a hidden die in your pocket, and roll two more. Keep any one of the three for "
        "your next turn, and ride the other two.",
    )

    def prompt(self, view: Json, names: Sequence[str]) -> str:
        return f"You hold {listed(view['hand'])}. Which do you keep in your pocket?"

    def choice(self, state: GameState, action: int, names: Sequence[str]) -> Json:
        trial, board = Playthrough(self.game, state.copy()), self.game.settings
        trial.apply(action)
        [event] = trial.history()
        way = ["+".join(map(str, event["dice"]))]
        if event["opening"]:
            way.append("opening")
        if event["bounced"]:
            way.append("bounce")
        if event["aces"]:
            way.append("ace" if event["aces"] == 1 else f"{event['aces']} aces")
        hint = f"{', '.join(way)} to {event['landed']}"
        if black := board.black_square(event["landed"]):
            hint += f", {black.effect}"
        if event["displaced"] is not None:
            hint += f", swap with {names[event['displaced']]}"
        if event["to"] == board.finish:
            hint += ", the finish!"
        elif trial.winners():
            hint += ", all are trapped: a draw"
        elif trial.over:
            hint += ", the race is called off"
        leads_to = {key: event[key] for key in ("dice", "landed", "to", "displaced")}
        return {"hint": hint, "die": action, "leads_to": leads_to}

    def holding(self, state: GameState, seat: int) -> Json:
        pocket, hand = state.item(POCKET + seat), self.game.view(state, seat)["hand"]
        if seat != state[TO_ACT] or len(hand) < self.game.hand_size:
            return {**super().holding(state, seat), "pocket": pocket}
        rolled = hand.copy()
        rolled.remove(pocket)
        sentence = f"You rolled {listed(rolled)}, with a {pocket} in your pocket."
        return {"dice": hand, "sentence": sentence, "pocket": pocket, "rolled": rolled}

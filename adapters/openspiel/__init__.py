"""OpenSpiel: importing this registers `ciao_ciao`, `giro` and `giro_tactics` with `pyspiel`.

Every die is a chance node, whose outcome is the face. A game's parameters are `players`, `rules`,
`history` and its settings that are numbers or words.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ...bots._loading import BotSource, bot_for
from ...bots._seating import Seating
from ...envs._playthrough import Playthrough

with needs("openspiel"):
    import pyspiel
    from open_spiel.python.policy import Policy

    from ._game import SpielGame, register_games

__all__ = ["BotPolicy", "load_game"]

register_games()


def load_game(name: str, parameters: Mapping[str, Any] | None = None) -> Any:
    """`pyspiel.load_game`, for a process that may not have registered these games yet.

    Example:
        game = load_game("ciao_ciao", {"players": 3})
    """
    return pyspiel.load_game(name, dict(parameters)) if parameters else pyspiel.load_game(name)


class BotPolicy(Policy):
    """A bot in every seat, as an OpenSpiel policy.

    Args:
        game: One of these games, from `pyspiel.load_game`.
        bot: Anything that `load_bot` takes. An agent's memory lasts for the one game.

    Example:
        policy = BotPolicy(pyspiel.load_game("ciao_ciao"), "nash")
    """

    def __init__(self, game: Any, bot: BotSource) -> None:
        if not isinstance(game, SpielGame):
            raise InputError(f'give a game such as pyspiel.load_game("ciao_ciao"), not {game!r}')
        super().__init__(game, list(range(game.num_players())))
        self._bot = bot_for(bot, game._game)

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        seat = state.current_player() if player_id is None else player_id
        if seat < 0 or seat != state.current_player():
            return {}
        game = self._bot.game
        seating, play = Seating(game, [self._bot], 1), state._play
        # A policy is a function of the state, so a bot that draws its player always draws the same.
        seating.begin_series([0], 0, np.random.default_rng(0))
        if self._bot.has_state:
            play = Playthrough(game)
            for action in state.history():
                if play.dice_due:
                    play.apply_die(action)
                else:
                    if play.to_act == seat:
                        seating.ask(play)
                    play.apply(action)
        probabilities = seating.ask(play)
        return {action: probabilities.item(action) for action in play.legal_actions()}

"""OpenSpiel: importing this registers `ciao_ciao`, `giro` and `giro_tactics` with `pyspiel`.

Every die is a chance node, whose outcome is the face. A game's parameters are `players`, `rules`,
`history` and its settings that are numbers or words.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ...bots._bot import Bot
from ...bots._loading import BotSource, bot_for
from ...bots._seating import Seating
from ...envs._game import AnyGame
from ...envs._playthrough import Playthrough

with needs("openspiel"):
    import pyspiel
    from open_spiel.python.policy import Policy

    from ._bots import READS_HISTORIES, seat_function
    from ._game import SpielGame, register_games

__all__ = ["BotPolicy", "load_game", "to_bots"]

register_games()


def load_game(name: str, parameters: Mapping[str, Any] | None = None) -> Any:
    """`pyspiel.load_game`, for a process that may not have registered these games yet.

    Example:
        game = load_game("ciao_ciao", {"players": 3})
    """
    return pyspiel.load_game(name, dict(parameters)) if parameters else pyspiel.load_game(name)


def to_bots(game: Any, players: Any) -> list[Bot]:
    """One bot for each seat, from an OpenSpiel policy or agents that read tensors.

    The bots ask the very objects, so they change as those are trained.

    Args:
        game: One of these games, from `pyspiel.load_game`.
        players: A policy for all seats, such as a `DeepCFRSolver`, or a list with a policy or an
            agent for each. NFSP's agents play their average policy.

    Example:
        exploitability(to_bots(game, [first_agent, second_agent]))
    """
    played, seats = _ours(game), game.num_players()
    players = players if isinstance(players, list | tuple) else [players] * seats
    if len(players) != seats:
        raise InputError(f"give one policy or agent for each of {seats} seats, not {len(players)}")
    bots = []
    for seat, player in enumerate(players):
        if isinstance(player, pyspiel.Policy):
            raise InputError(f"this policy cannot be a bot: {READS_HISTORIES}.")
        if not (hasattr(player, "action_probabilities") or hasattr(player, "step")):
            raise InputError(f"{player!r:.60} is neither a policy nor an agent of OpenSpiel's")
        if getattr(player, "player_id", getattr(player, "_player_id", seat)) != seat:
            raise InputError(f"the agent in seat {seat} is another seat's: list each seat's own")
        bots.append(bot := bot_for(seat_function(game, player, seat), played, game._history))
        # A table is refused here, and not in the middle of a match.
        bot.probabilities(
            np.zeros((1, played.observed_size(bot.history))), np.ones((1, played.num_actions))
        )
    return bots


def _ours(game: Any) -> AnyGame:
    if not isinstance(game, SpielGame):
        raise InputError(f'give a game such as pyspiel.load_game("ciao_ciao"), not {game!r}')
    return game._game


class BotPolicy(Policy):
    """A bot in every seat, as an OpenSpiel policy.

    Args:
        game: One of these games, from `pyspiel.load_game`.
        bot: Anything that `load_bot` takes. An agent's memory lasts for the one game.

    Example:
        policy = BotPolicy(pyspiel.load_game("ciao_ciao"), "nash")
    """

    def __init__(self, game: Any, bot: BotSource) -> None:
        self._bot = bot_for(bot, _ours(game))
        super().__init__(game, list(range(game.num_players())))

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

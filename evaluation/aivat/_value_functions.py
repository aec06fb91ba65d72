"""Value functions that hold among strong players, whichever bots are really at the table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ...bots._bot import Bot
from ...bots._loading import bot_for, checkpoint_path
from ...bots._lookahead import LookaheadBot
from ...bots.networks._perceptron import Network
from ...envs._game import AnyGame
from ...envs._state import RUNNING, STATUS, TO_ACT, WINNERS, GameState
from ...solvers._state_graph import Values
from ...solvers._state_index import distinct

# From running states to [state, relative seat, k]: each seat's value, counted from the mover, for
# each of k secrets that it might hold.
ValueFunction = Callable[[GameState], NDArray[Any]]

# Values take all players for equals. Luck is also measured by values that shift the player's log
# odds by these, less and less as the game nears its end. A mix of them suits any gap in skill.
HANDICAPS = (0.0, -1.0, 1.0, -3.0, 3.0)


@dataclass(frozen=True)
class NetworkValues:
    """A lookahead bot's network as a value function."""

    bot: LookaheadBot

    def __call__(self, states: GameState) -> NDArray[Any]:
        shape = self.bot.game.num_players, self.bot.planner.values_per_seat
        return self.bot.estimate(states).reshape(len(states), *shape)

    def are_those_of(self, bot: Bot) -> bool:
        """Whether that bot plays by these very values, so that one evaluation serves both."""
        ours = self.bot
        if not isinstance(bot, LookaheadBot) or bot.planner.rival or bot.game != ours.game:
            return False
        is_same = isinstance(ours.network, Network) and ours.network.is_same(bot.network)
        return is_same and type(bot.planner) is type(ours.planner)


def shipped_value_function(game: AnyGame) -> NetworkValues:
    """The value network of the shipped bot `best`."""
    path = checkpoint_path("best", game)
    try:
        bot = bot_for("best", game) if path and path.exists() else None
    except ValueError:  # It was made for other settings.
        bot = None
    if not isinstance(bot, LookaheadBot):
        raise OutOfReach(f"no value network is shipped for {game} with these settings")
    return NetworkValues(bot)


def win_shares(game: AnyGame, states: GameState, value_function: ValueFunction) -> Values:
    """[..., seat, k]: each seat's expected share of the win, at running states and ended ones."""
    seats, (loss, win) = np.arange(game.num_players), game.win_bounds
    running = states[..., STATUS] == RUNNING
    different, which = distinct(states[running])
    relative = (seats - different[:, TO_ACT, None]) % game.num_players
    values = np.take_along_axis(value_function(different), relative[..., None], axis=1)
    shares = np.empty((*running.shape, *values.shape[1:]))
    shares[running] = ((values - loss) / (win - loss)).clip(0, 1)[which]
    winners = states[~running][:, WINNERS, None] >> seats & 1
    winners[~winners.any(axis=1)] = 1  # A game that is called off pays as one that all share.
    shares[~running] = (winners / winners.sum(axis=1, keepdims=True))[..., None]
    return shares


def value_of(game: AnyGame, shares: Values, shift: Values | float = 0.0) -> Values:
    """The expected `win` reward, after adding `shift` to the log odds of the shares."""
    loss, win = game.win_bounds
    raised = shares * np.exp(shift)
    return loss + (win - loss) * raised / (raised + 1 - shares)

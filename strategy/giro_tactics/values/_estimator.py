"""The luck of each throw in Giro with a die in the pocket."""

from collections.abc import Iterator, Mapping

import numpy as np

from ciaogiro._threads import in_threads

from ....bots._bot import Bot
from ....envs._game import AnyGame, Json
from ....envs.giro._race import THROWS
from ....evaluation.aivat._estimator import Estimator, GameValues
from ....evaluation.aivat._value_functions import shipped_value_function
from ....evaluation.records._moves import Moves, Numbers
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ...giro._throws import THROW_PROBABILITIES
from .._hands import KEPT, by_die, hands_at
from ._against_bot import AgainstBot
from ._among_equals import MOVES_AT_ONCE, AmongEquals


class GiroTacticsEstimator(Estimator[AgainstBot | AmongEquals]):
    """For each piece of the moves, a source gives each model's three arrays, with a row a move.

    The first two are [move, throw rolled, die of the hand]: the player's value if the mover keeps
    that die, and the probability that it does. The third is the luck of the pockets, if they were
    those dealt before the start.
    """

    moves_at_once = 2**17

    def held_dice(self, view: Json) -> list[int]:
        return view["hand"]

    def luck_of_turns(self, moves: Moves) -> tuple[Numbers, list[Values]]:
        pieces = zip(moves.pieces(MOVES_AT_ONCE), self.source.pieces(moves), strict=True)
        is_safe = all(bot.thread_safe for bot in moves.bots)
        return moves.games, list(np.hstack([*in_threads(_luck_of, pieces, is_safe)]))

    def values_in(self, game: Replay, as_played: Mapping[int, Bot]) -> GameValues:
        return self.source.values_in(game)


def _luck_of(piece: tuple[Moves, Iterator[tuple[Values, Values, Values]]]) -> Values:
    """[model, move]."""
    moves, models = piece
    rows, (pocket, rolled), lucks = np.arange(len(moves.games)), hands_at(moves.states), []
    surprise = by_die(moves.surprise, KEPT[pocket, rolled])
    is_first = moves.states[:, THROWS] == 0
    for action_values, keeps, of_pockets in models:
        throws = np.einsum("mtd,mtd->mt", keeps, action_values)
        of_throws = throws[rows, rolled] - throws @ THROW_PROBABILITIES
        of_draws = (surprise * action_values[rows, rolled]).sum(axis=1)
        lucks.append(of_throws + of_draws + is_first * of_pockets)
    return np.array(lucks)


def new_estimator(game: AnyGame, of_people: bool, bot: Bot | None) -> GiroTacticsEstimator:
    settings = game.settings.model_copy(update={"reward": "win"})
    for_the_win = type(game)(game.num_players, settings)
    if of_people and game.num_players == 2:
        # For money a bot also looks at the antes, which the solver's states leave out.
        known = bot if game == for_the_win else None
        return GiroTacticsEstimator(game, AgainstBot(for_the_win, known))
    return GiroTacticsEstimator(game, AmongEquals(game, shipped_value_function(for_the_win)))

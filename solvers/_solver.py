"""The Solver protocol, and the solver and the answers that a game announces."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol

from ciaogiro._errors import OutOfReach

from ..envs._game import AnyGame
from ..envs._parts import part
from ._state_graph import Policy, Values

Progress = Callable[[float], None]  # Is told what share of the work is done.

USE_ATTACK = "For a lower bound on a bot's exploitability, use `ciaogiro eval --attack`."


class Solver(Protocol):
    """What the shared folders need of a game's `solver` part, which is called with the game.

    That call raises `OutOfReach` for a table size or settings that it cannot solve.

    Attributes:
        is_exact: False if `exploitability` is only an upper bound.
        is_quick: Whether that takes seconds for a network, so that it may be worked out unasked.
    """

    is_exact: bool
    is_quick: bool

    def exploitability(self, policy: Policy, progress: Progress | None = None) -> float:
        """What a perfect player wins a game against copies of the policy, averaged over seats."""
        ...

    def responses_by_seat(self, policies: Sequence[Policy]) -> Values:
        """[seat]: what a perfect player wins there, while each other seat plays its policy."""
        ...


@lru_cache(maxsize=4)
def solver_for(game: AnyGame) -> Solver:
    """The one shared solver of a game with choices."""
    if not game.has_choices:
        raise OutOfReach(f"{game.name} has no choices, so no strategy. `solve` gives its odds.")
    return part(game, "solver", USE_ATTACK)(game)


def answers(game: AnyGame) -> dict[str, Any]:
    """What `solve` returns. The `solution` part is a module with `answers` and `in_words`."""
    known = {"game": game.full_name, "players": game.num_players, "exact": True}
    return known | part(game, "solution").answers(game)

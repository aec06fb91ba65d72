"""A two-player bot's exploitability, split exactly over its decisions.

A turn's cost is how often the best response reaches it, times what the turn gains the best
response over the equilibrium's value. Over a game those gains telescope to the exploitability.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....envs.ciao_ciao._rules import ON_PODIUM, PAWNS, POINTS, POSITION
from ....solvers._state_graph import Values
from ..solver._turn import Strategy
from ..solver._two_players import ANNOUNCING, ANSWERING, CiaoCiaoSolver

ROLES = ("announcing", "answering")
_COLUMNS = {"positions": POSITION, "pawns": PAWNS, "on_podium": ON_PODIUM, "points": POINTS}


class Costs(NamedTuple):
    """One bot against its best response. Every role here is the bot's.

    Attributes:
        lost: [role]: what the best response wins a game that the bot begins in that role.
        reach: [state, role]
        by_choice: For each role, the cost of each [state, face] or of each [state, claim].
    """

    bot: Strategy
    response: Strategy
    lost: Values
    reach: Values
    by_choice: list[Values]


def costs_of(solver: CiaoCiaoSolver, bot: Strategy, starts: tuple[float, float]) -> Costs:
    """`starts` is the share of all games that this bot begins in each role."""
    (nash, values), (response, best) = solver.equilibrium, solver.best_response(bot)
    states, reach = np.arange(len(values)), solver.visits(bot, response, starts)

    by_choice = []
    for role, announcer, answerer in (ANNOUNCING, bot, response), (ANSWERING, response, bot):
        accepted, shown = solver.answered(values, states, 1 - role)
        at_stake, announced = shown - accepted, solver.die[:, None] * announcer.announce
        claim_values = accepted + answerer.challenge[:, 1, None] * at_stake
        gain = np.einsum("sfc,sfc->s", announced, claim_values) - values[:, 1 - role]
        # The turn's cost is shared by what the bot gives away on each face or claim, beside nash.
        if role == ANNOUNCING:
            given = (
                np.einsum("sfc,sfc->sf", bot.announce - nash.announce, claim_values) * solver.die
            )
        else:
            excess = bot.challenge[:, 1] - nash.challenge[:, 1]
            given = excess * np.einsum("sfc,sfc->sc", announced, at_stake)
        shares = given.clip(0) + 1e-15
        by_choice.append(shares * (reach[:, role] * gain / shares.sum(axis=1))[:, None])
    return Costs(bot, response, best[0, ::-1], reach, by_choice)


def seen_by_bot(solver: CiaoCiaoSolver, states: NDArray[Any], role: int) -> dict[str, NDArray[Any]]:
    """These states' [state, player] columns, with the bot first."""
    seats = np.array([role, 1 - role])
    return {key: solver.graph.states[states[:, None], at + seats] for key, at in _COLUMNS.items()}


def as_arrays(solver: CiaoCiaoSolver, each_bot: Sequence[Costs]) -> dict[str, NDArray[Any]]:
    """`Explanation.turns`."""
    parts, nash = [], solver.equilibrium[0]
    for number, costs in enumerate(each_bot):
        for role, name in enumerate(ROLES):
            (states,) = np.nonzero(costs.reach[:, role])
            bot, rival = costs.bot, costs.response
            announcer, answerer = (bot, rival) if role == ANNOUNCING else (rival, bot)
            parts.append(
                {
                    "cost": costs.by_choice[role][states].sum(axis=1),
                    "reach": costs.reach[states, role],
                    "role": np.full(len(states), name),
                    "bot": np.full(len(states), number),
                    **seen_by_bot(solver, states, role),
                    "announce": announcer.announce[states],
                    "challenge": answerer.challenge[states, 1],
                    "nash_announce": nash.announce[states],
                    "nash_challenge": nash.challenge[states, 1],
                    "state": states,
                }
            )
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

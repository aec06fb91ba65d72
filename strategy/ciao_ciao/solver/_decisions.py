"""Every decision of two-player Ciao Ciao, with its exact action values."""

from contextlib import suppress

import numpy as np

from ciaogiro._errors import OutOfReach

from ....bots._loading import BotSource, bot_for
from ....envs._game import AnyGame
from ....envs.ciao_ciao._rules import CLAIMS, CROSS
from ....evaluation._determinism import determinism_check
from ....evaluation.records._dataset import MAX_BYTES
from ....solvers._decisions import Decisions
from ....solvers._state_graph import Values
from ._turn import KINDS_OF_FACE, Strategy
from ._two_players import (
    ANNOUNCING,
    ANSWERING,
    IS_TRUE,
    CiaoCiaoSolver,
    foretell_states,
    shared_solver,
)

_NEVER = 1e-9  # A claim that is rarer than this is taken never to be made.
_SLOTS = KINDS_OF_FACE + CLAIMS  # A state's decisions: one for each face, then one for each claim.


def decisions(game: AnyGame, bot: BotSource | None, against: BotSource | None) -> Decisions:
    if game.num_players != 2:
        raise OutOfReach(f"decisions are listed for two players only, not for {game}")
    solver = _solver_within_limit(game)
    states, nash = np.arange(len(solver.graph)), solver.equilibrium[0]
    ours, theirs = (_strategy(solver, player) for player in (bot, against))
    values, visits = solver.match(ours, theirs), solver.visits(ours, theirs, (1, 1))
    observation, mask, exists = solver.questions()

    accepted, shown = solver.answered(values, states, ANNOUNCING)
    of_claims = accepted + theirs.challenge[:, 1, None] * (shown - accepted)
    accepted, shown = solver.answered(values, states, ANSWERING)
    heard = solver.die[:, None] * theirs.announce
    claimed = heard.sum(axis=1)
    gains = shown - accepted
    if_bluff, if_true = gains[:, CROSS], gains[:, 1:].diagonal(axis1=1, axis2=2)
    true = np.tile(solver.die[1:], (len(states), 1))
    if ours is theirs is nash:
        true = _consistent(true, if_bluff, if_true, nash.challenge[:, 1])
    np.divide((heard * IS_TRUE).sum(axis=1), claimed, out=true, where=claimed > _NEVER)
    of_challenges = accepted[:, 0] + if_bluff + true * (if_true - if_bluff)

    def rows(claims: Values, accept: Values, challenge: Values) -> Values:
        every = np.zeros((len(states), _SLOTS, game.num_actions))
        every[:, :KINDS_OF_FACE, :CLAIMS] = claims
        every[:, KINDS_OF_FACE:, CLAIMS:] = np.stack([accept, challenge], axis=-1)
        return every[exists]

    lies = ~IS_TRUE & (np.arange(KINDS_OF_FACE) != CROSS)[:, None]
    reach = visits[:, ANNOUNCING, None] * solver.die, visits[:, ANSWERING, None] * claimed
    return Decisions(
        observation=observation,
        action_mask=mask,
        nash=rows(nash.announce, 1 - nash.challenge[:, 1], nash.challenge[:, 1]),
        action_values=rows(of_claims, accepted[:, 0], of_challenges),
        reach=np.hstack(reach)[exists],
        voluntary_lies=rows(1.0 * lies, np.zeros(1), np.zeros(1)) > 0,
        value=float(values[0].mean()),
    )


def _solver_within_limit(game: AnyGame) -> CiaoCiaoSolver:
    most_states = MAX_BYTES // (4 * _SLOTS * game.observation_size)
    with suppress(OutOfReach):
        foretell_states(game, most_states)
        if len((solver := shared_solver(game)).graph) <= most_states:
            return solver
    raise OutOfReach(
        f"the observations of all decisions would take over {MAX_BYTES // 2**30} GiB. Lower "
        "planks, pawns or pawns_to_win."
    )


def _strategy(solver: CiaoCiaoSolver, player: BotSource | None) -> Strategy:
    if player is None:
        return solver.equilibrium[0]
    with determinism_check(bot_for(player, solver.game)) as policy:
        return solver.tabulate(policy)


def _consistent(prior: Values, if_bluff: Values, if_true: Values, challenge: Values) -> Values:
    """How likely a claim is to be true where perfect play never makes it.

    It is the belief nearest to `prior` under which the equilibrium's answer is a best one, given
    what a challenge gains `if_bluff` and `if_true`.
    """
    gain, slope = if_bluff + prior * (if_true - if_bluff), if_bluff - if_true
    indifferent = np.divide(if_bluff, slope, out=prior.copy(), where=slope != 0).clip(0, 1)
    is_best = np.where(gain > 0, challenge > 1 - _NEVER, challenge < _NEVER)
    return np.where(is_best, prior, indifferent)

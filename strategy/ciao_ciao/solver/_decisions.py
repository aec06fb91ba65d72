"""Every decision of two-player Ciao Ciao, with its exact action values."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ....bots._loading import BotSource, bot_for
from ....envs._game import AnyGame
from ....envs._state import DICE_DUE, TO_ACT, GameState
from ....envs.ciao_ciao._rules import (
    ACCEPT,
    ACTIONS,
    ANNOUNCER,
    CLAIM,
    CLAIMS,
    CROSS,
    DIE,
    NO_CLAIM,
)
from ....evaluation._determinism import determinism_check
from ....evaluation.records._columns import Details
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

    claimed = (solver.die[:, None] * theirs.announce).sum(axis=1)
    lies = ~IS_TRUE & (np.arange(KINDS_OF_FACE) != CROSS)[:, None]
    lies = np.broadcast_to(lies, nash.announce.shape)
    reach = visits[:, ANNOUNCING, None] * solver.die, visits[:, ANSWERING, None] * claimed
    return Decisions(
        observation=observation,
        action_mask=mask,
        nash=_probabilities(nash)[exists],
        action_values=_action_values(solver, values, states, theirs, ours is theirs is nash)[
            exists
        ],
        reach=np.hstack(reach)[exists],
        voluntary_lies=_by_slot(1.0 * lies, np.zeros(1), np.zeros(1))[exists] > 0,
        value=float(values[0].mean()),
    )


def perfect_play(game: AnyGame, states: GameState, actions: NDArray[np.int64]) -> Details:
    """The equilibrium's probability of each action, and its cost in reward, if these are known."""
    if (solver := _solver_or_none(game)) is None:
        return {}
    turns, (nash, values) = states.copy(), solver.equilibrium
    turns[:, TO_ACT] = turns[:, ANNOUNCER]
    turns[:, CLAIM], turns[:, DIE], turns[:, DICE_DUE] = NO_CLAIM, CROSS, 1
    met, turn = np.unique(solver.graph.find(turns), return_inverse=True)
    announces, moves = actions < ACCEPT, np.arange(len(actions))
    slot = np.where(announces, states[:, DIE], KINDS_OF_FACE + states[:, CLAIM] - 1)
    options = _action_values(solver, values, met, nash.take(met), True)[turn, slot]
    best = np.where(announces, options[:, :ACCEPT].max(axis=1), options[:, ACCEPT:].max(axis=1))
    return {
        "perfect_probability": _probabilities(nash.take(met))[turn, slot, actions].round(9),
        "cost": (best - options[moves, actions]).round(9),
    }


@lru_cache(maxsize=4)
def _solver_or_none(game: AnyGame) -> CiaoCiaoSolver | None:
    try:
        return shared_solver(game)
    except OutOfReach:
        return None


def _action_values(
    solver: CiaoCiaoSolver, values: Values, states: NDArray[Any], theirs: Strategy, is_nash: bool
) -> Values:
    """[state, slot, action]. `theirs` is for these states. `is_nash`: both play the equilibrium."""
    accepted, shown = solver.answered(values, states, ANNOUNCING)
    of_claims = accepted + theirs.challenge[:, 1, None] * (shown - accepted)
    accepted, shown = solver.answered(values, states, ANSWERING)
    heard = solver.die[:, None] * theirs.announce
    claimed = heard.sum(axis=1)
    gains = shown - accepted
    if_bluff, if_true = gains[:, CROSS], gains[:, 1:].diagonal(axis1=1, axis2=2)
    true = np.tile(solver.die[1:], (len(states), 1))
    if is_nash:
        true = _consistent(true, if_bluff, if_true, theirs.challenge[:, 1])
    np.divide((heard * IS_TRUE).sum(axis=1), claimed, out=true, where=claimed > _NEVER)
    of_challenges = accepted[:, 0] + if_bluff + true * (if_true - if_bluff)
    return _by_slot(of_claims, accepted[:, 0], of_challenges)


def _probabilities(strategy: Strategy) -> Values:
    return _by_slot(strategy.announce, 1 - strategy.challenge[:, 1], strategy.challenge[:, 1])


def _by_slot(claims: Values, accept: Values, challenge: Values) -> Values:
    every = np.zeros((len(claims), _SLOTS, ACTIONS))
    every[:, :KINDS_OF_FACE, :CLAIMS] = claims
    every[:, KINDS_OF_FACE:, CLAIMS:] = np.stack([accept, challenge], axis=-1)
    return every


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

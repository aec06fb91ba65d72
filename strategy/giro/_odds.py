"""The odds of Giro as printed: exact for two riders, and by simulation for more."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ...envs._batch import BatchEnv
from ...envs._game import AnyGame
from ...envs.giro._game import Giro
from ...evaluation.statistics._quantiles import beta_quantile
from ...solvers._state_graph import StateGraph, Values
from ...solvers._state_index import ABSENT
from ._throws import THROW_PROBABILITIES, successors

MAX_STATES = 100_000  # Mirror images counted once.
MAX_THROWS = 20_000
MAX_SWEEPS = 5000  # Of value iteration.
_NEGLIGIBLE = 1e-17
_ENVS_AT_ONCE = 2048


class Odds(NamedTuple):
    win: Values  # Each seat's probability of winning alone.
    draw: float
    called_off: float
    throws: float


def race_graph(game: AnyGame, limit: int = MAX_STATES) -> StateGraph:
    """The public states of a two-rider race on this game's board, whatever the money."""
    settings = game.settings.model_copy(update={"reward": "win", "max_turns": 2})
    race = type(game)(2, settings)  # A state forgets the count of throws, so 2 is never reached.
    try:
        return StateGraph(
            race, race.new_state()[None], lambda states: successors(race, states), limit
        )
    except OutOfReach:
        raise OutOfReach(
            f"this board has more states than the solver's limit of {2 * limit:,} for "
            f"{game.name}. Use a shorter board, or measure by simulation with `ciaogiro eval`."
        ) from None


def exact_odds(game: Giro, graph: StateGraph) -> Odds:
    """Follow the distribution over [state, mover] throw by throw, up to `max_turns`."""
    state, throw = np.nonzero(graph.next != ABSENT)
    movers = np.arange(2)[:, None]
    sources = 2 * state + movers
    targets = 2 * graph.next[state, throw] + (movers ^ graph.passes[state, throw])
    odds = THROW_PROBABILITIES[throw]
    open_races, visits = np.zeros(2 * len(graph)), np.zeros(2 * len(graph))
    open_races[0] = 1
    for throws in range(game.settings.max_turns):
        _check_length(throws)
        visits += open_races
        open_races = np.bincount(targets.ravel(), (open_races[sources] * odds).ravel(), len(visits))
        if open_races.sum() < _NEGLIGIBLE:
            break
    wins = (graph.payoff > 0) @ THROW_PROBABILITIES
    draws = ((graph.next == ABSENT) & (graph.payoff == 0)) @ THROW_PROBABILITIES
    visits = visits.reshape(-1, 2)
    return Odds(wins @ visits, (draws @ visits).sum(), open_races.sum(), visits.sum())


def simulated_odds(game: Giro, races: int, seed: int) -> tuple[Odds, list[Values]]:
    """The odds from one race in each of many environments, and the 95% interval of each."""
    rng = np.random.default_rng(seed)
    sizes = [min(_ENVS_AT_ONCE, races - first) for first in range(0, races, _ENVS_AT_ONCE)]
    batches = (BatchEnv(game, n, int(rng.integers(2**63)), copy=False, brief=True) for n in sizes)
    parts = map(_one_race_each, batches)
    winners, throws = (np.concatenate(part) for part in zip(*parts, strict=True))
    count = winners.sum(axis=1)
    events = (winners & (count == 1)[:, None], count > 1, count == 0)
    intervals = [_binomial_interval(event.sum(axis=0), races) for event in events]
    intervals.append(throws.mean() + np.array([-1.96, 1.96]) * throws.std(ddof=1) / races**0.5)
    return Odds(*(sample.mean(axis=0) for sample in (*events, throws))), intervals


def _one_race_each(batch: BatchEnv) -> tuple[NDArray[np.bool_], Values]:
    batch.reset()
    racing, throw = np.ones(batch.num_envs, np.bool_), np.zeros(batch.num_envs, np.int64)
    winners, throws = np.zeros((len(racing), batch.num_players), np.bool_), np.zeros(len(racing))
    while racing.any():
        _check_length(throws.max())
        step = batch.step(throw, where=racing)
        throws += racing
        winners |= step.winners
        racing &= ~(step.terminated | step.truncated)
    return winners, throws


def _binomial_interval(hits: NDArray[Any], races: int) -> Values:
    """Clopper and Pearson's, which leaves room for what no race happened to show."""
    lowest = np.vectorize(lambda n: beta_quantile(n, races - n + 1, 0.025) if n else 0.0)
    low, high = lowest(hits), 1 - lowest(races - hits)
    return np.stack([low, high], axis=-1)


def _check_length(throws: float) -> None:
    if throws >= MAX_THROWS:
        raise OutOfReach(f"races on this board can outlast {MAX_THROWS:,} throws: lower max_turns")

"""The odds of Giro as printed: exact for two riders, and by simulation for more."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..envs._batch import BatchEnv
from ..envs._game import AnyGame
from ..envs.giro._game import Giro
from ._graph import Graph, OutOfReach, Values
from ._index import ABSENT
from ._throws import THROW_CHANCE, following

MAX_POSITIONS = 100_000  # Mirror images counted once.
_NEGLIGIBLE = 1e-17


class Odds(NamedTuple):
    win: Values  # Each seat's chance to win alone.
    draw: float
    called_off: float
    throws: float


def race_graph(game: AnyGame, limit: int = MAX_POSITIONS) -> Graph:
    """The public positions of a two-rider race on this game's board, whatever the money."""
    settings = game.settings.model_copy(update={"reward": "win", "max_turns": 2})
    race = type(game)(2, settings)  # A position forgets the count of throws, so 2 is never reached.
    try:
        return Graph(race, race.new_table()[None], lambda tables: following(race, tables), limit)
    except OutOfReach:
        raise OutOfReach(
            f"this board has more positions than the solver's limit of {2 * limit:,} for "
            f"{game.name}. Use a shorter board, or measure by simulation with `ciaogiro eval`."
        ) from None


def exact_odds(game: Giro, graph: Graph) -> Odds:
    """Follow the distribution over [position, mover] throw by throw, up to `max_turns`."""
    position, throw = np.nonzero(graph.next != ABSENT)
    movers = np.arange(2)[:, None]
    sources = 2 * position + movers
    targets = 2 * graph.next[position, throw] + (movers ^ graph.passes[position, throw])
    one_throw = sparse.csr_array(
        (np.tile(THROW_CHANCE[throw], 2), (targets.ravel(), sources.ravel())),
        shape=(2 * len(graph), 2 * len(graph)),
    )
    open_races, visits = np.zeros(2 * len(graph)), np.zeros(2 * len(graph))
    open_races[0] = 1
    for _ in range(game.settings.max_turns):
        visits += open_races
        open_races = one_throw @ open_races
        if open_races.sum() < _NEGLIGIBLE:
            break
    wins = (graph.payoff > 0) @ THROW_CHANCE
    draws = ((graph.next == ABSENT) & (graph.payoff == 0)) @ THROW_CHANCE
    visits = visits.reshape(-1, 2)
    return Odds(wins @ visits, (draws @ visits).sum(), open_races.sum(), visits.sum())


def simulated_odds(game: Giro, races: int, seed: int) -> tuple[Odds, Odds]:
    """The odds from one race at each of many tables, and their 95% margins."""
    batch = BatchEnv(game, races, seed, copy=False)
    batch.reset()
    racing, throw = np.ones(races, np.bool_), np.zeros(races, np.int64)
    winners, throws = np.zeros((races, game.num_players), np.bool_), np.zeros(races)
    while racing.any():
        step = batch.step(throw, where=racing)
        throws += racing
        winners |= step.winners
        racing &= ~(step.terminated | step.truncated)
    count = winners.sum(axis=1)
    samples = (winners & (count == 1)[:, None], count > 1, count == 0, throws)
    means = Odds(*(sample.mean(axis=0) for sample in samples))
    return means, Odds(*(1.96 * sample.std(axis=0, ddof=1) / races**0.5 for sample in samples))

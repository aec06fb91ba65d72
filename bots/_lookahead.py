"""Looking one turn ahead with the known rules and a value network: what the games share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError
from ciaogiro._threads import in_threads, slices

from ..envs._game import AnyGame
from ..envs._state import RUNNING, STATUS, TO_ACT, Floats, GameState
from ..solvers._state_index import distinct
from ._bot import Bot, Masks
from .networks._perceptron import CHUNK, Network

Valuer = Callable[[Floats], Floats]  # A value network, in NumPy or in torch.
ValueFunction = Callable[[GameState], NDArray[Any]]  # Running states give [state, output].


class Planner(ABC):
    """A value network's view of one game, for playing from it and for training it.

    The network takes a state between turns, as its mover sees it without any hidden die, and
    gives `values_per_seat` values for each seat, counted from the mover.

    A `rival` turns self-play into an attack. Each seat's value is then what it would win by
    playing its best while all the others play as the rival does.
    """

    values_per_seat: int
    can_search = False  # Whether `back_up` reads no secret, so that a player may use it.

    def __init__(self, game: AnyGame, rival: Bot | None = None) -> None:
        self.game = game
        self.rival = rival
        self.outputs = game.num_players * self.values_per_seat
        # A value is `middle + reach * tanh(output)`, between a loss and a win: leads add up far
        # better on that scale than as probabilities. Money has no bounds, so it gets wide ones.
        loss, win = game.win_bounds
        bounded = (win + loss) / 2, (win - loss) / 2
        self.middle, self.reach = (0.0, 16.0) if game.pays_money else bounded

    @property
    def inputs(self) -> int:
        return self.features(self.game.new_state()[None]).shape[1]

    def smoothed(self) -> "Planner":
        """The game's planner for networks of the kind `smooth_value`."""
        raise InputError(f"smooth: {self.game.name} has no smooth lookahead")

    def features(self, states: GameState) -> Floats:
        return self.game.observe_states(states)[0]

    def baseline(self, states: GameState) -> NDArray[Any] | float:
        """What is added to the network's values. An attacker starts from its rival's own."""
        rival = self.rival
        return rival.estimate(states) - self.middle if isinstance(rival, LookaheadBot) else 0.0

    def estimate(self, network: Valuer, states: GameState) -> NDArray[Any]:
        if isinstance(network, Network):  # The features too then stay in the processor's cache.
            pieces = slices(len(states), CHUNK)
            outputs = [*in_threads(lambda some: network(self.features(states[some])), pieces)]
        else:
            outputs = [network(self.features(states))]
        learned = self.middle + self.reach * np.tanh(np.concatenate(outputs))
        return learned + self.baseline(states)

    def values(self, estimate: ValueFunction, states: GameState, after: GameState) -> Floats:
        """The values of `after` [state, n]: [state, n, seat counted from its state's mover, k]."""
        game, players = self.game, self.game.num_players
        different, which = distinct(after.reshape(-1, game.state_size))
        running, seats = different[:, STATUS] == RUNNING, np.arange(players)
        by_seat = np.empty((len(different), players, self.values_per_seat), np.float32)
        going_on, ended = different[running], different[~running]
        from_mover = estimate(going_on).reshape(-1, *by_seat.shape[1:])
        relative = (seats - going_on[:, TO_ACT, None]) % players
        by_seat[running] = np.take_along_axis(from_mover, relative[..., None], axis=1)
        rewards = np.empty((len(ended), players), np.float32)
        game.loops.pay_states(ended, game.rules, rewards)
        by_seat[~running] = rewards[..., None] / game.reward_scale
        rows = players * which.reshape(*after.shape[:2], 1)
        rows = rows + (states[:, TO_ACT, None, None] + seats) % players
        return by_seat.reshape(-1, self.values_per_seat).take(rows, axis=0)

    @abstractmethod
    def new_states(self, count: int, rng: np.random.Generator) -> GameState:
        """Games at their start."""

    @abstractmethod
    def back_up(
        self, estimate: ValueFunction, states: GameState, explore: float, rng: np.random.Generator
    ) -> tuple[NDArray[Any], GameState]:
        """Each state's values by one turn of lookahead, and each state one turn later.

        A share `explore` of the turns is played at random.
        """

    @abstractmethod
    def decide(self, estimate: ValueFunction, observations: Floats) -> NDArray[Any]:
        """The weight of each action."""


class LookaheadBot(Bot):
    """Works out each turn from its value network as it plays."""

    def __init__(self, planner: Planner, name: str, network: Valuer) -> None:
        super().__init__(planner.game, name)
        self.planner, self.network = planner, network
        self.thread_safe = planner.rival is None and isinstance(network, Network)

    def estimate(self, states: GameState) -> NDArray[Any]:
        """Its values of running states: [state, output]."""
        return self.planner.estimate(self.network, states)

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return self.planner.decide(self.estimate, observations)

"""Self-play with one turn of lookahead: fitted value iteration on the known rules.

Many games are played at once, a turn at a time. In each state the planner values the states that
can follow with the network, works out how to play the turn, and so finds a better value for the
state itself. The network is fitted to those. A step is one such state.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from ...bots._bot import Bot
from ...bots.networks._checkpoint import planner_for
from ...bots.networks._perceptron import Network
from ...envs._game import AnyGame
from ...envs._state import RUNNING, STATUS, Floats, GameState
from ...solvers._state_index import distinct
from .._config import RunConfig, Widths
from .._trainer import Arrays, Trainer, refill
from ._array_module import ArrayModule, has_bfloat16
from ._soap import Soap
from ._torch import perceptron, restore_torch, set_learning_rate, to_network, torch_state

_WARM_UP_UPDATES = 50
_BFLOAT16_SHARE = 0.88  # Of the budget. Its rounding would outweigh the last, small steps.
_CHUNK = 1024  # Rows at a time: enough for oneDNN, and few enough to stay in the cache.


class LookaheadConfig(RunConfig):
    smooth: bool = Field(False, description="Pull turns towards ordinary play, for 3 or 4 seats")
    hidden: Widths = Field((96, 96, 96, 96), description="The widths of the value network")
    activation: Literal["relu", "tanh", "silu"] = Field("silu", description="Between its layers")
    num_envs: int = Field(1024, ge=1, le=65_536, description="Games played at once")
    explore: float = Field(0.2, ge=0, le=1, description="The share of turns played at random")
    # The share of games moved, each turn, to the states that the network has most wrong. It falls
    # to 0. It is meant for Ciao, Ciao, whose targets have no noise
    revisit: float = Field(0, ge=0, le=0.5)
    memory: int = Field(65_536, ge=1, le=4_194_304, description="Recent states kept to learn from")
    updates: int = Field(1, ge=1, le=1000, description="Gradient steps after each turn")
    minibatch: int = Field(1024, ge=1, le=65_536, description="States in a gradient step")
    learning_rate: float = Field(8e-3, gt=0, description="At the start. It falls to 0")
    # The learning rate falls as the share of the budget that is left, raised to this power
    decay: float = Field(1, gt=0)
    # Larger errors count by their size, not its square (pseudo-Huber loss). 0 squares them all
    huber: float = Field(0, ge=0)
    # Multiply in bfloat16 if the processor can. The last 12% of the run is in float32
    bfloat16: bool = False


class Lookahead(Trainer[LookaheadConfig]):
    config_type = LookaheadConfig

    def __init__(self, game: AnyGame, config: LookaheadConfig, rival: Bot | None = None) -> None:
        super().__init__(game, config)
        self.iteration_steps, self.conduct.track = config.num_envs, "rules"
        self.kind = "smooth_value" if config.smooth else "value"
        self.planner = planner_for(game, rival)
        if config.smooth:
            self.planner = self.planner.smoothed()
        sizes = [self.planner.inputs, *config.hidden, self.planner.outputs]
        self.value = perceptron(sizes, config.activation).to(config.device)
        self.precise_model = ArrayModule(self.value, config.device, bfloat16=False)
        self.model = self.precise_model
        if config.bfloat16 and config.device == "cpu" and has_bfloat16():
            self.model = ArrayModule(self.value, config.device, bfloat16=True)
        self.optimiser = Soap(self.value.parameters(), config.learning_rate)
        self.states = self.planner.new_states(config.num_envs, np.random.default_rng(config.seed))
        self.seen = np.zeros((config.memory, game.state_size), np.int32)
        self.targets = np.zeros((config.memory, self.planner.outputs), np.float32)

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config = self.config
        if progress >= _BFLOAT16_SHARE:
            self.model = self.precise_model
        self._play_a_turn(config.revisit * (1 - progress), rng)
        warmth = min(self.steps // config.num_envs * config.updates / _WARM_UP_UPDATES, 1)
        rate = config.learning_rate * warmth * (1 - progress) ** config.decay
        set_learning_rate(self.optimiser, rate)
        losses = [self._fit(rng) for _ in range(config.updates)]
        return {"value_error": float(np.mean(losses)) ** 0.5, "learning_rate": rate}

    def _play_a_turn(self, revisit: float, rng: np.random.Generator) -> None:
        config, planner = self.config, self.planner
        targets, later = planner.back_up(self._estimate, self.states, config.explore, rng)
        slots = (self.steps + np.arange(config.num_envs)) % config.memory
        self.seen[slots], self.targets[slots] = self.states, targets - planner.baseline(self.states)
        self.steps += config.num_envs
        over = later[:, STATUS] != RUNNING
        later[over] = planner.new_states(int(over.sum()), rng)
        if count := int(revisit * config.num_envs):
            hardest = self._hardest(targets, count)
            later[rng.choice(len(later), len(hardest), replace=False)] = hardest
        self.states = later

    def _hardest(self, targets: Floats, count: int) -> GameState:
        """The states that the network has most wrong, each once."""
        values = self._estimate(self.states)
        worst_first = np.argsort(-np.square(values - targets).sum(axis=1), kind="stable")
        return distinct(self.states[worst_first])[0][:count]

    def _estimate(self, states: GameState) -> Floats:
        return self.planner.estimate(self._outputs, states)

    def _outputs(self, features: Floats) -> Floats:
        outputs = np.empty((len(features), self.planner.outputs), np.float32)
        for first in range(0, len(features), _CHUNK):
            outputs[first : first + _CHUNK] = self.model(features[None, first : first + _CHUNK])[0]
        return outputs

    def _fit(self, rng: np.random.Generator) -> float:
        """One gradient step. Returns the mean squared error before it."""
        config, planner = self.config, self.planner
        rows = rng.integers(min(self.steps, config.memory), size=config.minibatch)
        squashed = np.tanh(self.model(planner.features(self.seen[rows])[None], learn=True))
        errors = planner.middle + planner.reach * squashed - self.targets[rows]
        gradient = 2 / errors.size * errors * planner.reach * (1 - squashed**2)
        if config.huber:
            # With three players a few values jump, and their squares would drown all the others.
            gradient /= np.sqrt(1 + np.square(errors / config.huber).mean(axis=-1, keepdims=True))
        self.model.backward(gradient.astype(np.float32, copy=False))
        self.optimiser.step()
        return float(np.square(errors).mean())

    def network(self) -> Network:
        return to_network(self.value, self.config.activation)

    def state(self) -> Arrays:
        return torch_state(self.value, self.optimiser) | self._games()

    def restore(self, state: Arrays) -> None:
        restore_torch(self.value, self.optimiser, state)
        refill(self._games(), state)
        self.game.check_states(np.concatenate([self.states, self.seen[: self.steps]]))

    def _games(self) -> Arrays:
        """Under the keys that run folders have."""
        return {"tables": self.states, "seen": self.seen, "targets": self.targets}

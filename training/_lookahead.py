"""Self-play with one turn of lookahead: fitted value iteration on the known rules.

Many games are played at once, a turn at a time. At each table the planner values the tables that
can follow with the network, works out how to play the turn, and so finds a better value for the
table itself. The network is fitted to those. A step is one such table.
"""

from typing import Literal

import numpy as np
import torch
from pydantic import Field

from ..bots._bot import Bot
from ..bots._checkpoint import planner_for
from ..bots._network import Network
from ..envs._game import AnyGame
from ..envs._table import RUNNING, STATUS
from ._config import RunConfig, Widths
from ._soap import Soap
from ._torch import perceptron, restore_torch, set_learning_rate, to_network, torch_state
from ._trainer import Arrays, Trainer

_WARM_UP_UPDATES = 50


class LookaheadConfig(RunConfig):
    hidden: Widths = Field((128, 128, 128), description="The widths of the value network")
    activation: Literal["relu", "tanh", "silu"] = Field("silu", description="Between its layers")
    num_envs: int = Field(1024, ge=1, le=65_536, description="Games played at once")
    explore: float = Field(0.3, ge=0, le=1, description="The share of turns played at random")
    memory: int = Field(32_768, ge=1, le=4_194_304, description="Recent tables kept to learn from")
    updates: int = Field(2, ge=1, le=1000, description="Gradient steps after each turn")
    minibatch: int = Field(1024, ge=1, le=65_536, description="Tables in a gradient step")
    learning_rate: float = Field(3e-3, gt=0, description="At the start. It falls to 0")


class Lookahead(Trainer[LookaheadConfig]):
    config_type = LookaheadConfig
    kind = "value"

    def __init__(self, game: AnyGame, config: LookaheadConfig, rival: Bot | None = None) -> None:
        super().__init__(game, config)
        self.planner = planner_for(game, rival)
        sizes = [game.observation_size, *config.hidden, self.planner.outputs]
        self.value = perceptron(sizes, config.activation).to(config.device)
        self.optimiser = Soap(self.value.parameters(), config.learning_rate)
        self.tables = self.planner.new_tables(config.num_envs, np.random.default_rng(config.seed))
        self.seen = np.zeros((config.memory, game.table_size), np.int32)
        self.targets = np.zeros((config.memory, self.planner.outputs), np.float32)

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config = self.config
        self._play_a_turn(rng)
        warmth = min(self.steps // config.num_envs * config.updates / _WARM_UP_UPDATES, 1)
        rate = config.learning_rate * warmth * (1 - progress)
        set_learning_rate(self.optimiser, rate)
        losses = [self._fit(rng) for _ in range(config.updates)]
        return {"value_error": float(np.mean(losses)) ** 0.5, "learning_rate": rate}

    def _play_a_turn(self, rng: np.random.Generator) -> None:
        config, planner = self.config, self.planner
        targets, later = planner.back_up(self.network(), self.tables, config.explore, rng)
        slots = (self.steps + np.arange(config.num_envs)) % config.memory
        self.seen[slots], self.targets[slots] = self.tables, targets
        self.steps += config.num_envs
        over = later[:, STATUS] != RUNNING
        later[over] = planner.new_tables(int(over.sum()), rng)
        self.tables = later

    def _fit(self, rng: np.random.Generator) -> float:
        config = self.config
        rows = rng.integers(min(self.steps, config.memory), size=config.minibatch)
        features = torch.from_numpy(self.planner.features(self.seen[rows])).to(config.device)
        targets = torch.from_numpy(self.targets[rows]).to(config.device)
        loss = torch.nn.functional.mse_loss(self.value(features), targets)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss.item()

    def network(self) -> Network:
        return to_network(self.value, self.config.activation)

    def state(self) -> Arrays:
        games = {"tables": self.tables, "seen": self.seen, "targets": self.targets}
        return torch_state(self.value, self.optimiser) | games

    def restore(self, state: Arrays) -> None:
        restore_torch(self.value, self.optimiser, state)
        self.tables[:] = state["tables"]
        self.seen[:] = state["seen"]
        self.targets[:] = state["targets"]

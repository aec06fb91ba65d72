"""Behavioural cloning: a policy that is fitted to the decisions in a dataset.

The rows are split three ways. Most are learned from. Some of those players' games choose when to
stop, and the held-out players are only reported on.
"""

import copy
import zlib
from contextlib import suppress
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, model_validator
from torch import nn

from ciaogiro._errors import InputError

from ...bots._loading import bot_for, has_heuristic
from ...bots.networks._perceptron import Network
from ...bots.networks._torch_module import move_towards
from ...envs._game import AnyGame
from ...envs._registry import game_type
from ...evaluation.records._dataset import Dataset, Rows
from .._config import BUDGET, RunConfig, Widths
from .._trainer import Arrays, Trainer
from ._torch import (
    perceptron,
    restore_torch,
    set_learning_rate,
    to_network,
    torch_state,
)

_STEPS = 1_000_000
_UPDATES = 32  # In an iteration.
_AVERAGING = 0.03  # The step of the moving average of the weights, which is what is judged.
_VALIDATION_SHARE, _MOST_VALIDATION_ROWS = 0.1, 8192
_FEWEST_PLAYERS, _FEWEST_GAMES = 5, 3  # With fewer players, games are held out in their place.


class CloneConfig(RunConfig):
    dataset: str | None = Field(None, description="A file that `ciaogiro dataset` wrote")
    held_out: float = Field(0.2, ge=0, le=0.5, description="The share of players to report on")
    hidden: Widths = Field((96, 96, 96), description="The widths of the policy")
    activation: Literal["relu", "tanh", "silu"] = Field("silu", description="Between the layers")
    minibatch: int = Field(256, ge=1, le=65_536, description="Decisions in a gradient step")
    learning_rate: float = Field(3e-3, gt=0, description="At the start. It falls to 0")
    weight_decay: float = Field(0.3, ge=0, le=10, description="Decoupled, as in AdamW")

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, values: Any) -> Any:
        """Unless they are given, the budget is in steps and the settings are the dataset's."""
        if not isinstance(values, dict):
            return values
        if not values.keys() & BUDGET:
            values = values | {"steps": _STEPS}
        if "settings" not in values and isinstance(values.get("dataset"), str):
            with suppress(InputError):  # The trainer says what is wrong with the file.
                game = Dataset.load(values["dataset"]).game
                if type(game) is game_type(values.get("game", "")):
                    values = values | {"settings": game.plain_settings()}
        return values


class _Split(NamedTuple):
    training: Rows
    validation: Rows
    held_out: Rows
    by_player: bool


def split(rows: Rows, share: float, seed: int) -> _Split:
    rng = np.random.default_rng(seed)

    def some(groups: NDArray[np.int64], among: NDArray[np.bool_], part: float) -> NDArray[np.bool_]:
        choices = rng.permutation(np.unique(groups[among]))
        return among & np.isin(groups, choices[: max(round(part * len(choices)), part > 0)])

    by_player = len(np.unique(rows.player)) >= _FEWEST_PLAYERS
    held_out = some(rows.player if by_player else rows.game, np.ones(len(rows.game), bool), share)
    validation = some(rows.game, ~held_out, _VALIDATION_SHARE)
    if not (training := ~held_out & ~validation).any():
        raise InputError(f"dataset: is too small to split. It needs {_FEWEST_GAMES} games or more.")
    chosen = rng.permutation(np.flatnonzero(validation))[:_MOST_VALIDATION_ROWS]
    return _Split(rows.take(training), rows.take(chosen), rows.take(held_out), by_player)


def baseline_losses(game: AnyGame, training: Rows, held_out: Rows) -> dict[str, float]:
    """The log losses of three predictions that need no network."""
    masks = np.concatenate([training.mask, held_out.mask]) != 0
    actions, known = np.concatenate([training.action, held_out.action]), len(training.action)
    taken = np.arange(len(actions)), actions
    # How often each action was taken among the same legal ones, after half a count for each.
    kinds = np.unique(masks @ 2.0 ** np.arange(game.num_actions), return_inverse=True)[1]
    counts = np.full((kinds.max() + 1, game.num_actions), 0.5)
    np.add.at(counts, (kinds[:known], actions[:known]), 1)
    usual = counts[kinds][taken] / (counts[kinds] * masks).sum(axis=1)
    predictions = {"uniform": 1 / masks.sum(axis=1), "frequencies": usual}
    if has_heuristic(game):
        seen = [rows.observation[:, : game.observation_size] for rows in (training, held_out)]
        rule = bot_for("heuristic", game).probabilities(np.concatenate(seen), masks)[taken]
        # Alone it would call some moves impossible, so it is mixed in at the share that fits best.
        mixes = (share * rule + (1 - share) * usual for share in np.linspace(0, 0.99, 34))
        predictions["heuristic"] = max(mixes, key=lambda mix: np.log(mix[:known]).mean())
    return {f"{key}_log_loss": float(-np.log(p[known:]).mean()) for key, p in predictions.items()}


class Clone(Trainer[CloneConfig]):
    """A step is one decision learned from. The bot is the average that validated best."""

    config_type = CloneConfig
    ships_latest = True
    reported: ClassVar = {
        "held_out_players": "Held-out players",
        "held_out_games": "Held-out games, as the players are too few",
        "held_out_log_loss": "Log loss of the clone on them (lower is better)",
        "heuristic_log_loss": "Log loss of the heuristic, mixed with the actions' frequencies",
        "frequencies_log_loss": "Log loss of the actions' frequencies",
        "uniform_log_loss": "Log loss of a uniform guess",
    }

    def __init__(self, game: AnyGame, config: CloneConfig) -> None:
        super().__init__(game, config)
        if config.dataset is None:
            raise InputError("dataset: is missing. Give a file that `ciaogiro dataset` wrote.")
        data = Dataset.load(config.dataset)
        if difference := data.game.difference(game):
            raise InputError(
                f"dataset: {config.dataset} holds games of {difference}. Give the config the same "
                "game, num_players and settings."
            )
        self.history, self.iteration_steps = data.history, _UPDATES * config.minibatch
        self._rows = rows = split(data.rows, config.held_out, config.seed)
        self._digest = np.array([zlib.crc32(np.ascontiguousarray(a).data) for a in data.rows])
        sizes = [game.observed_size(data.history), *config.hidden, game.num_actions]
        policy = perceptron(sizes, config.activation).to(config.device)
        self._models = nn.ModuleList([policy, copy.deepcopy(policy), copy.deepcopy(policy)])
        self._policy, self._average, self._best = self._models
        self._optimiser = torch.optim.AdamW(policy.parameters(), weight_decay=config.weight_decay)
        self._least = self._measure(self._best, rows.validation)
        self._report: dict[str, float] = {}
        if len(rows.held_out.action):
            groups = "players" if rows.by_player else "games"
            held = rows.held_out.player if rows.by_player else rows.held_out.game
            self._report = {f"held_out_{groups}": len(np.unique(held))}
            self._report |= baseline_losses(game, rows.training, rows.held_out)
        self._is_reported = False

    def _loss(self, model: nn.Module, rows: Rows) -> torch.Tensor:
        seen, masks, actions = (torch.as_tensor(a, device=self.config.device) for a in rows[:3])
        return nn.functional.cross_entropy(model(seen).masked_fill(masks == 0, -1e9), actions)

    @torch.no_grad()
    def _measure(self, model: nn.Module, rows: Rows) -> float:
        return self._loss(model, rows).item()

    def iterate(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        config, rows, losses = self.config, self._rows, []
        set_learning_rate(self._optimiser, config.learning_rate * (1 - progress))
        for chosen in rng.integers(len(rows.training.action), size=(_UPDATES, config.minibatch)):
            loss = self._loss(self._policy, rows.training.take(chosen))
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            move_towards(self._average, self._policy, _AVERAGING)
            losses.append(loss.item())
        self.steps += self.iteration_steps
        validation = self._measure(self._average, rows.validation)
        if validation < self._least:
            self._least, self._is_reported = validation, False
            move_towards(self._best, self._average, 1)
        if self._report and not self._is_reported:
            self._report["held_out_log_loss"] = self._measure(self._best, rows.held_out)
            self._is_reported = True
        numbers = {"training_log_loss": float(np.mean(losses)), "validation_log_loss": validation}
        return numbers | self._report

    def network(self) -> Network:
        return to_network(self._best, self.config.activation)

    def state(self) -> Arrays:
        return torch_state(self._models, self._optimiser) | {"dataset": self._digest}

    def restore(self, state: Arrays) -> None:
        if not np.array_equal(state["dataset"], self._digest):
            raise ValueError(f"{self.config.dataset} has changed since the run began")
        restore_torch(self._models, self._optimiser, state)
        self._least = self._measure(self._best, self._rows.validation)

"""From OpenSpiel's policies and agents to bots, by showing them a tensor in place of a state."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from open_spiel.python.rl_environment import StepType, TimeStep

from ciaogiro._errors import InputError

from ...bots._bot import Masks
from ...envs._state import Floats
from ._game import SpielGame

READS_HISTORIES = (
    "it looks up the whole history of a game, as CFR's tables do, and a bot is shown only its "
    "observation. Use a learner that reads information_state_tensor, such as Deep CFR or NFSP, or "
    "measure this one with OpenSpiel's own exploitability"
)


@dataclass
class _Decision:
    """As much of an OpenSpiel state as one seat's observation tells."""

    game: SpielGame
    seat: int
    observation: Floats
    mask: Masks

    def get_game(self) -> SpielGame:
        return self.game

    def current_player(self) -> int:
        return self.seat

    def is_terminal(self) -> bool:
        return False

    is_chance_node = is_simultaneous_node = is_terminal

    def legal_actions(self, player: int | None = None) -> list[int]:
        return np.flatnonzero(self.mask).tolist()

    def legal_actions_mask(self, player: int | None = None) -> list[int]:
        return self.mask.tolist()

    def observation_tensor(self, player: int | None = None) -> list[float]:
        return self.observation.tolist()

    def information_state_tensor(self, player: int | None = None) -> list[float]:
        seats = [float(seat == self.seat) for seat in range(self.game.num_players())]
        return self.observation.tolist() + seats

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError(f"this policy cannot be a bot. It asks for {name}, so {READS_HISTORIES}.")


def _ask_policy(policy: Any, decision: _Decision) -> Any:
    answer = policy.action_probabilities(decision, decision.seat)
    return [answer.get(action, 0.0) for action in range(len(decision.mask))]


def _ask_agent(agent: Any, decision: _Decision) -> Any:
    seats = decision.game.num_players()
    seen = {
        "info_state": [decision.information_state_tensor()] * seats,
        "legal_actions": [decision.legal_actions()] * seats,
        "current_player": decision.seat,
    }
    # Between episodes NFSP draws whether to play its best response. Its result is the average.
    is_nfsp = hasattr(agent, "temp_mode_as")
    with agent.temp_mode_as(type(agent._mode).AVERAGE_POLICY) if is_nfsp else nullcontext():
        return agent.step(TimeStep(seen, None, None, StepType.FIRST), is_evaluation=True).probs


def seat_function(game: SpielGame, player: Any, seat: int) -> Callable[[Floats, Masks], Any]:
    """One seat's play, as a function from observations and masks to probabilities."""
    ask = _ask_policy if hasattr(player, "action_probabilities") else _ask_agent

    def probabilities(observations: Floats, masks: Masks) -> Any:
        rows = zip(observations, masks, strict=True)
        weights = (
            np.array([ask(player, _Decision(game, seat, *row)) for row in rows], float) * masks
        )
        # Deep CFR leaves out the illegal actions' share, which can be all of it.
        weights = np.where(weights.any(axis=1, keepdims=True), weights, masks)
        return weights / weights.sum(axis=1, keepdims=True)

    probabilities.__name__ = f"{type(player).__name__} {seat}"
    return probabilities

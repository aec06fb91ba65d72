"""The PettingZoo Parallel environment: the AEC one, with an action for the seats that wait."""

import secrets
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from ciaogiro._errors import InputError, whole_number

from ._aec import GameEnv, box, playthrough_of
from ._game import AnyGame, Json
from ._state import Floats

ByAgent = dict[str, Any]


class ParallelGameEnv(ParallelEnv[str, Any, Any]):
    """One game at a time, in which every seat acts at each step. See `make_parallel`.

    Attributes:
        action_names: What each action means. The last is `wait`.
        observation_slices: Where each named part of an observation is.
        state_slices: The same for `state()`.
    """

    __module__ = "ciaogiro.envs"  # Pickles name a class by this.

    def __init__(
        self, game: AnyGame, render_mode: str | None = None, *, history: int = 0, flat: bool = False
    ) -> None:
        self._game, self._flat = game, flat
        self._aec = aec = GameEnv(game, render_mode, history=history)
        self._is_seeded = self._warned = False
        self.metadata, self.render_mode = aec.metadata | {"is_parallelizable": True}, render_mode
        self.possible_agents, self.agents = aec.possible_agents, []
        self.action_names = (*game.action_names, "wait")
        self.observation_slices, self.state_slices = aec.observation_slices, aec.state_slices
        self.state_space, self.observation_spaces, self.action_spaces = aec.state_space, {}, {}
        for agent in self.possible_agents:
            seen = box(game.observation_space_high(history))
            mask = spaces.Box(0, 1, (game.num_actions + 1,), np.int8)
            both = spaces.Dict(observation=seen, action_mask=mask)
            self.observation_spaces[agent] = seen if flat else both
            self.action_spaces[agent] = spaces.Discrete(game.num_actions + 1)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Start a game. The options are those of the AEC environment."""
        # SuperSuit copies one new environment many times, and the copies must not share their dice.
        self._aec.reset(
            secrets.randbits(64) if seed is None and not self._is_seeded else seed, options
        )
        self.agents, self._is_seeded = self.possible_agents.copy(), True
        return self._observations()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Take the action of the seat that is to act. Those of the others are ignored."""
        aec, agents, mover = self._aec, self.agents, self._aec.agent_selection
        if not agents:
            raise InputError("no game is under way: call reset()")
        if not isinstance(actions, Mapping) or mover not in actions:
            raise InputError(f"actions must be a dict with an action for {mover}, who is to act")
        action = whole_number(f"the action of {mover}", actions[mover], 0, self._game.num_actions)
        is_legal = playthrough_of(aec).allowed >> action & 1
        if is_legal:
            aec.step(action)
            rewards, terminated, truncated = aec.rewards, aec.terminations, aec.truncations
        else:
            rewards = self._forfeit(mover)
            terminated, truncated = dict.fromkeys(agents, True), dict.fromkeys(agents, False)
        if terminated[mover] or truncated[mover]:
            self.agents = []
        observations, infos = self._observations()
        infos[mover]["forfeit"] = not is_legal
        return observations, rewards.copy(), terminated.copy(), truncated.copy(), infos

    def view(self, agent: str) -> Json:
        """All that this agent may know, as plain JSON data."""
        return self._aec.view(agent)

    def state(self) -> Floats:
        """The whole state, secrets included, for a central critic."""
        return self._aec.state()

    def render(self) -> Any:
        return self._aec.render()

    def _observations(self) -> tuple[ByAgent, ByAgent]:
        observations, infos = {}, {}
        for agent in self.possible_agents:
            seen, mask = self._aec.observe(agent), np.zeros(len(self.action_names), np.int8)
            if self.agents and agent == self._aec.agent_selection:
                mask[:-1] = seen["action_mask"]
            else:
                mask[-1] = 1
            observations[agent] = (
                seen["observation"] if self._flat else seen | {"action_mask": mask}
            )
            infos[agent] = {"action_mask": mask} if self._flat else {}
            infos[agent]["forfeit"] = False
        return observations, infos

    def _forfeit(self, mover: str) -> dict[str, float]:
        """Many libraries for simultaneous moves read no masks, so this cannot raise."""
        worst = self._game.reward_bounds[0]
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"an action that the mask forbids forfeits the game, for a reward of {worst:.3g}. "
                "Use a learner that reads masks, such as BenchMARL's, or choose among the "
                'actions that action_mask allows. infos[agent]["forfeit"] marks each one.',
                stacklevel=3,
            )
        return dict.fromkeys(self.agents, -worst / (len(self.agents) - 1)) | {mover: worst}


def observations_of(env: ParallelGameEnv) -> tuple[ByAgent, ByAgent]:
    """The observations and the infos as they are now, whatever a wrapper made of the last ones."""
    return env._observations()

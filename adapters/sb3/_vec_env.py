"""Stable-Baselines3's `VecEnv` on the batch kernel."""

import time
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ciaogiro._errors import InputError, whole_number

from ...envs._game import AnyGame
from ...envs._state import Floats
from ..single_agent._games import ManyGames
from ..single_agent._opponents import AgainstBots, Opponent, refuse_set_up


class LearnerVecEnv(VecEnv, AgainstBots):
    """One learner in each environment, against bots. A finished one restarts within the step.

    The environments are rows of arrays, and `get_attr` and `env_method` answer for each as an
    object would. Its attributes are `seat`, whatever `set_attr` gave it, and this object's own.
    """

    render_mode = None
    spec = None

    def __init__(
        self,
        game: AnyGame,
        num_envs: int,
        opponent: Opponent,
        seat: int | None,
        history: int = 0,
        series: int = 1,
    ) -> None:
        games = ManyGames(game, num_envs, history, series)
        single = self._set_up(game, games, opponent, seat)
        self.opposition = self._opposition
        self.np_random = self._seeded_by = np.random.default_rng()
        self._attributes: list[dict[str, Any]] = [{} for _ in range(num_envs)]
        super().__init__(games.count, *single)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next `reset`. One number gives every environment a stream of its own."""
        first = super().seed(None if seed is None else whole_number("seed", seed, 0))[0]
        return [first] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        for each in options if isinstance(options, list) else [options]:
            refuse_set_up(each or {})

    def reset(self) -> Floats:
        seed = self._seeds[0]
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self._reset_seeds()
        self.opposition.start(self.opposition.everywhere, self.np_random, self._dice_seed(seed))
        return self.opposition.learners.observation.copy()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        opposition, observations = self.opposition, self.opposition.learners.observation
        rewards, terminated, truncated = opposition.step(
            self._actions, opposition.everywhere, self.np_random
        )
        dones = terminated | truncated
        usual = {"TimeLimit.truncated": False, "opponents": opposition.names[0], "forfeit": False}
        infos: list[dict[str, Any]] = list(map(dict.copy, repeat(usual, self.num_envs)))
        for info, names in (
            () if opposition.is_one_bot else zip(infos, opposition.names, strict=True)
        ):
            info["opponents"] = names
        for key, where in (("TimeLimit.truncated", truncated), ("forfeit", opposition.forfeits)):
            for row in where.nonzero()[0].tolist():
                infos[row][key] = True
        if len(ended := dones.nonzero()[0]):
            for row, last in zip(ended.tolist(), observations[ended], strict=True):
                infos[row]["terminal_observation"] = last
            opposition.start(dones, self.np_random)
        return observations.copy(), rewards, dones, infos

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(attr_name, row) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Setting `opponent` changes the bots at once, in the games under way too."""
        rows = list(self._get_indices(indices))
        if attr_name == "opponent":
            if len(set(rows)) != self.num_envs:
                raise InputError("all environments share one opponent or pool: give no indices")
            self.opponent = value
        elif attr_name == "seat" or hasattr(self, attr_name):
            raise InputError(f"{attr_name} cannot be set: make another environment")
        else:
            for row in rows:
                self._attributes[row][attr_name] = value

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the only method is action_masks, not {method_name!r}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _attribute(self, name: str, row: int) -> Any:
        if name == "seat":
            return self.opposition.learners.seat.item(row)
        if name == "action_masks":
            return lambda: self.action_masks()[row]
        own = self._attributes[row]
        return own[name] if name in own else getattr(self, name)


class EpisodeMonitor(VecMonitor):
    """`VecMonitor` with no log file, which looks only at the episodes that have ended."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        self.episode_returns += rewards
        self.episode_lengths += 1
        (ended,), now = dones.nonzero(), round(time.time() - self.t_start, 6)
        totals = self.episode_returns[ended], self.episode_lengths[ended]
        for row, total, length in zip(ended.tolist(), *totals, strict=True):
            infos[row]["episode"] = {"r": total, "l": length, "t": now}
        self.episode_count += len(ended)
        self.episode_returns[ended] = self.episode_lengths[ended] = 0
        return observations, rewards, dones, infos

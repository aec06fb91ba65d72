"""Whether a model's wrappers change observations or actions, found by playing copies of them."""

import copy
import logging
import random
import warnings
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecEnv,
    VecEnvWrapper,
    VecMonitor,
    VecNormalize,
    VecVideoRecorder,
)

from ciaogiro._errors import InputError

from ...bots._bot import sample
from ...envs._game import AnyGame
from ...envs._parallel import observations_of
from .._gymnasium import LearnerEnv
from ._vec_env import EpisodeMonitor, LearnerVecEnv
from ._wrappers import innermost_of, parallel_env_under, trained_game

_DECISIONS, _LEAST_STEPS = 256, 16
_OBSERVATIONS = "a wrapper changes its observations, and only VecNormalize is kept"
_ACTIONS = "a wrapper changes its actions, and a checkpoint cannot hold that"
_UNCHECKED = (
    "its wrappers cannot be checked, because a copy of them raised the error above. Let them read "
    "only what copy.deepcopy can copy, which a generator or an open file is not. Or, if they "
    "change only rewards, save the model, load it with no environment, and export that."
)
_RECORDERS = VecVideoRecorder, gymnasium.wrappers.RecordVideo, gymnasium.wrappers.HumanRendering
# The wrappers whose `step` these modules define need no trial.
_KNOWN = "gymnasium.core", "gymnasium.wrappers.common", "stable_baselines3.common.monitor"


def check_wrappers(model: BaseAlgorithm) -> None:
    """Refuse wrappers that a checkpoint would lack. The model's own games are not touched."""
    env: Any = model.get_env()
    (game, history), innermost = trained_game(model), innermost_of(env)
    if game is None:
        return
    if isinstance(innermost, VecEnv):
        kinds = (_Causing(fault, game, history) for fault in (_UNCHECKED, _OBSERVATIONS, _ACTIONS))
        fault = next((kind.fault for kind in kinds if env.env_is_wrapped(kind, 0)[0]), None)
    else:
        fault = _fault_of(partial(_try_parallel, parallel_env_under(innermost)))
    while type(env) in (EpisodeMonitor, VecMonitor) or env is model.get_vec_normalize_env():
        env = env.venv
    if fault is None and env is not innermost:
        fault = _fault_of(partial(_try_vector, model, game, history))
    if fault:
        raise InputError(fault)


@dataclass
class _Causing:
    """Stands for a class in `env_is_wrapped`, SB3's one way to reach a worker's own wrappers."""

    fault: str
    game: AnyGame
    history: int

    def __instancecheck__(self, wrapper: Any) -> bool:
        if isinstance(wrapper, gymnasium.ObservationWrapper):
            return self.fault == _OBSERVATIONS
        if isinstance(wrapper, gymnasium.ActionWrapper):
            return self.fault == _ACTIONS
        if {wrapper.step.__module__, wrapper.reset.__module__} <= set(_KNOWN):
            return False
        return self.fault == _fault_of(partial(self._try, wrapper))

    def _try(self, wrapper: Any) -> str | None:
        bare = _new_env(self.game, self.history)
        env, rng = _rebuilt(wrapper, bare, {}), np.random.default_rng(0)
        seen, played, learners = env.reset(seed=0)[0], _spy(bare, "step"), bare._opposition.learners
        for _ in range(_DECISIONS):
            if _differ(seen, learners.observation):
                return _OBSERVATIONS
            action, before = sample(learners.mask, rng)[0], len(played)
            seen, _, terminated, truncated, _ = env.step(action)
            if _differ(action, played[before]):
                return _ACTIONS
            if terminated or truncated:
                seen = env.reset()[0]
        return None


def _new_env(game: AnyGame, history: int) -> LearnerEnv:
    return LearnerEnv(game.full_name, game.num_players, history=history, **game.plain_settings())


def _try_vector(model: BaseAlgorithm, game: AnyGame, history: int) -> str | None:
    innermost = innermost_of(model.env)
    copies: dict[int, Any] = {id(model): model}
    # The new games are of the same kind, since a wrapper may read their infos and attributes.
    if isinstance(innermost, VecEnv) and not isinstance(innermost, LearnerVecEnv):
        games = [_new_env(game, history) for _ in range(model.n_envs)]
        pairs = zip(getattr(innermost, "envs", games), games, strict=True)
        bare = DummyVecEnv([partial(_rebuilt, own, new, copies) for own, new in pairs])
    else:
        games = [bare := LearnerVecEnv(game, model.n_envs, "random", None, history)]
        bare._attributes = copy.deepcopy(getattr(innermost, "_attributes", bare._attributes))
    env, rng = _rebuilt(model.env, bare, copies), np.random.default_rng(0)
    normalizer = copies.get(id(model.get_vec_normalize_env()))
    scaled = normalizer.normalize_obs if isinstance(normalizer, VecNormalize) else np.asarray
    bare.seed(0)
    seen, played = env.reset(), _spy(bare, "step_async")
    learners = [each._opposition.learners for each in games]
    # A learner that reads no masks sends forbidden actions too, and a wrapper might replace those.
    slack = 0 if hasattr(model.policy.action_dist, "apply_masking") else 0.05
    for _ in range(max(_DECISIONS // model.n_envs, _LEAST_STEPS)):
        if _differ(seen, scaled(np.concatenate([each.observation for each in learners]))):
            return _OBSERVATIONS
        masks = np.concatenate([each.mask for each in learners])
        actions, before = sample(masks + slack, rng), len(played)
        seen = env.step(actions.copy())[0]
        if _differ(actions, played[before]):
            return _ACTIONS
    return None


def _try_parallel(original: Any) -> str | None:
    env, rng = copy.deepcopy(original), np.random.default_rng(0)
    bare, seen, played = env.unwrapped, env.reset(seed=0)[0], _spy(env.unwrapped, "step")
    for _ in range(_DECISIONS):
        true, infos = observations_of(bare)
        if any(_differ(seen[agent], true[agent]) for agent in true):
            return _OBSERVATIONS
        masks = np.array([info["action_mask"] for info in infos.values()])
        actions, before = dict(zip(infos, sample(masks, rng), strict=True)), len(played)
        seen = env.step(actions.copy())[0]
        if actions != played[before]:
            return _ACTIONS
        if not bare.agents:
            seen = env.reset()[0]
    return None


def _spy(env: Any, method: str) -> list[Any]:
    """A list that gains the actions of each later call."""
    played, step = [], getattr(env, method)

    def noted(actions: Any) -> Any:
        played.append(copy.copy(actions))
        return step(actions)

    setattr(env, method, noted)
    return played


def _differ(found: Any, true: Any) -> bool:
    return np.size(found) != np.size(true) or not np.allclose(np.ravel(found), np.ravel(true))


def _fault_of(trial: Callable[[], str | None]) -> str | None:
    """Run a trial, and put back the global generators, from which a wrapper may draw."""
    generators = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
            return trial()
    except Exception:  # It is whatever the user's wrapper raises, and would end a worker process.
        logging.getLogger(__name__).exception("A copy of the model's wrappers failed.")
        return _UNCHECKED
    finally:
        random.setstate(generators[0])
        np.random.set_state(generators[1])


def _rebuilt(layer: Any, bare: Any, copies: dict[int, Any]) -> Any:
    """Copies of the wrappers, around `bare` in place of the innermost environment."""
    if not isinstance(layer, gymnasium.Wrapper | VecEnvWrapper):
        return copies.setdefault(id(layer), bare)
    inner = _rebuilt(layer.venv if isinstance(layer, VecEnvWrapper) else layer.env, bare, copies)
    if isinstance(layer, _RECORDERS) or type(layer).__module__.startswith("supersuit."):
        return copies.setdefault(id(layer), inner)
    made = copies[id(layer)] = object.__new__(type(layer))
    vars(made).update({name: _copied(value, copies) for name, value in vars(layer).items()})
    return made


def _copied(value: Any, copies: dict[int, Any]) -> Any:
    """A file, a lock or a logger gets a stand-in, because the trial must not write to it."""
    with suppress(Exception):
        made = copy.deepcopy(value, memo := copies.copy())  # A failure leaves half-made copies.
        copies.update(memo)
        return made
    # The settings that are kept beside such a thing may decide what the wrapper does.
    if isinstance(value, dict):
        return {key: _copied(inner, copies) for key, inner in value.items()}
    if is_dataclass(value) or isinstance(value, SimpleNamespace | Namespace):
        made = copy.copy(value)
        vars(made).update(_copied(vars(value), copies))
        return made
    return MagicMock()

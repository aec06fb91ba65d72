"""What stood between a Stable-Baselines3 model and the game while it was trained."""

from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize

from ciaogiro._errors import InputError

from ...envs._game import AnyGame

_GIVE_THEM = "Pass vec_normalize=VecNormalize.load(path, env)."


def innermost_of(env: Any) -> Any:
    while isinstance(env, VecEnvWrapper):
        env = env.venv
    return env


def trained_game(model: BaseAlgorithm) -> tuple[AnyGame | None, int]:
    """The game and the history of the model's environment, if it still has one of ours."""
    innermost = innermost_of(model.get_env())
    try:
        if isinstance(innermost, VecEnv):
            game = innermost.get_attr("_game", 0)[0] if innermost.has_attr("_game") else None
        else:
            game = getattr(getattr(parallel_env_under(innermost), "unwrapped", None), "_game", None)
    except (EOFError, OSError):  # Its worker processes have been closed.
        return None, 0
    if game is None:
        return None, 0
    shape = innermost.observation_space.shape or (0,)
    beyond = max(shape[0] - game.observation_size, 0)
    return game, game.turn_size and beyond // game.turn_size


def parallel_env_under(env: Any) -> Any:
    """SuperSuit's vector environments pass on no attribute, and those in workers tell nothing."""
    return getattr(getattr(env, "vec_envs", [env])[0], "par_env", None)


def normalizer_of(model: BaseAlgorithm, given: VecNormalize | None) -> VecNormalize | None:
    """The statistics by which the model's observations were scaled, if they were."""
    normalizer = model.get_vec_normalize_env() if given is None else given
    # SB3 keeps the last observations that the model saw, unless it gets another environment.
    last: Any = model._last_obs
    if normalizer is None or not normalizer.norm_obs:
        if last is None:
            was_scaled = normalizer is None and model._last_original_obs is not None
        else:  # No game's observation is negative, and scaled ones have a mean of zero.
            was_scaled = model._last_original_obs is not None and np.min(last) < 0
        if was_scaled:
            raise InputError(
                "it was trained under VecNormalize, and is another policy without those "
                f"statistics. {_GIVE_THEM} If that scaled rewards only, pass "
                "VecNormalize(env, norm_obs=False)."
            )
        return None
    statistics: Any = normalizer.obs_rms
    if np.shape(getattr(statistics, "mean", ())) != model.observation_space.shape:
        raise InputError("the VecNormalize statistics are for other observations")
    # Statistics may have been frozen early, so those that the user vouches for need only exist.
    enough = model.num_timesteps / 2 if given is None else normalizer.num_envs + 1
    has_trained_here = last is not None and normalizer is model.get_vec_normalize_env()
    if model.num_timesteps and not has_trained_here and statistics.count < enough:
        raise InputError(
            f"it was trained for {model.num_timesteps:,} steps, and this VecNormalize has seen "
            f"{statistics.count:,.0f}, so those are not its statistics. {_GIVE_THEM}"
        )
    return normalizer

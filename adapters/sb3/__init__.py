"""Stable-Baselines3: an environment, a callback for self-play, and a way to a checkpoint."""

from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ...bots._loading import game_of
from ...envs._registry import configure
from ..single_agent._opponents import Opponent
from ._export import checkpoint_of
from ._self_play import SelfPlay
from ._vec_env import EpisodeMonitor, LearnerVecEnv
from ._wrappers import trained_game

__all__ = ["SelfPlay", "export", "make_vec_env"]


def make_vec_env(
    game: str,
    num_envs: int,
    num_players: int = 2,
    opponent: Opponent = "random",
    seed: int | None = None,
    *,
    seat: int | None = None,
    rules: StrPath | None = None,
    history: int = 0,
    series: int = 1,
    **settings: Any,
) -> VecEnv:
    """Make `num_envs` environments with one learner each, for `MaskablePPO`.

    Args:
        opponent: Anything that `load_bot` takes, or a list of such bots, from which every other
            seat draws one for each episode. `set_attr("opponent", ...)` changes it later.
        seed: For the dice, the seats and the bots. A model's own `seed` replaces it.
        seat: The learner's, in an episode's first game. By default it is drawn.
        series: The games in an episode. They are among the same players, with history carried
            over and the first move going round, and each is paid when it ends.

    The other arguments are those of `make`.

    Example:
        env = make_vec_env("ciao_ciao", 256, opponent="heuristic", history=4, series=5)
        MaskablePPO("MlpPolicy", env, n_steps=32).learn(100_000)
    """
    played = configure(game, num_players, rules, settings)
    env = LearnerVecEnv(played, num_envs, opponent, seat, history, series)
    if seed is not None:
        env.seed(seed)
    return EpisodeMonitor(env)


def export(
    model: BaseAlgorithm,
    path: StrPath,
    game: str | None = None,
    num_players: int | None = None,
    *,
    history: int | None = None,
    vec_normalize: VecNormalize | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> None:
    """Write the model's policy as a checkpoint with the same masked probabilities.

    A policy that is recurrent, or has a features extractor of your own, needs the extra `onnx`.

    Args:
        game: With `num_players`, `rules` and `settings`, as for `make`. What is left out is taken
            from the model's environment. A model that was loaded without one needs them.
        history: The turns that it was shown. By default its environment's, or else 0.
        vec_normalize: The statistics that it was trained under. By default its environment's.

    Example:
        export(MaskablePPO.load("model.zip"), "mine.safetensors", game="ciao_ciao")
    """
    if not isinstance(model, BaseAlgorithm):
        raise InputError(f"export takes a model such as MaskablePPO.load(path), not {model!r:.60}")
    if not isinstance(vec_normalize, VecNormalize | None):
        raise InputError(f"vec_normalize takes VecNormalize.load(path, env), not {vec_normalize!r}")
    own = trained_game(model)[0]
    if own is None and game is None:
        raise InputError("the model has no environment to tell its game: give game and num_players")
    if own and game and configure(game).full_name == own.full_name:
        game = None  # Naming its game does not set aside the settings that it was trained on.
    played = game_of(model, game, num_players, rules, settings)
    checkpoint_of(model, played, history, vec_normalize).save(path)

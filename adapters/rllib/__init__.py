"""Ray RLlib: multi-agent self-play with action masks, on one machine or many."""

from collections.abc import Sequence
from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._extras import needs
from ciaogiro._files import StrPath

from ...bots.networks._checkpoint import Checkpoint
from ...envs._registry import configure

with needs("ray"):
    from ray.rllib.algorithms import Algorithm
    from ray.rllib.algorithms.ppo import PPOConfig

    from .._ray import connect, private
    from ._ppo import MODULE, MaskedModule, game_of, self_play_config

__all__ = ["connect", "export", "make_config"]


def make_config(
    game: str,
    num_players: int = 2,
    rules: StrPath | None = None,
    *,
    history: int = 0,
    hidden: Sequence[int] = (128, 128),
    activation: str = "relu",
    **settings: Any,
) -> PPOConfig:
    """A config for PPO in which one masked module, called `shared`, plays every seat.

    Change it with RLlib's own methods, then call `build_algo()`.

    Args:
        hidden: The widths of the policy and of the critic.
        activation: `relu`, `tanh`, `silu`, `elu` or `leaky_relu`.

    The other arguments are those of `make`.

    Example:
        config = make_config("ciao_ciao", num_players=3).training(lr=3e-4)
    """
    return self_play_config(
        configure(game, num_players, rules, settings), hidden, activation, history
    )


def export(algorithm: Algorithm, path: StrPath) -> None:
    """Write the policy of an algorithm that was built from `make_config` as a checkpoint.

    Args:
        algorithm: From `make_config(...).build_algo()`, or restored from RLlib's checkpoint of one.
        path: The file to write, which `load_bot` reads.

    Example:
        export(algorithm, "mine.safetensors")
    """
    config: Any = algorithm.config if isinstance(algorithm, Algorithm) else None
    module = algorithm.get_module(MODULE) if config and MODULE in config.policies else None
    if not isinstance(module, MaskedModule):
        raise InputError("only an algorithm from make_config(...).build_algo() can be exported")
    if private(config, "_env_to_module_connector") is not None:
        raise InputError("a checkpoint cannot hold an env_to_module_connector of your own")
    made_by = {"algorithm": type(algorithm).__name__}, config.seed
    game, history = game_of(config.env_config), config.env_config.get("history", 0)
    Checkpoint(game, "policy", module.network(), *made_by, history=history).save(path)

"""The games, as PettingZoo environments and as batches of many environments."""

from typing import Any

import pettingzoo
from numpy.typing import DTypeLike

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ._aec import GameEnv
from ._batch import BatchEnv, BatchStep
from ._game import AnyGame
from ._parallel import ParallelGameEnv
from ._prompts import read_reply
from ._registry import GAMES, configure
from ._text_env import make_text

__all__ = [
    "BatchEnv",
    "BatchStep",
    "GameEnv",
    "InputError",
    "ParallelGameEnv",
    "make",
    "make_batch",
    "make_parallel",
    "make_text",
    "read_reply",
]


def make(
    game: str,
    num_players: int = 2,
    render_mode: str | None = None,
    rules: StrPath | None = None,
    *,
    history: int = 0,
    **settings: Any,
) -> GameEnv:
    """Make a PettingZoo AEC environment.

    Args:
        game: `ciao_ciao`, `giro` or `giro_tactics`, with or without a version such as `_v0`.
        num_players: 2 to 4 in Ciao Ciao, 2 to 6 in Giro.
        render_mode: `ansi`, `human`, `rgb_array` or None.
        rules: A TOML file of settings, such as a board.
        history: Add the slice `history` to each observation: so many finished turns, newest
            first, as that seat saw them.
        **settings: The game's settings. They override the file's.

    Example:
        env = make("ciao_ciao", num_players=3, history=4)
        env.reset(seed=0)
        observation, reward, terminated, truncated, info = env.last()
    """
    return GameEnv(configure(game, num_players, rules, settings), render_mode, history=history)


def make_parallel(
    game: str,
    num_players: int = 2,
    render_mode: str | None = None,
    rules: StrPath | None = None,
    *,
    history: int = 0,
    flat: bool = False,
    **settings: Any,
) -> ParallelGameEnv:
    """Make a PettingZoo Parallel environment. The arguments are those of `make`.

    One more action, the last, waits. It is the only legal one of a seat that is not to act, and
    whatever such a seat sends is ignored. The mover's illegal action forfeits the game.

    Args:
        flat: An observation is the array alone, and the mask is in `infos[agent]["action_mask"]`.

    Example:
        env = make_parallel("ciao_ciao")
        observations, infos = env.reset(seed=0)
        env.step({agent: seen["action_mask"].argmax() for agent, seen in observations.items()})
    """
    played = configure(game, num_players, rules, settings)
    return ParallelGameEnv(played, render_mode, history=history, flat=flat)


def make_batch(
    game: str,
    num_envs: int,
    num_players: int = 2,
    seed: int | None = None,
    rules: StrPath | None = None,
    *,
    copy: bool = True,
    threads: int = 1,
    final_observations: bool = False,
    history: int = 0,
    dtype: DTypeLike = "float32",
    **settings: Any,
) -> BatchEnv:
    """Make `num_envs` environments that are stepped together. The rest is as for `make`.

    Args:
        seed: Gives each its own stream of dice. Environment 0 plays as `make` does with this seed.
        copy: With False, each call writes over the arrays that the last one returned.
        threads: Split a large batch over up to this many cores. The results are the same.
        final_observations: Also report every seat's last observation of each finished game.
        dtype: With `uint8`, observations are whole numbers, and multiplying them by the batch's
            `observation_scale` gives the usual ones.

    Example:
        batch = make_batch("ciao_ciao", 1024, seed=0)
        step = batch.reset()
        step = batch.step(step.action_mask.argmax(axis=1))
    """
    return BatchEnv(
        configure(game, num_players, rules, settings),
        num_envs,
        seed,
        copy=copy,
        threads=threads,
        final_observations=final_observations,
        history=history,
        dtype=dtype,
    )


def unpickle_game(game: str, num_players: int, settings: dict[str, Any]) -> AnyGame:
    """Pickles name this function, so it keeps its name and its module."""
    return configure(game, num_players, None, settings)


for _name in GAMES:
    _id = "ciaogiro/" + "-".join(_name.rsplit("_", 1))
    pettingzoo.register("aec", _id, f"{__name__}:make", kwargs={"game": _name})
    pettingzoo.register("parallel", _id, f"{__name__}:make_parallel", kwargs={"game": _name})

"""Training a bot, comparing algorithms, and attacking a frozen bot."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

from ciaogiro._files import StrPath, expanded

from ..bots import load_bot
from ..bots._loading import BotSource
from ._learner import LearnerFunction
from ._machine import processor
from ._request import Request
from ._run import run
from ._run_folder import RunFolder
from ._seeds import run_seeds, seed_folder
from ._task import Task
from .attacker._attack import Attack, train_attack
from .benchmark._compare import compare
from .benchmark._verify import verify

__all__ = ["Attack", "Task", "attack", "compare", "processor", "train", "verify"]


@overload
def train(
    config: StrPath | LearnerFunction, out: StrPath, *, seeds: int, **more: Any
) -> list[Path]: ...
@overload
def train(config: StrPath, out: StrPath, *, seeds: None = None, **more: Any) -> Path: ...
@overload
def train(
    config: LearnerFunction, out: StrPath, *, seeds: None = None, **more: Any
) -> Path | None: ...
def train(
    config: StrPath | LearnerFunction,
    out: StrPath,
    *,
    resume: bool = False,
    overwrite: bool = False,
    callback: Callable[[dict[str, Any]], object] | None = None,
    seeds: int | None = None,
    **overrides: Any,
) -> Any:
    """Train as `ciaogiro train` does, and return the path of the best bot.

    For a learner that yielded nothing that can be saved, such as a function, that path is None.

    Args:
        config: A TOML file; a name of the form `<game>_<n>p_<algorithm>`; or a learner, which is
            a generator function that takes a `Task` and yields bots.
        out: The run's folder.
        resume: Go on from the folder's last save.
        overwrite: Replace the run that the folder holds.
        callback: Called at each measurement with that row of the log, and under `snapshot` the
            path of the bot that was measured. If it returns False, the run ends there, saved.
        seeds: Train so many seeds side by side, each in `out/seed_S`, and return a list of paths.
            With `address` they run on that Ray cluster, and with a `callback` one after another.
        **overrides: Keys of the config, such as `minutes` or `seed`, or settings of the game.
            `network` may be the factory itself, and `init` and `opponents` may be bots.

    Example:
        train("ciao_ciao_2p_ppo", "runs/first", minutes=1, opponents=["heuristic"], callback=print)
    """
    request, folder = Request.read(config, overrides), expanded(out)
    if seeds is None:
        run(request, folder, resume, overwrite, None, callback)
        return RunFolder(folder).saved_bot()
    records = run_seeds(request, folder, seeds, resume, overwrite, None, callback)
    return [RunFolder(seed_folder(folder, seed)).saved_bot() for seed in records]


def attack(
    bot: BotSource,
    *,
    minutes: float = 1.0,
    steps: int | None = None,
    games: int = 10_000,
    series: int = 1,
    seed: int = 0,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> Attack:
    """Train a response to `bot` for `minutes`, then play `games` games with it.

    Args:
        steps: A budget in place of `minutes`, with which one seed gives one result.
        series: How many games an agent's memory lasts. The rest is as for `load_bot`.

    Example:
        attack("best", num_players=4, steps=500_000).match.interval
    """
    target = load_bot(bot, game, num_players, rules, **settings)
    return train_attack(target, minutes, games, seed, None, steps, series)

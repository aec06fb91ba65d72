"""`ciaogiro bench`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ciaogiro._errors import InputError
from ciaogiro._threads import cores

from ._common import AsJson, print_json, print_table, progress, say

if TYPE_CHECKING:
    from ..envs._game import AnyGame

_ENVS_A_THREAD = 32_768


def bench(
    players: Annotated[int, Option(metavar="N", help="Players in each game.")] = 2,
    tables: Annotated[int, Option(metavar="K", help="Environments in a batch.")] = 4096,
    seconds: Annotated[float, Option(metavar="S", help="The time for each figure.")] = 0.5,
    as_json: AsJson = False,
) -> None:
    """Measure this machine: decisions a second, with observations and masks.

    Example: ciaogiro bench --players 4
    """
    from ..envs._registry import GAMES, configure

    if not 0 < seconds <= 3600:
        raise InputError(f"--seconds must be above 0 and at most 3600, not {seconds}")
    names = [name for name, kind in GAMES.items() if players <= kind.max_players] or GAMES
    threads, rows = min(cores(), 8), []
    with progress("measuring") as advance:
        for name in names:
            advance(len(rows) / len(names), name)
            rows.append(_measure(configure(name, players), tables, threads, seconds))
    if as_json:
        print_json({"players": players, "tables": tables, "threads": threads, "games": rows})
        return
    say(f"Decisions a second under random play: {players} players, batches of {tables:,}")
    paths = ["AEC loop", "batch", "copy=False", "writing alone", f"threads={threads}"]
    print_table(
        ["game", "observation", *paths],
        [[name, *(f"{n:,.0f}" for n in numbers)] for name, *numbers in map(dict.values, rows)],
    )
    say(f"The last column has {_ENVS_A_THREAD:,} environments a thread. Others use one core.")


def _measure(game: "AnyGame", num_envs: int, threads: int, seconds: float) -> dict[str, Any]:
    from ..envs._aec import GameEnv
    from ..envs._batch import BatchEnv
    from ..evaluation._speed import aec_play, batch_rate, mere_writing, rate

    large = BatchEnv(game, threads * _ENVS_A_THREAD, copy=False, threads=threads)
    rates = {
        "aec": rate(aec_play(GameEnv(game)), seconds),
        "batch": batch_rate(BatchEnv(game, num_envs), seconds),
        "batch_no_copy": batch_rate(BatchEnv(game, num_envs, copy=False), seconds),
        "writing_alone": rate(mere_writing(BatchEnv(game, num_envs)), seconds),
        "threaded": batch_rate(large, seconds),
    }
    return {"game": game.full_name, "observation_size": game.observation_size, **rates}

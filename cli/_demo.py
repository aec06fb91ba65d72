"""`ciaogiro demo`."""

import itertools
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from ._common import print_table, progress, say, tell

_GAMES = 10_000
_RIVALS = ("random", "heuristic")


def demo(
    minutes: Annotated[float, Option(metavar="M", help="Train for this long.")] = 1.0,
) -> None:
    """Start here: train a bot for a minute, and see how good it is.

    The run goes into runs/demo or, if that is taken, into runs/demo_2 and so on.

    Example: ciaogiro demo
    """
    tell("The demo trains a bot from scratch, and then measures it. Loading PyTorch...")
    from ..bots._loading import default_game
    from ..training._request import Request
    from ..training._run import Stopped, run
    from ..training._run_folder import RunFolder

    request = Request.read(f"{default_game()}_2p_ppo", {"minutes": minutes})
    config = request.config()
    config.check_budget()  # Before there is a folder.
    folder, command = RunFolder(_new_folder()), _command_as_typed()
    out = folder.path.as_posix()
    tell(f"The bot plays itself for {60 * minutes:g} seconds, and is saved in {out}.")
    try:
        with progress("training") as advance:

            def report(share: float, row: dict[str, float]) -> None:
                advance(share, f"{row['steps']:,} steps")

            record = run(request, folder.path, resume=False, overwrite=False, report=report)
    except Stopped as stopped:
        tell(f"Stopped. To go on: {command} train {request.source} --out {out} --resume")
        raise Exit(128 + stopped.number) from None
    tell("Measuring it...")
    rows = [["before training", *_measures(folder.snapshot(0))]]
    rows.append(["after training", *_measures(folder.bot)])
    say(f"\nPPO trained on {config.make_game()} for {record.steps:,} steps.\n")
    print_table(["your bot", *(f"wins against {name}" for name in _RIVALS), "exploitability"], rows)
    say(f"""
Each win rate is from {_GAMES:,} games, and within about a point of the truth.
Exploitability is exact. It is what a perfect opponent wins from the bot in a
game: 0 is unbeatable, and 1 always loses.

Its learning curve is the picture {out}/curve.png

Try next:
  {command} play --bot {out}
      Play against it in your browser.
  {command} watch {out} heuristic
      Watch a game, with the dice that the players hid.
  {command} explain {out}
      See where it goes wrong.""")


def _new_folder() -> Path:
    """A folder that did not exist, so that nothing of the user's is replaced."""
    folder, numbers = Path("runs", "demo"), itertools.count(2)
    folder.parent.mkdir(exist_ok=True)
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = folder.with_name(f"demo_{next(numbers)}")


def _command_as_typed() -> str:
    """After `make demo`, or with a virtual environment that is not active, it is not on PATH."""
    if shutil.which("ciaogiro"):
        return "ciaogiro"
    is_module = sys.argv[0].endswith("__main__.py")
    return f"{sys.orig_argv[0]} -m ciaogiro" if is_module else sys.argv[0]


def _measures(checkpoint: Path) -> list[str]:
    from ..bots import load_bot
    from ..evaluation._exploitability import exact_exploitability
    from ..evaluation._match import play_match

    bot = load_bot(checkpoint)
    matches = [play_match(bot, load_bot(name), _GAMES, seed=0) for name in _RIVALS]
    return [*(f"{match.win_rate:.0%}" for match in matches), f"{exact_exploitability(bot):.2f}"]

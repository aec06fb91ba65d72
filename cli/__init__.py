"""The `ciaogiro` command. Each of its commands imports what it needs only when it runs."""

import os
import sys
from importlib.metadata import version
from typing import Annotated

from typer import Exit, Option, Typer

from ciaogiro._errors import InputError
from ciaogiro._files import expanded
from ciaogiro._progress import telling_of_compiling

from ._bench import bench
from ._bots import list_bots
from ._common import prepare_streams, say, tell
from ._compare import compare
from ._dataset import dataset
from ._demo import demo
from ._evaluate import evaluate, league
from ._explain import explain
from ._play import play
from ._plot import plot
from ._report import report
from ._solve import solve
from ._train import train
from ._watch import watch
from .study import study_app

__all__ = ["main"]

_app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
_app.command("demo")(demo)
_app.command("train")(train)
_app.command("compare")(compare)
_app.command("plot")(plot)
_app.command("eval")(evaluate)
_app.command("explain")(explain)
_app.command("league")(league)
_app.command("watch")(watch)
_app.command("bots")(list_bots)
_app.command("solve")(solve)
_app.command("play")(play)
_app.add_typer(study_app, name="study")
_app.command("report")(report)
_app.command("dataset")(dataset)
_app.command("bench")(bench)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"ciaogiro {version('ciaogiro')}")
        raise Exit


@_app.callback()
def _root(
    _: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Train, solve and measure bots for Ciao, Ciao and Giro d'Italia, and play against them.

    Example: ciaogiro eval best --against nash
    """


def main() -> None:
    """Run the command on `sys.argv`. A user's mistake ends it with status 2."""
    prepare_streams()
    sys.path.append(os.getcwd())  # For bots given as module:function.
    try:
        if sys.platform == "win32":  # There Typer expands a ~ itself, and checks nothing.
            for argument in sys.argv[1:]:
                expanded(argument)
        with telling_of_compiling():
            _app(prog_name="ciaogiro")
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        tell(f"Error: {where}{error.strerror or error}")
        sys.exit(2)

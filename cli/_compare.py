"""`ciaogiro compare`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ._common import AsJson, print_json, progress, say, tell
from ._train import Address


def compare(
    algorithms: Annotated[
        list[str] | None,
        Argument(metavar="[ALGORITHM]...", help="A name, module:function, or a TOML config."),
    ] = None,
    task: Annotated[
        list[str] | None,
        Option(metavar="T", help="small (the default), standard or three. May be repeated."),
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Default: the protocol's 5.")] = None,
    steps: Annotated[
        int | None, Option(metavar="S", help="Another budget, which is off the protocol.")
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="For the runs, the tables and the curves.")
    ] = Path("runs/compare"),
    address: Address = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Runs at once on this machine. Default: one a core.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run algorithms by the benchmark's protocol, and show them beside the published results.

    The baselines are plain_ppo, mmd, rnad, nfsp and psro. Their published results need no run.
    After Ctrl-C, the same command keeps the runs that had finished.

    Example: ciaogiro compare my_module:mine --task small
    """
    from .. import training
    from ..training._run import Stopped
    from ..training.benchmark._output import as_text

    options = {"seeds": seeds, "steps": steps, "address": address, "workers": workers}
    try:
        with progress("comparing") as advance, redirect_stdout(sys.stderr):
            comparison = training.compare(
                algorithms or [], out, task=task or "small", progress=advance, **options
            )
    except Stopped as stopped:
        tell(f"Stopped. The same command goes on, and keeps the finished runs in {out}.")
        raise Exit(128 + stopped.number) from None
    if as_json:
        print_json(comparison)
    else:
        say(as_text(comparison).rstrip())
    tell(f"Wrote curves.png, results.json, table.txt, table.md and table.tex in {out}")

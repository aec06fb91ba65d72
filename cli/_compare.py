"""`ciaogiro compare`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ciaogiro._errors import InputError
from ciaogiro._settings import parse_overrides
from ciaogiro._text import printable

from ._common import AsJson, Set, print_json, progress, say, tell
from ._train import Address

_Many = list[str] | None


def compare(
    algorithms: Annotated[
        _Many,
        Argument(
            metavar="[ALGORITHM]...",
            help="A name, module:function, a TOML config, a bot's name, or a results.json.",
        ),
    ] = None,
    task: Annotated[
        _Many,
        Option(metavar="T", help="small (the default), standard, three or adapt. May be repeated."),
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Default: the protocol's 10.")] = None,
    steps: Annotated[
        int | None, Option(metavar="S", help="Another budget, which is off the protocol.")
    ] = None,
    set_: Set = None,
    vary: Annotated[
        _Many, Option(metavar="KEY=A,B", help="One row for each value. May be repeated.")
    ] = None,
    baselines: Annotated[
        _Many, Option(metavar="A,B", help="The published rows to show. Default: all.")
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="For the runs, the tables and the curves.")
    ] = Path("runs/compare"),
    verify: Annotated[
        Path | None, Option(metavar="DIR", help="Only measure the policies saved there again.")
    ] = None,
    address: Address = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Runs at once on this machine. Default: one a core.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run algorithms by the benchmark's protocol, and show them beside the published results.

    The baselines are plain_ppo, mmd, rnad, nfsp, psro and escher, and for adapt series_ppo and
    series_ppo_gru. Their published results need no run. --set takes a key of the algorithms, or a
    setting of the game, which makes a task of your own. After Ctrl-C, the same command keeps the
    runs that had finished.

    Example: ciaogiro compare my_module:mine --task small --vary learning_rate=0.001,0.01
    """
    from .. import training
    from ..training._run import Stopped
    from ..training.benchmark._output import as_text

    if verify is not None:
        if any((algorithms, task, seeds, steps, set_, vary, baselines)):
            raise InputError("--verify checks a folder as it is, so give it no entrant or setting")
        _verify(verify, as_json)
        return
    options = {"task": task, "seeds": seeds, "steps": steps, "baselines": baselines}
    options |= {"overrides": parse_overrides(set_ or []), "vary": _varied(vary or [])}
    try:
        with progress("comparing") as advance, redirect_stdout(sys.stderr):
            comparison = training.compare(
                algorithms or [], out, address=address, workers=workers, progress=advance, **options
            )
    except Stopped as stopped:
        tell(f"Stopped. The same command goes on, and keeps the finished runs in {out}.")
        raise Exit(128 + stopped.number) from None
    if as_json:
        print_json(comparison)
    else:
        say(as_text(comparison).rstrip())
    if comparison["runs"]:
        tell(f"Kept {comparison['kept']} of the {comparison['runs']} runs from before.")
    tell(f"Wrote results.json, table.txt, .md and .tex, and curves.png, .svg and .pdf in {out}")


def _varied(assignments: list[str]) -> dict[str, list[Any]]:
    """Each value is read as `--set` reads it. The commas inside a list stay with that list."""
    varied: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if not (key.strip() and text.strip(", ")):
            raise InputError(f"--vary takes key=a,b, not {assignment!r}")
        values = parse_overrides([f"values=[{text}]"])["values"]
        if not isinstance(values, list):  # Words without quotes.
            values = [parse_overrides([f"v={v}"])["v"] for v in text.split(",") if v.strip()]
        varied.setdefault(key.strip().removeprefix("settings."), []).extend(values)
    return varied


def _verify(folder: Path, as_json: bool) -> None:
    from .. import training

    with progress("verifying") as advance:
        found = training.verify(folder, progress=advance)
    if as_json:
        print_json(found)
    else:
        for failure in found["failures"]:
            say(printable(failure))
        for name in found["skipped"]:
            say(f"{printable(name)} was copied from another comparison: verify that one's folder.")
        verdict = "Verified" if found["verified"] else "Not verified"
        say(f"{verdict}: {found['measured']} figures were measured again and agree.")
        say("Published rows are not checked, since their policies are not shipped.")
    if not found["verified"]:
        raise Exit(1)

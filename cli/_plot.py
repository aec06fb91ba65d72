"""`ciaogiro plot`, and the `--plot` option of `league` and `solve`."""

import io
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import expanded, write_whole

from ._common import tell

_FORMATS = (".png", ".svg", ".pdf")
_AXES = ("steps", "seconds", "cpu_seconds")


def plot(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="A run's folder, or a folder of runs.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")],
    metric: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="A key of the log. May be repeated. Default: the main ones."),
    ] = None,
    x: Annotated[
        str, Option("--x", metavar="KEY", help="steps, seconds or cpu_seconds.")
    ] = "steps",
) -> None:
    """Draw the learning curves of several runs together.

    Runs that differ only in their seed are one line, their median, in a band from the least to
    the most.

    Example: ciaogiro plot runs/plain runs/with_history --out curves.png
    """
    from ..training._curves import draw_curves
    from ..training._run_groups import logs_by_config

    if out.suffix.lower() not in _FORMATS:
        raise InputError(f"--out must end in one of {', '.join(_FORMATS)}, not {out}")
    if x not in _AXES:
        raise unknown("--x", x, _AXES)
    groups = logs_by_config([expanded(run) for run in runs])
    logged = {key: None for logs in groups.values() for log in logs for row in log for key in row}
    for key in metric or []:
        if key not in logged:
            raise unknown("metric", key, logged)
    for name, logs in groups.items():
        if not all(any(x in row for row in log) for log in logs):
            raise InputError(f"{name} has logged no {x}")
    if (figure := draw_curves(groups, metric or (), x)) is None:
        raise InputError(f"choose what to draw with --metric, from {', '.join(logged)}")
    picture = io.BytesIO()
    figure.savefig(picture, format=out.suffix.lower()[1:], dpi=130)
    write_plot(expanded(out), picture.getvalue())


def check_plot(path: Path | None) -> None:
    """Refuse a wrong name before the work, and so never write a picture over some other file."""
    if path is not None and path.suffix.lower() != ".png":
        raise InputError(f"--plot writes a PNG picture, so its name must end in .png, not {path}")


def write_plot(path: Path, png: bytes) -> None:
    write_whole(path, png)
    tell(f"Wrote {path}")

"""Learning curves: of one run, or of many, with a band over each config's seeds."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..evaluation._figures import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Log = Sequence[Mapping[str, float]]
Curve = NDArray[np.float64]

_USUAL = ("exploitability", "exploitability_upper_bound", "reward_against_opponents")
_USUAL += ("held_out_reward", "reward_against_heuristic", "value_error", "entropy")
_COLUMNS = 3


def band(logs: Sequence[Log], x: str, metric: str) -> tuple[Curve, Curve] | None:
    """Points on the x axis, and [log, point] values, as far as every log that has any goes."""
    found = [[(row[x], row[metric]) for row in log if x in row and metric in row] for log in logs]
    curves = [np.array(points, np.float64).T for points in found if points]
    if not curves:
        return None
    points = np.unique(np.concatenate([xs for xs, _ in curves]))
    first, last = max(xs[0] for xs, _ in curves), min(xs[-1] for xs, _ in curves)
    points = points[(first <= points) & (points <= last)]
    return points, np.array([np.interp(points, *curve) for curve in curves])


def draw_curves(
    groups: Mapping[str, Sequence[Log]], metrics: Sequence[str] = (), x: str = "steps"
) -> "Figure | None":
    """One panel a metric, and in it one line a group: its median, in a band from least to most."""
    logged = {key for logs in groups.values() for log in logs for row in log for key in row}
    metrics = [metric for metric in metrics or _USUAL if metric in logged]
    if not metrics:
        return None
    rows = -(-len(metrics) // _COLUMNS)
    columns = -(-len(metrics) // rows)
    legend_height = 0.25 * len(groups) if any(groups) else 0
    figure, lines = new_figure(4.4 * columns, 3.1 * rows + legend_height), {}
    for number, metric in enumerate(metrics):
        axes = figure.add_subplot(rows, columns, number + 1)
        for index, (name, logs) in enumerate(groups.items()):
            if (found := band(logs, x, metric)) is None:
                continue
            points, values = found
            colour, dashes = f"C{index % 10}", ("-", "--", ":")[index // 10 % 3]
            marker = "." if len(points) < 30 else ""
            middle = np.median(values, axis=0)
            [lines[name]] = axes.plot(points, middle, color=colour, ls=dashes, marker=marker)
            if len(values) > 1:
                axes.fill_between(points, values.min(0), values.max(0), fc=colour, alpha=0.2)
        axes.set_title(metric.replace("_", " "), parse_math=False)
        axes.set_xlabel(x.replace("cpu_", "CPU "))
        axes.grid(alpha=0.3, which="both")
        if metric.startswith("exploitability") and axes.dataLim.ymin > 0:
            axes.set_yscale("log")
    if any(lines):
        add_legend(figure, {_label(name, len(groups[name])): line for name, line in lines.items()})
    return figure


def _label(name: str, seeds: int) -> str:
    return f"{name} (median and range of {seeds} seeds)" if seeds > 1 else name


def add_legend(figure: "Figure", lines: Mapping[str, Any], columns: int = 1) -> None:
    """Below the panels, which widen until it fits."""
    # A dollar would start a formula, and a leading underscore would hide the entry.
    labels = [" " + label.replace("$", r"\$") for label in lines]
    place = {"loc": "outside lower center", "ncols": columns, "frameon": False}
    pixels = figure.legend(lines.values(), labels, **place).get_window_extent().width
    figure.set_figwidth(max(figure.get_figwidth(), pixels / figure.dpi + 0.3))

"""A comparison as tables, in text, Markdown and LaTeX, and as curves."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ciaogiro._table import Table, escape_markdown, latex_stand_ins
from ciaogiro._text import printable

from ...evaluation._figures import new_figure
from .._curves import add_legend
from ._protocol import PROTOCOL
from ._results import Result, interval, published

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Comparison = Mapping[str, Any]

_TRACKS = ("observations", "secrets", "rules", "unknown", "reference")
_MEASURES = {
    "exploitability": "Exploitability is the last policy's, and exact. Less is better.",
    "reward": "Reward is the last policy's mean a game, against members of the crowd that it never "
    "met. More is better.",
}


def _rows(comparison: Comparison, task: str) -> list[tuple[str, Result, bool]]:
    """Each one's name and whether it is an entrant: track by track, and the best first."""
    mark = " (published)" if comparison["results"] else ""
    found = [(result["algorithm"], result, True) for result in comparison["results"]]
    found += [(result["algorithm"] + mark, result, False) for result in comparison["published"]]
    # These are measured on the spot and with one seed, only to give the scale.
    found += [(r["algorithm"], r | {"off_protocol": []}, False) for r in comparison["scale"]]

    def rank(result: Result) -> tuple[int, float]:
        sign = -1 if result["measure"] == "reward" else 1
        return _TRACKS.index(result["track"]), sign * result["mean"]

    own = [(_one_line(name), row, is_new) for name, row, is_new in found if row["task"] == task]
    return sorted(own, key=lambda row: rank(row[1]))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _ends(ends: list[float] | None, form: str = ".3f") -> str:
    return f"{ends[0]:{form}} to {ends[1]:{form}}" if ends else ""


def _note(result: Result) -> str:
    notes = [result["note"]]
    if result["off_protocol"]:
        notes.insert(0, f"off the protocol: {', '.join(result['off_protocol'])}")
    if result["source"]:
        notes.append("not measured here")
    return _one_line("; ".join(filter(None, notes)))


def _tables(comparison: Comparison) -> list[tuple[Table, str]]:
    """One for each measure and one of the differences, each with how its columns are aligned."""
    rows: dict[str, list[list[str]]] = {}
    for task in comparison["tasks"]:
        for name, result, _ in _rows(comparison, task):
            row = [task, name, result["track"], f"{result['mean']:.3f}", _ends(result["interval"])]
            is_reference = result["track"] == "reference"
            is_exact = is_reference and result["measure"] == "exploitability"
            row.append("" if is_exact else str(len(result["seeds"])))
            cost = [f"{result['steps']:,}", f"{np.mean(result['cpu_seconds']):.1f}"]
            row += ["", ""] if is_reference else cost
            rows.setdefault(result["measure"], []).append([*row, _note(result)])
    after = ["95% interval", "Seeds", "Steps", "CPU s", "Note"]
    tables = [
        (
            Table(_MEASURES[key], ["Task", "Algorithm", "Track", key.title(), *after], own),
            "lllrrrrrl",
        )
        for key, own in rows.items()
    ]
    if found := comparison["differences"]:
        caption = (
            "Each difference is the algorithm's mean less the baseline's. Their 95% intervals are "
            f"corrected for their number, which is {len(found)}."
        )
        header = ["Task", "Algorithm", "Baseline", "Difference", "Interval", "Note"]
        tables.append((Table(caption, header, list(map(_difference, found))), "lllrrl"))
    return tables


def _difference(row: Mapping[str, Any]) -> list[str]:
    baseline = row["baseline"] + (" (published)" if row["published"] else "")
    names = map(_one_line, (row["task"], row["algorithm"], baseline))
    note = "" if row["on_protocol"] else "off the protocol"
    return [*names, f"{row['difference']:+.3f}", _ends(row["interval"], "+.3f"), note]


def _remarks(comparison: Comparison, tables: list[tuple[Table, str]]) -> str:
    remarks = [f"Protocol {comparison['protocol']}.", *(table.caption for table, _ in tables)]
    for task in comparison["tasks"]:
        names = {row["algorithm"] for row in published() if row["task"] == task}
        if task not in PROTOCOL["tasks"]:
            remarks.append(f"{task} is a task of one's own, so no published results apply.")
        elif not names:
            remarks.append(f"No results are published for {task} yet.")
        elif missing := [name for name in comparison["baselines"] or () if name not in names]:
            remarks.append(f"No result of {' or '.join(missing)} is published for {task}.")
    return _one_line(" ".join(remarks))


def as_text(comparison: Comparison) -> str:
    tables = _tables(comparison)
    return "\n\n".join([*(t.as_text() for t, _ in tables), _remarks(comparison, tables)]) + "\n"


def as_markdown(comparison: Comparison) -> str:
    tables = _tables(comparison)
    remarks = escape_markdown(_remarks(comparison, tables))
    return "\n\n".join([*(table.as_markdown() for table, _ in tables), remarks]) + "\n"


def as_latex(comparison: Comparison) -> str:
    tables = _tables(comparison)
    text = "\n\n".join(table.as_latex(align) for table, align in tables)
    return "\n".join([f"% {_remarks(comparison, tables)}", *latex_stand_ins(text), text, ""])


TABLES = {"txt": as_text, "md": as_markdown, "tex": as_latex}


def draw(comparison: Comparison) -> "Figure":
    """For each task the mean over seeds in its interval, by steps and below that by CPU time."""
    from matplotlib import colormaps
    from matplotlib.ticker import EngFormatter

    tasks, lines = comparison["tasks"], {}
    shades = [colormaps["tab20"](n) for n in (*range(0, 20, 2), *range(1, 20, 2))]
    learners = (row["algorithm"] for row in published() if row["track"] != "reference")
    colours: dict[str, Any] = dict(zip(dict.fromkeys(learners), shades, strict=False))
    spare = ["black", *shades[len(colours) :]]
    greys: dict[str, Any] = {}
    is_alone = len(tasks) == 1
    figure = new_figure(*((10, 4.6) if is_alone else (4 * len(tasks), 7)))
    panels = figure.subplots(*((1, 2) if is_alone else (2, len(tasks)))).reshape(2, -1)
    for task, (by_steps, by_time) in zip(tasks, panels.T, strict=True):
        measure = "exploitability"
        for name, result, is_entrant in _rows(comparison, task):
            measure, label = result["measure"], name
            if result["track"] == "reference":
                dashes = greys.setdefault(result["algorithm"], (0, (1 + 3 * len(greys), 2)))
                for axes in by_steps, by_time:
                    lines[label] = axes.axhline(result["mean"], color="grey", lw=1, ls=dashes)
                continue
            if result["algorithm"] not in colours:
                colours[result["algorithm"]] = spare[0]
                spare.append(spare.pop(0))
            if result["track"] != "observations":
                label += f", track {result['track']}"
            if not result["on_protocol"]:
                label += ", off the protocol"
            is_behind = bool(comparison["results"]) and not is_entrant
            style = {"lw": 1.2, "ls": "--"} if is_behind else {"lw": 2}
            if line := _draw_curves(result, by_steps, by_time, colours[result["algorithm"]], style):
                lines[label] = line
        for axes, x in (by_steps, "steps"), (by_time, "CPU seconds"):
            axes.set_title(_one_line(task), parse_math=False)
            axes.set(xlabel=x, ylabel=measure, xlim=(0, None))
            axes.grid(alpha=0.3)
            if measure == "exploitability":
                _make_logarithmic(axes)
        by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    if lines:
        add_legend(figure, lines, columns=len(tasks) + 1)
    return figure


def _draw_curves(result: Result, by_steps: "Axes", by_time: "Axes", colour: Any, style: Any) -> Any:
    """As far as it got. Returns a line for the legend."""
    measure, points, line = result["measure"], np.array(result["points"]), None
    reached = np.searchsorted(points, result["steps"]) + 1
    scores, times = (
        np.array([curve[key][:reached] for curve in result["curves"]], float)
        for key in (measure, "cpu_seconds")
    )
    if scores.size:
        steps = np.minimum(points[:reached], result["steps"])
        for axes, x in (by_steps, steps), (by_time, times.mean(axis=0)):
            [line] = axes.plot(x, scores.mean(axis=0), color=colour, **style)
            if len(scores) > 1:
                axes.fill_between(x, *interval(scores, measure), color=colour, alpha=0.15, lw=0)
    return line


def _make_logarithmic(axes: "Axes") -> None:
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    if drawn := [y for line in axes.lines for y in np.ravel(line.get_ydata()) if y > 1e-4]:
        axes.set(yscale="log", ylim=(0.8 * min(drawn), 1.1 * max(drawn)))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())

"""A comparison as a table, in text, Markdown and LaTeX, and as curves."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ciaogiro._table import Table, latex_stand_ins
from ciaogiro._text import printable

from ...evaluation._figures import new_figure
from .._config import BASELINES
from .._curves import add_legend
from ._protocol import PROTOCOL, Result, interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Comparison = Mapping[str, Any]

_HEADER = ["Task", "Algorithm", "Exploitability", "95% interval", "Seeds", "Steps", "CPU s", "Note"]


def _results(comparison: Comparison, task: str) -> list[tuple[str, Result, bool]]:
    """Each one's name and whether it was run here, the least exploitable first."""
    mark = " (published)" if comparison["results"] else ""
    found = [(result["algorithm"], result, True) for result in comparison["results"]]
    found += [(result["algorithm"] + mark, result, False) for result in comparison["published"]]
    return sorted((row for row in found if row[1]["task"] == task), key=lambda row: row[1]["mean"])


def _table(comparison: Comparison) -> Table:
    rows = []
    for task in comparison["tasks"]:
        for name, result, _ in _results(comparison, task):
            ends = "{:.3f} to {:.3f}".format(*result["interval"]) if result["interval"] else ""
            notes = [] if result["on_protocol"] else ["off the protocol"]
            if result["note"]:
                notes.append(result["note"])
            seeds, steps = str(len(result["seeds"])), f"{result['steps']:,}"
            figures = f"{result['mean']:.3f}", ends, seeds, steps
            cpu = f"{np.mean(result['cpu_seconds']):.0f}"
            rows.append([task, " ".join(printable(name).split()), *figures, cpu, "; ".join(notes)])
    return Table("", _HEADER, rows)


def _remarks(comparison: Comparison) -> str:
    remarks = [f"Protocol {comparison['protocol']}: the last policy's exact exploitability."]
    if any(len(result["seeds"]) < PROTOCOL["seeds"] for result in comparison["results"]):
        remarks.append(f"The protocol asks for {PROTOCOL['seeds']} seeds.")
    for task in comparison["tasks"]:
        if not any(result["task"] == task for result in comparison["published"]):
            remarks.append(f"No results are published for {task}.")
    return " ".join(remarks)


def as_text(comparison: Comparison) -> str:
    return f"{_table(comparison).as_text()}\n\n{_remarks(comparison)}\n"


def as_markdown(comparison: Comparison) -> str:
    return f"{_table(comparison).as_markdown()}\n\n{_remarks(comparison)}\n"


def as_latex(comparison: Comparison) -> str:
    table = _table(comparison).as_latex("llrrrrrl")
    return "\n".join([f"% {_remarks(comparison)}", *latex_stand_ins(table), table, ""])


TABLES = {"txt": as_text, "md": as_markdown, "tex": as_latex}


def draw(comparison: Comparison) -> "Figure":
    """For each task the mean over seeds in its interval, by steps and below that by CPU time."""
    from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter

    tasks, lines = comparison["tasks"], {}
    colours = {name: f"C{number}" for number, name in enumerate((*BASELINES, "ppo"))}
    is_alone = len(tasks) == 1
    figure = new_figure(*((10, 4.6) if is_alone else (4 * len(tasks), 7)))
    panels = figure.subplots(*((1, 2) if is_alone else (2, len(tasks)))).reshape(2, -1)
    for task, (by_steps, by_time) in zip(tasks, panels.T, strict=True):
        for name, result, is_new in _results(comparison, task):
            scores, times = (
                np.array([curve[key] for curve in result["curves"]], float)
                for key in ("exploitability", "cpu_seconds")
            )
            spare = ("black", "C6", "C8", "C9", "C7")[(len(colours) - len(BASELINES) - 1) % 5]
            colour = colours.setdefault(result["algorithm"], spare)
            is_behind = bool(comparison["results"]) and not is_new
            style = {
                "color": colour,
                "lw": 1.2 if is_behind else 2,
                "ls": "--" if is_behind else "-",
            }
            label = printable(name)
            if not result["on_protocol"]:
                label += ", off the protocol"
            if result["note"]:
                label += f": {result['note']}"
            for axes, x in (by_steps, result["points"]), (by_time, times.mean(axis=0)):
                [lines[label]] = axes.plot(x, scores.mean(axis=0), **style)
                if len(scores) > 1:
                    axes.fill_between(x, *interval(scores), color=colour, alpha=0.15, lw=0)
        for axes, x in (by_steps, "steps"), (by_time, "CPU seconds"):
            axes.set(title=task, xlabel=x, ylabel="exploitability", xlim=(0, None))
            if drawn := [y for line in axes.lines for y in line.get_ydata() if y > 0]:
                axes.set(yscale="log", ylim=(0.8 * min(drawn), 1.1 * max(drawn)))
                axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
                axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
                axes.yaxis.set_minor_formatter(NullFormatter())
            axes.grid(alpha=0.3)
        by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    if lines:
        add_legend(figure, lines, columns=len(tasks) + 1)
    return figure

"""The report's plots, as SVG. Series differ in shape as well as in colour."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ciaogiro._text import printable

from ...evaluation._figures import new_figure
from ...evaluation.records._habits import habits_of
from . import _comparison_text, _condition_text, _study_text
from . import _wording as wording
from ._conditions import Condition
from ._report import StudyResults
from ._summary import Habits

_LOOKS: dict[str, dict[str, Any]] = {
    "raw": {"color": "#b45f06", "marker": "o", "markerfacecolor": "white"},
    "adjusted": {"color": "#1c5d99", "marker": "D"},
    "people": {"color": "#2e7d4f", "marker": "o"},
    "scripted players": {"color": "#2e7d4f", "marker": "o"},
    "bot": {"color": "#555555", "marker": "s", "markerfacecolor": "white"},
}
_EQUALS: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": ":"}
_POINTS = 40
_LONGEST_NAME = 36
_MOST_PAIRS = 28
_WIDE, _NARROW = 8, 4.6

_Point = tuple[float, Sequence[float] | None]
_Row = tuple[str, dict[str, _Point]]


class Plot(NamedTuple):
    title: str
    svg: bytes


def of_study(study: StudyResults) -> list[Plot]:
    plots = [_win_rates(study)] if study.conditions else []
    return plots + ([_differences(study)] if 0 < len(study.contrasts) <= _MOST_PAIRS else [])


def of_condition(condition: Condition) -> list[Plot]:
    plots = []
    if len(condition.scored) > 2:
        plots.append(_running_win_rate(condition))
    if _condition_text.has_numbers(condition):
        plots.append(_by_game_number(condition))
    if habits := condition.summary.habits:
        plots.append(_habits(condition, habits))
    return plots


def _win_rates(study: StudyResults) -> Plot:
    rows, equals = [], []
    for label, condition in zip(_study_text.labels(study)[1], study.conditions, strict=True):
        for way, scores in wording.treatments(condition.summary).items():
            points = {
                k: (s.win_rate, s.win_rate_interval) for k, s in scores.by_kind().items() if s
            }
            lines = [*label, f"abandoned {way}"] if way else label
            rows.append(("\n".join(map(_short, lines)), points))
            equals.append(1 / condition.summary.players)
    axes, at = _rates(rows, _WIDE), np.arange(len(rows))
    axes.vlines(equals, at - 0.5, at + 0.5, label="equal strength", **_EQUALS)
    axes.set_xlabel(f"{wording.peoples(study.scripted)} win rate")
    return _finished(axes, f"Win rates, {_study_text.name(study)}")


def _differences(study: StudyResults) -> Plot:
    rows = []
    for entry in study.contrasts:
        found = {"raw": entry.raw, "adjusted": entry.main if entry.main.adjusted else None}
        if entry.outcome != "reward":
            found = {wording.people(study.scripted): entry.main}
        points = {kind: (each.difference, each.interval) for kind, each in found.items() if each}
        name = textwrap.fill(printable(_comparison_text.pair_name(entry, study)), _LONGEST_NAME)
        rows.append((name, points))
    axes = _dots(rows, _WIDE)
    axes.axvline(0, label="no difference", **_EQUALS)
    measure = wording.outcome(study.outcome)
    axes.set_xlabel(f"difference in {wording.peoples(study.scripted)} {measure}")
    return _finished(axes, f"Differences between bots, {_study_text.name(study)}")


def _habits(condition: Condition, habits: Habits) -> Plot:
    sides, rows = {wording.people(condition.summary.scripted): habits.people, "bot": habits.bot}, []
    for key, habit in habits_of(condition.group.rules).items():
        rates = {name: side[key] for name, side in sides.items()}
        points = {name: (r.rate, r.interval) for name, r in rates.items() if r.rate is not None}
        rows.append((textwrap.fill(habit.label, 15), points))
    axes = _rates(rows, _NARROW)
    axes.set_xlabel("how often")
    return _finished(axes, _condition_text.caption(condition, "Habits"))


def _running_win_rate(condition: Condition) -> Plot:
    """The estimates from the first games alone, for more and more of them."""
    axes, results = _axes(_NARROW, 3.3), condition.results
    assert results is not None
    sizes = np.unique(np.linspace(2, len(results), _POINTS).round().astype(int))
    for kind in ["raw"] if results.luck is None else ["raw", "adjusted"]:
        rates = [results[:size].estimate("share", kind == "adjusted") for size in sizes]
        means, margins = np.array([(rate.mean, min(rate.margin, 9)) for rate in rates]).T
        colour = _LOOKS[kind]["color"]
        axes.fill_between(sizes, means - margins, means + margins, color=colour, alpha=0.18, lw=0)
        axes.plot(sizes, means, label=kind, markevery=[-1], **_LOOKS[kind])
    axes.lines[0].set_linestyle("--")
    axes.axhline(1 / results.game.num_players, label="equal strength", **_EQUALS)
    games = "games" if results.finished.all() else "games, with abandoned ones as losses"
    whose = wording.peoples(condition.summary.scripted)
    axes.set(xlabel=games, ylabel=f"{whose} win rate", ylim=(-0.02, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finished(axes, _condition_text.caption(condition, "The win rate so far"))


def _by_game_number(condition: Condition) -> Plot:
    axes, rows = _axes(_NARROW, 3.3), condition.summary.by_game_number
    for kind, shift in (("raw", -0.08), ("adjusted", 0.08)):
        for row in rows:
            if score := row.scores.by_kind()[kind]:
                at = (row.first + row.last) / 2 + shift * rows[0].last
                if score.interval:
                    axes.plot([at, at], score.interval, color=_LOOKS[kind]["color"])
                axes.plot(at, score.mean_reward, linestyle="", label=kind, **_LOOKS[kind])
    axes.axhline(0, label="equal strength", **_EQUALS)
    whose = wording.peoples(condition.summary.scripted)
    axes.set(xlabel="game number against this bot", ylabel=f"{whose} mean reward")
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
    return _finished(axes, _condition_text.caption(condition, "Scores by game number"))


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[:16]}...{name[19 - _LONGEST_NAME :]}"


def _axes(width: float, height: float) -> Axes:
    axes = new_figure(width, height).add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _dots(rows: Sequence[_Row], width: float) -> Axes:
    """A dot and its interval for each series of each row."""
    axes = _axes(width, 1.3 + 0.5 * len(rows))
    for at, (_, points) in enumerate(rows):
        for place, (kind, (mean, interval)) in enumerate(points.items()):
            height = at + 0.3 * (place - (len(points) - 1) / 2)
            if interval:
                axes.plot(interval, [height] * 2, color=_LOOKS[kind]["color"])
            axes.plot(mean, height, linestyle="", label=kind, **_LOOKS[kind])
    axes.set_yticks(range(len(rows)), [name for name, _ in rows], parse_math=False)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="x", color="#e8e8e8")
    axes.set_axisbelow(True)
    return axes


def _rates(rows: Sequence[_Row], width: float) -> Axes:
    axes = _dots(rows, width)
    low, high = axes.dataLim.intervalx
    axes.set_xlim(min(low, 0) - 0.02, max(high, 1) + 0.02)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _finished(axes: Axes, title: str) -> Plot:
    figure, svg = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    lines = textwrap.fill(printable(title), int(11 * figure.get_figwidth()))
    figure.set_figheight(figure.get_figheight() + 0.16 * lines.count("\n"))
    figure.suptitle(lines, fontsize=10, parse_math=False)
    handles, labels = axes.get_legend_handles_labels()
    if series := dict(zip(labels, handles, strict=True)):
        figure.legend(series.values(), series, loc="outside lower right", ncols=3, frameon=False)
    # Text stays text, so the browser's fonts draw the letters that matplotlib's font lacks.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(title, svg.getvalue())

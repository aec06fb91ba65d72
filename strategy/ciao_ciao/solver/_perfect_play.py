"""Perfect two-player Ciao Ciao in numbers and as a figure, and a bot beside it.

Every rate is over the turns of games between two `nash` bots, so a state counts as often as such
games reach it.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ciaogiro._errors import OutOfReach

from ....envs._game import AnyGame, Json
from ....envs.ciao_ciao._game import CiaoCiao
from ....envs.ciao_ciao._rules import CLAIMS
from ....evaluation._figures import new_figure, to_png
from ....solvers._solver import Progress
from ....solvers._state_graph import Values
from ....solvers._state_index import ABSENT
from ._rates import PlayedTurns, rates
from ._two_players import ANNOUNCING, CiaoCiaoSolver, shared_solver

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHORTER, _LONGER = 7, 4  # How many other bridges are solved for comparison.
_MOST_LABELS = 11  # Rows of a heat map that still have room for their numbers.
_BLUFF, _CHALLENGE = "#c2571a", "#1f6fb2"


def describe(game: AnyGame, progress: Progress | None = None) -> Json:
    """The numbers of the figure. None stands for a situation that perfect play never reaches."""
    if game.name != CiaoCiao.name or game.num_players != 2:
        raise OutOfReach(f"perfect play is drawn for two-player ciao_ciao only, not for {game}")
    solver = shared_solver(game)
    return _self_play(solver) | {"by_planks": _other_bridges(solver, progress)}


def _self_play(solver: CiaoCiaoSolver) -> Json:
    graph, (nash, values) = solver.graph, solver.equilibrium
    visits, value = solver.equilibrium_visits.sum(axis=1), float(values[0, ANNOUNCING])
    is_tie = (graph.next == ABSENT) & (graph.payoff == 0)
    draw = float(visits @ (solver.outcomes(*nash) * is_tie).sum(axis=1))
    return {
        "planks": solver.game.settings.planks,
        "value": value,
        "win": [(1 - draw + value) / 2, (1 - draw - value) / 2],
        "draw": draw,
        **rates(solver.game, [PlayedTurns(graph.states, visits, nash)]),
    }


def _other_bridges(solver: CiaoCiaoSolver, progress: Progress | None) -> list[Json]:
    settings, rows = solver.game.settings, []
    lengths = np.arange(max(settings.planks - _SHORTER, 1), settings.planks + _LONGER + 1)
    work = np.cumsum((lengths + 1) ** 2)
    for planks, done in zip(lengths.tolist(), work / work[-1], strict=True):
        game = CiaoCiao(2, settings.model_copy(update={"planks": planks}))
        try:
            other = solver if game == solver.game else CiaoCiaoSolver(game)
        except OutOfReach:
            break
        rows.append({key: found for key, found in _self_play(other).items() if "_by_" not in key})
        if progress:
            progress(done)
    return rows


def draw(game: AnyGame, play: Json) -> bytes:
    """What `describe` found, as a PNG."""
    figure = new_figure(13, 8.2)
    settings = ", ".join(f"{key} = {value}" for key, value in game.all_settings().items())
    figure.suptitle(f"Perfect play in two-player {game.title}\n{settings}")
    (bluffs, faces, first_move), (challenges, claims, bridges) = figure.subplots(2, 3)
    _draw_rates((bluffs, challenges, faces, claims), play)
    _draw_bridges(first_move, bridges, play)
    return to_png(figure)


def draw_beside(plays: Json) -> bytes:
    """A column of panels for each player's `rates`, under its name, as a PNG."""
    figure = new_figure(4.6 * len(plays), 14)
    columns = figure.subfigures(1, len(plays), squeeze=False)[0]
    for column, (name, play) in zip(columns, plays.items(), strict=True):
        column.suptitle(name, fontweight="bold", parse_math=False)
        _draw_rates(column.subplots(4, height_ratios=[4, 4, 3, 3]), play)
    return to_png(figure)


def _draw_rates(panels: "Iterable[Axes]", play: Json) -> None:
    bluffs, challenges, faces, claims = panels
    planks = {"xlabel": "the other's plank", "ylabel": "the announcer's plank"}
    _percentages(bluffs, play["bluff_by_position"], "Oranges")
    bluffs.set(title="Claims that are bluffs (%)", **planks)
    _percentages(challenges, play["challenge_by_position"], "Blues")
    challenges.set(title="Claims that are challenged (%)", **planks)
    numbers = [str(claim + 1) for claim in range(CLAIMS)]
    _percentages(faces, play["claim_by_face"], "Oranges")
    faces.set(title="What is announced on each face (%)", xlabel="claim", ylabel="die")
    faces.set_xticks(range(CLAIMS), numbers)
    faces.set_yticks(range(CLAIMS + 1), ["cross", *numbers])
    _draw_claims(claims, numbers, play)


def _percentages(axes: "Axes", shown: list[list[float | None]], colours: str) -> None:
    shares = 100 * np.array(shown, np.float64)
    image = axes.imshow(shares, cmap=colours, vmin=0, vmax=100, origin="lower", aspect="auto")
    if len(shares) > _MOST_LABELS:
        axes.figure.colorbar(image, ax=axes)
        axes.locator_params(integer=True)
        return
    axes.set(xticks=range(shares.shape[1]), yticks=range(len(shares)))
    for row, column in np.argwhere(~np.isnan(shares)):
        share = shares[row, column]
        colour = "white" if share > 60 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)


def _draw_claims(axes: "Axes", numbers: list[str], play: Json) -> None:
    for key, label, colour, shift in (
        ("bluff_by_claim", "bluffs", _BLUFF, -0.2),
        ("challenge_by_claim", "challenged", _CHALLENGE, 0.2),
    ):
        shares = 100 * np.array(play[key], np.float64)
        bars = axes.bar(np.arange(CLAIMS) + shift, shares, 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="%.0f")
    axes.set_xticks(range(CLAIMS), numbers)
    axes.set(title="Bluffs and challenges by claim (%)", xlabel="claim", ylim=(0, 108))
    axes.legend(frameon=False)


def _draw_bridges(first_move: "Axes", bridges: "Axes", play: Json) -> None:
    def column(key: str) -> Values:
        return np.array([row[key] for row in play["by_planks"]])

    first_move.plot(column("planks"), column("value"), "o-", color="black")
    first_move.axhline(0, color="grey", linewidth=0.8)
    first_move.set(title=f"The first move is worth {play['value']:+.4f}", ylabel="seat 0's value")
    bridges.plot(column("planks"), 100 * column("bluff"), "o-", color=_BLUFF, label="bluffs")
    bridges.plot(
        column("planks"), 100 * column("challenge"), "o-", color=_CHALLENGE, label="challenged"
    )
    bridges.set(title="Bluffs and challenges by bridge (%)", ylim=(0, 100))
    bridges.legend(frameon=False)
    for axes in (first_move, bridges):
        axes.axvline(play["planks"], color="grey", linestyle=":")
        axes.set(xlabel="planks", xticks=column("planks"))

"""What perfect two-player Ciao Ciao looks like, in numbers and as a figure.

Every rate is over the turns of games between two `nash` bots, so a state counts as often as such
games reach it.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach

from ....envs._game import AnyGame, Json
from ....envs.ciao_ciao._game import CiaoCiao
from ....envs.ciao_ciao._rules import CLAIMS, POSITION
from ....evaluation._figures import new_figure, to_png
from ....solvers._solver import Progress
from ....solvers._state_graph import Values
from ....solvers._state_index import ABSENT
from ._turn import FACE_PROBABILITIES
from ._two_players import ANNOUNCING, CiaoCiaoSolver, shared_solver

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHORTER, _LONGER = 7, 4  # How many other bridges are solved for comparison.
_MOST_LABELS = 11  # Rows of a heat map that still have room for their numbers.
_BLUFF, _CHALLENGE = "#c2571a", "#1f6fb2"


class _SelfPlay(NamedTuple):
    """How often each thing happens in one game, on average."""

    announced: Values  # [state, face, claim]
    bluffs: Values  # [state, claim]
    challenges: Values  # [state, claim]
    draw: float

    @property
    def claims(self) -> Values:
        return self.announced.sum(axis=1)


def describe(game: AnyGame, progress: Progress | None = None) -> Json:
    """The numbers of the figure. None stands for a situation that perfect play never reaches."""
    if game.name != CiaoCiao.name or game.num_players != 2:
        raise OutOfReach(f"perfect play is drawn for two-player ciao_ciao only, not for {game}")
    solver = shared_solver(game)
    play, size = _self_play(solver), game.settings.planks + 1
    cells = solver.graph.states[:, POSITION] * size + solver.graph.states[:, POSITION + 1]
    turns, bluffs, challenges = (
        np.bincount(cells, counts.sum(axis=1), size**2).reshape(size, size)
        for counts in (play.claims, play.bluffs, play.challenges)
    )
    announced, claims = play.announced.sum(axis=0), play.claims.sum(axis=0)
    return _summary(solver, play) | {
        "bluff_by_position": _rates(bluffs, turns),
        "challenge_by_position": _rates(challenges, turns),
        "claim_by_face": _rates(announced, announced.sum(axis=1, keepdims=True)),
        "bluff_by_claim": _rates(play.bluffs.sum(axis=0), claims),
        "challenge_by_claim": _rates(play.challenges.sum(axis=0), claims),
        "by_planks": _other_bridges(solver, progress),
    }


def _self_play(solver: CiaoCiaoSolver) -> _SelfPlay:
    graph, (announce, challenge) = solver.graph, solver.equilibrium[0]
    announced, doubt = announce * np.array(FACE_PROBABILITIES)[:, None], challenge[:, 1]
    truth = announced[:, 1:].diagonal(axis1=1, axis2=2)
    bluff = announced.sum(axis=1) - truth
    outcomes = np.stack([(bluff + truth) * (1 - doubt), bluff * doubt, truth * doubt], axis=-1)
    outcomes, goes_on = outcomes.reshape(graph.next.shape), graph.next != ABSENT
    visits, arriving = np.zeros((2, len(graph)))
    arriving[0] = 1
    while len(at := np.flatnonzero(arriving)):  # A turn at a time. No state comes round again.
        visits += arriving
        flow = arriving[at, None] * outcomes[at]
        arriving = np.bincount(graph.next[at][goes_on[at]], flow[goes_on[at]], len(graph))
    draw = visits @ (outcomes * (~goes_on & (graph.payoff == 0))).sum(axis=1)
    bluffs, challenges = visits[:, None] * bluff, visits[:, None] * (bluff + truth) * doubt
    return _SelfPlay(visits[:, None, None] * announced, bluffs, challenges, float(draw))


def _summary(solver: CiaoCiaoSolver, play: _SelfPlay) -> Json:
    value, turns = float(solver.equilibrium[1][0, ANNOUNCING]), float(play.announced.sum())
    return {
        "planks": solver.game.settings.planks,
        "value": value,
        "win": [(1 - play.draw + value) / 2, (1 - play.draw - value) / 2],
        "draw": play.draw,
        "turns": turns,
        "bluff": float(play.bluffs.sum() / turns),
        "challenge": float(play.challenges.sum() / turns),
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
        rows.append(_summary(other, _self_play(other)))
        if progress:
            progress(done)
    return rows


def _rates(counts: NDArray[Any], totals: NDArray[Any]) -> list[Any]:
    rates: NDArray[Any] = (counts / np.where(totals > 0, totals, 1)).clip(0, 1).astype(object)
    rates[np.broadcast_to(totals <= 0, rates.shape)] = None
    return rates.tolist()


def draw(game: AnyGame, play: Json) -> bytes:
    """What `describe` found, as a PNG."""
    figure = new_figure(13, 8.2)
    settings = ", ".join(f"{key} = {value}" for key, value in game.plain_settings().items())
    figure.suptitle(f"Perfect play in two-player {game.title}\n{settings}")
    (bluffs, faces, first_move), (challenges, claims, bridges) = figure.subplots(2, 3)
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
    _draw_bridges(first_move, bridges, play)
    return to_png(figure)


def _percentages(axes: "Axes", rates: list[list[float | None]], colours: str) -> None:
    shares = 100 * np.array(rates, np.float64)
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


def _draw_bridges(first_move: "Axes", rates: "Axes", play: Json) -> None:
    def column(key: str) -> Values:
        return np.array([row[key] for row in play["by_planks"]])

    first_move.plot(column("planks"), column("value"), "o-", color="black")
    first_move.axhline(0, color="grey", linewidth=0.8)
    first_move.set(title=f"The first move is worth {play['value']:+.4f}", ylabel="seat 0's value")
    rates.plot(column("planks"), 100 * column("bluff"), "o-", color=_BLUFF, label="bluffs")
    rates.plot(
        column("planks"), 100 * column("challenge"), "o-", color=_CHALLENGE, label="challenged"
    )
    rates.set(title="Bluffs and challenges by bridge (%)", ylim=(0, 100))
    rates.legend(frameon=False)
    for axes in (first_move, rates):
        axes.axvline(play["planks"], color="grey", linestyle=":")
        axes.set(xlabel="planks", xticks=column("planks"))

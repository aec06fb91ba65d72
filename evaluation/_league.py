"""Every bot against every other, and ratings that summarise the results."""

import math
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from threading import Event

import numpy as np

from ciaogiro._errors import whole_number
from ciaogiro._table import Table
from ciaogiro._text import printable
from ciaogiro._threads import in_threads, on_all_cores

from ..bots.language._bot import expect_games, invalid_share, legal_probability
from ..solvers._solver import Progress
from ._by_seat import Player, bots_by_seat
from ._figures import new_figure, to_png
from ._match import MatchResult, match_estimator, play_match
from .aivat._control_variates import Adjusted

MAX_BOTS = 64
CAPTION = "Mean reward of each row against each column, with 95% intervals"
_LONGEST_LABEL = 24
_ELO = 400 / math.log(10)


@dataclass(frozen=True, kw_only=True)
class League:
    """A cross-table and its ratings.

    Attributes:
        table: How the row's bot did against copies of the column's. None on the diagonal.
        ratings: On the Elo scale, with a mean of 0.
        rating_intervals: Their 95% intervals, if one number for each bot explains the table.
    """

    bots: list[str]
    table: list[list[MatchResult | None]]
    ratings: list[float]
    rating_intervals: list[tuple[float, float]]

    def _repr_html_(self) -> str:
        return cross_table(self).as_html()


def cross_table(league: League) -> Table:
    """For each bot, its name, its rating and its matches."""
    rows = [
        [name, f"{rating:+.0f} ± {high - rating:.0f}", *map(with_margin, row)]
        for name, rating, (_, high), row in zip(
            league.bots, league.ratings, league.rating_intervals, league.table, strict=True
        )
    ]
    return Table(CAPTION, ["bot", "rating", *league.bots], rows)


def with_margin(score: MatchResult | Adjusted | None) -> str:
    return (
        f"{score.mean_reward:+.3f} ± {score.interval[1] - score.mean_reward:.3f}" if score else ""
    )


@on_all_cores()
def play_league(
    bots: Sequence[Player],
    games: int,
    seed: int | None,
    progress: Progress | None = None,
    series: int = 1,
    names: Sequence[str] | None = None,
    adjust: bool = False,
) -> League:
    whole_number("the number of bots in a league", len(bots), 2, MAX_BOTS)
    players = bots[0].game.num_players
    rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
    pairs = [(a, b) for a, b in permutations(range(len(bots)), 2) if players > 2 or a < b]
    table: list[list[MatchResult | None]] = [[None] * len(bots) for _ in bots]
    results = []
    for player in bots:
        expect_games(bots_by_seat(player), games * (len(bots) - 1))
    seeds, stopped = {pair: int(rng.integers(2**63)) for pair in pairs}, Event()
    if adjust:
        match_estimator(bots[0].game)  # Once, before the threads share it.

    def heed_stop(share: float) -> None:
        if stopped.is_set():
            raise CancelledError

    def play(pair: tuple[int, int]) -> MatchResult:
        bot, rival = bots[pair[0]], bots[pair[1]]
        return play_match(bot, rival, games, seeds[pair], heed_stop, series, adjust)

    is_safe = all(bot.thread_safe for player in bots for bot in bots_by_seat(player))
    try:
        for (a, b), result in zip(pairs, in_threads(play, pairs, is_safe), strict=True):
            results.append(result)
            table[a][b] = result
            if players == 2:
                table[b][a] = _from_the_other_side(result, bots[b])
            if progress:
                progress(len(results) / len(pairs))
    finally:
        stopped.set()  # After an error or Ctrl-C, the matches under way end at their next move.
    ratings, margins = _rate(len(bots), players, pairs, results)
    return League(
        bots=list(names or (bot.name for bot in bots)),
        table=table,
        ratings=ratings,
        rating_intervals=[(r - m, r + m) for r, m in zip(ratings, margins, strict=True)],
    )


def _from_the_other_side(result: MatchResult, bot: Player) -> MatchResult:
    return replace(
        result,
        mean_reward=-result.mean_reward,
        interval=(-result.interval[1], -result.interval[0]),
        win_rate=1 - result.win_rate - result.called_off,
        by_seat=(-result.by_seat[1], -result.by_seat[0]),
        invalid=invalid_share(bots_by_seat(bot)),
        legal_probability=legal_probability(bots_by_seat(bot)),
        _rewards=0 - result.rewards,
        _adjusted=partial(_adjusted_for_the_other_side, result),
    )


def _adjusted_for_the_other_side(result: MatchResult) -> Adjusted | None:
    if (own := result.adjusted) is None:
        return None
    return Adjusted(mean_reward=-own.mean_reward, interval=(-own.interval[1], -own.interval[0]))


def _independent_games(result: MatchResult) -> float:
    """How many unrelated games would tell as much: from one for each series to all of them."""
    if result.series == 1:
        return result.games
    rewards = np.reshape(result.rewards, (-1, result.series))
    between = rewards.mean(axis=1).var()
    return len(rewards) * (np.clip(rewards.var() / between, 1, result.series) if between else 1)


def _rate(
    count: int, players: int, pairs: list[tuple[int, int]], results: list[MatchResult]
) -> tuple[list[float], list[float]]:
    """Fit Bradley-Terry strengths by Newton's method: a seat wins in proportion to exp(strength).

    Each match gets one more game, shared by all, so that a clean sweep has a finite rating. A
    game that was called off counts as shared too.
    """
    design = np.array([np.eye(count)[a] - np.eye(count)[b] for a, b in pairs])
    played = np.array([_independent_games(result) for result in results])
    games = played + 1
    wins = played * [r.win_rate + r.called_off / players for r in results] + 1 / players
    strengths, covariance = np.zeros(count), np.eye(count)
    for _ in range(100):
        expected = np.exp(-np.logaddexp(0, math.log(players - 1) - design @ strengths))
        covariance = np.linalg.pinv(design.T * (games * expected * (1 - expected)) @ design, 1e-12)
        strengths += np.clip(covariance @ design.T @ (wins - games * expected), -1, 1)
    strengths -= strengths.mean()
    # A language model reuses its replies in all its matches, so their errors add up.
    reused = np.abs(covariance @ design.T * played) @ [vars(r)["_draws_margin"] for r in results]
    margins = np.hypot(1.96 * np.diag(covariance) ** 0.5, reused)
    return (_ELO * strengths).tolist(), (_ELO * margins).tolist()


def heat_map(league: League) -> bytes:
    """The cross-table as a PNG."""
    means = np.array([[r.mean_reward if r else np.nan for r in row] for row in league.table])
    count, reach = len(means), max(np.nanmax(np.abs(means)), 0.01)
    figure = new_figure(3.5 + count, 1.8 + 0.7 * count)
    axes = figure.subplots()
    image = axes.imshow(means, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    for a, row in enumerate(league.table):
        for b, result in enumerate(row):
            if result:
                text = f"{result.mean_reward:+.3f}\n±{result.interval[1] - result.mean_reward:.3f}"
                colour = "white" if abs(result.mean_reward) > 0.6 * reach else "black"
                axes.text(b, a, text, ha="center", va="center", color=colour)
    names = [_label(name) for name in league.bots]
    rated = [f"{name} ({r:+.0f})" for name, r in zip(names, league.ratings, strict=True)]
    axes.set_yticks(range(count), rated, parse_math=False)
    axes.set_xticks(range(count), names, rotation=20, ha="right", parse_math=False)
    axes.set(xlabel="against", ylabel="bot (rating)")
    figure.colorbar(image, label="mean reward, with 95% margin")
    return to_png(figure)


def _label(name: str) -> str:
    """A long path would squeeze the map out of the picture."""
    name = printable(name).removesuffix(".safetensors").removesuffix("/bot")
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]

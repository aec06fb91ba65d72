"""Matches between bots on the batch environment."""

import math
import pickle
import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import InputError, whole_number
from ciaogiro._table import Table
from ciaogiro._threads import on_all_cores

from ..bots._agent import arrays_of
from ..bots._bot import Bot
from ..bots._seating import Seating
from ..bots.language._bot import expect_games, invalid_share, legal_probability, models_among
from ..envs._batch import BatchEnv
from ..envs._game import AnyGame
from ..solvers._solver import Progress
from ._by_seat import Player, bots_by_seat
from ._frozen_draws import FrozenDraws
from .aivat._control_variates import Adjusted, adjusted
from .aivat._estimator import AnyEstimator, estimator_for
from .records._moves import Moves
from .records._recorder import Recorder
from .statistics._quantiles import t_quantile

MAX_GAMES = 10_000_000
MAX_SERIES = 10_000
_ENVS_AT_ONCE = 4096
_MEMORY_BYTES = 2**28  # For all that the agents remember. A step makes a few copies of it.

Samples = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """How a bot did, with every seat weighted equally.

    Attributes:
        interval: The 95% interval of `mean_reward`. It includes the noise of the replies that a
            sampled language model reuses, which more games do not lessen and more `samples` do.
        win_rate: Its mean share of the win. Equals get (1 - `called_off`) / players.
        by_seat: Its mean reward in each seat.
        called_off: The share of games that reached `max_turns`, and that nobody won.
        series: The games in each series. The interval counts series, as their games are related.
        invalid: For a language model, the share of its answers that were invalid.
        legal_probability: For `hf:`, how much of its probability fell on legal answers.
    """

    games: int
    mean_reward: float
    interval: tuple[float, float]
    win_rate: float
    by_seat: tuple[float, ...]
    called_off: float
    series: int = 1
    invalid: float | None = None
    legal_probability: float | None = None
    # No field, so that `asdict` stays small and can be written as JSON.
    _rewards: InitVar[ArrayLike] = ()
    _adjusted: InitVar[Adjusted | Callable[[], Adjusted | None] | None] = None
    _draws_margin: InitVar[float] = 0.0  # What reused replies add to the margin of `win_rate`.

    def __post_init__(self, _rewards: ArrayLike, _adjusted: object, _draws_margin: float) -> None:
        vars(self).update(_rewards=_rewards, _adjusted=_adjusted, _draws_margin=_draws_margin)

    def __getstate__(self) -> dict[str, Any]:
        """Where the bots cannot be pickled, the adjusted score is worked out now and kept."""
        try:
            pickle.dumps(vars(self).get("_adjusted"))
        except Exception:
            return vars(self) | {"_adjusted": self.adjusted}
        return vars(self)

    @property
    def adjusted(self) -> Adjusted | None:
        """The `mean_reward` and `interval` with the luck of all dice and draws taken out.

        The first look plays the same games again and values each turn, which takes longer than the
        match did. It is None where the game has no values for these settings, or where a bot does
        not play those games again because it has changed.
        """
        if callable(later := vars(self).get("_adjusted")):
            vars(self)["_adjusted"] = later()
        return vars(self).get("_adjusted")

    @property
    def rewards(self) -> Samples:
        """Each game's reward, one series after another."""
        return np.array(vars(self).get("_rewards", ()), np.float64)

    def _repr_html_(self) -> str:
        low, high = self.interval
        rows = [
            (
                "Mean reward (95% interval)",
                f"{self.mean_reward:+.3f} ({low:+.3f} to {high:+.3f})",
            ),
            ("Win rate", f"{self.win_rate:.1%}"),
            *((f"In seat {seat}", f"{mean:+.3f}") for seat, mean in enumerate(self.by_seat)),
        ]
        if self.called_off:
            rows.append(("Called off", f"{self.called_off:.1%}"))
        if self.invalid is not None:
            rows.append(("Invalid answers", f"{self.invalid:.1%}"))
        return Table(f"A match of {self.games:,} games", ("Measure", "Result"), rows).as_html()


def check_length(games: int, series: int, arrangements: int) -> tuple[int, int]:
    """How many series make up at least `games` games, and their length."""
    series = whole_number("series", series, 1, MAX_SERIES)
    games = whole_number("games", games, arrangements if series == 1 else 1, MAX_GAMES)
    if (count := -(-games // series)) < arrangements:
        raise InputError(
            f"games must be {arrangements * series} or more, not {games}: each of the "
            f"{arrangements} ways to seat the players needs a series of {series}"
        )
    return count, series


def envs_at_once(bots: Sequence[Bot], most: int) -> int:
    """Fewer than `most` where agents remember so much that the machine might run out of memory."""
    each = sum(array.nbytes for bot in bots for array in arrays_of(bot.initial_state(1)))
    return min(max(_MEMORY_BYTES // max(each * bots[0].game.num_players, 1), 1), most)


@on_all_cores()
def play_match(
    bot: Player,
    against: Player | Sequence[Player],
    games: int,
    seed: int | None,
    progress: Progress | None = None,
    series: int = 1,
    adjust: bool = False,
) -> MatchResult:
    """`bot` takes each seat in turn. Copies of one rival take the others, or several do.

    With `adjust`, the luck is measured as the games are played, and not only when it is asked for.
    """
    game, rivals = bot.game, [against] if isinstance(against, Player) else list(against)
    arrangements = _arrangements(game.num_players, len(rivals))
    count, series = check_length(games, series, len(arrangements))
    expect_games(_seats_of([bot, *rivals])[0], games)
    seed = secrets.randbits(63) if seed is None else whole_number("seed", seed, 0)
    rng, lucks = np.random.default_rng(seed), []
    estimator = match_estimator(game) if adjust else None
    which = np.arange(count) % len(arrangements)
    outcomes = np.empty((3, count, series))
    at_once = envs_at_once(_seats_of([bot, *rivals])[0], _ENVS_AT_ONCE)
    draws, seating = FrozenDraws(), Recorder if estimator else Seating
    if models_among(_seats_of([bot, *rivals])[0]):
        seating = draws.recorder
    for first in range(0, count, at_once):
        some = slice(first, first + at_once)
        seated = arrangements[which[some]]
        report = partial(_report, progress, first / count, len(seated) / count)
        games_played = _one_series_each(
            [bot, *rivals], seated, series, rng, seating, estimator, report
        )
        luck = 0.0
        for number, (played, moves) in enumerate(games_played):
            outcomes[:, some, number] = played
            if estimator and moves:
                luck = luck + estimator.luck(moves) / series
        lucks.append(luck)
    rewards, by_series = outcomes[0], outcomes.mean(axis=2)
    mean, share, called_off = (float(_means(which, each).mean()) for each in by_series)
    seats = (which[:, None] - np.arange(series)) % game.num_players
    extremes = np.array(game.win_bounds) * game.reward_scale
    of_reward, of_share = (
        draws.margin(each - _means(which, each)[which], spread, series)
        for each, spread in zip(by_series, (np.ptp(extremes), 1.0), strict=False)
    )
    margin = math.hypot(_margin(by_series[0], extremes), of_reward)
    without_luck = None
    if estimator:
        without_luck = adjusted(game, by_series[0], np.vstack(lucks), which, of_reward)
    for rival in rivals:
        invalid_share(bots_by_seat(rival))  # It raises if most answers were invalid.
    again = partial(_adjusted_later, bot, rivals, games, seed, series, mean)
    return MatchResult(
        games=rewards.size,
        mean_reward=mean,
        interval=(mean - margin, mean + margin),
        win_rate=share,
        by_seat=tuple(_means(seats.ravel(), rewards.ravel()).tolist()),
        called_off=called_off,
        series=series,
        invalid=invalid_share(bots_by_seat(bot)),
        legal_probability=legal_probability(bots_by_seat(bot)),
        _rewards=rewards.ravel().copy(),
        _adjusted=without_luck if adjust else again,
        _draws_margin=of_share,
    )


def _report(progress: Progress | None, before: float, size: float, share: float) -> None:
    if progress:
        progress(before + size * share)


def self_play(player: Player, games: int) -> Moves:
    """The moves of so many games in which the player has every seat. The seed is fixed."""
    seated, rng = np.zeros((games, player.game.num_players), np.intp), np.random.default_rng(0)
    [(_, moves)] = _one_series_each([player], seated, 1, rng, Recorder)
    assert moves
    return moves


def match_estimator(game: AnyGame) -> AnyEstimator | None:
    estimator = estimator_for(game, False, None)
    return None if isinstance(estimator, str) else estimator


def _adjusted_later(
    bot: Player, rivals: list[Player], games: int, seed: int, series: int, mean: float
) -> Adjusted | None:
    if not match_estimator(bot.game):
        return None
    again = play_match(bot, rivals, games, seed, series=series, adjust=True)
    if again.mean_reward == mean:
        return again.adjusted
    warnings.warn(
        f"the match of {bot.name} has no adjusted figure, because a bot has changed since or "
        "draws random numbers of its own. Read `adjusted` before you train the bot further.",
        stacklevel=3,
    )
    return None


def _arrangements(players: int, rivals: int) -> NDArray[np.intp]:
    """[arrangement, seat]: 0 for the bot, which has seat n % players in arrangement n."""
    if rivals not in (1, players - 1):
        choice = "one bot" if players == 2 else f"one bot for all other seats, or {players - 1}"
        raise InputError(f"a table of {players} takes {choice} to play against, not {rivals}")
    orders = [(1,) * (players - 1)] if rivals == 1 else permutations(range(1, players))
    return np.array([np.roll((0, *order), seat) for order in orders for seat in range(players)])


def _means(groups: NDArray[np.intp], values: Samples) -> Samples:
    return np.bincount(groups, values) / np.bincount(groups)


def _margin(rewards: Samples, extremes: Samples) -> float:
    """Half of Student's interval.

    The variance includes one extra win and one extra loss, so that winning all of a few games
    does not give an interval of zero width.
    """
    spread = np.concatenate([rewards, extremes]).std(ddof=1)
    return float(t_quantile(len(rewards) - 1) * spread / len(rewards) ** 0.5)


def _seats_of(players: Sequence[Player]) -> tuple[list[Bot], NDArray[np.intp]]:
    """All their bots, and which of those each [player, seat] is."""
    bots, numbers = list[Bot](), []
    for player in players:
        own = list(dict.fromkeys(bots_by_seat(player)))
        numbers.append([len(bots) + own.index(bot) for bot in bots_by_seat(player)])
        bots += own
    return bots, np.array(numbers)


def _one_series_each(
    players: list[Player],
    seated: NDArray[np.intp],
    series: int,
    rng: np.random.Generator,
    new_seating: Callable[[AnyGame, Sequence[Bot], int], Seating],
    estimator: AnyEstimator | None = None,
    progress: Progress = lambda share: None,
) -> Iterator[tuple[Samples, Moves | None]]:
    """Game by game: each series' reward and share for `players[0]`, and if it was called off.

    Every environment plays each game out. Taking the first games to end would favour short ones.
    With a `Recorder`, its moves come too.
    """
    game, envs, (bots, numbers) = players[0].game, np.arange(len(seated)), _seats_of(players)
    all_seats = np.arange(game.num_players)
    if estimator:
        stand_ins = {bot: estimator.stand_in(bot) for bot in bots}
        bots = [stand_ins[bot] for bot in bots]
    seating = new_seating(game, bots, len(envs))
    dice = int(rng.integers(2**63))
    batch = BatchEnv(
        game, len(envs), dice, copy=False, history=seating.history, series=series, brief=True
    )
    if isinstance(seating, Recorder):
        seating.follow(batch)
    # Every bot that will play in the series begins it, in the seat that its player has now.
    for later in range(min(series, game.num_players) if len(bots) > len(players) else 1):
        seating.begin_series(envs, numbers[seated, all_seats - later], rng)
    step = batch.reset()
    finished = 0
    for _ in range(series):
        seating.seated[:] = numbers[seated, all_seats]
        seats, outcomes = seated.argmin(axis=1), np.zeros((3, len(envs)))
        moves = seating.play(batch, step, np.ones(len(envs), np.bool_), rng)
        for step in moves:
            ended = envs[step.terminated | step.truncated]
            own, winners = (ended, seats[ended]), step.winners[ended].sum(axis=1)
            shares = step.winners[own] / np.maximum(winners, 1)
            outcomes[:, ended] = step.rewards[own], shares, step.truncated[ended]
            finished += len(ended)
            progress(finished / series / len(envs))
        shares = outcomes[1] + outcomes[2] / game.num_players
        recorded = Moves.recorded(seating, seats, shares) if isinstance(seating, Recorder) else None
        yield outcomes, recorded
        seating.next_game(envs)
        seated = np.roll(seated, -1, axis=1)

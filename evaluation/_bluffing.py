"""How well a player bluffs, also where only its draws can be seen, as a hosted model's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import OutOfReach
from ciaogiro._files import StrPath

from ..bots import load_bot
from ..bots._bot import Bot, FunctionBot, Probabilities
from ..bots._loading import BotSource
from ..bots.language._bot import TextBot, invalid_share, legal_probability
from ..envs._game import AnyGame
from ..envs._parts import part
from ..solvers._decisions import Decisions
from ._determinism import NoFixedStrategy
from ._exploitability import exact_exploitability

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Bluffing:
    """A player's scores. Its moves are weighted by how often perfect play meets each decision.

    Attributes:
        exploitability: Exact. It is None for a player who is only sampled.
        bracket: For such a player, a range that holds its exploitability with 95% confidence or
            more. It runs from the bottom of the first of `intervals` to the top of the second.
        estimates: A figure that is on average below its exploitability, and one that is on average
            above. The truth is often not between them.
        intervals: The 95% interval of each of those two.
        voluntary_lies: How often it lies when it could tell the truth.
        nash_voluntary_lies: The same for the equilibrium.
        mean_regret: What one of its moves loses against perfect play, on average.
        invalid: For a language model, the share of its answers that were invalid.
        legal_probability: For `hf:`, how much of its probability fell on legal answers.
    """

    exploitability: float | None
    bracket: Interval | None
    estimates: Interval | None = None
    intervals: tuple[Interval, Interval] | None
    voluntary_lies: float
    nash_voluntary_lies: float
    mean_regret: float
    invalid: float | None
    legal_probability: float | None = None


def bluffing(
    bot: BotSource,
    *,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    **settings: Any,
) -> Bluffing:
    """Score a language model, or any bot without memory, at every decision of two-player Ciao Ciao.

    Args:
        bot: Anything that `load_bot` takes.
        game: With `num_players`, `rules` and `settings`, as for `load_bot`.

    Example:
        bluffing("heuristic", planks=4, pawns=2, pawns_to_win=1).voluntary_lies
    """
    player = load_bot(bot, game, num_players, rules, **settings)
    if not player.is_plain:
        raise NoFixedStrategy(player, "is an agent, whose play depends on earlier turns")
    perfect: Decisions = part(player.game, "decisions")(player.game, None, None)
    asked = perfect.observation, perfect.action_mask
    bracket = estimates = intervals = None
    if isinstance(player, TextBot):
        too_few = OutOfReach(
            f"{player.name} is only sampled, and its scores need samples=2 or more"
        )
        player.ask_everything(too_few if player.samples < 2 else None)
        if player.is_sampled:
            estimates, intervals = _estimates(player.game, perfect, player.draws(*asked))
            bracket = intervals[0][0], intervals[1][1]
    play, lies = player.probabilities(*asked), perfect.voluntary_lies
    could_lie = perfect.reach * lies.any(axis=1)
    values = perfect.action_values
    best = np.where(perfect.action_mask, values, -np.inf).max(axis=1)
    return Bluffing(
        exploitability=None if bracket else exact_exploitability(player),
        bracket=bracket,
        estimates=estimates,
        intervals=intervals,
        voluntary_lies=float(np.average((play * lies).sum(axis=1), weights=could_lie)),
        nash_voluntary_lies=float(np.average((perfect.nash * lies).sum(axis=1), weights=could_lie)),
        mean_regret=float(np.average(best - (play * values).sum(axis=1), weights=perfect.reach)),
        invalid=invalid_share([player]),
        legal_probability=legal_probability([player]),
    )


def _estimates(
    game: AnyGame, perfect: Decisions, draws: Probabilities
) -> tuple[Interval, tuple[Interval, Interval]]:
    """From [decision, draw, action].

    The best response to all the draws also exploits their noise, and so wins too much. The best
    response to half of them is one opponent among others to the second half, and wins too little.
    """
    row_of = {row.tobytes(): number for number, row in enumerate(perfect.observation)}

    def playing(some: Probabilities) -> Bot:
        mean = some.mean(axis=1)
        return FunctionBot(game, "draws", lambda seen, _: mean[[row_of[r.tobytes()] for r in seen]])

    def gain(studied: Probabilities, met: Probabilities) -> NDArray[np.float64]:
        """What the response to one set of draws wins from another, and its standard error."""
        response = part(game, "best_response")(playing(studied))
        played: Decisions = part(game, "decisions")(game, playing(met), response)
        # The value is linear in each decision's play, with half its reach times the action values
        # as the slope. Draws at different decisions are independent.
        spread = np.einsum("nda,na->nd", draws, played.action_values).var(axis=1, ddof=1)
        return np.array([-played.value, np.sqrt((played.reach / 2) ** 2 @ spread / met.shape[1])])

    first, second = draws[:, ::2], draws[:, 1::2]
    # The mean of the two errors bounds the error of the mean, however the two are related.
    ends = [((gain(first, second) + gain(second, first)) / 2).tolist(), gain(draws, draws).tolist()]
    low, high = ((value - 1.96 * error, value + 1.96 * error) for value, error in ends)
    return (ends[0][0], ends[1][0]), (low, high)

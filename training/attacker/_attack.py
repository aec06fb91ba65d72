"""A lower bound on exploitability, where no exact figure can be found."""

from dataclasses import dataclass

from ...bots._bot import Bot
from ...bots.language._bot import with_fresh_draws
from ...evaluation._match import MatchResult, Progress, check_length, play_match

_TRAINING_SHARE = 0.8  # Of the progress bar.


@dataclass(frozen=True, kw_only=True)
class Attack:
    """What a trained attacker won from a table of copies of a bot.

    Attributes:
        match: Played after training, on fresh dice. Its `mean_reward` estimates a lower bound on
            the bot's exploitability: a better attacker might win more. Its `adjusted` is the same
            with the luck taken out, and far more exact.
        steps: The steps of training that it took.
    """

    attacker: Bot
    match: MatchResult
    steps: int

    @property
    def lower_bound(self) -> float:
        """The estimated lower bound on the bot's exploitability, which is `match.mean_reward`."""
        return self.match.mean_reward


def train_attack(
    bot: Bot,
    minutes: float,
    games: int,
    seed: int,
    progress: Progress | None = None,
    steps: int | None = None,
    series: int = 1,
    adjust: bool = False,
) -> Attack:
    from ._responses import train_attacker  # It needs torch, which a JAX learner does not.

    check_length(games, series, bot.game.num_players)
    report = progress or (lambda share: None)
    attacker, taken = train_attacker(
        bot, minutes, steps, seed, series, lambda share: report(_TRAINING_SHARE * share)
    )
    result = play_match(
        attacker,
        with_fresh_draws(bot),
        games,
        seed,
        lambda share: report(_TRAINING_SHARE + (1 - _TRAINING_SHARE) * share),
        series,
        adjust,
    )
    return Attack(attacker=attacker, match=result, steps=taken)

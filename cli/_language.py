"""What the commands add to their results when a language model plays."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from ciaogiro._errors import OutOfReach

from ..bots.language._bot import TextBot, models_among
from ..envs._parts import has_part
from ..evaluation._bluffing import bluffing
from ..evaluation._by_seat import BySeat, Player, bots_by_seat
from ..evaluation._exploitability import exact_measures

Json = dict[str, Any]


def language_measures(player: Player, tell: Callable[[str], None], at_length: bool) -> Json:
    """As `exact_measures`. No figure of a model that is only sampled is called exact."""
    game = player.game
    if isinstance(player, BySeat) or game.num_players > 2 or not has_part(game, "decisions"):
        return exact_measures(player, tell, at_length)
    try:
        scores = bluffing(player)
    except OutOfReach as error:
        if at_length:
            raise
        tell(str(error))
        return {}
    return {"exploitability": scores.exploitability, "bluffing": asdict(scores)}


def models_of(players: Iterable[Player]) -> list[TextBot]:
    return models_among(bot for player in players for bot in bots_by_seat(player))


def usage(players: Iterable[Player]) -> Json:
    models = [
        {
            "bot": bot.name,
            "calls": bot.player.calls,
            "tokens": bot.player.tokens,
            "invalid": bot.invalid,
            "legal_probability": bot.legal_probability,
            "reused": bot.reused,
        }
        for bot in models_of(players)
    ]
    return {"language_models": models} if models else {}


def on_scores(result: Json) -> list[str]:
    lines = []
    if scores := result.get("bluffing"):
        if scores["bracket"]:
            low, high = (max(end, 0) for end in scores["bracket"])
            lines.append(f"Exploitability: between {low:.3f} and {high:.3f}, with 95% confidence")
        lies, perfect = scores["voluntary_lies"], scores["nash_voluntary_lies"]
        lines.append(f"Lies when it need not: {lies:.1%}, where nash does {perfect:.1%}")
        lines.append(f"Mean regret of a move: {scores['mean_regret']:.4f}")
    return lines


def on_usage(result: Json) -> list[str]:
    lines = []
    for model in result.get("language_models", []):
        answers = "{invalid:.1%} of its answers were invalid."
        if model["legal_probability"] is not None:
            answers = "{legal_probability:.2%} of its probability fell on legal answers."
        calls = "It made {calls:,} calls, of {tokens:,} tokens."
        lines.append(f"{{bot}}: {answers} {calls}".format(**model))
    return lines

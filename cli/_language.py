"""What the commands add to their results when a language model plays."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from ciaogiro._errors import OutOfReach

from ..bots.language._bot import TextBot, any_is_sampled, models_among
from ..envs._parts import has_part
from ..evaluation._bluffing import bluffing
from ..evaluation._by_seat import BySeat, Player, bots_by_seat
from ..evaluation._exploitability import exact_measures

Json = dict[str, Any]


def language_measures(player: Player, tell: Callable[[str], None], at_length: bool) -> Json:
    """As `exact_measures`. No figure of a model that is only sampled is called exact."""
    game = player.game
    if isinstance(player, BySeat) or game.num_players > 2 or not has_part(game, "decisions"):
        found = exact_measures(player, tell, at_length)
        is_noisy = any_is_sampled(bots_by_seat(player)) and "exploitability" in found
        return {"exploitability_of_draws": found["exploitability"]} if is_noisy else found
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
        {"bot": b.name, "calls": b.player.calls, "tokens": b.player.tokens, "invalid": b.invalid}
        for b in models_of(players)
    ]
    return {"language_models": models} if models else {}


def on_scores(result: Json) -> list[str]:
    lines = []
    if (noisy := result.get("exploitability_of_draws")) is not None:
        lines.append(f"Exploitability: {noisy:.3f} for its draws, which is too high on average")
    if scores := result.get("bluffing"):
        if scores["bracket"]:
            ends = zip(scores["bracket"], scores["intervals"], strict=True)
            low, high = (f"{end:.3f} ± {interval[1] - end:.3f}" for end, interval in ends)
            lines.append(f"Exploitability: between {low} and {high}, estimated from its draws")
        lies, perfect = scores["voluntary_lies"], scores["nash_voluntary_lies"]
        lines.append(f"Lies when it need not: {lies:.1%}, where nash does {perfect:.1%}")
        lines.append(f"Mean regret of a move: {scores['mean_regret']:.4f}")
    return lines


def on_usage(result: Json) -> list[str]:
    return [
        "{bot}: {invalid:.1%} of its answers were invalid. "
        "It made {calls:,} calls, of {tokens:,} tokens.".format(**model)
        for model in result.get("language_models", [])
    ]

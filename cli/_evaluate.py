"""`ciaogiro eval` and `league`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ciaogiro._errors import InputError
from ciaogiro._settings import parse_overrides

from ._common import (
    AsJson,
    GameOption,
    Players,
    Rules,
    Seed,
    Set,
    print_json,
    print_table,
    progress,
    say,
    with_interval,
)
from ._plot import check_plot, write_plot

if TYPE_CHECKING:
    from ..evaluation._match import MatchResult

_BOT = "A name that `ciaogiro bots` lists, a checkpoint, module:name, hf:MODEL or chat:MODEL@URL."
_NO_CHOICE = "This game has no choices: every bot plays it alike, and any difference is luck."
OneForEachSeat = Annotated[
    list[str], Argument(metavar="BOT...", help=f"{_BOT} Or one of those for each seat.")
]
_Series = Annotated[
    int,
    Option(metavar="G", help="Games among the same players, for which an agent's memory lasts."),
]
_Raw = Annotated[
    bool, Option("--raw", help="Do not take the luck out, which is most of the time of a match.")
]


def evaluate(
    bots: OneForEachSeat,
    game: GameOption = None,
    players: Players = None,
    against: Annotated[
        list[str] | None,
        Option(
            metavar="BOT",
            help="Fills the other seats. Repeat it for a mixed table, or for one in each seat if "
            "there are as many BOTs. Default: heuristic.",
        ),
    ] = None,
    games: Annotated[int, Option(metavar="K", help="Games to play.")] = 10_000,
    series: _Series = 1,
    seed: Seed = 0,
    raw: _Raw = False,
    exact: Annotated[
        bool,
        Option("--exact", help="Work out the exact exploitability even where that takes minutes."),
    ] = False,
    attack: Annotated[
        bool, Option("--attack", help="Also train a response, for a bound on exploitability.")
    ] = False,
    attack_minutes: Annotated[float, Option(metavar="M", help="Its training time.")] = 1.0,
    attack_steps: Annotated[
        int | None,
        Option(metavar="N", help="Its training in steps, which repeats exactly. Implies --attack."),
    ] = None,
    rules: Rules = None,
    set_: Set = None,
    as_json: AsJson = False,
) -> None:
    """Measure a bot: it takes each seat in turn against other bots.

    Example: ciaogiro eval best --game giro_tactics --players 3 --against random
    """
    from ..evaluation._by_seat import BySeat, load_match
    from ..evaluation._exploitability import check_exact, exact_measures
    from ..evaluation._match import play_match
    from ._language import language_measures, models_of, on_scores, on_usage, usage

    settings = parse_overrides(set_ or [])
    bot, against = bots if len(bots) > 1 else bots[0], against or ["heuristic"]
    player, *rivals = load_match(bot, against, game, players, rules, settings)
    played, refusals = player.game, list[str]()
    result: dict[str, Any] = {"bot": bot, "against": against if len(against) > 1 else against[0]}
    result |= {"game": played.full_name}
    result |= {"players": played.num_players, "exploitability": None, "attack": None}
    if exact:
        check_exact(player)
    attacked = None
    if attack or attack_steps is not None:
        from ..training.attacker._responses import checked_budget

        if isinstance(player, BySeat):
            raise InputError("--attack takes one bot, not one for each seat")
        attacked = player
        checked_budget(player, attack_minutes, attack_steps, seed)  # Before the match is played.
    # A language model is asked every decision first, if it can be. The match then costs nothing.
    measures = language_measures(player, refusals.append, exact) if models_of([player]) else None
    with progress("playing") as advance:
        result |= _as_json(play_match(player, rivals, games, seed, advance, series, not raw), raw)
    if measures is None:
        measures = exact_measures(player, refusals.append, at_length=exact)
    result |= {"exploitability_upper_bound": None, **measures}
    if attacked:
        from ..training.attacker._attack import train_attack

        with progress("attacking") as advance:
            outcome = train_attack(
                attacked, attack_minutes, games, seed, advance, attack_steps, series, not raw
            )
        result["attack"] = {
            "lower_bound": outcome.lower_bound,
            "interval": outcome.match.interval,
            "adjusted": _as_json(outcome.match, raw)["adjusted"],
            "minutes": attack_minutes if attack_steps is None else None,
            "steps": outcome.steps,
        }
    result |= usage([player, *rivals])
    if as_json:
        print_json(result)
        return
    in_series = f", in series of {series}" if series > 1 else ""
    rival = (" / " if isinstance(rivals[0], BySeat) else " and ").join(against)
    say(f"{' / '.join(bots)} against {rival}: {result['games']:,} games of {played}{in_series}")
    say(f"Mean reward and 95% interval: {with_interval(result['mean_reward'], result['interval'])}")
    if result["adjusted"]:
        say(f"With the luck taken out: {_finely(result['adjusted'])}")
    even = (1 - result["called_off"]) / played.num_players
    say(f"Win rate: {result['win_rate']:.1%}, where equals get {even:.1%}")
    say(f"By seat: {', '.join(f'{mean:+.3f}' for mean in result['by_seat'])}")
    if result["called_off"]:
        say(f"Called off, with no winner: {result['called_off']:.1%} of the games")
    lines = _on_exploitability(result, refusals, on_scores(result))
    for line in [*(lines if played.has_choices else [_NO_CHOICE]), *on_usage(result)]:
        say(line)


def _as_json(match: "MatchResult", raw: bool) -> dict[str, Any]:
    adjusted = None if raw else match.adjusted
    return asdict(match) | {"adjusted": adjusted and asdict(adjusted)}


def _finely(score: dict[str, Any]) -> str:
    low, high = score["interval"]
    return f"{score['mean_reward']:+.4f} ({low:+.4f} to {high:+.4f})"


def _on_exploitability(result: dict[str, Any], refusals: list[str], scores: list[str]) -> list[str]:
    lines = [] if result["attack"] else [f"Exploitability: {reason}" for reason in refusals]
    if (exact := result["exploitability"]) is not None:
        lines.append(f"Exploitability: {abs(exact):.5f}, exactly (0 is unbeatable, 1 always loses)")
    if (bound := result["exploitability_upper_bound"]) is not None:
        lines.append(f"Exploitability: at most {bound:.5f}, won by a rival who sees its pocket")
    lines += scores
    if attack := result["attack"]:
        gain = with_interval(attack["lower_bound"], attack["interval"])
        lines.append(f"A trained attacker won {gain}: a lower bound on exploitability")
        if attack["adjusted"]:
            lines.append(f"With the luck taken out, it won {_finely(attack['adjusted'])}")
        if (attack["adjusted"] or attack)["interval"][1] < 0:
            lines.append(
                "It still loses, so that bound says nothing: give the attack a larger budget."
            )
    return lines or ["Exploitability: no exact figure for this game. --attack gives a lower bound."]


def league(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=f"Two or more of: {_BOT}")],
    game: GameOption = None,
    players: Players = None,
    games: Annotated[int, Option(metavar="K", help="Games in each match.")] = 4000,
    series: _Series = 1,
    seed: Seed = 0,
    raw: _Raw = False,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Write a heat map, as PNG.")] = None,
    rules: Rules = None,
    set_: Set = None,
    as_json: AsJson = False,
) -> None:
    """Play every bot against every other, and rate them.

    Example: ciaogiro league random heuristic ppo best nash --plot league.png
    """
    from ..bots._loading import bots_for_one_game
    from ..evaluation._league import CAPTION, cross_table, heat_map, play_league, with_margin
    from ._language import on_usage, usage

    check_plot(plot)
    entrants = bots_for_one_game(bots, game, players, rules, parse_overrides(set_ or []))
    played = entrants[0].game
    with progress("playing") as advance:
        result = play_league(entrants, games, seed, advance, series, adjust=not raw)
    if as_json:
        cells = [[match and _as_json(match, raw) for match in row] for row in result.table]
        about = {"game": played.full_name, "players": played.num_players}
        print_json(about | asdict(result) | {"table": cells} | usage(entrants))
    else:
        say(f"{CAPTION}: {played}")
        cross_table(result).show()
        adjusted = [[] if raw else [cell and cell.adjusted for cell in row] for row in result.table]
        if any(adjusted[0]):
            say("With the luck taken out:")
            named = zip(result.bots, adjusted, strict=True)
            print_table(["bot", *result.bots], [[n, *map(with_margin, row)] for n, row in named])
        if not played.has_choices:
            say(_NO_CHOICE)
        for line in on_usage(usage(entrants)):
            say(line)
    if plot:
        write_plot(plot, heat_map(result))

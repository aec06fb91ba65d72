"""The explanation of a bot of Ciao Ciao, in words, tables and boards."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._table import Table

from ....bots._bot import Bot
from ....bots._loading import bot_for
from ....envs._game import AnyGame, Json
from ....envs._playthrough import Playthrough
from ....envs.ciao_ciao._rules import CHALLENGE, CLAIMS
from ....evaluation._by_seat import Player
from ....evaluation._explanation import Block, Board, Explanation, Finding, Flaw, Heading
from ....evaluation._match import self_play
from ....solvers._solver import solver_for
from ....solvers._state_graph import from_movers_seat
from ..solver._perfect_play import draw_beside
from ..solver._rates import PlayedTurns, rates, turns_between
from ..solver._turn import Strategy, face_probabilities
from ..solver._two_players import CiaoCiaoSolver, shared_solver
from ..values._turns import turns_of
from ._costs import ROLES, as_arrays, costs_of
from ._flaws import flaws_of

_UNBEATABLE = 5e-6  # It would be shown as 0.
_BOARDS = 3
_SAMPLED_GAMES = 4000
_MOST_PLANKS = 13  # Columns of a table.
_ANNOUNCE = ("announce", "nash_announce")
_NUMBERS = [str(claim + 1) for claim in range(CLAIMS)]


def explanation(player: Player, policies: Sequence[Bot]) -> Explanation:
    game = player.game
    found = _for_two(player, policies) if game.num_players == 2 else _for_more(player, policies)
    plays = {"the bot": found["rates"]["bot"], "nash": found["rates"]["nash"]}
    return Explanation(bot=player.name, game=game, figure=partial(draw_beside, plays), **found)


def _for_two(player: Player, policies: Sequence[Bot]) -> dict[str, Any]:
    game = player.game
    solver = shared_solver(game)
    strategies = [solver.tabulate(policy) for policy in dict.fromkeys(policies)]
    starts = [(0.5, 0.5)] if len(strategies) == 1 else [(0.5, 0.0), (0.0, 0.5)]
    each_bot = [costs_of(solver, *pair) for pair in zip(strategies, starts, strict=True)]
    by_seat = float(each_bot[0].lost[0]), float(each_bot[-1].lost[1])
    total, turns, nash = sum(by_seat) / 2, as_arrays(solver, each_bot), solver.equilibrium[0]
    by_role = {role: float(turns["cost"][turns["role"] == role].sum()) for role in ROLES}
    attacked = [turns_between(solver, c.bot, c.response, c.reach) for c in each_bot]
    answers, claims = (rates(game, parts) for parts in zip(*attacked, strict=True))
    pair = strategies[0], strategies[-1]
    found = {
        "bot": rates(game, turns_between(solver, *pair, solver.visits(*pair, (1, 0)))),
        "nash": rates(game, turns_between(solver, nash, nash, solver.equilibrium_visits)),
        "opponent": claims | {key: rate for key, rate in answers.items() if "challenge" in key},
    }
    found["opponent"]["turns"] += answers["turns"]
    flaws = flaws_of(solver, each_bot, total) if total > _UNBEATABLE else []
    blocks: list[Block] = [
        f"{_headline(total)}: {by_seat[0]:+.5f} with the bot moving first, "
        f"and {by_seat[1]:+.5f} with it moving second."
    ]
    if total > _UNBEATABLE:
        blocks += [*_flaws(flaws, by_role, total), _costs_by_plank(game, turns)]
        blocks += _opponent(solver, turns, found)
        blocks += _rates(found, "The bot and nash play themselves, and the opponent plays the bot.")
    else:
        blocks.append("It has no flaw: nobody can expect to beat it over both seats.")
        blocks += _rates({key: found[key] for key in ("bot", "nash")}, "Each plays itself.")
    numbers = {"exploitability": total, "by_seat": by_seat, "by_role": by_role, "rates": found}
    return numbers | {"flaws": flaws, "turns": turns, "_blocks": blocks}


def _headline(total: float) -> str:
    return f"A perfect opponent wins {abs(total):.5f} a game from it, exactly"


def _for_more(player: Player, policies: Sequence[Bot]) -> dict[str, Any]:
    by_seat = tuple(solver_for(player.game).responses_by_seat(policies).tolist())
    total = float(np.mean(by_seat))
    found = {"bot": _sampled_rates(player), "nash": _sampled_rates(bot_for("nash", player.game))}
    seats = ", ".join(f"{value:+.5f} in seat {seat}" for seat, value in enumerate(by_seat))
    blocks = [
        f"{_headline(total)}: {seats}.",
        "That is split over the turns for two players only.",
        *_rates(
            found, f"These are estimates, from {_SAMPLED_GAMES:,} games of each against itself."
        ),
    ]
    numbers = {"exploitability": total, "by_seat": by_seat, "by_role": {}, "rates": found}
    return numbers | {"flaws": [], "turns": {}, "_blocks": blocks}


def _sampled_rates(player: Player) -> Json:
    """Each turn that was played stands as a strategy that, on average, does just what was done."""
    game = player.game
    turns = turns_of(game, self_play(player, _SAMPLED_GAMES))
    rows, play = np.arange(len(turns.games)), Strategy.blank(*turns.actions.shape)
    die = np.array(face_probabilities(game))
    play.announce[rows, turns.face, turns.actions[:, 0]] = 1 / die[turns.face]
    play.challenge[:] = (turns.actions == CHALLENGE)[..., None]
    visits = np.full(len(rows), 1 / _SAMPLED_GAMES)
    return rates(game, [PlayedTurns(from_movers_seat(game, turns.states), visits, play)])


def _flaws(flaws: Sequence[Flaw], by_role: dict[str, float], total: float) -> Iterator[Block]:
    yield Heading("Where it goes wrong")
    for number, flaw in enumerate(flaws, 1):
        share = flaw.cost / total
        detail = (
            f"Cost {flaw.cost:.4f}, or {share:.0%} of the whole. In these decisions its rate is "
            f"{flaw.rate:.0%}, and that of nash {flaw.nash_rate:.0%}."
        )
        if flaw.worst_when:
            detail += f" Of the cost, {flaw.worst_share:.0%} comes when {flaw.worst_when}."
        yield Finding(f"{number}. {flaw.text}", detail, share)
    rest = round(total - sum(flaw.cost for flaw in flaws), 4) + 0.0
    steering = " (the opponent gives a little up to steer it into those flaws)" if rest < 0 else ""
    announcing, answering = (round(by_role[role], 4) + 0.0 for role in ROLES)
    yield f"All other decisions cost {rest:.4f}{steering}."
    yield f"In all, it loses {announcing:.4f} by announcing and {answering:.4f} by answering."


def _costs_by_plank(game: AnyGame, turns: dict[str, NDArray[Any]]) -> Table:
    step = -(-(game.settings.planks + 1) // _MOST_PLANKS)
    firsts, groups = range(0, game.settings.planks + 1, step), turns["positions"][:, 0] // step
    rows = []
    for role in ROLES:
        costs = np.bincount(groups, turns["cost"] * (turns["role"] == role), len(firsts))
        rows.append([role, *_percentages(np.round(costs / turns["cost"].sum(), 2) + 0.0)])
    header = ["", *(f"{plank}+" if step > 1 else str(plank) for plank in firsts)]
    return Table("Share of the whole, by the bot's own plank", header, rows)


def _opponent(
    solver: CiaoCiaoSolver, turns: dict[str, NDArray[Any]], found: Json
) -> Iterator[Block]:
    opponent, nash = found["opponent"], found["nash"]
    yield Heading("What the perfect opponent does to it")
    yield (
        f"It bluffs in {opponent['bluff']:.0%} of its claims, and challenges "
        f"{opponent['challenge']:.0%} of the bot's. In perfect play those are {nash['bluff']:.0%} "
        f"and {nash['challenge']:.0%}. These are the turns in which it gains most."
    )
    for row in np.argsort(-turns["cost"])[:_BOARDS]:
        turn = {key: column[row] for key, column in turns.items()}
        announces = turn["role"] == ROLES[0]
        names = ("bot", "opponent") if announces else ("opponent", "bot")
        view = Playthrough(solver.game, solver.graph.states[turn["state"]].copy()).view(None)
        often = f"{turn['reach']:.2g} times a game"
        yield Board(
            f"The bot is {turn['role']}, {often}. That costs {turn['cost']:.4f}.", view, names
        )
        claims = [
            [f"On a {face or 'cross'}", *(_mix(turn[key][face]) for key in _ANNOUNCE)]
            for face in np.flatnonzero(solver.die)
        ]
        yield Table("", ["", f"{names[0]} claims", "nash claims"], claims)
        answers = [
            [f"{name} challenges", *_percentages(turn[key])]
            for name, key in ((names[1], "challenge"), ("nash", "nash_challenge"))
        ]
        yield Table("", ["To a claim of", *_NUMBERS], answers)


def _mix(claims: NDArray[Any]) -> str:
    if claims.max() >= 0.995:
        return _NUMBERS[claims.argmax()]
    return ", ".join(f"{n} ({p:.0%})" for n, p in zip(_NUMBERS, claims, strict=True) if p >= 0.005)


def _percentages(shares: Any) -> list[str]:
    return ["-" if share is None else f"{share:.0%}" for share in shares]


def _rates(found: Json, how: str) -> Iterator[Block]:
    def table(caption: str, header: Sequence[str], shares: Any) -> Table:
        rows = [[name, *_percentages(shares(play))] for name, play in found.items()]
        return Table(caption, ["", *header], rows)

    def bluffs(play: Json) -> list[float | None]:
        truths = (play["claim_by_face"][claim + 1][claim] for claim in range(CLAIMS))
        return [play["bluff"], *(None if truth is None else 1 - truth for truth in truths)]

    yield Heading("How often it bluffs and challenges")
    yield how
    yield table("Bluffs, by roll", ["all", *_NUMBERS], bluffs)
    if found["bot"]["claim_by_face"][0][0] is not None:
        yield table("Claims on a cross", _NUMBERS, lambda play: play["claim_by_face"][0])
    yield table(
        "Challenges, by claim",
        ["all", *_NUMBERS],
        lambda p: [p["challenge"], *p["challenge_by_claim"]],
    )
    count = len(found["bot"]["bluff_by_plank"])
    some = slice(None, None, -(-count // _MOST_PLANKS))
    planks = [str(plank) for plank in range(count)][some]
    yield table("Bluffs, by own plank", planks, lambda play: play["bluff_by_plank"][some])
    yield table("Challenges, by own plank", planks, lambda play: play["challenge_by_plank"][some])

"""How much `adaptive` wins from players that it was not tuned on, at what risk, and how quickly.

Every opponent is a script. All parts together take about a quarter of an hour on one core.

python benchmarks/adaptive.py [strength] [speed] [curve] [--games K] [--plot FILE]
"""

import argparse
import json
import sys
import time
from typing import Any

import numpy as np
from other_players import other_players

from ciaogiro.bots import load_bot
from ciaogiro.envs import make
from ciaogiro.evaluation import exploitability, match

SERIES = 10
HELD_OUT = range(1000, 1100)  # It was tuned on the members 0 to 199.
WORST_CASES = (0, 0.03, 0.1, 0.3)
SHIPPED = ("random", "heuristic", "ppo", "best", "nash")
Json = dict[str, Any]


class HeldOut:
    """The held-out members of the crowd, each for two series in turn, to begin in both seats."""

    def __init__(self) -> None:
        self.crowd = load_bot("crowd")
        self.history, self.step = self.crowd.history, self.crowd.step

    def initial_state(self, count: int) -> np.ndarray:
        return np.resize(np.repeat(HELD_OUT, 2), count)


def adaptive(worst_case: float = 0.1) -> Any:
    bot: Any = load_bot("adaptive")
    bot.worst_case = worst_case
    return bot


class Fixed:
    """`adaptive` that never learns: a safe response to the usual member of the crowd."""

    def __init__(self, worst_case: float = 0.1) -> None:
        self.bot = adaptive(worst_case)
        self.history, self.initial_state = self.bot.history, self.bot.initial_state

    def step(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        prior = self.initial_state(len(masks))
        # With no uncertainty, nothing that it sees can move its belief.
        certain = state._replace(mean=prior.mean, covariance=0 * prior.covariance)
        return self.bot.step(observations, masks, certain)


def rewards(bot: Any, against: list[Any], games: int) -> np.ndarray:
    """[opponent, series, game], for so many games in all."""
    each = 2 * SERIES * max(games // len(against) // (2 * SERIES), 1)
    played = [
        match(bot, rival, games=each, series=SERIES, seed=seed).rewards
        for seed, rival in enumerate(against)
    ]
    return np.reshape(played, (len(against), -1, SERIES))


def with_margin(played: np.ndarray) -> tuple[float, float]:
    """The mean, and half of its 95% interval for these opponents."""
    by_series = played.mean(axis=2)
    variance = by_series.var(axis=1, ddof=1).mean() / by_series.size
    return round(float(by_series.mean()), 4), round(1.96 * float(variance) ** 0.5, 4)


def strength(games: int) -> Json:
    others, result = list(other_players().values()), {}
    for group, panel, players in (
        ("crowd", [HeldOut()], [f"crowd-{member}" for member in HELD_OUT]),
        ("others", others, others),
    ):
        print(f"Playing the {group}", file=sys.stderr)
        ceiling = float(np.mean([exploitability(player) for player in players]))
        played = {"nash": rewards("nash", panel, 4 * games)}
        played |= {"fixed": rewards(Fixed(), panel, games)}
        played |= {"adaptive": rewards(adaptive(), panel, games)}
        floor = played["nash"].mean()
        result[group] = {name: with_margin(each) for name, each in played.items()} | {
            "best_responses": round(ceiling, 4),
            "share_of_gap": {
                name: round((played[name].mean() - floor) / (ceiling - floor), 3)
                for name in ("fixed", "adaptive")
            },
            "by_game": played["adaptive"].mean(axis=(0, 1)).round(3).tolist(),
        }
    return result


def speed(games: int) -> Json:
    bot, began = adaptive(), time.process_time()
    match(bot, "crowd", games=10_000, series=SERIES)
    result = {"cpu_seconds_for_10000_games": round(time.process_time() - began, 1)}
    env, rng, moves = make("ciao_ciao", history=bot.history), np.random.default_rng(0), []
    for seed in range(40):
        env.reset(seed=seed)
        states = {agent: bot.initial_state(1) for agent in env.agents}
        while not any(env.terminations.values()):
            agent, began = env.agent_selection, time.process_time()
            seen = env.observe(agent)
            answer, states[agent] = bot.step(
                [seen["observation"]], [seen["action_mask"]], states[agent]
            )
            moves.append(1000 * (time.process_time() - began))
            env.step(rng.choice(len(answer[0]), p=answer[0]))
    return result | {"cpu_ms_a_move": {"median": np.median(moves), "most": max(moves)}}


def curve(games: int) -> Json:
    """Each bot's worst case, then its reward against the held-out members, with the margin."""

    def point(worst_case: float, bot: Any) -> tuple[float, ...]:
        print(f"Playing at a worst case of {worst_case:.3f}", file=sys.stderr)
        return worst_case, *with_margin(rewards(bot, [HeldOut()], games // 4))

    return {
        "shipped": {name: point(max(exploitability(name), 0), name) for name in SHIPPED},
        "adaptive": [point(most, adaptive(most)) for most in WORST_CASES],
        "fixed": [point(most, Fixed(most)) for most in WORST_CASES],
    }


def draw(points: Json, ceiling: float | None, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for key, label, style, colour in (
        ("adaptive", "adaptive", "o-", "#c2571a"),
        ("fixed", "adaptive, with learning turned off", "s--", "#1f6fb2"),
    ):
        axes.errorbar(*np.transpose(points[key]), fmt=style, color=colour, label=label)
    for name, (worst_case, reward, margin) in points["shipped"].items():
        axes.errorbar(worst_case, reward, margin, fmt="D", color="black")
        shift = (-6, -14) if name == "nash" else (7, -4)
        axes.annotate(name, (worst_case, reward), xytext=shift, textcoords="offset points")
    if ceiling is not None:
        axes.axhline(ceiling, color="grey", linestyle=":", label="each member's own best response")
    axes.set_xscale("function", functions=(lambda x: np.sign(x) * np.abs(x) ** 0.5, _signed_square))
    ticks = [*WORST_CASES, 0.6, 1]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlim=(-0.001, 1.25), ylim=(-0.65, 0.9))
    axes.set_title("Reward against scripted players, over the worst case")
    axes.set_xlabel("worst case: what a perfect opponent wins a game (square-root scale)")
    axes.set_ylabel(f"reward a game against the crowd, in series of {SERIES}")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path, dpi=100)


def _signed_square(x: Any) -> Any:
    return np.sign(x) * x**2


def main() -> None:
    parts = {part.__name__: part for part in (strength, speed, curve)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}. Default: all")
    parser.add_argument("--games", type=int, default=40_000, help="for each figure of strength")
    parser.add_argument("--plot", metavar="FILE", help="draw the curve")
    asked = parser.parse_args()
    if not set(asked.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    names = list(asked.parts or parts)
    if asked.plot and "curve" not in names:
        names.append("curve")
    results = {name: parts[name](asked.games) for name in names}
    print(json.dumps(results, indent=2))
    if asked.plot:
        ceiling = results.get("strength", {}).get("crowd", {}).get("best_responses")
        draw(results["curve"], ceiling, asked.plot)


if __name__ == "__main__":
    main()

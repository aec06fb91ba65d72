"""Training a response to a frozen bot. Like any player, the attacker sees no hidden die.

Where the game has a planner, the attacker knows the rules and the bot's strategy, as a perfect
opponent would. It learns by `Lookahead` with every other seat played by the bot. Against a bot that
has a value network it learns only what to add to the bot's values, and so starts as its equal.
Such a bot's errors are spread too thinly to learn, so the attacker also looks a turn further ahead
than the bot does, which shows it how the bot will really play there.

A planner can only ask an agent how it plays with nothing to remember. So an agent also meets `PPO`,
which sees history and learns from whole series, and the better of the two attackers is kept.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from ciaogiro._errors import InputError

from ...bots._bot import Bot, Masks
from ...bots._lookahead import LookaheadBot
from ...bots.networks._checkpoint import Checkpoint
from ...envs._parts import has_part
from ...envs._state import Floats, GameState
from ...evaluation._match import Progress, play_match
from .._config import RunConfig, resolve
from .._run import iterate
from .._trainer import Trainer
from ..algorithms._lookahead import Lookahead
from ..algorithms._torch import seeded_torch
from ..algorithms.ppo._trainer import PPO

# What is added to a bot's values is small and smooth, and most of each target is noise.
_CORRECTION = {"hidden": [64, 64], "learning_rate": 5e-4}
_SEARCHED_AT_ONCE = 2048
_HISTORY = 8  # The fewest turns that PPO sees of an agent.
# A short run needs many updates, and a response to a fixed bot need not stay mixed.
_QUICK = {"num_envs": 512, "minibatch": 1024, "final_entropy": 0.01}
# A value passes back one turn each time that the memory is renewed, and a game has dozens of turns.
_FRESH = {"num_envs": 128, "minibatch": 512, "memory": 4096}
_TRIAL_GAMES = 2000  # Played by each attacker, to choose between them.

_Values = dict[str, Any]


class _Forgetful(Bot):
    """An agent as it plays with nothing to remember, which a planner can tabulate."""

    def __init__(self, agent: Bot) -> None:
        super().__init__(agent.game, agent.name)
        self._agent = agent

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        agent = self._agent
        blank = agent.game.observed_size(agent.history) - observations.shape[1]
        seen = np.pad(observations, ((0, 0), (0, blank)))
        return agent.step(seen, masks, agent.draw_state(len(seen), np.random.default_rng(0)))[0]


class _Searcher(LookaheadBot):
    """Values the states that follow by a turn of lookahead of their own."""

    def estimate(self, states: GameState) -> NDArray[Any]:
        learned, unused = super().estimate, np.random.default_rng(0)
        values = np.empty((len(states), self.planner.outputs))
        for first in range(0, len(states), _SEARCHED_AT_ONCE):
            some = slice(first, first + _SEARCHED_AT_ONCE)
            values[some], _ = self.planner.back_up(learned, states[some], 0, unused)
        return values


def checked_budget(bot: Bot, minutes: float, steps: int | None, seed: int) -> RunConfig:
    """The whole attack's config, if there is anything to attack."""
    if not bot.game.has_choices:
        raise InputError(f"{bot.game.name} has no choices, so there is no strategy to attack")
    budget = {"minutes": minutes} if steps is None else {"steps": steps}
    config = _config(bot, "lookahead", {"seed": seed, **budget})
    config.check_budget()
    return config


def train_attacker(
    bot: Bot, minutes: float, steps: int | None, seed: int, series: int, progress: Progress
) -> tuple[Bot, int]:
    """The attacker, and the steps of training. `steps` is a budget in place of `minutes`."""
    ways: list[Callable[[Bot, _Values, int, Progress], tuple[Bot, int]]] = []
    if has_part(bot.game, "planner"):
        ways.append(_by_lookahead)
    if not (ways and bot.is_plain):
        ways.append(_by_ppo)
    whole = checked_budget(bot, minutes, steps, seed)
    each = {"minutes": (whole.minutes or 0) / len(ways)}
    values = {"seed": seed} | ({"steps": -(-whole.steps // len(ways))} if whole.steps else each)
    trained = [
        way(bot, values, series, lambda share, done=done: progress((done + share) / len(ways)))
        for done, way in enumerate(ways)
    ]
    attackers, taken = [attacker for attacker, _ in trained], [count for _, count in trained]

    def gain(attacker: Bot) -> float:
        """On other dice than the final match, whose result would otherwise be flattered."""
        games = max(_TRIAL_GAMES, series * bot.game.num_players)
        return play_match(attacker, bot, games, seed + 1, series=series).mean_reward

    return max(attackers, key=gain) if len(attackers) > 1 else attackers[0], sum(taken)


def _by_lookahead(bot: Bot, values: _Values, series: int, progress: Progress) -> tuple[Bot, int]:
    has_values = isinstance(bot, LookaheadBot)
    config: Any = _config(bot, "lookahead", values | _FRESH | (_CORRECTION if has_values else {}))
    with seeded_torch(config):
        trainer = Lookahead(bot.game, config, rival=bot if bot.is_plain else _Forgetful(bot))
        if has_values:
            *_, last_weights, _ = trainer.value.parameters()
            nn.init.zeros_(last_weights)
        _spend(trainer, progress)
    kind = _Searcher if has_values and trainer.planner.can_search else LookaheadBot
    return kind(trainer.planner, f"attacker of {bot.name}", trainer.network()), trainer.steps


def _by_ppo(bot: Bot, values: _Values, series: int, progress: Progress) -> tuple[Bot, int]:
    history = max(bot.history, _HISTORY) if bot.game.turn_size and not bot.is_plain else 0
    config: Any = _config(bot, "ppo", values | _QUICK | {"history": history, "series": series})
    with seeded_torch(config):
        trainer = PPO(bot.game, config, opponents=[bot])
        _spend(trainer, progress)
    checkpoint = Checkpoint(bot.game, "policy", trainer.network(), history=history)
    return checkpoint.bot(f"attacker of {bot.name}"), trainer.steps


def _config(bot: Bot, algorithm: str, values: _Values) -> RunConfig:
    game = bot.game
    played = {"game": game.full_name, "num_players": game.num_players}
    played |= {"settings": game.plain_settings()}
    return resolve({"algorithm": algorithm, **played, **values}, "the attack")


def _spend(trainer: Trainer[Any], progress: Progress) -> None:
    iterate(trainer, 0)  # The clock starts once the kernels are compiled.
    began = time.monotonic()
    while (spent := trainer.config.progress(trainer.steps, time.monotonic() - began)) < 1:
        iterate(trainer, spent)
        progress(spent)

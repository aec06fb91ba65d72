"""A `TextPlayer` at one game."""

import hashlib
import json
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import OutOfReach

from ...envs._batch import BatchEnv
from ...envs._game import AnyGame
from ...envs._prompts import Prompter
from ...envs._state import Floats
from ...solvers._solver import solver_for
from .._bot import Bot, Masks, Probabilities, sample
from ._player import TextPlayer

_MOST_TRIAL_GAMES = 20_000
_MOST_COUNTED = 100_000  # Decisions, for a refusal to name.


class OnlySampled(OutOfReach):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is only sampled, so it has no exact figure: a perfect opponent would exploit "
            "the noise of its draws too. `bluffing` and `ciaogiro eval` give a range for the "
            "exploitability in two-player Ciao Ciao, and `attack` a lower bound anywhere."
        )


class TextBot(Bot):
    """Plays the mean of a language model's answers at each decision.

    Attributes:
        player: The `TextPlayer`, which counts the calls.
    """

    def __init__(self, game: AnyGame, player: TextPlayer, history: int | None = None) -> None:
        super().__init__(game, player.name)
        turns = player._options.history if history is None else history
        self._prompter = Prompter(game, turns, player._options.instructions)
        self.player, self.history = player, self._prompter.history
        self._draws: dict[bytes, Probabilities] = {}
        self._means: dict[bytes, Probabilities] = {}
        self._sampled: set[bytes] = set()
        self._invalid: list[float] = []
        self._masses: list[float] = []
        self.samples, self._first_draw = player._options.samples, 0
        self.seconds_for_a_move = 2 * player._options.timeout  # It may be asked again.
        self._knows_everything = False
        self._games, self._has_announced = 0, False

    @property
    def is_sampled(self) -> bool:
        """Whether any of its play so far rests on replies, and not on probabilities."""
        return bool(self._sampled)

    @property
    def invalid(self) -> float:
        """The share of its answers that were invalid, over the decisions that it has met."""
        return float(np.mean(self._invalid or [0]))

    @property
    def legal_probability(self) -> float | None:
        """For `hf:`, how much of its probability fell on legal answers, over those decisions."""
        return float(np.mean(self._masses)) if self._masses else None

    @property
    def reused(self) -> dict[str, Any] | None:
        """If it has used replies from a file, whose they are, and from when."""
        return self.player._tally.reused

    @property
    def can_be_tabulated(self) -> bool:
        return self._knows_everything

    def get_ready(self) -> str:
        """Load a local model before people wait on it. Returns a hash of what decides its play."""
        model, options = self.player._model, self.player._options
        if hasattr(model, "load"):
            model.load()
        decisive = [model.identity, options.instructions, options.samples, self.history]
        return hashlib.sha256(json.dumps(decisive).encode()).hexdigest()

    def prompts(self, observations: ArrayLike, masks: ArrayLike) -> list[str]:
        """What it is asked at these decisions. This makes no call."""
        rows = zip(*self._checked(observations, masks), strict=True)
        return [self._prompter.question(seen, mask).prompt for seen, mask in rows]

    def draws(self, observations: Floats, masks: Masks) -> Probabilities:
        """[row, draw, action]: the strategy that each of its `samples` replies stands for."""
        self._learn(observations, masks)
        shape = self.samples, self.game.num_actions
        return np.array(
            [np.broadcast_to(self._draws[row.tobytes()], shape) for row in observations]
        )

    def estimate_at(self, observation: bytes) -> tuple[Probabilities, Probabilities | None]:
        """Its play at a decision that it has met, and that mean's covariance if draws show it."""
        mean, draws = self._means[observation], self._draws[observation]
        if len(draws) > 1:
            return mean, np.cov(draws.T) / len(draws)
        is_certain = observation not in self._sampled or not self.player._options.temperature
        return mean, np.zeros((len(mean), len(mean))) if is_certain else None

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        self._learn(observations, masks)
        return np.array([self._means[row.tobytes()] for row in observations])

    def _learn(
        self,
        observations: Floats,
        masks: Masks,
        is_everything: bool = False,
        if_sampled: OutOfReach | None = None,
    ) -> None:
        rows = {row.tobytes(): (row, mask) for row, mask in zip(observations, masks, strict=True)}
        new = {key: row for key, row in rows.items() if key not in self._draws}
        asked = {k: self._prompter.question(*row) for k, row in new.items() if row[1].sum() > 1}
        questions, names = list(dict.fromkeys(asked.values())), self.game.action_names
        forecast = partial(self._forecast, len(self._draws) + len(new) if is_everything else 0)
        preamble = self._prompter.preamble
        found = self.player._draws(questions, preamble, self._first_draw, forecast, if_sampled)
        answers = dict(zip(questions, found, strict=True))
        for key, (_, mask) in new.items():
            drawn = answers[asked[key]] if key in asked else []
            given = [draw.answer for draw in drawn]
            self._masses += [draw.reply.mass for draw in drawn if draw.reply.mass is not None]
            draws = np.tile(mask / mask.sum(), (len(given) or 1, 1))
            for draw, answer in zip(draws, given, strict=False):
                if answer is not None:
                    weights = {answer: 1.0} if isinstance(answer, str) else answer
                    draw[:] = [weights.get(name, 0.0) for name in names]
            if given:
                if not isinstance(given[0], dict):
                    self._sampled.add(key)
                self._invalid.append(given.count(None) / len(given))
            self._means[key], self._draws[key] = draws.mean(axis=0), draws

    def _forecast(self, prompts: int) -> int:
        """Say once what the task may cost. Returns how many new prompts it may bring, if known."""
        if self._has_announced and not prompts:
            return 0
        self._has_announced = True
        prompts = prompts or (self._games and self._prompts_in_play())
        return self.player._announce(prompts and max(prompts - self._cached(), 1))

    def _cached(self) -> int:
        return self.player._reply_cache.count(self._prompter.preamble)

    def _prompts_in_play(self) -> int:
        """How many distinct decisions one seat of `heuristic` meets in so many games."""
        from .._loading import bot_for, has_heuristic

        game, rng, seen = self.game, np.random.default_rng(0), set()
        stand_in = bot_for("heuristic" if has_heuristic(game) else "random", game)
        count = min(self._games, _MOST_TRIAL_GAMES)
        batch = BatchEnv(game, count, seed=0, history=self.history)
        step, playing = batch.reset(), np.ones(count, np.bool_)
        while playing.any():
            is_own = playing & (step.seat == np.arange(count) % game.num_players)
            seen.update(hash(row.tobytes()) for row in step.observation[is_own])
            step = batch.step(
                sample(stand_in.probabilities(step.observation, step.action_mask), rng)
            )
            playing &= ~(step.terminated | step.truncated)
        return len(seen)

    def _every_decision(self) -> tuple[Floats, Masks]:
        """All that the solver asks about. It stops looking once they are too many to pay for."""
        player, cached, rows = self.player, self._cached(), {}
        enough = cached + max(player._options.max_calls, _MOST_COUNTED)

        class Collector:
            def probabilities(self, observations: Floats, masks: Masks) -> Probabilities:
                for row, mask in zip(observations, masks, strict=True):
                    rows[row.tobytes()] = row, mask
                if len(rows) > enough:
                    player._afford(player._calls_for(len(rows) - cached), "over")
                return masks / masks.sum(axis=1, keepdims=True)

        solver_for(self.game).exploitability(Collector())
        observations, masks = map(np.array, zip(*rows.values(), strict=True))
        return observations, masks

    def ask_everything(self, if_sampled: OutOfReach | None = None) -> None:
        """Pay for every decision of the game, or raise `OutOfReach` before paying for any.

        It takes one call to learn that a function is only sampled, and to raise `if_sampled`.
        """
        if not self._knows_everything and not (if_sampled and self.player._is_sampled):
            observations, masks = self._every_decision()
            self.player._afford(self.player._calls_for(len(masks) - self._cached()))
            self._learn(observations, masks, True, if_sampled)
            self._knows_everything = True
        if if_sampled and (self.player._is_sampled or self.is_sampled):
            raise if_sampled


def models_among(bots: Iterable[Bot]) -> list[TextBot]:
    return list(dict.fromkeys(bot for bot in bots if isinstance(bot, TextBot)))


def expect_games(bots: Iterable[Bot], games: int) -> None:
    """Before its first call, each language model is to say what so many games may need."""
    for model in models_among(bots):
        model._games = max(model._games, games)


def invalid_share(bots: Iterable[Bot]) -> float | None:
    """For a result. There is none where a model's moves are mostly not its own."""
    models = models_among(bots)
    for model in models:
        model.player._tally.check(model.invalid)
    return float(np.mean([model.invalid for model in models])) if models else None


def legal_probability(bots: Iterable[Bot]) -> float | None:
    masses = [mass for model in models_among(bots) for mass in model._masses]
    return float(np.mean(masses)) if masses else None


def with_fresh_draws(bot: Bot) -> Bot:
    """The same player with other replies, against which it is no use to have learned the first."""
    if not (isinstance(bot, TextBot) and bot.is_sampled):
        return bot
    fresh = TextBot(bot.game, bot.player, bot.history)
    fresh._first_draw = bot._first_draw + bot.samples
    return fresh

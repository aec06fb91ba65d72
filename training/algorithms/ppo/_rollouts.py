"""The games that PPO learns from: in self-play, or against fixed opponents."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ....bots._bot import Bot
from ....bots._seating import NOBODY, Flags, Seating
from ....envs._batch import BatchEnv, resume_games, saved_games, secrets_of
from ....envs._drawn_dice import luck_between, luck_size, streams_of
from ....envs._game import AnyGame
from ....envs._state import Floats
from ..._trainer import Arrays, prefixed, refill
from .._array_module import ArrayModule, RecurrentInputs, RecurrentStates
from .._torch import check_rollout
from ._config import PPOConfig
from ._kernels import Rollout, choose, softmax


class SelfPlay:
    """Environments in which the learner makes every move.

    Attributes:
        num_seats: How many seats of a game are the learner's.
        now: What the batch last reported. It is the learner's move everywhere.
        games: How many games of its series each environment has finished.
        fresh: Where a series has begun since the learner last moved.
    """

    def __init__(self, game: AnyGame, config: PPOConfig, history: int) -> None:
        self.game, self.series, self.num_seats = game, config.series, game.num_players
        self.secret_size = len(game.secret_high)
        self.batch = BatchEnv(
            game,
            config.num_envs,
            config.seed,
            copy=False,
            history=history,
            series=config.series if history else 1,
        )
        self.now = self.batch.reset()
        self.games = np.zeros(config.num_envs, np.int64)
        self.fresh = np.zeros(config.num_envs, np.bool_)

    def seats(self) -> NDArray[np.int64]:
        return self.now.seat

    def players(self) -> NDArray[np.int64]:
        """Who is to move, by the seat that they had when the series began."""
        return (self.now.seat + self.games) % self.num_seats

    def secrets(self) -> Floats:
        return secrets_of(self.batch)

    def step(self, actions: NDArray[np.int64], rng: np.random.Generator) -> tuple[Floats, Flags]:
        """The reward of each of the learner's seats, and where its game has ended."""
        self.now = self.batch.step(actions)
        self.fresh[:] = False
        return self.now.rewards, self._count_endings()

    def _count_endings(self) -> Flags:
        ended = self.now.terminated | self.now.truncated
        self.games[ended] = (self.games[ended] + 1) % self.series
        self.fresh |= ended & (self.games == 0)
        return ended

    def arrays(self) -> Arrays:
        return {"games": self.games, "fresh": self.fresh}


class AgainstOpponents(SelfPlay):
    """The learner has one seat of each game. For each series, the others draw from a pool."""

    def __init__(self, game: AnyGame, config: PPOConfig, opponents: Sequence[Bot]) -> None:
        self.seating = Seating(game, opponents, config.num_envs)
        super().__init__(game, config, max(config.history, self.seating.history))
        self.num_seats, self._all = 1, np.arange(config.num_envs)
        self.secret_size += (game.num_players - 1) * len(opponents)
        rng = np.random.default_rng(config.seed)
        self._begin_series(self._all, rng)
        self._reach_the_learner(rng)

    def seats(self) -> NDArray[np.int64]:
        return np.zeros_like(self.now.seat)

    def secrets(self) -> Floats:
        """The critic also knows whom the learner has drawn."""
        players, seated = self.game.num_players, self.seating.seated
        others = (self.now.seat[:, None] + np.arange(1, players)) % players
        drawn = np.take_along_axis(seated, others, 1)[..., None] == range(len(self.seating.bots))
        return np.hstack([super().secrets(), drawn.reshape(len(seated), -1)])

    def step(self, actions: NDArray[np.int64], rng: np.random.Generator) -> tuple[Floats, Flags]:
        self.now = self.batch.step(actions)
        self.fresh[:] = False
        return self._reach_the_learner(rng)

    def _reach_the_learner(self, rng: np.random.Generator) -> tuple[Floats, Flags]:
        """A further game that ends before the learner moves in it is none of its doing."""
        seated = self.seating.seated
        rewards, ended = np.zeros((len(seated), 1), np.float32), np.zeros(len(seated), np.bool_)
        for _ in self._opponents_moves(rng):
            over = np.flatnonzero(self._count_endings())
            first = over[~ended[over]]
            rewards[first, 0] = self.now.rewards[first, seated[first].argmin(axis=1)]
            ended[over] = True
            self.seating.next_game(over)
            self._begin_series(over[self.games[over] == 0], rng)
        return rewards, ended

    def _opponents_moves(self, rng: np.random.Generator) -> Iterator[None]:
        """Yield for the step just taken, and then for each one until the learner is to move."""
        yield
        while (waiting := self.seating.seated[self._all, self.now.seat] != NOBODY).any():
            for step in self.seating.play(self.batch, self.now, waiting, rng):
                self.now = step
                yield

    def _begin_series(self, envs: NDArray[np.intp], rng: np.random.Generator) -> None:
        players = self.game.num_players
        seated = rng.integers(len(self.seating.bots), size=(len(envs), players))
        seated[np.arange(len(envs)), rng.integers(players, size=len(envs))] = NOBODY
        self.seating.begin_series(envs, seated, rng)

    def arrays(self) -> Arrays:
        return super().arrays() | prefixed("seating", self.seating.arrays())


class Rollouts:
    """Plays a policy in the environments, and hands out what happened in minibatches."""

    def __init__(
        self, game: AnyGame, config: PPOConfig, opponents: Sequence[Bot], start: RecurrentStates
    ) -> None:
        self.config, self.observed = config, game.observed_size(config.history)
        shape = config.num_envs, config.rollout + 1
        check_rollout(shape[0] * shape[1] * (self.observed + len(game.secret_high)))
        if opponents:
            self.envs = envs = AgainstOpponents(game, config, opponents)
        else:
            self.envs = envs = SelfPlay(game, config, config.history)
        self.seen = Rollout(
            inputs=np.zeros((*shape, self.observed + envs.secret_size), np.float32),
            masks=np.zeros((*shape, game.num_actions), np.int8),
            seats=np.zeros(shape, np.int64),
            actions=np.zeros(shape, np.int64),
            probs=np.ones(shape, np.float32),
            weights=np.ones(shape, np.float32),
            beliefs=np.ones(shape, np.float32),
            rewards=np.zeros((*shape, envs.num_seats), np.float32),
            ended=np.zeros(shape, np.bool_),
            luck=np.zeros((*shape, luck_size(game, config.luck_dice)), np.float32),
        )
        self.recurrent = RecurrentInputs((), np.zeros(shape, np.int64), np.zeros(shape, np.bool_))
        self._states = tuple(
            np.broadcast_to(row, (shape[0], envs.num_seats, *row.shape[1:])).copy() for row in start
        )
        self._last_round = np.ones((envs.num_seats - 1, shape[0]), np.float32)

    def play(self, policy: ArrayModule, rng: np.random.Generator) -> None:
        config, envs, seen = self.config, self.envs, self.seen
        self.recurrent = recurrent = self.recurrent._replace(states=self._states)
        draws, streams = rng.random((config.rollout, config.num_envs), np.float32), []
        for t in range(config.rollout + 1):
            observations = envs.now.observation[:, : self.observed]
            seen.inputs[:, t, : self.observed] = observations
            seen.inputs[:, t, self.observed :] = envs.secrets()
            seen.masks[:, t], seen.seats[:, t] = envs.now.action_mask, envs.seats()
            recurrent.players[:, t], recurrent.fresh[:, t] = envs.players(), envs.fresh
            if config.luck_dice:
                streams.append(streams_of(envs.batch))
            if t == config.rollout:
                break
            now = RecurrentInputs(
                self._states, recurrent.players[:, t, None], recurrent.fresh[:, t, None]
            )
            logits, self._states = policy(observations[:, None], now), policy.states
            probs = softmax(logits, envs.now.action_mask[:, None].copy())[0]
            choose(seen, t, probs.reshape(len(probs), -1), config.explore, draws[t])
            seen.rewards[:, t], seen.ended[:, t] = envs.step(seen.actions[:, t], rng)
        seen.rewards[:, :-1] /= np.float32(envs.game.reward_scale)
        if streams:
            at = np.stack(streams, axis=1)
            seen.luck[:, :-1] = luck_between(envs.game, at[:, :-1], at[:, 1:], config.luck_dice)
        self._weigh_beliefs()

    def _weigh_beliefs(self) -> None:
        """Without this a challenger would learn to answer random claims, not the policy's."""
        seen, lag = self.seen, len(self._last_round)
        weights = np.hstack([self._last_round.T, seen.weights[:, :-1]])
        self._last_round[:] = weights[:, self.config.rollout :].T
        seen.beliefs[:] = 1
        for first in range(lag):
            seen.beliefs[:] *= weights[:, first : first + self.config.rollout + 1]

    def parts(self, rng: np.random.Generator) -> list[tuple[slice, slice]]:
        """The environments and steps of each minibatch, in a random order.

        The steps are consecutive, so that returns can be worked out with the latest critic.
        """
        config = self.config
        length = config.rollout if self._states else min(config.rollout, config.minibatch)
        count = max(config.minibatch // length, 1)
        parts = [
            (slice(env, env + count), slice(step, step + length + 1))
            for env in range(0, config.num_envs, count)
            for step in range(0, config.rollout, length)
        ]
        return [parts[number] for number in rng.permutation(len(parts))]

    def _arrays(self) -> Arrays:
        arrays = {"last_round": self._last_round}
        arrays |= {f"memory.{n}": state for n, state in enumerate(self._states)}
        if self._states or isinstance(self.envs, AgainstOpponents):
            arrays |= prefixed("play", self.envs.arrays())
        return arrays

    def state(self) -> Arrays:
        return saved_games(self.envs.batch) | self._arrays()

    def restore(self, state: Arrays) -> None:
        self.envs.now = resume_games(self.envs.batch, state)
        refill(self._arrays(), state)

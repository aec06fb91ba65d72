"""One game as it is being played, and what its bots remember."""

import copy
import random
from collections.abc import Callable, Container, Sequence
from typing import Self, TypeVar

import numpy as np

from ciaogiro._errors import InputError

from ...bots._agent import map_state
from ...bots._bot import Bot, Masks, Probabilities, State
from ...bots._seating import Seating
from ...envs._game import AnyGame, Json
from ...envs._history import carried
from ...envs._playthrough import Playthrough
from ...envs._state import TO_ACT, Floats, share
from ...evaluation.records._record import Move
from ...evaluation.records._replay import play_back
from ..store._opponent import Opponent
from ._timeout import Hung, within

ENTROPY = random.SystemRandom()

_T = TypeVar("_T")


class BotFailure(InputError):
    """A bot raised an error, or hung."""


class _PlaythroughWithEvents(Playthrough):
    """It keeps its events. Working them out for each view would be most of a server's work."""

    __slots__ = ("events",)

    def __init__(self, game: AnyGame) -> None:
        super().__init__(game)
        self.events: tuple[Json, ...] = ()

    def history(self) -> list[Json]:
        return list(self.events)


class Session:
    """A game with every die and move. Between calls it is over, or a seat is to act."""

    def __init__(self, game: AnyGame, roll: Callable[[], int]) -> None:
        self.play = _PlaythroughWithEvents(game)
        self.dice: list[int] = []
        self.moves: list[Move] = []
        self._roll(roll)

    @classmethod
    def begin(cls, game: AnyGame, rng: random.Random) -> Self:
        return cls(game, lambda: rng.choice(game.faces))

    @classmethod
    def resume(cls, game: AnyGame, dice: Sequence[int], moves: Sequence[Move]) -> Self:
        faces = iter(dice)
        session = cls(game, lambda: next(faces, -1))
        for move in moves:
            session._apply(move, lambda: next(faces, -1))
        return session

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.play, twin.dice, twin.moves = self.play.copy(), self.dice.copy(), self.moves.copy()
        return twin

    def move(self, action: int, seconds: float, rng: random.Random) -> None:
        """Take the action of the person to act."""
        self._make(Move(self.play.state.item(TO_ACT), action, seconds=seconds), rng)

    def let_bot_move(self, memory: "BotMemories", rng: random.Random) -> None:
        probabilities, legal = memory.decide(self), self.play.legal_actions()
        [action] = rng.choices(legal, [probabilities[action] for action in legal])
        self._make(Move(self.play.state.item(TO_ACT), action, tuple(probabilities)), rng)

    def let_bots_answer(self, person: int, memory: "BotMemories", rng: random.Random) -> None:
        """Play on until the game is over or the seat `person` is to act."""
        while self.play.to_act not in (None, person):
            self.let_bot_move(memory, rng)

    def results(self) -> list[tuple[float, float]] | None:
        """Each seat's reward and share of the win, once the game is over."""
        play = self.play
        if not play.over:
            return None
        rewards = enumerate(play.rewards())
        return [(reward, share(play.state, play.game.rules, seat)) for seat, reward in rewards]

    def _make(self, move: Move, rng: random.Random) -> None:
        self._apply(move, lambda: rng.choice(self.play.game.faces))

    def _apply(self, move: Move, roll: Callable[[], int]) -> None:
        play, before = self.play, self.play.state.copy()
        play.apply(move.action)
        self.moves.append(move)
        self._roll(roll)
        if (event := play.game.event(before, move.action, play.state)) is not None:
            play.events += ({"seat": move.seat, **event},)

    def _roll(self, roll: Callable[[], int]) -> None:
        while self.play.dice_due:
            self.dice.append(roll())
            self.play.apply_die(self.dice[-1])


class _Frozen(Bot):
    """An agent with its state and its history held still, which makes it a plain bot."""

    def __init__(self, agent: Bot, state: State, turns: Floats) -> None:
        super().__init__(agent.game, agent.name)
        self._agent, self._state, self._turns = agent, state, turns

    def _weights(self, observations: Floats, masks: Masks) -> Probabilities:
        rows = len(observations)
        state = map_state(lambda array: np.repeat(array, rows, axis=0), self._state)
        seen = np.hstack([observations, np.tile(self._turns, (rows, 1))])
        return self._agent.step(seen, masks, state)[0]


class BotMemories:
    """The bots of one table, with their states and the turns that they saw in earlier games.

    It depends only on the seed and on the dice and moves that it has followed, so it can be made
    again from a database.

    Args:
        opponents: For each seat. In a person's seat, the one that would take over.
        seconds: How long a user's function may take over one call.
    """

    def __init__(self, opponents: Sequence[Opponent], seed: Sequence[int], seconds: float) -> None:
        distinct = list(dict.fromkeys(opponents))
        bots = [opponent.bot for opponent in distinct if opponent.bot]
        assert len(bots) == len(distinct)
        game, seated = distinct[0].game, [distinct.index(opponent) for opponent in opponents]
        self._names = " or ".join(opponent.name for opponent in distinct)
        self._seconds = seconds
        self._functions = [one.name for one in distinct if one.kind == "function"]
        self.seating = self._guarded(lambda: Seating(game, bots, 1))
        self._guarded(lambda: self.seating.begin_series([0], [seated], np.random.default_rng(seed)))
        self.play = Playthrough(game)
        self.steps, self._dice, self._decided = 0, 0, -1

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.seating, twin.play = self.seating.copy(), self.play.copy()
        return twin

    def follow(
        self, dice: Sequence[int], moves: Sequence[Move], freeze: Container[int] = ()
    ) -> dict[int, Bot]:
        """Catch up with a game. An agent is asked again at each of its moves, for its state.

        For each step in `freeze`, it gives the bot that moved as it then was.
        """
        play, seating, frozen = self.play, self.seating, {}
        for move in play_back(play, dice[self._dice :], moves[self.steps :]):
            bot = seating.bots[seating.seated[0, move.seat]]
            if self.steps in freeze:
                turns = play.observation(move.seat, seating.history)[play.game.observation_size :]
                frozen[self.steps] = _Frozen(bot, seating.state_of(0, move.seat), turns)
            if move.probabilities and bot.has_state and self._decided != self.steps:
                self._guarded(lambda: seating.ask(play))
            self.steps += 1
        self._dice = len(dice)
        return frozen

    def decide(self, session: Session) -> list[float]:
        """The probabilities of the bot to act."""
        self.follow(session.dice, session.moves)
        self._decided = self.steps
        return self._guarded(lambda: self.seating.ask(self.play)).tolist()

    def next_game(self, shift: int) -> None:
        """Begin a game in which whoever had seat s has seat s - `shift`."""
        game = self.play.game
        shift %= game.num_players
        self.seating.next_game([0], shift)
        self.play = Playthrough(game, earlier=carried(game, self.play.turns(), shift))
        self.steps, self._dice, self._decided = 0, 0, -1

    def _guarded(self, call: Callable[[], _T]) -> _T:
        try:
            return within(self._seconds, call, self._functions) if self._functions else call()
        except (InputError, Hung) as error:
            raise BotFailure(f"the bot {self._names} failed: {error}") from None
        except Exception as error:
            raise BotFailure(f"the bot {self._names} failed: {error!r}") from error

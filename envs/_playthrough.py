"""One game in progress, driven from Python, with the dice supplied by the caller."""

import copy
import operator
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError

from ._game import AnyGame, Json
from ._history import MAX_HISTORY
from ._state import DICE_DUE, RUNNING, STATUS, TO_ACT, WINNERS, Floats, GameState


def _as_number(action: Any) -> int:
    try:
        return -1 if isinstance(action, bool) else operator.index(action)
    except TypeError:
        return -1


class Playthrough:
    """A state and how it came about. While `dice_due`, call `apply_die`; otherwise `apply`.

    Attributes:
        allowed: One bit for each action that is legal now.
    """

    __slots__ = ("_earlier", "_moves", "allowed", "game", "state")

    def __init__(
        self, game: AnyGame, state: GameState | None = None, earlier: Sequence[int] = ()
    ) -> None:
        """`earlier` are the turns of the series before this game, from `carried`."""
        self._earlier = tuple(earlier[:MAX_HISTORY])
        self.game = game
        self.state = game.new_state() if state is None else state
        self.allowed: int = game.loops.legal(self.state, game.rules)
        self._moves: list[tuple[bytes, int]] = []

    def __setstate__(self, stored: tuple[None, dict[str, Any]]) -> None:
        """Versions 0.1 and 0.2 called the state `table`."""
        for name, value in {"_earlier": (), **stored[1]}.items():  # A subclass may have more.
            setattr(self, "state" if name == "table" else name, value)
        # An unpickled array may be a view of a read-only buffer, which kernels would write to.
        self.state = self.state.copy()

    def plain(self) -> Json:
        """All but the game, as data that names no class of ours."""
        return {"state": self.state.tolist(), "earlier": self._earlier, "moves": self._moves.copy()}

    @classmethod
    def from_plain(cls, game: AnyGame, plain: Json) -> Self:
        playthrough = cls(game, np.array(plain["state"], np.int32), plain["earlier"])
        playthrough._moves = list(plain["moves"])
        return playthrough

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._moves = self._moves.copy()
        return twin

    @property
    def over(self) -> bool:
        return self.state.item(STATUS) != RUNNING

    @property
    def dice_due(self) -> bool:
        return self.state.item(DICE_DUE) > 0

    @property
    def to_act(self) -> int | None:
        return None if self.over else self.state.item(TO_ACT)

    def legal_actions(self) -> list[int]:
        return [action for action in range(self.game.num_actions) if self.allowed >> action & 1]

    def apply_die(self, face: int) -> None:
        game = self.game
        if not self.dice_due or face not in game.faces:
            raise InputError(f"a die showing {face!r} cannot be used now")
        game.kernels.apply_die(self.state, game.rules, int(face))
        self.allowed = game.loops.legal(self.state, game.rules)

    def roll(self, stream: NDArray[np.uint64]) -> None:
        """Draw from `stream` every die that is due."""
        self.allowed = self.game.loops.roll(self.state, self.game.rules, stream, 0)

    def apply(self, action: Any) -> None:
        """Take an action for the seat to act."""
        game, state, number = self.game, self.state, self.checked(action)
        self._moves.append((state.tobytes(), number))
        game.kernels.apply(state, game.rules, number)
        self.allowed = game.loops.legal(state, game.rules)

    def checked(self, action: Any) -> int:
        """A legal action as Python's own integer."""
        number = _as_number(action)
        if number < 0 or not self.allowed >> number & 1:
            raise illegal_action(self.game, action, self.state.item(TO_ACT), self.allowed)
        return number

    def observation(self, seat: int, history: int = 0) -> Floats:
        game = self.game
        seen = np.zeros(game.observed_size(history), np.float32)
        game.loops.observe(self.state, game.rules, seat, 0, seen)
        if history:
            for age, turn in enumerate(self.turns(history)):
                game.kernels.observe_turn(turn, game.rules, seat, seen, game.observed_size(age))
        return seen

    def turns(self, count: int = MAX_HISTORY) -> list[int]:
        """The last finished turns of the series, newest first. They hold secrets."""
        own = self._own_turns() if self.game.turn_size else ()
        return list(islice(chain(own, self._earlier), count))

    def _own_turns(self) -> Iterator[int]:
        kernels, rules, after = self.game.kernels, self.game.rules, self.state
        for stored, action in reversed(self._moves):
            before = np.frombuffer(stored, np.int32).copy()
            if turn := kernels.close_turn(after, rules, kernels.open_turn(before, rules, action)):
                yield int(turn)
            after = before

    def mask(self, seat: int) -> NDArray[np.int8]:
        allowed = self.allowed if seat == self.state.item(TO_ACT) else 0
        return self.game.masks[allowed].copy()

    def full_observation(self) -> Floats:
        """Seat 0's observation, followed by everything that an observation leaves out."""
        secrets = np.zeros(len(self.game.secret_high), np.float32)
        self.game.kernels.reveal(self.state, self.game.rules, 0, secrets)
        return np.concatenate([self.observation(0), secrets])

    def rewards(self) -> list[float]:
        payoff, rules = self.game.kernels.payoff, self.game.rules
        return [payoff(self.state, rules, seat) for seat in range(self.game.num_players)]

    def winners(self) -> list[int] | None:
        bits = self.state.item(WINNERS)
        return [s for s in range(self.game.num_players) if bits >> s & 1] if self.over else None

    def history(self) -> list[Json]:
        """What everyone has seen, one event an action."""
        states = [np.frombuffer(before, np.int32) for before, _ in self._moves] + [self.state]
        events = []
        for before, (_, action), after in zip(states, self._moves, states[1:], strict=False):
            event = self.game.event(before, action, after)
            if event is not None:
                events.append({"seat": before.item(TO_ACT), **event})
        return events

    def view(self, seat: int | None) -> Json:
        """All that a seat may know, as JSON data. With no seat, what a spectator may."""
        return {
            "seat": seat,
            "to_act": self.to_act,
            **self.game.view(self.state, seat),
            "winners": self.winners(),
            "history": self.history(),
        }


def illegal_action(game: AnyGame, action: object, seat: int, allowed: int) -> InputError:
    names = [f"{n} ({name})" for n, name in enumerate(game.action_names) if allowed >> n & 1]
    return InputError(
        f"illegal action {action!r} for player_{seat}. "
        f"The legal actions are the integers: {', '.join(names) or 'none'}"
    )

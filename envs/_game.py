"""A game with its settings: all that the environments need to know about it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number
from ciaogiro._language import _, ngettext
from ciaogiro._settings import Settings

from ._history import MAX_HISTORY
from ._kernel import _loops, skip_dispatch, specialise
from ._state import (
    DICE_DUE,
    DIE_SIDES,
    FIELDS,
    OBSERVATION_SIZE,
    PLAYERS,
    RULES_HEADER,
    RUNNING,
    SLICES,
    STATUS,
    TO_ACT,
    TURN_SIZE,
    WINNERS,
    Floats,
    GameState,
    Rules,
)
from ._words import Words

Json = dict[str, Any]
_S = TypeVar("_S", bound=Settings)

MAX_ACTIONS = 31  # The legal actions are the bits of an int32, less its sign.


class Slice(NamedTuple):
    """A named run of an observation, whose entries lie between 0 and `high`.

    Each entry is a whole number of `unit`s. Without a unit, it is 0 or 1. `most` is the largest
    such number that play can reach, if that is less than `high` allows.
    """

    name: str
    size: int
    high: float = 1.0
    unit: float | None = None
    most: int | None = None


class _Masks(dict[int, NDArray[np.int8]]):
    """The mask for each set of legal actions, given as bits. Each is made when first asked for.

    Callers copy a mask before they hand it out.
    """

    def __init__(self, num_actions: int) -> None:
        self._actions = np.arange(num_actions)

    def __missing__(self, allowed: int) -> NDArray[np.int8]:
        return self.setdefault(allowed, (allowed >> self._actions & 1).astype(np.int8))


class Game(ABC, Generic[_S]):
    """One game at one table size with one set of settings. It never changes once made.

    `kernels` is the module with the rules. It holds the constants `FACES` and `ACTIONS`, and the
    kernels `start`, `apply_die`, `apply`, `legal`, `observe`, `reveal` and `payoff`. For
    history it also has `open_turn`, `close_turn` and `observe_turn`. `recall`, which turns an
    observation back into a state, serves bots that search. With `IN_LANES = True` the module
    says that its kernels step a block of states as well as one.

    Attributes:
        faces: What each side of this game's die shows. The sides are equally likely.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    title: ClassVar[str]
    max_players: ClassVar[int]
    action_names: ClassVar[tuple[str, ...]]
    has_choices: ClassVar[bool] = True
    settings_type: ClassVar[type[Settings]]
    later_settings: ClassVar[tuple[str, ...]] = ()  # Added since the game was first released.
    words_type: ClassVar[type[Words[Any]]] = Words
    kernels: ClassVar[ModuleType]
    loops: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.loops = specialise(_loops, game=cls.kernels)
        for name in ("play", "roll", "legal", "observe"):
            skip_dispatch(cls.loops, name)

    def __init__(self, num_players: int, settings: _S) -> None:
        self.num_players = whole_number(
            f"the number of players in {self.name}", num_players, 2, self.max_players
        )
        self.settings = settings
        usual = self.kernels.FACES
        self.faces: tuple[int, ...] = (usual + usual[-1:] * self.die_sides)[: self.die_sides]
        self.num_actions = len(self.action_names)
        self.layout, self.observation_high = _lay_out(self.observation_slices())
        self.secret_layout, self.secret_high = _lay_out(self.secret_slices())
        self.observation_size = len(self.observation_high)
        self.blank_observation = np.zeros(self.observation_size, np.float32)  # To be copied.
        self.masks = _Masks(self.num_actions)
        starts = [run.start for run in (*self.layout.values(), *self.secret_layout.values())]
        for what, count, most in (
            ("actions", self.num_actions, MAX_ACTIONS),
            ("slices, with its secrets", len(starts), RULES_HEADER - SLICES),
        ):
            if count > most:
                raise InputError(f"{self.name} has {count} {what}, and a game may have {most}")
        self.rules = self.encode_rules()
        self.rules[PLAYERS] = self.num_players
        self.rules[DIE_SIDES] = self.die_sides
        self.rules[FIELDS] = self.state_size
        self.rules[OBSERVATION_SIZE] = self.observation_size
        self.rules[TURN_SIZE] = self.turn_size
        self.rules[SLICES:RULES_HEADER][: len(starts)] = starts
        self._start = np.empty(self.state_size, np.int32)
        self.loops.set_up(self._start, self.rules)

    @property
    def full_name(self) -> str:
        return f"{self.name}_v{self.version}"

    @property
    def die_sides(self) -> int:
        """With fewer sides than the usual `FACES`, a die lacks the last. More repeat the last."""
        return len(self.kernels.FACES)

    @property
    def words(self) -> Words[Any]:
        """What the game tells a person who plays it."""
        return self.words_type(self)

    @property
    def reward_scale(self) -> float:
        """About the size of a large reward, for learners to divide by."""
        return 1.0

    @property
    def pays_money(self) -> bool:
        """Whether rewards are sums of money, and not the `win` reward."""
        return False

    @property
    def win_bounds(self) -> tuple[float, float]:
        """The `win` reward of a loser and of a sole winner."""
        return -1 / (self.num_players - 1), 1.0

    @property
    def reward_bounds(self) -> tuple[float, float]:
        """No game pays a seat less or more than these."""
        return self.win_bounds

    def forfeit_reward(self, state: GameState, seat: int) -> float:
        """The result of a seat that leaves the game in this state: a loss."""
        return self.win_bounds[0]

    def __reduce__(self) -> tuple[Any, ...]:
        from . import unpickle_game

        return unpickle_game, (self.full_name, self.num_players, self.plain_settings())

    def __setstate__(self, stored: Json) -> None:
        """Versions 0.1 and 0.2 pickled the attributes, with the settings that they knew."""
        settings: Any = self.settings_type.checked(vars(stored["settings"]))
        self.__init__(stored["num_players"], settings)

    def __repr__(self) -> str:
        return f"{self.full_name} for {self.num_players} players"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self.difference(other) is None

    def __hash__(self) -> int:
        return hash((self.full_name, self.num_players, self.settings))

    def all_settings(self) -> Json:
        """Every setting, as JSON data to show or to compare."""
        return self.settings.model_dump(mode="json", exclude_none=True)

    def plain_settings(self) -> Json:
        """The settings as files store them: without the `later_settings` that have their default.

        So the game is stored, and its digests come out, as before those settings existed.
        """
        changed = self.settings.model_dump(exclude_defaults=True)
        left_out = set(self.later_settings) - set(changed)
        return {key: value for key, value in self.all_settings().items() if key not in left_out}

    def difference(self, other: "Game[Any]") -> str | None:
        """The first way in which this game is not `other`, in words."""
        if self.full_name != other.full_name:
            return f"{self.full_name}, not {other.full_name}"
        if self.num_players != other.num_players:
            return f"{self.num_players} players, not {other.num_players}"
        theirs = other.all_settings()
        for key, value in self.all_settings().items():
            if value != theirs.get(key):
                if isinstance(value, list):
                    return f"other {key}"
                return f"{key}={value!r}, not {key}={theirs.get(key)!r}"
        return None

    @property
    def turn_size(self) -> int:
        """The entries that one turn of history takes, or 0 for a game that keeps none."""
        return 0

    def checked_history(self, history: object) -> int:
        turns = whole_number("history", history, 0, MAX_HISTORY)
        if turns and not self.turn_size:
            raise InputError(f"{self.name} keeps no history of turns, so history must be 0")
        return turns

    def observed_size(self, history: int) -> int:
        """The size of an observation with so many turns of history."""
        return self.observation_size + history * self.turn_size

    def observed_layout(self, history: int) -> dict[str, slice]:
        turns = {"history": slice(self.observation_size, self.observed_size(history))}
        return self.layout | (turns if history else {})

    def observation_space_high(self, history: int) -> Floats:
        return np.pad(self.observation_high, (0, history * self.turn_size), constant_values=1)

    def field_ranges(self) -> dict[int, tuple[int, int]]:
        """The least and the most that fields of a running state hold, where kernels rely on it."""
        return {
            TO_ACT: (0, self.num_players - 1),
            STATUS: (RUNNING, RUNNING),
            WINNERS: (0, 0),
            DICE_DUE: (0, 0),
        }

    def check_states(self, states: NDArray[Any]) -> None:
        """Refuse stored states that kernels, which check no bounds, must not be given."""
        if states.dtype != np.int32 or states.shape[1:] != (self.state_size,):
            raise InputError(f"its states are damaged: they are not states of {self}")
        for field, (least, most) in self.field_ranges().items():
            if ((states[:, field] < least) | (states[:, field] > most)).any():
                raise InputError(f"its states are damaged: no game of {self} reaches them")

    def new_state(self) -> GameState:
        """The state at the start, before any die is drawn."""
        return self._start.copy()

    def observe_states(self, states: GameState) -> tuple[Floats, NDArray[np.int8]]:
        """The observation and the mask of the seat to act in each state."""
        observations = np.zeros((len(states), self.observation_size), np.float32)
        masks = np.empty((len(states), self.num_actions), np.int8)
        self.loops.observe_states(states, self.rules, observations, masks)
        return observations, masks

    def recall_states(self, observations: Floats) -> GameState:
        """The state behind each observation, less its secrets, with the observer in seat 0.

        Only for games whose kernels include `recall`.
        """
        states = np.zeros((len(observations), self.state_size), np.int32)
        self.loops.recall_states(observations, self.rules, states)
        return states

    def per_seat(self, key: str, values: Sequence[int], high: int) -> list[int]:
        """Check one list of a start position."""
        if len(values) != self.num_players:
            raise InputError(f"{key} needs one number for each of {self.num_players} seats")
        return [whole_number(f"each of {key}", value, 0, high) for value in values]

    @property
    @abstractmethod
    def state_size(self) -> int: ...

    @property
    @abstractmethod
    def longest_game(self) -> int:
        """Neither the actions of a game nor its dice are more than this."""

    @abstractmethod
    def encode_rules(self) -> Rules:
        """The settings as the kernels read them, with room for the common header."""

    @abstractmethod
    def observation_slices(self) -> list[Slice]: ...

    @abstractmethod
    def secret_slices(self) -> list[Slice]:
        """What `state()` holds beyond an observation."""

    @abstractmethod
    def view(self, state: GameState, seat: int | None) -> Json:
        """This game's own part of a seat's view. With no seat, only what is public."""

    def state_at(self, position: Mapping[str, Any]) -> GameState:
        """The state at the start of a turn, from the view's words."""
        raise InputError(f"{self.name} cannot start from a position")

    def event(self, before: GameState, action: int, after: GameState) -> Json | None:
        """What everyone saw of an action, or None while its dice are still in the air."""
        return {}

    def narrate(self, event: Json, names: Sequence[str]) -> str:
        """An event of the history as a sentence."""
        return _("{who} moved.", who=names[event["seat"]])

    def text(self, view: Json, names: Sequence[str]) -> str:
        """The public part of a view, drawn for a terminal."""
        return str(view)

    def picture(self, view: Json, names: Sequence[str]) -> NDArray[np.uint8]:
        """The public part of a view, drawn as an RGB image. By default, the end of its text."""
        from ._canvas import Canvas

        return Canvas(0, "white").finish(self.text(view, names).splitlines())

    def caption(self, view: Json, names: Sequence[str]) -> list[str]:
        """What just happened, and who is to act or has won."""
        lines = [self.narrate(event, names) for event in view["history"][-1:]]
        if view["winners"] is None:
            return [*lines, _("To act: {name}.", name=names[view["to_act"]])]
        seats: list[int] = view["winners"]
        winners = ", ".join(names[seat] for seat in seats)
        verdict = ngettext("Winner: {names}.", "Shared by: {names}.", len(seats), names=winners)
        return [*lines, verdict if winners else _("Called off: nobody wins.")]


def _lay_out(slices: list[Slice]) -> tuple[dict[str, slice], Floats]:
    layout: dict[str, slice] = {}
    high: list[float] = []
    for name, size, most, *_units in slices:
        layout[name] = slice(len(high), len(high) + size)
        high += [most] * size
    return layout, np.array(high, np.float32)


AnyGame = Game[Any]

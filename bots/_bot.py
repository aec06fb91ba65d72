"""The interface of everything that plays, and the two simplest things behind it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import InputError

from ..envs._game import AnyGame
from ..envs._state import Floats
from ._probabilities import Masks, Probabilities, each_allows_an_action, normalise, sample

State = Any  # A bot's memory: an array or a tuple of arrays, with one row for each seat.


class Bot(ABC):
    """A strategy for one game. It sees an observation and a mask, and nothing else.

    Every bot is also an `Agent`. A plain one has no memory, and asks for no history.

    Attributes:
        name: What it was loaded as.
        history: How many finished turns its observations hold.
        has_state: Whether it remembers. If so it answers `step`, and not `probabilities` or `act`.
    """

    history = 0
    has_state = False
    thread_safe = False  # Whether several threads may ask it at once.
    _settable: tuple[str, ...] = ("name",)  # What a user may change, and so a pickle keeps.
    _recipe: tuple[str, Callable[[], Any], dict[str, Any]] | None = None

    def __init__(self, game: AnyGame, name: str) -> None:
        self._game = game
        self.name = name

    @property
    def game(self) -> AnyGame:
        """The game, table size and settings that it plays."""
        return self._game

    def __repr__(self) -> str:
        return f"<Bot {self.name!r} of {self._game}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A pickle is the public call that makes the bot again, so it names no private module."""
        if self._recipe is None:
            return super().__reduce_ex__(protocol)
        (constructor, source, options), game = self._recipe, self._game
        played = {"game": game.full_name, "num_players": game.num_players, **game.plain_settings()}
        make = partial(resolve_name(constructor), **played, **options)
        return make, (source(),), (None, {name: getattr(self, name) for name in self._settable})

    @property
    def is_plain(self) -> bool:
        """Whether its play depends on the plain observation alone, as exact methods assume."""
        return not (self.has_state or self.history)

    @property
    def can_be_tabulated(self) -> bool:
        """Whether a method may ask it, unbidden, about decisions that play did not bring."""
        return self.is_plain

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        """[N, D] observations and [N, A] masks give [N, A] probabilities, 0 where illegal.

        Args:
            observations: One row for each decision. Turns of history beyond those that the bot
                asks for are ignored.
            masks: 1 for each legal action. Every row needs at least one.

        Example:
            step = make_batch("ciao_ciao", 8).reset()
            load_bot("best").probabilities(step.observation, step.action_mask)
        """
        seen, legal = self._checked(observations, masks)
        if not len(seen):
            return np.zeros(legal.shape)
        return self._normalised(self._weights(seen, legal), legal)

    def act(self, observation: Mapping[str, Any], rng: np.random.Generator | None = None) -> int:
        """Sample an action for one observation of the AEC environment.

        Args:
            observation: The dict with `observation` and `action_mask` of the seat to act.
            rng: For draws that repeat. By default they are unseeded.

        Example:
            env.step(bot.act(env.last()[0]))
        """
        try:
            seen, mask = observation["observation"], observation["action_mask"]
        except (KeyError, IndexError, TypeError, ValueError):
            raise InputError(
                'act needs the whole dict with "observation" and "action_mask", as env.last() '
                'gives it. With an array and its mask, call act({"observation": array, '
                '"action_mask": mask}), or probabilities(observations, masks) for many rows.'
            ) from None
        probabilities = self.probabilities(np.asarray(seen)[None], np.asarray(mask)[None])
        return int(sample(probabilities, np.random.default_rng(rng))[0])

    def initial_state(self, count: int) -> State:
        """The state at the start of a series, with one row for each of `count` seats."""
        return ()

    def step(
        self, observations: ArrayLike, masks: ArrayLike, state: State
    ) -> tuple[Probabilities, State]:
        """The probabilities, and each row's state after this decision.

        Args:
            observations: [N, D], with at least the `history` that the bot asks for.
            masks: [N, A], with 1 for each legal action.
            state: N rows, from `initial_state` or from the last call for the same seats.

        Example:
            state = bot.initial_state(len(observations))
            probabilities, state = bot.step(observations, masks, state)
        """
        return self.probabilities(observations, masks), state

    def draw_state(self, count: int, rng: np.random.Generator) -> State:
        """As `initial_state`, with whatever is random in it drawn from `rng`."""
        return self.initial_state(count)

    def name_in(self, state: State) -> str:
        """Who plays with this one row of state, for a bot that stands for many players."""
        return self.name

    def _checked(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Floats, Masks]:
        game, seen = self._game, np.asarray(observations, np.float32)
        legal = (np.asarray(masks) != 0).astype(np.int8, order="C")
        size, actions = game.observed_size(self.history), game.num_actions
        beyond = seen.shape[1] - size if seen.ndim == 2 else 0
        if beyond > 0 and game.turn_size and beyond % game.turn_size == 0:
            seen = seen[:, :size]
        if seen.ndim != 2 or seen.shape[1] != size or legal.shape != (len(seen), actions):
            turns = f" with history={self.history}" if self.history else ""
            raise InputError(
                f"{self.name} plays {game}{turns}, so it needs observations [N, {size}] and masks "
                f"[N, {actions}], not {list(seen.shape)} and {list(legal.shape)}. "
                "Load it with the environment's game, players and settings."
            )
        if not each_allows_an_action(legal):
            raise InputError("a mask allows no action: ask a bot only for the seat to act")
        return np.ascontiguousarray(seen), legal

    def _normalised(self, weights: NDArray[Any], legal: Masks) -> Probabilities:
        probabilities = np.empty(legal.shape)
        probabilities[:] = weights
        total = normalise(probabilities, legal)
        if np.isnan(total):
            raise InputError(f"{self.name} computed NaN: its weights or an observation are faulty")
        if total <= 0:
            raise InputError(f"{self.name} finds no legal action: do observation and mask match?")
        return probabilities

    @abstractmethod
    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        """Numbers in proportion to the probabilities. Those of illegal actions are ignored."""


def pickled_as(
    bot: Bot, source: Callable[[], Any], constructor: str = "ciaogiro.bots:load_bot", **options: Any
) -> Bot:
    """`bot`, which from now on is copied and pickled as `constructor(source(), **its game)`."""
    bot._recipe = constructor, source, options
    return bot


class RandomBot(Bot):
    thread_safe = True
    _recipe = "ciaogiro.bots:load_bot", lambda: "random", {}

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return masks


class FunctionBot(Bot):
    """A user's function from observations and masks to probabilities."""

    def __init__(
        self, game: AnyGame, name: str, function: Callable[..., ArrayLike], history: int = 0
    ) -> None:
        super().__init__(game, name)
        self._function = function
        self.history = history

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return checked_answer(self.name, self._function(observations, masks.copy()), masks)


def checked_answer(name: str, answer: Any, masks: Masks) -> Probabilities:
    """What a user's code returned, if it is probabilities of the legal actions."""
    try:
        given = np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} returned {answer!r:.40}, not probabilities") from None
    if given.shape != masks.shape:
        fault = f"the shape {list(given.shape)}, not {list(masks.shape)}"
    elif not (given >= 0).all():
        fault = "a probability that is negative or NaN"
    elif (given[masks == 0] > 1e-6).any():
        fault = "probability on an illegal action: multiply by the masks, and normalise"
    elif (np.abs(given.sum(axis=1) - 1) > 1e-3).any():
        fault = "probabilities that do not sum to 1"
    else:
        return given
    raise InputError(f"{name} returned {fault}")

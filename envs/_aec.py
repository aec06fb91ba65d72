"""The PettingZoo AEC environment, written once for all games."""

import sys
from collections import deque
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import repeat
from typing import Any, cast

import numpy as np
from gymnasium import logger, spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from ciaogiro._errors import InputError, near_name, unknown, whole_number

from ._game import AnyGame, Json
from ._history import carried
from ._playthrough import Playthrough
from ._seeding import SeededByGenerator, new_streams
from ._state import CALLED_OFF, STATUS, TO_ACT, Floats

RENDER_MODES = ("human", "ansi", "rgb_array")
RESET_OPTIONS = ("dice", "position")
Observation = dict[str, NDArray[Any]]


def refuse_misspelt(options: Mapping[str, Any]) -> None:
    """Other keys pass, because wrappers and PettingZoo's own test send theirs."""
    for key in options:
        if key not in RESET_OPTIONS and near_name(key, RESET_OPTIONS):
            raise unknown("option", key, RESET_OPTIONS)


class _NoGame:
    """Stands in until the first reset. A `__getattr__` on the environment would slow every step."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError("there is no game yet: call reset() first")


class _Actions(spaces.Discrete):
    """`Discrete`, except that `sample()` with no mask keeps to the actions that are legal now.

    An illegal action is an error here, and PettingZoo's `state_test`, for one, passes no mask.
    It does so whichever agent is to act, because Tianshou samples every seat from the first's.
    """

    def __init__(self, env: "GameEnv") -> None:
        super().__init__(len(env.action_names))
        self._env = env

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is None and probability is None and hasattr(self._env, "agents"):
            legal = self._env.observe(self._env.agent_selection)["action_mask"]
            mask = legal if legal.any() else None
        return super().sample(mask, probability)


class GameEnv(AECEnv[str, Observation, Any], SeededByGenerator):
    """One game at a time. It checks its own input, so it needs no wrappers.

    Attributes:
        observation_slices: Where each named part of an observation is.
        state_slices: The same for `state()`.
        action_names: What each action means.
        np_random: Set it to a NumPy generator, and the next `reset()` seeds the dice from that.
    """

    np_random: Any = None
    _history = 0

    def __init__(self, game: AnyGame, render_mode: str | None = None, *, history: int = 0) -> None:
        super().__init__()
        self._history = history = game.checked_history(history)
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.metadata = {
            "name": game.full_name,
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.num_players)]
        self.action_names = game.action_names
        self.observation_slices = game.observed_layout(history)
        size = game.observation_size
        self.state_slices = game.layout | {
            name: slice(size + run.start, size + run.stop)
            for name, run in game.secret_layout.items()
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=box(game.observation_space_high(history)),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: _Actions(self) for agent in self.possible_agents}
        self.state_space = box(np.concatenate([game.observation_high, game.secret_high]))
        self._game = game
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._stream = new_streams(None, 1)
        self._dice: deque[int] = deque()
        self._over = False
        self._playthrough: Playthrough = cast(Playthrough, _NoGame())
        self._ahead: Floats | None = None  # The mover's observation, until it is handed out.
        self.agent_selection = self.possible_agents[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """A call of `make`, and the attributes as data that names no class of ours."""
        from . import make

        game, playthrough, stored = self._game, self._playthrough, vars(self).copy()
        del stored["_game"], stored["_playthrough"]
        if isinstance(playthrough, Playthrough):
            stored["playthrough"] = playthrough.plain()
        stored["samplers"] = [space._np_random for space in stored.pop("action_spaces").values()]
        settings = {"history": self._history, **game.plain_settings()}
        return partial(make, game.full_name, game.num_players, **settings), (), stored

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """It also takes the bare attributes, which versions 0.1 and 0.2 pickled."""
        # An unpickled array may be a view of a read-only buffer, which kernels would write to.
        stored = stored | {"_stream": stored["_stream"].copy(), "_ahead": None}
        if plain := stored.pop("playthrough", None):
            self._playthrough = Playthrough.from_plain(self._game, plain)
        if samplers := stored.pop("samplers", None):
            for space, sampler in zip(self.action_spaces.values(), samplers, strict=True):
                space._np_random = sampler
        vars(self).update(stored)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game. Options: `dice`, faces to use first, and a start `position`."""
        refuse_misspelt(options or {})
        dice = self._checked_dice(options.get("dice")) if options else deque()
        state = self._checked_position(options.get("position")) if options else None
        if (seed := self._dice_seed(seed)) is not None:
            self._stream = new_streams(seed, 1)
        self._dice = dice
        self._begin(Playthrough(self._game, state))

    def _begin(self, playthrough: Playthrough) -> None:
        self._playthrough = playthrough
        self._roll()
        self._over, self._ahead = False, None
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._playthrough.state.item(TO_ACT)]
        self._skip_agent_selection = None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        agent, playthrough = self.agent_selection, self._playthrough
        state = playthrough.state  # It complains if there is no game.
        if self._over or self.truncations[agent] or self.terminations[agent]:
            self._leave(action)
            return
        if self._dice or self._history:
            playthrough.apply(action)
            self._roll()
        else:  # The same and the next observation, with one compiled call and no other.
            if type(action) is not int or action < 0 or not playthrough.allowed >> action & 1:
                action = playthrough.checked(action)
            playthrough._moves.append((state.tobytes(), action))
            game = self._game
            seen = self._ahead = game.blank_observation.copy()
            playthrough.allowed = game.loops.play(state, game.rules, action, self._stream, seen)
        if playthrough.allowed:
            self.agent_selection = self.possible_agents[state.item(TO_ACT)]
        else:
            self._pay_out()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        seat, playthrough = self._seat(agent), self._playthrough
        seen = playthrough.observation(seat, self._history)
        return {"observation": seen, "action_mask": playthrough.mask(seat)}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        agent, ahead = self.agent_selection, self._ahead
        if not observe:
            seen = None
        elif ahead is None:
            seen = self.observe(agent)
        else:
            self._ahead, mask = None, self._game.masks[self._playthrough.allowed].copy()
            seen = {"observation": ahead, "action_mask": mask}
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Each agent whose turn it is, until all have left or there were `max_iter` turns."""
        self._playthrough.state  # noqa: B018 (It complains if there is no game.)
        for _ in repeat(None, min(max_iter, sys.maxsize)):
            if not self.agents:
                return
            yield self.agent_selection

    def view(self, agent: str) -> Json:
        """All that this agent may know, as plain JSON data."""
        return self._playthrough.view(self._seat(agent))

    def state(self) -> Floats:
        """The whole state, secrets included, for a central critic."""
        return self._playthrough.full_observation()

    def render(self) -> str | NDArray[np.uint8] | None:
        """Show what is public: as text, as an image, or printed to the terminal for `human`."""
        if self.render_mode is None:
            logger.warn("render() does nothing without a render_mode: pass one to make()")
            return None
        view = self._playthrough.view(None)
        if self.render_mode == "rgb_array":
            return self._game.picture(view, self.possible_agents)
        text = self._game.text(view, self.possible_agents)
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def _repr_png_(self) -> bytes | None:
        """What Jupyter shows: the public picture of the game under way."""
        if not isinstance(self._playthrough, Playthrough):
            return None
        from ._canvas import as_png

        return as_png(self._game.picture(self._playthrough.view(None), self.possible_agents))

    def close(self) -> None:
        """There is nothing to release."""

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except KeyError:
            raise unknown("agent", agent, self.possible_agents) from None

    def _checked_dice(self, dice: Any) -> deque[int]:
        if dice is None:
            return deque()
        if isinstance(dice, str) or not isinstance(dice, Iterable):
            raise InputError(f"dice must be a list of faces, not {dice!r}")
        faces = self._game.faces
        return deque(whole_number("each of dice", face, min(faces), max(faces)) for face in dice)

    def _checked_position(self, position: Any) -> NDArray[np.int32] | None:
        if position is None:
            return None
        if not isinstance(position, Mapping):
            raise InputError(f"position must be a dict in the view's words, not {position!r}")
        try:
            return self._game.state_at(position)
        except InputError as error:
            raise InputError(f"position: {error}") from None

    def _roll(self) -> None:
        while self._dice and self._playthrough.dice_due:
            self._playthrough.apply_die(self._dice.popleft())
        self._playthrough.roll(self._stream)

    def _pay_out(self) -> None:
        self._over, self._ahead = True, None
        called_off = self._playthrough.state.item(STATUS) == CALLED_OFF
        self.rewards = dict(zip(self.agents, self._playthrough.rewards(), strict=True))
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, not called_off)
        self.truncations = dict.fromkeys(self.agents, called_off)
        self.agent_selection = self.agents[0]

    def _leave(self, action: Any) -> None:
        if not self.agents:
            raise InputError("the game is over and every agent has left: call reset()")
        if action is not None:
            raise InputError(f"the game is over, so the only legal action is None, not {action!r}")
        agent, self._over, self._ahead = self.agent_selection, True, None
        self.agents.remove(agent)
        del self._cumulative_rewards[agent], self.infos[agent]
        del self.terminations[agent], self.truncations[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        for other in self.agents:  # A wrapper may have ended the game, and it cannot go on short.
            self.truncations[other] |= not self.terminations[other]
        if self.agents:
            self.agent_selection = self.agents[0]


def playthrough_of(env: GameEnv) -> Playthrough:
    return env._playthrough


def next_game(env: GameEnv) -> Playthrough:
    """Begin the next game of a series: history is carried, and the seats go round."""
    env._begin(Playthrough(env._game, earlier=carried(env._game, env._playthrough.turns())))
    return env._playthrough


def box(high: Floats) -> spaces.Box:
    return spaces.Box(np.zeros_like(high), high, dtype=np.float32)

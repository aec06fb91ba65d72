"""The PettingZoo AEC environment, written once for all games."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from ._errors import InputError, unknown, whole_number
from ._game import AnyGame, Json
from ._playthrough import Playthrough
from ._streams import new_streams
from ._table import CALLED_OFF, STATUS, TO_ACT, Floats

RENDER_MODES = ("human", "ansi", "rgb_array")
Observation = dict[str, NDArray[Any]]


class GameEnv(AECEnv[str, Observation, Any]):
    """One table of one game. It checks its own input, so it needs no wrappers.

    Attributes:
        observation_slices: Where each named part of an observation is.
        state_slices: The same for `state()`.
        action_names: What each action means.
    """

    def __init__(self, game: AnyGame, render_mode: str | None = None) -> None:
        super().__init__()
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
        self.observation_slices = dict(game.layout)
        size = game.observation_size
        self.state_slices = self.observation_slices | {
            name: slice(size + run.start, size + run.stop)
            for name, run in game.secret_layout.items()
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=box(game.observation_high),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: spaces.Discrete(game.num_actions) for agent in self.possible_agents
        }
        self.state_space = box(np.concatenate([game.observation_high, game.secret_high]))
        self._game = game
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._stream = new_streams(None, 1)
        self._dice: deque[int] = deque()
        self._over = False

    def __getattr__(self, name: str) -> Any:
        if name in ("_playthrough", "agents", "agent_selection", "rewards", "terminations"):
            raise AttributeError("there is no game yet: call reset() first")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game. Options: `dice`, faces to use first, and `position`, a table."""
        options = options or {}
        dice = self._checked_dice(options.get("dice"))
        table = self._checked_table(options.get("position"))
        if seed is not None:
            self._stream = new_streams(seed, 1)
        self._dice = dice
        self._playthrough = Playthrough(self._game, table)
        self._roll()
        self._over = False
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._playthrough.table.item(TO_ACT)]
        self._skip_agent_selection = None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if self._over:
            self._leave(action)
            return
        playthrough = self._playthrough
        if self._dice:
            playthrough.apply(action)
            self._roll()
        else:
            playthrough.apply(action, self._stream)
        if playthrough.over:
            self._pay_out()
        else:
            self.agent_selection = self.possible_agents[playthrough.table.item(TO_ACT)]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        seat, playthrough = self._seat(agent), self._playthrough
        return {"observation": playthrough.observation(seat), "action_mask": playthrough.mask(seat)}

    def view(self, agent: str) -> Json:
        """All that this agent may know, as plain JSON data."""
        return self._playthrough.view(self._seat(agent))

    def state(self) -> Floats:
        """The whole table, secrets included, for a central critic."""
        return self._playthrough.state()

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
        faces = self._game.kernels.FACES
        return deque(whole_number("each of dice", face, min(faces), max(faces)) for face in dice)

    def _checked_table(self, position: Any) -> NDArray[np.int32] | None:
        if position is None:
            return None
        if not isinstance(position, Mapping):
            raise InputError(f"position must be a dict in the view's words, not {position!r}")
        try:
            return self._game.table_at(position)
        except InputError as error:
            raise InputError(f"position: {error}") from None

    def _roll(self) -> None:
        while self._dice and self._playthrough.dice_due:
            self._playthrough.apply_die(self._dice.popleft())
        self._playthrough.roll(self._stream)

    def _pay_out(self) -> None:
        self._over = True
        called_off = self._playthrough.table.item(STATUS) == CALLED_OFF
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
        self._was_dead_step(None)


def box(high: Floats) -> spaces.Box:
    return spaces.Box(np.zeros_like(high), high, dtype=np.float32)

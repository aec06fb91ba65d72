"""Gymnasium's environment and vector environment: one learner against bots."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ciaogiro._errors import InputError, unknown, whole_number
from ciaogiro._files import StrPath
from ciaogiro._settings import plain_name

from ..envs._aec import RENDER_MODES
from ..envs._game import AnyGame
from ..envs._registry import configure, game_type
from ..envs._state import Floats
from .single_agent._games import Data, Flags, ManyGames, OneGame
from .single_agent._opponents import AgainstBots, Opponent, Opposition, refuse_set_up
from .single_agent._release_pickles import as_today

Info = dict[str, Any]
_OneTable = OneGame  # The pickles of version 0.1.0 look for it here.


class _Learning(AgainstBots):
    """What the single and the vector environment share."""

    _tells_names = True

    def __getstate__(self) -> Data:
        kept = {name: value for name, value in vars(self).items() if name != "_game"}
        return kept | {"_opposition": self._opposition.as_data()}

    def __setstate__(self, stored: Data) -> None:
        vars(self).update(as_today(stored) if "_game" in stored else stored)
        self._opposition = Opposition.from_data(vars(self)["_opposition"])
        self._game = self._opposition.game

    @property
    def seat(self) -> int | None:
        """The learner's, or None to draw it. A new value holds from the next episode."""
        return self._opposition.fixed_seat

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self._opposition.fix_seat(seat)


class LearnerEnv(gymnasium.Env[Floats, Any], _Learning):
    """One seat of a game. An action that the mask forbids forfeits the game.

    Args:
        opponent: Anything that `load_bot` takes, or a list of such bots, from which every other
            seat draws one for each episode.
        seat: The learner's, in an episode's first game. By default it is drawn.
        series: The games in an episode. They are among the same players, with history carried
            over and the first move going round, and each is paid when it ends.
        opponent_names: With False, `info` has no `opponents`, and so holds only numbers.

    The other arguments are those of `make`.
    """

    __module__ = "ciaogiro.adapters"  # Pickles name a class by this.
    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        num_players: int = 2,
        opponent: Opponent = "random",
        seat: int | None = None,
        render_mode: str | None = None,
        rules: StrPath | None = None,
        *,
        history: int = 0,
        series: int = 1,
        opponent_names: bool = True,
        **settings: Any,
    ) -> None:
        if settings.pop("autoreset_mode", None) is not None:
            raise InputError(
                "autoreset_mode belongs to the vector environment. With vectorization_mode="
                '"sync" or "async", give it as vector_kwargs={"autoreset_mode": ...}.'
            )
        played, self._tells_names = _configured(game, num_players, rules, settings), opponent_names
        games = OneGame(played, render_mode, history, series)
        self.observation_space, self.action_space = self._set_up(played, games, opponent, seat)
        self._ended, self._next_bots = False, None
        self.render_mode = render_mode

    def _change_bots(self, opponent: Opponent) -> None:
        self._next_bots = self._opposition.bots_of(opponent)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Start an episode. The options are those of the AEC environment."""
        seed, opposition = _checked_seed(seed), self._opposition
        super().reset(seed=seed)
        if self._next_bots is not None:
            opposition.set_pool(self._next_bots, np.random.default_rng())  # `start` draws again.
        opposition.games.options, self._next_bots = options, None
        opposition.start(opposition.everywhere, self.np_random, self._dice_seed(seed))
        self._ended = False
        return opposition.learners.observation[0].copy(), self._info()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Info]:
        if self._ended:
            raise InputError("the game is over: call reset()")
        opposition = self._opposition
        number = whole_number("the action", action, 0, self._game.num_actions - 1)
        outcome = opposition.step([number], opposition.everywhere, self.np_random)
        reward, terminated, truncated = (part.item() for part in outcome)
        self._ended = bool(terminated or truncated)
        observation = opposition.learners.observation[0].copy()
        return observation, reward, bool(terminated), bool(truncated), self._info()

    def action_masks(self) -> Flags:
        """Which actions are legal now."""
        return self._opposition.learners.mask[0] != 0

    def render(self) -> Any:
        return self._opposition.games.env.render()

    def _info(self) -> Info:
        opposition = self._opposition
        return {
            "action_mask": opposition.learners.mask[0].copy(),
            "seat": opposition.learners.seat.item(),
            **({"opponents": opposition.names[0]} if self._tells_names else {}),
            "forfeit": opposition.forfeits.item(),
        }


class LearnerVectorEnv(VectorEnv[Floats, Any, Any], _Learning):
    """Many of `LearnerEnv`, which are stepped together, and so are their bots."""

    __module__ = "ciaogiro.adapters"

    def __init__(
        self,
        game: str,
        num_envs: int,
        num_players: int = 2,
        opponent: Opponent = "random",
        seat: int | None = None,
        render_mode: None = None,
        rules: StrPath | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        history: int = 0,
        series: int = 1,
        max_episode_steps: int | None = None,
        opponent_names: bool = True,
        **settings: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError('a vector environment is not drawn: add vectorization_mode="sync"')
        try:
            self._mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = (mode.value for mode in AutoresetMode)
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        is_limited = max_episode_steps not in (None, -1)  # As in `gymnasium.make`.
        self._limit = whole_number("max_episode_steps", max_episode_steps, 1) if is_limited else 0
        played, self._tells_names = _configured(game, num_players, rules, settings), opponent_names
        games = ManyGames(played, num_envs, history, series)
        single = self._set_up(played, games, opponent, seat)
        self._ended, self._steps = np.zeros(games.count, np.bool_), np.zeros(games.count, int)
        self.num_envs = games.count
        self.metadata = {"autoreset_mode": self._mode, "render_modes": []}
        self.single_observation_space, self.single_action_space = single
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """As Gymnasium's own vector environments have it, and TorchRL reads it."""
        return self._mode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Start new episodes in all environments, or where the option `reset_mask` is true."""
        options, seed = options or {}, _checked_seed(seed)
        refuse_set_up(options)
        where = np.array(options.get("reset_mask", self._opposition.everywhere))
        if where.shape != self._ended.shape or where.dtype != np.bool_:
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, one for each environment"
            )
        super().reset(seed=seed)
        self._start(where, self._dice_seed(seed))
        return self._opposition.learners.observation.copy(), self._info()

    def step(self, actions: Any) -> tuple[Floats, Floats, Flags, Flags, Info]:
        opposition, resting = self._opposition, self._ended
        if self._mode is AutoresetMode.DISABLED and resting.any():
            raise InputError(
                f"the game in environment {resting.argmax()} is over: "
                'call reset(options={"reset_mask": terminated | truncated})'
            )
        playing = ~resting
        rewards, terminated, truncated = opposition.step(actions, playing, self.np_random)
        terminated &= playing
        truncated &= playing
        if self._limit:
            self._steps = self._steps + playing
            is_late = playing & (self._steps >= self._limit)
            opposition.cut_short(is_late & ~(terminated | truncated), self.np_random)
            truncated |= is_late
        self._ended = ended = terminated | truncated
        final: Info = {}
        if resting.any():
            self._start(resting)
        elif self._mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final_info(ended)
            self._start(ended)
        observations = opposition.learners.observation.copy()
        return observations, rewards, terminated, truncated, self._info() | final

    def _start(self, where: Flags, seed: int | None = None) -> None:
        self._opposition.start(where, self.np_random, seed)
        self._ended = self._ended & ~where
        if self._limit:
            self._steps = self._steps * ~where

    def _info(self, where: Flags | None = None) -> Info:
        """Gymnasium pairs each key with one that says which environments have it."""
        opposition, info = self._opposition, {}
        learners = opposition.learners
        columns: dict[str, Any] = {"action_mask": learners.mask, "seat": learners.seat}
        if self._tells_names:
            columns["opponents"] = opposition.names
        columns["forfeit"] = opposition.forfeits
        for key, values in columns.items():
            info[key] = values.copy()
            info[f"_{key}"] = (opposition.everywhere if where is None else where).copy()
            if where is not None:
                info[key][~where] = None if values.dtype == object else 0
        return info

    def _final_info(self, ended: Flags) -> Info:
        observations = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended):
            observations[row] = self._opposition.learners.observation[row].copy()
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": self._info(ended),
            "_final_info": ended.copy(),
        }


class _UnexpectedKeyword(InputError, TypeError):
    """Libraries offer an argument, and go on without it after Python's usual complaint."""


def _configured(game: str, num_players: int, rules: StrPath | None, settings: Info) -> AnyGame:
    known = game_type(game).settings_type.model_fields
    for key in settings:
        if plain_name(key) not in known:
            cause = unknown("key", key, known)
            raise _UnexpectedKeyword(
                f"__init__() got an unexpected keyword argument {key!r}: {cause}"
            )
    return configure(game, num_players, rules, settings)


def _checked_seed(seed: object) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0)

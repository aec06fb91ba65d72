"""The games as OpenSpiel's game, state and observer, over the same kernels as all else."""

import base64
import json
from collections import Counter
from collections.abc import Callable, Mapping
from operator import methodcaller
from typing import Any, ClassVar, Self

import numpy as np
import pyspiel

from ciaogiro._errors import InputError, whole_number

from ...envs._game import AnyGame, Json
from ...envs._parts import part
from ...envs._playthrough import Playthrough
from ...envs._registry import GAMES, configure
from ...envs._state import DICE_DUE, TO_ACT, GameState

# OpenSpiel fills in every default, and a real one could not be told from an override of `rules`.
_NOT_GIVEN = {int: -(2**31), str: ""}
_INLINE = "inline:"  # Starts a `rules` that holds the settings themselves, not a file's name.


class _Remembered(Playthrough):
    """A playthrough with all that each seat has seen and done, and last a spectator."""

    # Putting a step into words takes far longer than the step, so it waits until it is asked for.
    _steps: tuple[tuple[GameState, int, GameState], ...] = ()

    def __init__(self, game: AnyGame) -> None:
        super().__init__(game)
        self.memories = ("",) * (game.num_players + 1)
        self._untold: tuple[GameState, int] | None = None

    def __setstate__(self, stored: Any) -> None:
        own, slots = stored
        super().__setstate__((None, own | slots))
        vars(self).update({key: own[key] for key in own.keys() & {"memories", "_untold", "_steps"}})

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()  # OpenSpiel clones a state so, and the game need not be copied.

    def advance(self, action: int) -> None:
        before = self.state.copy()
        (self.apply_die if self.dice_due else self.apply)(action)
        self._steps += ((before, action, self.state.copy()),)

    def memory(self, seat: int | None) -> str:
        for step in self._steps:
            news = self._news(*step)
            self.memories = tuple(old + new for old, new in zip(self.memories, news, strict=True))
        self._steps = ()
        return self.memories[-1 if seat is None else seat]

    def _news(self, before: GameState, action: int, after: GameState) -> list[str]:
        if not before[DICE_DUE]:
            self._untold = before, action
        news = [""] * len(self.memories)
        if self._untold and (event := self.game.event(*self._untold, after)) is not None:
            mover, choice = self._untold[0].item(TO_ACT), self.game.action_names[self._untold[1]]
            news = [f"\nplayer_{mover} {_compact(event)}"] * len(news)
            news[mover] += f" by {choice}"
            self._untold = None
        if not after[DICE_DUE]:
            public = self.game.view(after, None)
            for seat in range(self.game.num_players):
                own = {k: v for k, v in self.game.view(after, seat).items() if v != public[k]}
                news[seat] += f"\nsees {_compact(own)}" if own else ""
        return news


def _compact(data: Json) -> str:
    return json.dumps({k: v for k, v in data.items() if v is not None}, separators=(",", ":"))


class SpielState(pyspiel.State):
    def __init__(self, game: "SpielGame") -> None:
        super().__init__(game)
        self._play = _Remembered(game._game)

    def __reduce__(self) -> tuple[Any, ...]:
        return methodcaller("new_initial_state"), (self.get_game(),), self.history()

    def __setstate__(self, stored: list[int] | str) -> None:
        if isinstance(stored, str):  # Versions 0.1.0 and 0.2.0 pickled OpenSpiel's own text.
            super().__setstate__(stored)
        else:
            for action in stored:
                self.apply_action(action)

    def current_player(self) -> int:
        if self._play.over:
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.CHANCE if self._play.dice_due else self._play.state.item(TO_ACT)

    def is_terminal(self) -> bool:
        return self._play.over

    def chance_outcomes(self) -> list[tuple[int, float]]:
        faces = self._play.game.faces
        return [(face, count / len(faces)) for face, count in sorted(Counter(faces).items())]

    def returns(self) -> list[float]:
        return self._play.rewards() if self._play.over else [0.0] * self._play.game.num_players

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that `player` cannot tell from this one, with all else drawn by `sampler`."""
        game = self._play.game
        seat = whole_number("player", player, 0, game.num_players - 1)
        if not game.has_choices:
            return self.clone()
        redraw = part(game, "redraw", "Give the search a resampler of your own.")
        play, steps = Playthrough(game), []
        for number in self.history():
            steps.append((play.state.item(TO_ACT), play.dice_due, number))
            (play.apply_die if play.dice_due else play.apply)(number)
        state = self.get_game().new_initial_state()
        drawn = redraw(steps, seat, game.num_players, lambda n: int(sampler() * n) % n, game.faces)
        for number in drawn:
            state.apply_action(number)
        return state

    def _legal_actions(self, player: int) -> list[int]:
        return self._play.legal_actions()

    def _apply_action(self, action: int) -> None:
        self._play.advance(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"roll {action or 'cross'}"
        return self._play.game.action_names[action]

    def __str__(self) -> str:
        """The whole game so far, secrets included, as OpenSpiel expects of a state's text."""
        return f"{_compact(self._play.game.view(self._play.state, None))} after {self.history()}"


class _Observer:
    """The state as a seat sees it now or, with perfect recall, all that it has seen and done.

    Only the string can hold all that. The tensor is then the observation and the seat.
    """

    def __init__(self, game: AnyGame, history: int, perfect_recall: bool, private: bool) -> None:
        self._history, self._perfect_recall, self._private = history, perfect_recall, private
        self.tensor, self.dict = None, {}
        if private:
            self._size, seats = game.observed_size(history), game.num_players * perfect_recall
            self.tensor = tensor = np.zeros(self._size + seats, np.float32)
            layout = game.observed_layout(history) | {"seat": slice(self._size, None)}
            self.dict = {name: tensor[run] for name, run in layout.items() if tensor[run].size}

    def set_from(self, state: SpielState, player: int) -> None:
        seat = self._seat(state, player)
        if self.tensor is not None:
            self.tensor[: self._size] = state._play.observation(seat, self._history)
            if self._perfect_recall:
                self.dict["seat"][:] = 0
                self.dict["seat"][seat] = 1

    def string_from(self, state: SpielState, player: int) -> str:
        play, seat = state._play, self._seat(state, player) if self._private else None
        who = "spectator" if seat is None else f"player_{seat}"
        if self._perfect_recall:
            return who + play.memory(seat)
        seen = {"to_act": play.to_act, **play.game.view(play.state, seat)}
        if self._history and seat is not None:
            turns = play.observation(seat, self._history)[play.game.observation_size :]
            seen["history"] = np.flatnonzero(turns).tolist()
        return f"{who} {_compact(seen)}"

    def _seat(self, state: SpielState, player: int) -> int:
        return whole_number("player", player, 0, state._play.game.num_players - 1)


class SpielGame(pyspiel.Game):
    _name: ClassVar[str]

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = {k: v for k, v in (params or {}).items() if v not in _NOT_GIVEN.values()}
        players, rules = given.pop("players", 2), given.pop("rules", None)
        history = given.pop("history", 0)
        if rules and rules.startswith(_INLINE):
            rules, given = None, _unpacked(rules) | given
        self._game = game = configure(self._name, players, rules, given)
        self._history = game.checked_history(history)
        lowest, highest = game.reward_bounds
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=max(game.faces) + 1,
            num_players=game.num_players,
            min_utility=lowest,
            max_utility=highest,
            utility_sum=0.0,
            max_game_length=game.longest_game,
        )
        spelt_out = {"players": players, **_scalars(game.plain_settings())}
        # OpenSpiel stores a game, and each of its states, as these parameters. So they name no
        # file, which could be gone or changed by the time that they are read.
        if (packed := _packed(game)) != _packed(configure(self._name)):
            spelt_out["rules"] = packed
        spelt_out |= {"history": history} if history else {}
        super().__init__(_game_type(self._name), info, spelt_out)

    def __reduce__(self) -> tuple[Any, ...]:
        from . import load_game

        return load_game, (self.get_type().short_name, self.get_parameters())

    def new_initial_state(self) -> SpielState:
        return SpielState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> _Observer:
        if params:
            raise InputError(f"these observations take no parameters, not {params}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS:
            raise InputError("an observation has what is public, and one seat's secrets or none")
        private = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        return _Observer(self._game, self._history, kind.perfect_recall, private)


def _scalars(settings: Json) -> Json:
    return {key: value for key, value in settings.items() if type(value) in _NOT_GIVEN}


def _packed(game: AnyGame) -> str:
    """The settings that no parameter can hold, in characters that a game's string allows."""
    rest = {k: v for k, v in game.plain_settings().items() if type(v) not in _NOT_GIVEN}
    return _INLINE + base64.urlsafe_b64encode(_compact(rest).encode()).decode().rstrip("=")


def _unpacked(rules: str) -> Json:
    try:
        return dict(json.loads(base64.urlsafe_b64decode(rules.removeprefix(_INLINE) + "==")))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"rules: the settings after {_INLINE!r} are damaged") from None


def _game_type(name: str) -> Any:
    game, kinds = configure(name), pyspiel.GameType
    settings = {
        key: _NOT_GIVEN[type(value)] for key, value in _scalars(game.all_settings()).items()
    }
    information = kinds.Information
    return kinds(
        short_name=name.removesuffix("_v0"),
        long_name=game.title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=(
            information.IMPERFECT_INFORMATION
            if game.has_choices
            else information.PERFECT_INFORMATION
        ),
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=game.max_players,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={"players": 2, "rules": "", "history": _NOT_GIVEN[int], **settings},
    )


def register_games() -> None:
    for name, kind in GAMES.items():
        pyspiel.register_game(_game_type(name), type(kind.__name__, (SpielGame,), {"_name": name}))

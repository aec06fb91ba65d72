"""The settings that every training run has, and how a config's name leads to them."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import StrPath
from ciaogiro._settings import Settings, merged, plain_name, read_settings

from ..bots._loading import default_game
from ..bots.networks._perceptron import MAX_LAYERS
from ..envs._game import AnyGame
from ..envs._registry import game_type
from ._user_parts import imported

if TYPE_CHECKING:
    from ._trainer import Trainer

# Each is imported only when it is used.
ALGORITHMS = {
    "ppo": ".algorithms.ppo._trainer:PPO",
    "lookahead": ".algorithms._lookahead:Lookahead",
    "sb3": ".algorithms._sb3:SB3",
    "rllib": ".algorithms._rllib:RLlib",
    "clone": ".algorithms._clone:Clone",
}
BASELINES = ("plain_ppo", "mmd", "rnad", "nfsp", "psro", "escher", "series_ppo", "series_ppo_gru")
ALGORITHMS |= {name: f".baselines.{name.removesuffix('_gru')}:{name}" for name in BASELINES}
_LEARNER = re.compile(r"[^\W\d][\w./-]*:[^\W\d][\w.]*")
BUDGET = ("minutes", "steps")
DEFAULT_MINUTES = 5.0
MAX_STEPS, MAX_MINUTES = 10**11, 10**6

Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=MAX_LAYERS - 1)
]


class RunConfig(Settings):
    # A trainer's or a baseline's name, or your own learner as `module:function`
    algorithm: str
    game: str = Field(description="ciao_ciao or giro_tactics")
    num_players: int = Field(2, description="The number of seats")
    settings: dict[str, Any] = Field({}, description="The game's settings")
    seed: int = Field(0, ge=0, lt=2**63, description="Decides every random draw of the run")
    # The budget in time. If no budget is given, it is 5 minutes
    minutes: float | None = Field(None, gt=0)
    # The budget in steps, which is repeatable. A run stops before the update that would pass it,
    # but always takes one. With both budgets, the first to run out ends the run
    steps: int | None = Field(None, ge=1)
    threads: int = Field(1, ge=1, le=256, description="Cores for the networks' arithmetic")
    device: str = Field("cpu", description="Where torch learns. Only the CPU is tested")
    # How often to measure and snapshot. A timed run spends at most a tenth of its time on this
    measurements: int = Field(10, ge=1, le=1000)
    save_seconds: float = Field(30, gt=0, description="The most work that a kill can lose")
    # A benchmark task, whose game the run plays. It measures only that task's score, keeps its
    # last policy as the bot, and draws no `curve.png`
    task: Literal["small", "standard", "three", "adapt"] | None = None

    def check_budget(self) -> None:
        """Stored runs are not held to these limits, which are far past any machine's reach."""
        for key, most in ("steps", MAX_STEPS), ("minutes", MAX_MINUTES):
            if (getattr(self, key) or 0) > most:
                raise InputError(f"{key}: the limit is {most:,}, not {getattr(self, key)!r:.60}")

    def make_game(self) -> AnyGame:
        kind = game_type(self.game)
        if not kind.has_choices:
            raise InputError(
                f"{kind.name} has no choices, so there is nothing to learn. Train on giro_tactics, "
                "the same race with a die in the pocket."
            )
        return kind(self.num_players, kind.settings_type.checked(self.settings, "settings"))

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent. With both kinds, the first to run out counts."""
        by_time = seconds / (60 * self.minutes) if self.minutes else 0
        return min(max(by_time, steps / self.steps if self.steps else 0), 1)


def names_a_learner(algorithm: object) -> bool:
    """Whether it is a user's `module:function`, or the description of a Python object."""
    return isinstance(algorithm, str) and (":" in algorithm or algorithm.startswith("<"))


def trainer_type(algorithm: Any) -> "type[Trainer[Any]]":
    from ._learner import learner_type

    if names_a_learner(algorithm):
        return learner_type(imported("algorithm", algorithm), algorithm)
    if plain_name(algorithm) not in ALGORITHMS:
        raise InputError(f"{unknown('algorithm', algorithm, ALGORITHMS)} Or give module:function.")
    module, _, name = ALGORITHMS[plain_name(algorithm)].partition(":")
    found = getattr(import_module(module, __package__), name)
    return learner_type(found, name) if name in BASELINES else found


def _is_learner(config: StrPath) -> bool:
    return bool(_LEARNER.fullmatch(str(config))) or plain_name(config) in BASELINES


def is_file(config: StrPath) -> bool:
    return Path(config).is_file() or (bool(Path(config).suffix) and not _is_learner(config))


def learner_config(name: str) -> dict[str, Any]:
    return {"algorithm": name, "game": default_game()}


def read_config(config: StrPath) -> dict[str, Any]:
    """The values in a file or a shipped config. A name with no file of its own means defaults."""
    if is_file(config):
        return read_settings(config)
    if _is_learner(config):
        return learner_config(str(config))
    name, folder = plain_name(config), Path(import_module("..configs", __package__).__path__[0])
    if found := re.fullmatch(r"(\w+)_(\d+)p_(\w+)", name):
        if (folder / f"{name}.toml").exists():
            return read_settings(folder / f"{name}.toml")
        return {"game": found[1], "num_players": found[2], "algorithm": found[3]}
    shipped = sorted(path.stem for path in folder.glob("*.toml"))
    raise InputError(
        f"{unknown('config', config, shipped)} Or give a .toml file, or module:function."
    )


def with_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A new budget replaces the old one of either kind, and a game's setting needs no prefix."""
    changes = merged({}, overrides)
    if changes.keys() & BUDGET:
        values = {key: value for key, value in values.items() if key not in BUDGET}
    if game := changes.get("game", values.get("game")):
        for key in changes.keys() & game_type(game).settings_type.model_fields.keys():
            changes = merged(changes, {"settings": {key: changes.pop(key)}})
    return merged(values, changes)


def resolve(
    values: Mapping[str, Any], source: object, kind: "type[Trainer[Any]] | None" = None
) -> RunConfig:
    """Check a config, and spell out everything that it leaves to defaults."""
    try:
        if "algorithm" not in values:
            misspelt = (key for key in values if key.startswith("alg"))
            raise next(
                (unknown("key", key, RunConfig.model_fields) for key in misspelt),
                InputError(f"algorithm: is missing. Give one of {', '.join(ALGORITHMS)}."),
            )
        config = (kind or trainer_type(values["algorithm"])).config_type.checked(values)
        game = config.make_game()
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    tidy = str.strip if names_a_learner(config.algorithm) else plain_name
    return config.model_copy(
        update={
            "algorithm": tidy(config.algorithm),
            "game": game.full_name,
            "settings": game.plain_settings(),
            "minutes": config.minutes or (None if config.steps else DEFAULT_MINUTES),
        }
    )

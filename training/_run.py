"""What every training run does around its algorithm: keep time, measure, log, save and resume."""

import json
import math
import signal
import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath
from ciaogiro._settings import merged

from ..bots._bot import Bot
from ..bots._loading import bot_for, has_heuristic
from ..bots.networks._checkpoint import Checkpoint
from ..evaluation._exploitability import exact_measures
from ..evaluation._match import MatchResult, play_match
from ._config import read_config, resolve, trainer_type, with_overrides
from ._resume import resumed
from ._run_folder import Record, RunFolder
from ._tensorboard import Events
from ._trainer import Arrays, Trainer
from ._user_parts import split_objects
from .algorithms._torch import seeded_torch

Reporter = Callable[[float, dict[str, float]], None]  # The share done, and the latest log row.
Callback = Callable[[dict[str, Any]], object]

_LOG_ROWS = 100
_GAMES = 500
_MEASURING_SHARE = 0.1  # The most of a timed run that goes on measuring along the way.


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after it was saved."""

    def __init__(self, number: int, folder: Path) -> None:
        super().__init__(f"Stopped and saved in {folder}. Run again with --resume to go on.")
        self.number = number


def run(
    config: StrPath,
    out: Path,
    overrides: Mapping[str, Any],
    resume: bool,
    overwrite: bool,
    report: Reporter | None,
    callback: Callback | None = None,
) -> Record:
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function of one argument, not {callback!r:.60}")
    overrides, objects = split_objects(merged({}, overrides))
    values, folder = read_config(config), RunFolder(out)
    settings = resolve(with_overrides(values, overrides), config)
    if resume and not folder.files() and not (out / "config.toml").exists():
        raise InputError(f"there is no run in {out} to resume")
    with signals_noted() as signals, folder.locked():
        saved = _earlier_run(folder, resume, overwrite)
        written = saved[0].config if saved else None
        if saved and resume:
            settings = resumed(saved[0], values, overrides, config, folder)
            record, arrays = saved
        else:
            record, arrays = Record({}, _as_json(with_overrides({}, overrides))), None
        with (
            seeded_torch(settings),
            closing(
                trainer_type(settings.algorithm)(settings.make_game(), settings, **objects)
            ) as trainer,
        ):
            _start(trainer, record, arrays, folder)
            if overwrite:
                for path in folder.files():
                    path.unlink()
            folder.save(record, trainer.state())
            folder.write_config(record.config, written)
            _Run(trainer, record, folder, report, callback).go(signals)
        if signals:
            raise Stopped(signals[0], out)
    return record


def _as_json(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep gives NumPy's numbers, and a path is text to a config."""
    return json.loads(json.dumps(overrides, default=lambda x: getattr(x, "tolist", x.__str__)()))


def _earlier_run(folder: RunFolder, resume: bool, overwrite: bool) -> tuple[Record, Arrays] | None:
    """What the folder holds, if it may be resumed or replaced."""
    if overwrite:
        with suppress(InputError):
            return folder.load()
    elif resume and folder.state.exists():
        return folder.load()
    elif folder.files():
        choices = "--overwrite or another --out"
        if resume:
            raise InputError(f"{folder.path} has no saved state to resume from: give {choices}")
        raise InputError(f"{folder.path} holds a run already: give --resume, {choices}")
    return None


def _start(trainer: Trainer[Any], record: Record, arrays: Arrays | None, folder: RunFolder) -> None:
    trainer.steps = record.steps
    if arrays is None:
        trainer.begin()
    else:
        try:
            trainer.restore(arrays)
        except (KeyError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"{folder.state}: is damaged, or does not fit its config: {cause}"
            ) from error
    record.config = trainer.config.plain()


@contextmanager
def signals_noted() -> Generator[list[int]]:
    """Note Ctrl-C and SIGTERM, to stop at a safe moment. A second Ctrl-C stops at once."""
    noted: list[int] = []

    def note(number: int, _: object) -> None:
        if noted and number == signal.SIGINT:
            raise KeyboardInterrupt
        noted.append(number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield noted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def iterate(trainer: Trainer[Any], progress: float) -> dict[str, float]:
    """One iteration, whose numbers are all finite."""
    numbers = trainer.iterate(progress, np.random.default_rng([trainer.config.seed, trainer.steps]))
    for name, number in numbers.items():
        if not math.isfinite(number):
            raise _diverged(trainer, name)
    return numbers


def _diverged(trainer: Trainer[Any], what: str) -> InputError:
    return InputError(
        f"training stopped at step {trainer.steps:,}, because {what} turned NaN or infinite. "
        "What was saved before is whole. Try a lower learning_rate."
    )


class _Run:
    def __init__(
        self,
        trainer: Trainer[Any],
        record: Record,
        folder: RunFolder,
        report: Reporter | None,
        callback: Callback | None,
    ) -> None:
        self.trainer, self.config, self.record = trainer, trainer.config, record
        self.folder, self.report, self.callback = folder, report, callback
        self.events = Events(folder.tensorboard, record.steps + 1 if record.log else 0)
        self.is_stopped = False
        self.clocks: tuple[float, float] | None = None
        self.saved_at = self.next_measure = record.seconds

    def go(self, signals: list[int]) -> None:
        if not self.record.log:
            self.measure({})
        numbers: dict[str, float] = {}
        while self.progress() < 1 and not signals and not self.is_stopped:
            before = self.progress()
            numbers = iterate(self.trainer, before)
            self.tick()
            after = self.progress()
            is_due = int(after * self.config.measurements) > int(before * self.config.measurements)
            if is_due and (self.config.steps or self.record.seconds >= self.next_measure):
                self.measure(numbers)
            elif int(after * _LOG_ROWS) > int(before * _LOG_ROWS):
                self.log(numbers)
            if self.record.seconds - self.saved_at >= self.config.save_seconds:
                self.save()
        if not self.folder.snapshot(self.record.steps).exists():
            self.save()
            self.measure(numbers)

    def progress(self) -> float:
        return self.config.progress(self.record.steps, self.record.seconds)

    def tick(self) -> None:
        """The clock starts after the first iteration, which may have had to compile."""
        now = time.monotonic(), time.process_time()
        last, self.clocks = self.clocks or now, now
        self.record.steps = self.trainer.steps
        self.record.seconds += now[0] - last[0]
        self.record.cpu_seconds += now[1] - last[1]

    def log(self, numbers: dict[str, float]) -> None:
        record = self.record
        clocks = {"seconds": round(record.seconds, 2), "cpu_seconds": round(record.cpu_seconds, 2)}
        record.log.append({"steps": record.steps, **clocks, **numbers})
        self.events.add(record.steps, numbers)
        if self.report:
            self.report(self.progress(), record.log[-1])

    def finite_arrays(self) -> Arrays:
        arrays = self.trainer.state()
        for name, array in arrays.items():
            if not np.isfinite(array).all():
                raise _diverged(self.trainer, name)
        return arrays

    def save(self) -> None:
        self.folder.save(self.record, self.finite_arrays())
        self.saved_at = self.record.seconds

    def measure(self, numbers: dict[str, float]) -> None:
        """Snapshot the bot, see how good it is, and keep it if it is the best so far."""
        trainer, record, began = self.trainer, self.record, self.record.seconds
        self.finite_arrays()
        made_by = record.config, self.config.seed, record.steps
        checkpoint = Checkpoint(
            trainer.game, trainer.kind, trainer.network(), *made_by, history=trainer.history
        )
        bot, snapshot = checkpoint.bot("the bot in training"), self.folder.snapshot(record.steps)
        measures = {} if trainer.ships_latest else exact_measures(bot)
        exploitability = next(iter(measures.values()), None)
        if trainer.opponents:
            measures["reward_against_opponents"] = self.against_opponents(bot)[0]
        if self.is_best(bot, measures):
            checkpoint.save(self.folder.bot)
            record.best_exploitability = exploitability
        if has_heuristic(trainer.game):
            heuristic = bot_for("heuristic", trainer.game)
            measures["reward_against_heuristic"] = self.match(bot, heuristic, _GAMES).mean_reward
        checkpoint.save(snapshot)
        if self.clocks:
            self.tick()
        self.log(numbers | measures)
        self.save()
        self.folder.draw_curve(record.log)
        self.next_measure = began + (record.seconds - began) / _MEASURING_SHARE
        if self.callback:
            self.is_stopped = self.callback({**record.log[-1], "snapshot": snapshot}) is False

    def match(self, bot: Bot, rival: Bot, games: int, seed: int = 0) -> MatchResult:
        series = self.trainer.series
        games = max(games, series * bot.game.num_players)
        return play_match(bot, rival, games, self.config.seed + seed, series=series)

    def against_opponents(self, bot: Bot) -> tuple[float, float]:
        """The mean reward against copies of each opponent, and its 95% margin."""
        opponents = self.trainer.opponents
        results = [self.match(bot, rival, 4 * _GAMES // len(opponents)) for rival in opponents]
        margin = math.hypot(*(result.interval[1] - result.mean_reward for result in results))
        return sum(result.mean_reward for result in results) / len(results), margin / len(results)

    def is_best(self, bot: Bot, measures: dict[str, float]) -> bool:
        """With no exact measure of its aim, a newer bot is better unless it is clearly worse."""
        if self.trainer.ships_latest or not self.folder.bot.exists():
            return True
        if measures and not self.trainer.opponents:
            best = self.record.best_exploitability
            return best is None or next(iter(measures.values())) <= best
        kept = Checkpoint.load(self.folder.bot).bot("the best so far")
        if self.trainer.opponents:
            reward, margin = self.against_opponents(kept)
            return measures["reward_against_opponents"] >= reward - 2**0.5 * margin
        return self.match(bot, kept, _GAMES, self.record.steps).interval[1] >= 0

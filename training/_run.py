"""What every training run does around its algorithm: keep time, measure, log, save and resume."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import numpy as np

from ciaogiro._errors import InputError

from ..bots._bot import Bot
from ..bots._loading import bot_for, has_heuristic
from ..bots.networks._checkpoint import Checkpoint
from ..evaluation._exploitability import exact_measures
from ..evaluation._match import MatchResult, play_match
from ._config import BUDGET, RunConfig
from ._machine import processor, versions
from ._request import Request
from ._run_folder import Record, RunFolder
from ._tensorboard import Events
from ._trainer import Arrays, Trainer
from .benchmark._protocol import log_key, score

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
    request: Request,
    out: Path,
    resume: bool,
    overwrite: bool,
    report: Reporter | None = None,
    callback: Callback | None = None,
) -> Record:
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function of one argument, not {callback!r:.60}")
    request, address = request.less_address()
    if address is not None:
        raise InputError("a cluster runs several seeds at once, so give --seeds with its address")
    config, folder = request.config(), RunFolder(out)
    kind = request.trainer_type(config)
    if not resume or request.overrides.keys() & BUDGET:
        config.check_budget()
    if resume and not folder.files() and not (out / "config.toml").exists():
        raise InputError(f"there is no run in {out} to resume")
    with signals_noted() as signals, folder.locked():
        saved = _earlier_run(folder, resume, overwrite)
        written = saved[0].config if saved else None
        record, arrays = Record({}, request.flags()), None
        if saved and resume:
            config = request.resumed(saved[0], folder)
            if is_done(saved[0], config.plain(), kind.can_resume, out):
                return saved[0]
            record, arrays = saved if kind.can_resume else (Record({}, saved[0].overrides), None)
        with (
            _torch_seeded_if_used(config),
            closing(kind(config.make_game(), config, **request.objects)) as trainer,
        ):
            _start(trainer, record, arrays, folder)
            if arrays is None:
                folder.clear()
            folder.save(record, trainer.state())
            folder.write_config(record.config, written)
            _Run(trainer, record, folder, signals, report, callback).go()
        if signals:
            raise Stopped(signals[0], out)
    return record


@contextmanager
def _torch_seeded_if_used(config: RunConfig) -> Generator[None]:
    """Seed torch now, or as soon as a learner imports it. One in JAX need never do so."""

    def seed() -> None:
        from .algorithms._torch import seeded_torch

        stack.enter_context(seeded_torch(config))

    class OnImport:
        def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
            spec: Any = PathFinder.find_spec(name) if name == "torch" else None
            if spec:
                execute = spec.loader.exec_module
                spec.loader.exec_module = lambda module: (execute(module), seed())
            return spec

    with ExitStack() as stack:
        if sys.modules.get("torch"):
            seed()
        else:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), finder := OnImport())
            stack.callback(sys.meta_path.remove, finder)
        yield


def is_done(record: Record, config: dict[str, Any], can_resume: bool, out: Path) -> bool:
    """Whether resuming this run with this config leaves nothing to do."""
    has_budget = all(record.config.get(key) == config.get(key) for key in BUDGET)
    if record.is_finished and not (has_budget or can_resume):
        raise InputError(
            f"the run in {out} is finished, and a learner cannot go on to another budget. "
            "Give --overwrite or another --out to start it again."
        )
    return record.is_finished and has_budget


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
    record.config, record.is_finished = trainer.config.plain(), False
    record.conduct = trainer.conduct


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


def _is_false(answer: Any) -> bool:
    """Python's False, or that of NumPy or torch. A callback that returns nothing means "go on"."""
    plain = answer.tolist() if hasattr(answer, "tolist") else answer
    return plain is False or (plain == [False] and plain[0] is False)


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
        signals: list[int],
        report: Reporter | None,
        callback: Callback | None,
    ) -> None:
        self.trainer, self.config, self.record = trainer, trainer.config, record
        self.folder, self.signals, self.report, self.callback = folder, signals, report, callback
        self.events = Events(folder.tensorboard, record.steps + 1 if record.log else 0)
        self.is_stopped = self.is_spent = self.is_scored = False
        self.numbers: dict[str, float] = {}
        self.clocks: tuple[float, float] | None = None
        self.saved_at = self.drawn_at = self.next_measure = record.seconds
        self.steps_at_start, self.last_progress = record.steps, None
        self.measured_at = record.steps if folder.snapshot(record.steps).exists() else None
        trainer.pace = self

    def go(self) -> None:
        trainer = self.trainer
        # A budget that is less than one iteration still gets that one.
        while not trainer.has_ended and self.may_take(trainer.iteration_steps, not trainer.steps):
            self.numbers = iterate(trainer, self.progress())
        self.tick()
        if is_finished := self.is_spent or not (self.is_stopped or self.signals):
            trainer.check_finished()
        is_unscored = bool(self.config.task) and is_finished and not self.is_scored
        is_new = self.measured_at != trainer.steps or trainer.has_new_bot
        if trainer.has_bot and (is_new or is_unscored):
            self.save()
            self.measure(is_last=is_finished)
        self.draw_curve()
        trainer.conduct.had_opponents = bool(trainer.opponents)
        self.record.machine = {"processor": processor(), "versions": versions()}
        self.record.is_finished = is_finished
        self.save()

    def progress(self) -> float:
        return self.config.progress(self.trainer.steps, self.record.seconds)

    def may_take(self, steps: int, may_overrun: bool = False) -> bool:
        """Measure, log and save what is due before so many more steps. False ends the run."""
        self.tick()
        config, taken, now = self.config, self.trainer.steps, self.progress()
        before, self.last_progress = now if self.last_progress is None else self.last_progress, now
        points, budget = config.measurements, config.steps
        if budget and now <= taken / budget:
            # Before a point is passed, so that no policy has seen more steps than its point says.
            is_due = -(taken + steps) * points // budget < -taken * points // budget
        else:
            is_due = int(now * points) > int(before * points)
            is_due = is_due and self.record.seconds >= self.next_measure
        is_first = not (self.record.measuring_seconds or self.steps_at_start)
        self.is_spent = now >= 1 or (taken + steps > (budget or math.inf) and not may_overrun)
        if self.trainer.has_bot and self.measured_at != taken and (is_due or is_first):
            self.measure(is_last=self.is_spent)
        elif int(now * _LOG_ROWS) > int(before * _LOG_ROWS):
            self.log(self.numbers)
        if self.record.seconds - self.saved_at >= config.save_seconds:
            self.save()
        return not (self.is_spent or self.is_stopped or self.signals)

    def tick(self) -> None:
        """The clock starts after the first steps, which may have had to compile."""
        self.record.steps = self.trainer.steps
        if self.record.steps > self.steps_at_start:
            now = time.monotonic(), time.process_time()
            last, self.clocks = self.clocks or now, now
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

    def draw_curve(self) -> None:
        """The benchmark draws its runs together, so there a picture of each is time lost."""
        if not self.config.task:
            self.folder.draw_curve(self.record.log)

    def measure(self, is_last: bool) -> None:
        """Snapshot the bot, see how good it is, and keep it if it is the best so far."""
        trainer, record = self.trainer, self.record
        began, cpu_before = record.seconds, record.cpu_seconds
        self.finite_arrays()
        found = trainer.snapshot()
        bot = found if isinstance(found, Bot) else found.bot("the bot in training")
        if task := self.config.task:
            measures = {log_key(task): score(bot, task, self.config.seed, is_last)}
            self.keep_last(found, measures)
        else:
            measures = self.keep_best(found, bot)
        snapshot = None
        if isinstance(found, Checkpoint):
            found.save(snapshot := self.folder.snapshot(record.steps))
        if record.seconds - self.drawn_at >= self.config.save_seconds:
            self.drawn_at = record.seconds
            self.draw_curve()
        self.tick()
        record.measuring_seconds.append(record.cpu_seconds - cpu_before)
        self.log(self.numbers | measures)
        self.save()
        self.measured_at, self.is_scored = record.steps, is_last
        self.next_measure = began + (record.seconds - began) / _MEASURING_SHARE
        if self.callback:
            answer = self.callback({**record.log[-1], "snapshot": snapshot})
            self.is_stopped = _is_false(answer)

    def keep_last(self, found: Checkpoint | Bot, measures: dict[str, float]) -> None:
        """The folder's bot is the one that the benchmark scores, or else there is none."""
        self.record.best_exploitability = measures.get("exploitability")
        if isinstance(found, Checkpoint):
            found.save(self.folder.bot)
        else:
            self.folder.bot.unlink(missing_ok=True)

    def keep_best(self, found: Checkpoint | Bot, bot: Bot) -> dict[str, float]:
        """Returns all that can be measured of the bot."""
        trainer = self.trainer
        measures = {} if trainer.ships_latest else exact_measures(bot)
        exploitability = next(iter(measures.values()), None)
        if trainer.opponents:
            measures["reward_against_opponents"] = self.against_opponents(bot)[0]
        if isinstance(found, Checkpoint) and self.is_best(bot, measures):
            found.save(self.folder.bot)
            self.record.best_exploitability = exploitability
        if has_heuristic(trainer.game):
            heuristic = bot_for("heuristic", trainer.game)
            measures["reward_against_heuristic"] = self.match(bot, heuristic, _GAMES).mean_reward
        return measures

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

"""Several seeds of one config, each in its own process, as many at once as there are cores."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import StrPath

from ..envs._batch import _cores
from ._config import read_config, resolve, with_overrides
from ._run import Stopped, run, signals_noted
from ._run_folder import Record, RunFolder

MAX_SEEDS = 1000


def seed_folder(out: Path, seed: int) -> Path:
    return out / f"seed_{seed}"


def run_seeds(
    config: StrPath,
    out: Path,
    overrides: Mapping[str, Any],
    count: int,
    resume: bool,
    overwrite: bool,
    report: Callable[[float, str], None],
) -> dict[int, Record]:
    """Train `count` seeds, from the config's own on. `report` gets the share done and a note."""
    settings = resolve(with_overrides(read_config(config), overrides), config)
    seeds = range(settings.seed, settings.seed + whole_number("--seeds", count, 1, MAX_SEEDS))
    with signals_noted() as signals, RunFolder(out).locked():
        begun = _begun(out, seeds, resume, overwrite)
        jobs = {}
        for seed in seeds:
            goes_on = resume and seed in begun
            flags = {} if goes_on or not resume else _earlier_flags(seed_folder(out, begun[0]))
            flags = with_overrides(flags, {**overrides, "seed": seed})
            jobs[seed] = config, seed_folder(out, seed), flags, goes_on, overwrite
        records = _run_all(jobs, max(_cores() // settings.threads, 1), signals, report)
    if signals:
        raise Stopped(signals[0], out)
    return dict(sorted(records.items()))


def _begun(out: Path, seeds: range, resume: bool, overwrite: bool) -> list[int]:
    """The seeds that have a run already. A mistake is refused before any seed starts."""
    begun = [seed for seed in seeds if RunFolder(seed_folder(out, seed)).files()]
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if resume and not begun:
        raise InputError(f"there is no run of seeds {seeds[0]} to {seeds[-1]} in {out} to resume")
    if begun and not (resume or overwrite):
        raise InputError(f"{out} holds runs already: give --resume, --overwrite or another --out")
    return begun


def _earlier_flags(folder: Path) -> dict[str, Any]:
    """A seed that had not begun gets the flags of one that had."""
    saved = RunFolder(folder).load()
    return saved[0].overrides if saved else {}


def _run_all(
    jobs: dict[int, Any], at_once: int, signals: list[int], report: Callable[[float, str], None]
) -> dict[int, Record]:
    """One seed's failure stops the others, which save first."""
    context, waiting = multiprocessing.get_context("spawn"), list(jobs)
    running: dict[Any, tuple[int, Any]] = {}
    records: dict[int, Record] = {}
    shares = dict.fromkeys(jobs, 0.0)
    try:
        while (waiting or running) and not signals:
            while waiting and len(running) < at_once:
                seed, (ours, theirs) = waiting.pop(0), context.Pipe()
                process = context.Process(target=_work, args=(theirs, jobs[seed]))
                process.start()
                theirs.close()
                running[ours] = seed, process
            for pipe in wait(list(running), timeout=0.2):
                seed, process = running[pipe]
                message = _receive(pipe, seed, process, signals)
                if isinstance(message, Record):
                    records[seed], shares[seed] = message, 1.0
                    running.pop(pipe)[1].join()
                elif message is not None:
                    shares[seed] = message
                report(
                    sum(shares.values()) / len(jobs), f"{len(records)} of {len(jobs)} seeds done"
                )
    finally:
        for pipe in running:
            pipe.close()
        for _, process in running.values():
            process.join()
    return records


def _receive(pipe: Any, seed: int, process: Any, signals: list[int]) -> Record | float | None:
    try:
        message = pipe.recv()
    except (EOFError, ConnectionError):
        process.join()
        if signals:
            return None
        raise InputError(
            f"the process of seed {seed} ended with status {process.exitcode}. What was saved is "
            "whole: run again with --resume to go on."
        ) from None
    if isinstance(message, InputError):
        raise InputError(f"seed {seed}: {message}")
    if isinstance(message, OSError):
        raise message
    return message


def _work(pipe: Connection, job: Any) -> None:
    """Train one seed. The closing of the pipe stops it, also when the parent was killed."""

    def stop_when_closed() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        signal.raise_signal(signal.SIGTERM)

    def send(message: object) -> None:
        with suppress(OSError):
            pipe.send(message)

    threading.Thread(target=stop_when_closed, daemon=True).start()
    config, folder, overrides, resume, overwrite = job
    try:
        send(run(config, folder, overrides, resume, overwrite, lambda share, _: send(float(share))))
    except (InputError, OSError) as error:
        send(error)
    except KeyboardInterrupt:
        pass

"""Calling functions in other processes, which stop when asked and end with their parent."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, connection
from typing import Any, TypeVar

import cloudpickle
import loky

from ciaogiro._errors import InputError

Result = TypeVar("Result")
Progress = Callable[[float], None]  # Is told the share of one call that is done.

_SECONDS_TO_SAVE = 10  # How long a call may go on once its parent is gone.

# In a worker: its pipe to the parent, and a lock that is held during a call.
_parent: Any = None
_busy = threading.Lock()


class WorkerLost(InputError):
    """A worker crashed, or something other than its parent ended it."""


def pickled(thing: object, name: str) -> bytes:
    """Cloudpickle also takes a function that was defined in a script or a notebook."""
    try:
        return cloudpickle.dumps(thing)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be sent to another process: {error}. Make such objects inside your "
            "function."
        ) from error


def in_processes(
    calls: Sequence[tuple[str, Callable[[Progress], Result]]],
    workers: int,
    advance: Callable[[int, float], None] = lambda number, share: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> dict[int, Result]:
    """Make the named calls side by side, and return the finished ones' results by their numbers.

    An error in one call, Ctrl-C or `should_stop` ends the calls under way, and this waits for them.
    Each gets SIGTERM, which raises KeyboardInterrupt unless the call handles it in order to save.
    What the calls print goes to standard error.
    """
    waiting = [(number, pickled(call, name)) for number, (name, call) in enumerate(calls)]
    running: dict[Future[Result], int] = {}
    results: dict[int, Result] = {}
    with _pool(max(min(workers, len(calls)), 1)) as (pool, reports):
        try:
            while (waiting or running) and not should_stop():
                # No call is queued, so that none begins after another has failed.
                while waiting and len(running) < workers:
                    number, packed = waiting.pop(0)
                    running[pool.submit(_call, number, packed)] = number
                done, _ = wait(running, timeout=0.1, return_when=FIRST_COMPLETED)
                while reports.poll():
                    advance(*reports.recv())
                for future in done:
                    results[running[future]] = future.result()
                    advance(running.pop(future), 1)
        except (BrokenExecutor, WorkerLost) as error:
            if not should_stop():
                names = " or ".join(calls[number][0] for number in running.values()) or "a worker"
                raise WorkerLost(f"the process of {names} crashed or was killed") from error
    return results


@contextmanager
def _pool(workers: int) -> Generator[tuple[Executor, Any]]:
    """The pool, and the pipe that its workers report on. Closing that pipe stops their calls."""
    reports, workers_end = Pipe()
    lifeline, our_end = Pipe(duplex=False)  # The system closes our end, however we die.
    with (
        workers_end,
        lifeline,
        our_end,
        loky.ProcessPoolExecutor(
            workers, initializer=_start_worker, initargs=(workers_end, lifeline)
        ) as pool,
        reports,
    ):
        yield pool, reports


def _start_worker(parent: Any, lifeline: Any) -> None:
    global _parent
    _parent, sys.stdout = parent, sys.stderr

    def interrupt(*_: object) -> None:
        # An idle worker must live on, or loky would kill the others while they save.
        if _busy.locked():
            raise KeyboardInterrupt

    def watch() -> None:
        connection.wait([parent])
        signal.raise_signal(signal.SIGTERM)
        connection.wait([lifeline])
        _busy.acquire(timeout=_SECONDS_TO_SAVE)
        os._exit(1)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    threading.Thread(target=watch, daemon=True).start()


def _call(number: int, packed: bytes) -> Any:
    def report(share: float) -> None:
        with suppress(OSError):
            _parent.send((number, share))

    call = pickle.loads(packed)  # Before the lock, since an import is not safe to interrupt.
    with suppress(KeyboardInterrupt), _busy:
        if not connection.wait([_parent], timeout=0):
            return call(report)
    raise WorkerLost("the call was stopped")

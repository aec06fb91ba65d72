"""The pool of processes, with real workers and real signals."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from ciaogiro._errors import InputError
from ciaogiro._processes import WorkerLost, in_processes


def wait_for(*paths):
    deadline = time.monotonic() + 120
    while not all(path.exists() for path in paths):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_results_and_progress_come_back_under_each_calls_number():
    def square(number):
        return lambda report: (report(0.5), number**2, os.getpid())[1:]

    heard = []
    calls = [(str(number), square(number)) for number in range(5)]
    results = in_processes(calls, 2, lambda *report: heard.append(report))
    assert [results[number][0] for number in range(5)] == [0, 1, 4, 9, 16]
    assert os.getpid() not in {process for _, process in results.values()}
    assert all([share for n, share in heard if n == number] == [0.5, 1] for number in range(5))


def test_an_error_lets_the_calls_under_way_save_and_begins_no_other(tmp_path):
    def saving(report):
        signal.signal(signal.SIGTERM, lambda *_: (tmp_path / "asked").touch())
        (tmp_path / "began").touch()
        while not (tmp_path / "asked").exists():
            time.sleep(0.02)
        time.sleep(0.3)
        (tmp_path / "saved").touch()

    def failing(report):
        while not (tmp_path / "began").exists():
            time.sleep(0.02)
        raise InputError("no such bot")

    calls = [("a", saving), ("b", failing), ("c", lambda report: (tmp_path / "late").touch())]
    with pytest.raises(InputError, match="no such bot"):
        in_processes(calls, 2)
    assert {path.name for path in tmp_path.iterdir()} == {"began", "asked", "saved"}


def test_a_worker_that_dies_is_named():
    with pytest.raises(WorkerLost, match="the process of seed 7 crashed or was killed"):
        in_processes([("seed 7", lambda report: os._exit(3))], 1)


def test_no_worker_outlives_a_killed_parent(tmp_path):
    """One worker is idle, one can be interrupted, and one ignores the request to stop."""
    script = """
import signal, time
from functools import partial
from pathlib import Path
from filelock import FileLock
from ciaogiro import _processes

def work(name, report):
    _processes._SECONDS_TO_SAVE = 0.2
    _processes.held = FileLock(f"{name}.lock")  # Until the process ends.
    _processes.held.acquire()
    if name == "deaf":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path(f"{name}.began").touch()
    while len(list(Path().glob("*.began"))) < 3:
        time.sleep(0.02)
    for _ in range(0 if name == "idle" else 1200):
        time.sleep(0.1)

calls = [(name, partial(work, name)) for name in ("idle", "busy", "deaf")]
_processes.in_processes(calls, 3, lambda number, share: Path("one_is_done").touch())
"""
    Path(tmp_path, "script.py").write_text(script)
    quiet = subprocess.DEVNULL  # After a kill, loky tells of the semaphores that it clears away.
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, stderr=quiet) as parent:
        try:
            wait_for(tmp_path / "one_is_done")
            locks = [FileLock(path) for path in tmp_path.glob("*.lock")]
            assert len(locks) == 3
            for lock in locks:
                with pytest.raises(TimeoutError):
                    lock.acquire(timeout=0)
        finally:
            parent.kill()
    for lock in locks:
        lock.acquire(timeout=30)

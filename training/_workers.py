"""Carrying out independent runs: in turn, in a process on each core, or on a Ray cluster."""

import multiprocessing
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

import cloudpickle

from ciaogiro._errors import InputError, whole_number
from ciaogiro._extras import needs
from ciaogiro._files import write_whole

from ..envs._batch import _cores
from ._request import Request
from ._run import Callback, Stopped, run, signals_noted
from ._run_folder import RunFolder

Report = Callable[[float, str], None]  # The share done, and a note.
_Advance = Callable[[int, float], None]  # A job's number, and the share of it that is done.
_Files = dict[str, bytes]

_RETRIES = 5  # Of a run whose node or process was lost.


@dataclass(frozen=True)
class Job:
    """A run. If its folder holds one already, that is resumed."""

    name: str
    request: Request
    out: Path
    callback: Callback | None = None

    def run(self, report: Callable[[float], None]) -> None:
        resume = RunFolder(self.out).state.exists()
        try:
            run(self.request, self.out, resume, not resume, lambda x, _: report(x), self.callback)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error.__cause__


def run_jobs(
    jobs: Sequence[Job], out: Path, address: str | None, workers: int | None, report: Report | None
) -> None:
    """One job's failure stops the others. Those on this machine save first."""
    shares = [0.0] * len(jobs)

    def advance(number: int, share: float) -> None:
        shares[number] = share
        if report:
            report(sum(shares) / len(jobs), f"{shares.count(1)} of {len(jobs)} runs done")

    threads = max((job.request.config().threads for job in jobs), default=1)
    workers = _cores() // threads if workers is None else whole_number("workers", workers, 1)
    with signals_noted() as signals:
        if address is not None and jobs:
            _on_ray(jobs, address, threads, advance, signals)
        elif min(workers, len(jobs)) > 1:
            _in_processes(jobs, workers, advance, signals)
        else:
            _in_turn(jobs, advance, signals)
    if signals:
        raise Stopped(signals[0], out)


def _in_turn(jobs: Sequence[Job], advance: _Advance, signals: list[int]) -> None:
    for number, job in enumerate(jobs):
        try:
            if not signals:
                job.run(lambda share, number=number: advance(number, share))
                advance(number, 1)
        except Stopped as stopped:
            signals.append(stopped.number)


def pickled(thing: object, name: str) -> bytes:
    """Cloudpickle also takes a function that was defined in a script or a notebook."""
    try:
        return cloudpickle.dumps(thing)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be sent to another process: {error}. Make such objects inside your "
            "function."
        ) from error


def _in_processes(jobs: Sequence[Job], count: int, advance: _Advance, signals: list[int]) -> None:
    waiting = [(number, pickled(job, job.name)) for number, job in enumerate(jobs)]
    context = multiprocessing.get_context("spawn")
    processes: dict[Any, Any] = {}  # By their pipes.
    running: dict[Any, int] = {}  # The job of each pipe.

    def give_work(pipe: Any) -> None:
        running[pipe], packed = waiting.pop(0)
        with suppress(OSError):  # That the process has died shows when its pipe is read.
            pipe.send(packed)

    try:
        for _ in range(min(count, len(jobs))):
            ours, theirs = context.Pipe()
            processes[ours] = _started(context.Process(target=_work, args=(theirs,)))
            theirs.close()
            give_work(ours)
        while running and not signals:
            ready: Any = wait(list(running), timeout=0.2)
            for pipe in ready:
                try:
                    message = pipe.recv()
                except (EOFError, ConnectionError):
                    processes[pipe].join()
                    if signals:
                        return
                    message = InputError(
                        f"the process of {jobs[running[pipe]].name} ended with status "
                        f"{processes[pipe].exitcode}. What was saved is whole, and can be resumed."
                    )
                if isinstance(message, Exception):
                    raise message
                advance(running[pipe], 1 if message is None else message)
                if message is None:
                    del running[pipe]
                    if waiting:
                        give_work(pipe)
    finally:
        for pipe in processes:
            pipe.close()
        for process in processes.values():
            process.join()


def _started(process: Any) -> Any:
    """A spawned process would first run the user's script again, training and all."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        process.start()
    finally:
        sys.modules["__main__"] = main
    return process


def _work(pipe: Connection) -> None:
    """Run jobs until the pipe closes. That also stops a job, even if the parent was killed."""
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                inbox.put(pipe.recv())
        inbox.put(b"")
        signal.raise_signal(signal.SIGTERM)

    def send(message: object) -> None:
        with suppress(OSError):
            pipe.send(message)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(KeyboardInterrupt), redirect_stdout(sys.stderr):
        while packed := inbox.get():
            try:
                send(pickle.loads(packed).run(send))
            except (InputError, OSError) as error:
                send(error)


def _on_ray(
    jobs: Sequence[Job], address: str, threads: int, advance: _Advance, signals: list[int]
) -> None:
    with needs("ray"):
        import ray

        from ..adapters._ray import connect

    with connect(address):
        if all(node["Resources"].get("CPU", 0) < threads for node in ray.nodes() if node["Alive"]):
            raise InputError(f"a run needs {threads} CPUs, and no node at {address} has as many")
        remote = ray.remote(num_cpus=threads, max_retries=_RETRIES)(_work_on_a_node)
        running = {
            remote.remote(_pickled_with_its_code(job), _files_in(job.out)): number
            for number, job in enumerate(jobs)
        }
        while running and not signals:
            for done in ray.wait(list(running), timeout=0.2)[0]:
                job = jobs[number := running.pop(done)]
                try:
                    files, error = ray.get(done)
                except ray.exceptions.RayError as lost:  # pyright: ignore[reportAttributeAccessIssue]
                    raise InputError(f"{job.name} failed on the cluster: {lost}") from lost
                with RunFolder(job.out).locked():
                    _write(files, job.out)
                if error:
                    raise error
                advance(number, 1)


def _pickled_with_its_code(job: Job) -> bytes:
    """The nodes need no copy of the file that a user's learner is in."""
    request = job.request.with_learner()
    name = getattr(request.learner, "__module__", None) or "ciaogiro"
    with ExitStack() as stack:
        if name in sys.modules and name.split(".")[0] != "ciaogiro":
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return pickled(replace(job, request=request), job.name)


def _work_on_a_node(packed: bytes, files: _Files) -> tuple[_Files, InputError | None]:
    with tempfile.TemporaryDirectory() as folder:
        _write(files, Path(folder))
        try:
            replace(pickle.loads(packed), out=Path(folder)).run(lambda share: None)
        except InputError as error:
            return _files_in(Path(folder)), error
        return _files_in(Path(folder)), None


def _files_in(out: Path) -> _Files:
    """The state comes last, so that a run that seems finished has all its files."""
    paths = [*out.glob("config.toml"), *RunFolder(out).files()]
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in paths}


def _write(files: _Files, out: Path) -> None:
    for name, content in files.items():
        write_whole(out / name, content)
    for path in RunFolder(out).files() if files else ():  # Of a run that has started again.
        if path.relative_to(out).as_posix() not in files:
            path.unlink()

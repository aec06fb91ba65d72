"""Carrying out independent runs: in turn, in a process on each core, or on a Ray cluster."""

import pickle
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle

from ciaogiro._errors import InputError, whole_number
from ciaogiro._extras import needs
from ciaogiro._files import write_whole
from ciaogiro._processes import WorkerLost, in_processes, pickled
from ciaogiro._threads import cores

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
    workers = cores() // threads if workers is None else whole_number("workers", workers, 1)
    with signals_noted() as signals:
        if address is not None and jobs:
            _on_ray(jobs, address, threads, advance, signals)
        elif min(workers, len(jobs)) > 1:
            _side_by_side(jobs, workers, advance, signals)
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


def _side_by_side(jobs: Sequence[Job], workers: int, advance: _Advance, signals: list[int]) -> None:
    try:
        in_processes([(job.name, job.run) for job in jobs], workers, advance, lambda: bool(signals))
    except WorkerLost as lost:
        raise InputError(f"{lost}. What was saved is whole, and can be resumed.") from lost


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

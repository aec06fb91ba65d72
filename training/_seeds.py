"""Several seeds of one config, each a run in a folder of its own."""

from dataclasses import replace
from pathlib import Path

from ciaogiro._errors import InputError, whole_number

from ._config import with_overrides
from ._request import MAY_CHANGE, Request, first_difference
from ._run import Callback, is_done
from ._run_folder import Record, RunFolder
from ._workers import Job, Report, run_jobs

MAX_SEEDS = 1000


def seed_folder(out: Path, seed: int) -> Path:
    return out / f"seed_{seed}"


def run_seeds(
    request: Request,
    out: Path,
    count: int,
    resume: bool,
    overwrite: bool,
    report: Report | None = None,
    callback: Callback | None = None,
) -> dict[int, Record]:
    """Train `count` seeds, from the config's own on. A mistake is refused before any starts."""
    request, address = request.less_address()
    if callback and address:
        raise InputError("a callback runs in this process, so it cannot be given with an address")
    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    first = request.config().seed
    if not resume:
        request.config().check_budget()
    seeds = range(first, first + whole_number("--seeds", count, 1, MAX_SEEDS))
    folders = {seed: RunFolder(seed_folder(out, seed)) for seed in seeds}
    with RunFolder(out).locked():
        begun = {seed: folder for seed, folder in folders.items() if folder.files()}
        if resume and not begun:
            raise InputError(f"there is no run of seeds {first} to {seeds[-1]} in {out} to resume")
        if begun and not (resume or overwrite):
            raise InputError(
                f"{out} holds runs already: give --resume, --overwrite or another --out"
            )
        done: list[int] = []
        if resume:
            request, done = _resumed(request, begun)
        else:
            # All at once, or a stop would leave seeds of the old config for --resume to adopt.
            for folder in begun.values():
                folder.clear(with_config=True)
        jobs = [
            Job(f"seed {seed}", request.changed(seed=seed), folder.path, callback)
            for seed, folder in folders.items()
            if seed not in done
        ]
        run_jobs(jobs, out, address, 1 if callback else None, report)
        return {seed: folder.record() for seed, folder in folders.items()}


def _resumed(request: Request, begun: dict[int, RunFolder]) -> tuple[Request, list[int]]:
    """The one config that all these runs go on with, and those of them that are done."""
    records = {seed: folder.record() for seed, folder in begun.items()}
    configs = {s: request.changed(seed=s).resumed(records[s], begun[s]) for s in begun}
    first = min(begun)
    ours, can_resume = configs[first].plain(), request.trainer_type(configs[first]).can_resume
    for seed, config in configs.items():
        if key := first_difference(ours, theirs := config.plain(), "seed", "threads", "device"):
            raise InputError(
                f"{begun[first].path} has {key} = {ours.get(key)!r:.60}, and {begun[seed].path} "
                f"has {theirs.get(key)!r:.60}, so they are not seeds of one config. Delete the one "
                "that you do not want, and --resume trains that seed again."
            )
    done = [s for s in begun if is_done(records[s], configs[s].plain(), can_resume, begun[s].path)]
    flags = {key: v for key, v in records[first].overrides.items() if key not in MAY_CHANGE}
    flags = with_overrides(flags, request.overrides)
    return replace(request, is_file=True, values=ours, overrides=flags), done

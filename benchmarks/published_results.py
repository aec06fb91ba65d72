"""Tune the baselines, run the protocol, and write the results that the package ships.

python benchmarks/published_results.py [--task T] [--workers N] [--out runs/published] [--pages]

What it has finished is in configs/benchmark, so it can be stopped at any time, and continued from
any checkout of those files. The method is in docs/explanation/benchmark.md, and how long it takes
is in docs/results/benchmark.md.
"""

import argparse
import json
import re
import shutil
import signal
import tempfile
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from pathlib import Path
from statistics import mean

import loky
import tomli_w
from tuning import FOLDER, PROTOCOL, SEARCH, Run, Search, carry_out

from ciaogiro.training import compare

DOCS = Path(__file__).parents[1] / "docs"
# Or glibc hands each batch's arrays back to the system, which takes up to a tenth of a run.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def write_whole(path: Path, text: str) -> None:
    """A worker may be reading the file, or the script be stopped."""
    path.with_suffix(".part").write_text(text, "utf-8")
    path.with_suffix(".part").replace(path)


class Progress:
    """The finished runs of the search, and the finished rows of the table."""

    def __init__(self, folder: Path = FOLDER) -> None:
        self.folder, shipped = folder, json.loads((folder / "results.json").read_text())
        self.runs = list(map(json.loads, (folder / "trials.jsonl").read_text().splitlines()))
        rows = shipped["results"] + shipped.get("pending", [])
        self.rows = {(row["task"], row["algorithm"]): row for row in rows}

    def searches(self, task: str) -> list[Search]:
        return [Search(task, name, self.runs) for name in SEARCH["tasks"][task]]

    def missing_rows(self, task: str) -> list[str]:
        names = SEARCH["tasks"][task] + SEARCH["references"][task]
        return [name for name in names if (task, name) not in self.rows]

    def jobs(self, task: str) -> Iterator[Run]:
        """What can run now. The algorithms take turns, so that a change of machine is even."""
        searches = sorted(self.searches(task), key=lambda search: len(search.trials))
        for search in searches:
            yield from search.next_runs()
        untuned = [search.algorithm for search in searches if not search.choice()]
        for name in self.missing_rows(task):
            if name not in untuned:
                yield {"task": task, "algorithm": name, "stage": "protocol"}
        for search in searches:
            if row := self.rows.get((task, search.algorithm)):
                yield from search.next_checks(row["mean"])

    def add(self, job: Run, outcome: Run) -> None:
        if job["stage"] == "protocol":
            rounded = json.loads(json.dumps(outcome), parse_float=lambda x: round(float(x), 6))
            self.rows[job["task"], job["algorithm"]] = rounded
        else:
            self.runs.append(outcome)
        self.save()

    def save(self) -> None:
        """A task's rows are published only once they are all there."""
        write_whole(self.folder / "trials.jsonl", "".join(f"{json.dumps(r)}\n" for r in self.runs))
        tuned: dict[str, Run] = {}
        for task in SEARCH["tasks"]:
            for search in self.searches(task):
                if keys := search.choice():
                    tuned.setdefault(task, {})[search.algorithm] = keys
        title = "# The settings chosen from trials.jsonl by benchmarks/published_results.py.\n"
        write_whole(self.folder / "tuned.toml", title + tomli_w.dumps(tuned))
        lines: dict[str, list[str]] = {"results": [], "pending": []}
        for (task, _), row in sorted(self.rows.items()):
            lines["pending" if self.missing_rows(task) else "results"].append(json.dumps(row))
        lists = (f'"{key}": [\n' + ",\n".join(rows) + "\n]" for key, rows in lines.items())
        text = f'{{"protocol": {PROTOCOL["version"]}, {", ".join(lists)}}}\n'
        write_whole(self.folder / "results.json", text)

    def checks(self) -> str:
        """For each published row, the best of the ordinary settings, once all have run."""
        header = "Task", "Algorithm", "Capped trials", "Published", "Best by hand", "Seeds", "Gain"
        rows = [header, ["---"] * len(header)]
        for task in SEARCH["tasks"]:
            for search in [] if self.missing_rows(task) else self.searches(task):
                published = self.rows[task, search.algorithm]["mean"]
                if search.next_checks(published):
                    continue
                each = [search.finished("check", n) for n in range(len(search.plan["checks"]))]
                best = max(each, key=lambda runs: search.gain(runs, published))
                score, gain = mean(run["score"] for run in best), search.gain(best, published)
                capped = sum(run["capped"] for run in search.trials)
                figures = capped, f"{published:.3f}", f"{score:.3f}", len(best), f"{gain:+.0%}"
                rows.append([task, f"`{search.algorithm}`", *map(str, figures)])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return table if rows[2:] else "No such check has been run yet."


def work(job: Run, out: Path) -> Run:
    if job["stage"] != "protocol":
        return carry_out(job)
    task, name = job["task"], job["algorithm"]
    return compare(name, out / task / name, task=task, workers=1)["results"][0]


def run_all(progress: Progress, tasks: list[str], out: Path, workers: int) -> None:
    running: dict[Future[Run], Run] = {}
    pool = loky.ProcessPoolExecutor(workers, env=KEEP_MEMORY)
    try:
        while True:
            jobs = (job for task in tasks for job in progress.jobs(task))
            for job in islice(
                (job for job in jobs if job not in running.values()), workers - len(running)
            ):
                running[pool.submit(work, job, out)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, outcome = running.pop(future), future.result()
                progress.add(job, outcome)
                score = outcome["mean" if job["stage"] == "protocol" else "score"]
                print(f"{job['task']}, {job['algorithm']}, {job['stage']}: {score}", flush=True)
    finally:
        pool.shutdown(kill_workers=True)


def write_pages(progress: Progress) -> None:
    """The picture, and the manual's tables between their marks."""
    with tempfile.TemporaryDirectory() as folder:
        compare([], folder, task=list(SEARCH["tasks"]))
        tables = {"results": Path(folder, "table.md").read_text("utf-8").strip()}
        done = [task for task in SEARCH["tasks"] if not progress.missing_rows(task)]
        compare([], folder, task=done or "small")
        shutil.copy(Path(folder, "curves.png"), DOCS / "images/benchmark.png")
    tables["checks"] = progress.checks()
    marked = r"(?s)(<!-- (results|checks) -->).*?(<!-- end -->)"
    page = (DOCS / "results/benchmark.md").read_text("utf-8")
    page = re.sub(marked, lambda found: f"{found[1]}\n\n{tables[found[2]]}\n\n{found[3]}", page)
    write_whole(DOCS / "results/benchmark.md", page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", action="append", choices=SEARCH["tasks"], help="by default all")
    parser.add_argument("--workers", type=int, default=loky.cpu_count(), metavar="N")
    parser.add_argument("--out", type=Path, default=Path("runs/published"), metavar="DIR")
    parser.add_argument("--pages", action="store_true", help="only write the manual's figures")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the workers end too.
    progress = Progress()
    progress.save()
    try:
        if not args.pages:
            run_all(progress, args.task or list(SEARCH["tasks"]), args.out, args.workers)
    finally:
        write_pages(progress)


if __name__ == "__main__":
    main()

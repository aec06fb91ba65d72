"""`ciaogiro study watch`, `close`, `open` and `backup`: looking after a study while it runs."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ciaogiro._errors import InputError
from ciaogiro._files import expanded
from ciaogiro._outputs import Output, check_outputs
from ciaogiro._text import printable

from .._common import AsJson, print_json, say
from .._hosting import DEFAULT_DB, Db, open_to_write, which_study

_Which = Annotated[
    str | None,
    Argument(metavar="[STUDY]", help="Its name or its file. Default: the database's only one."),
]


def watch(
    study: _Which = None,
    db: Db = DEFAULT_DB,
    once: Annotated[bool, Option("--once", help="Print the view once, and stop.")] = False,
    as_json: AsJson = False,
) -> None:
    """Follow a study live: who is where, the waiting room, the balance, drop-outs and failures.

    It only reads the database. It shows no scores, so that nobody stops when they look good.

    Example: ciaogiro study watch --db study.db
    """
    from rich.live import Live
    from rich.text import Text

    from ...play.store._store import Store
    from ...play.study._exclusion_list import use_files_lists
    from ...play.study._monitor import overview

    def look() -> dict[str, Any]:
        # Opened afresh, since a file of an older format is read through a copy.
        with Store(db, write=False, create=False) as store, store.reading():
            name = which_study(store, study)
            with suppress(InputError):  # The file may be half edited.
                use_files_lists(store)
            return overview(store, name)

    if as_json:
        return print_json({"format": 1, **look()})
    if once or not sys.stdout.isatty():
        return say("\n".join(_lines(look())))
    with suppress(KeyboardInterrupt), Live(auto_refresh=False) as screen:
        while True:
            began = time.monotonic()
            screen.update(Text(printable("\n".join(_lines(look())))), refresh=True)
            time.sleep(max(1, 4 * (time.monotonic() - began)))  # The server needs the processor.


def _time(seconds: float) -> str:
    minutes, seconds = divmod(max(round(seconds), 0), 60)
    return (
        f"{minutes // 60} h {minutes % 60:02} min" if minutes >= 60 else f"{minutes}:{seconds:02}"
    )


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items()) or "none"


def _lines(view: dict[str, Any]) -> Iterator[str]:
    cap, statuses, playing = view["max_participants"], view["statuses"], view["playing"]
    door = "closed" if view["closed"] else "full" if cap and view["places_taken"] >= cap else "open"
    what = "Rehearsal of study" if view["scripted"] else "Study"
    yield f'{what} "{view["study"]}": {door}, {_time(60 * view["minutes"])} since the first came\n'
    usual, left, gone = view["median_minutes"], view["left_at"], statuses["gone"]
    waits = [one["waiting_seconds"] for one in playing if one["waiting_seconds"] is not None]
    rows = {
        "Finishers": f"{view['finishers']:,}"
        + (f" of {cap:,}" if cap else "")
        + ("" if usual is None else f", in a median of {_time(60 * usual)}"),
        "Joined": f"{view['joined']:,} ({_counts(statuses)})",
        "Waiting room": f"{len(waits)}, the longest for {_time(max(waits))}" if waits else "empty",
        "Drop-outs": f"{gone:,} ({_counts(left)})" if left else f"{gone:,}",
        "Abandoned games": f"{view['abandoned_games']:,}",
        "Failed bots": _counts(view["failed_games"]),
        "Excluded": _counts(view["excluded"]),
    }
    yield from (f"{title:17}{text}" for title, text in rows.items())
    yield "\nBalance, by first bot, with the finishers by first seat"
    for row in view["balance"]:
        by_seat = " + ".join(map(str, row["finished"]))
        yield f"  {row['bot']:24} {by_seat} finished, {row['playing']} playing"
    if playing:
        yield f"\n{'Playing':32} {'stage':28} {'time':>8} {'idle':>6}"
    for one in playing:
        times = f"{_time(60 * one['minutes']):>8} {_time(one['idle_seconds']):>6}"
        yield f"{one['participant']:>6}  {one['name']:24.24} {one['stage']:28} {times}"


def close(study: _Which = None, db: Db = DEFAULT_DB) -> None:
    """Turn newcomers away, with no restart. Those who have joined can still finish.

    Example: ciaogiro study close --db study.db
    """
    say(f'The study "{_set_closed(db, study, True)}" is closed. Those who have joined can finish.')


def open_(study: _Which = None, db: Db = DEFAULT_DB) -> None:
    """Let newcomers into a study that was closed.

    Example: ciaogiro study open --db study.db
    """
    say(f'The study "{_set_closed(db, study, False)}" is open to newcomers, up to its cap.')


def backup(
    out: Annotated[Path, Option(metavar="FILE", help="The copy, which must be a new file.")],
    db: Db = DEFAULT_DB,
) -> None:
    """Write a whole copy of the database as one file, also while people play.

    Example: ciaogiro study backup --db study.db --out backups/monday.db
    """
    from ...play.store._migration import back_up

    check_outputs(Output("--out", target := expanded(out), "SQLite"), db=expanded(db))
    if target.exists():  # Even an earlier backup may hold what the database has lost.
        raise InputError(f"--out {out} exists, and a backup replaces no file. Name another.")
    back_up(db, target)
    say(f"Wrote {target}")


def _set_closed(db: Path, study: str | None, closed: bool) -> str:
    with open_to_write(db) as store, store.writing():
        store.set_closed(name := which_study(store, study), closed)
    return name

"""The memory and the CPU time that `ciaogiro report` and `load_results` take for a large study.

A rehearsal plays 160 games of Ciao Ciao, and copies of its players fill the database. It needs
Linux or macOS.

python benchmarks/report_memory.py [--games K]
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

PEOPLE, GAMES = 20, 8
STUDY = f"""
name = "Memory"
game = "ciao_ciao"
bots = ["best", "heuristic"]
games = {GAMES}
consent = "Only scripts take part."
"""
COMMAND = sys.executable, "-m", "ciaogiro"
FILES = "--html r.html --latex t.tex --csv games.csv --moves-csv moves.csv"
READERS = {
    "report": [*COMMAND, "report", "--db", "study.db", *FILES.split()],
    "load_results": [sys.executable, "-c", "import ciaogiro.play as p; p.load_results('study.db')"],
}

# For each table of the database: which of its rows the rehearsal wrote, and how a copy differs.
COPIES = {
    "participants": (
        "id <= :people",
        {"id": "id + :n * :people", "key": "key || :n", "recruiting_id": "recruiting_id || :n"},
    ),
    "tables": ("id <= :games", {"id": "id + :n * :games"}),
    "games": (
        "id <= :games",
        {
            "id": "id + :n * :games",
            "participant": "participant + :n * :people",
            "table_id": "table_id + :n * :games",
        },
    ),
    "moves": ("table_id <= :games", {"table_id": "table_id + :n * :games"}),
}


def multiply(path: Path, times: int) -> tuple[int, int]:
    """Gives the games and the moves that the database then holds."""
    copies = [{"n": n, "people": PEOPLE, "games": PEOPLE * GAMES} for n in range(1, times)]
    with closing(sqlite3.connect(path)) as db, db:
        for table, (originals, changes) in COPIES.items():
            columns: list[str] = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changes.get(column, column) for column in columns)
            copy = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {originals}"
            db.executemany(copy, copies)
        return db.execute("SELECT (SELECT count(*) FROM games), count(*) FROM moves").fetchone()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--games", type=int, default=20_000, help="(default: 20000)")
    times = -(-parser.parse_args().games // (PEOPLE * GAMES))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY)
        quiet = {"cwd": folder, "stdout": subprocess.DEVNULL}
        rehearse = f"study rehearse study.toml --people {PEOPLE} --db study.db"
        subprocess.check_call([*COMMAND, *rehearse.split()], **quiet)
        games, moves = multiply(Path(folder, "study.db"), times)
        print(f"{games:,} games, {moves:,} moves")
        for name, command in READERS.items():
            _, status, used = os.wait4(subprocess.Popen(command, **quiet).pid, 0)
            if status:
                sys.exit(f"{name} failed.")
            megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            seconds = used.ru_utime + used.ru_stime
            print(f"{name}: {megabytes:.0f} MB at most, {seconds:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()

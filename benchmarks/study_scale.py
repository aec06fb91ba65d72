"""Does a study slow down as it grows, and does it serve a crowd with few open files?

Each part starts `ciaogiro study serve` on a database of its own, and scripts use the page's routes.

    newcomer   the time to open the page, join and start, after 10,000 have finished
    late       the time between games, early and late in 200 games with 10 questions each
    crowd      100 browsers with six connections each arrive together, at 256 open files

    python benchmarks/study_scale.py newcomer late crowd
"""

import argparse
import json
import re
import resource
import secrets
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

STUDY = """
name = "Scale"
game = "ciao_ciao"
bots = ["heuristic", "random"]
games = {games}
max_participants = {cap}
consent = "Only scripts take part."
settings = {{ planks = 2, pawns = 1, pawns_to_win = 1 }}
"""
QUESTION = '[[questions]]\nid = "q{}"\nwhen = "game"\nkind = "scale"\ntext = "How much?"\n'
PACE = 0.05  # A study holds the start of a game back for at least this long.


@contextmanager
def serving(folder: Path, games: int, cap: int, files: int | None = None) -> Generator[str]:
    text = STUDY.format(games=games, cap=cap) + "".join(map(QUESTION.format, range(10)))
    (folder / "study.toml").write_text(text)
    command = [sys.executable, "-m", "ciaogiro", "study", "serve", "study.toml", "--port", "0"]
    limit = ["sh", "-c", f'ulimit -n {files} && exec "$@"', "sh"] if files else []
    with subprocess.Popen(limit + command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield urlsplit(server.stdout.readline().split()[-1]).netloc
        finally:
            server.terminate()


def fetch(connection: HTTPConnection, path: str, body: Any = None, key: str = "") -> bytes:
    """As a browser does, it tries once more if a connection that it kept has been closed."""
    is_kept = connection.sock is not None
    headers = {"X-Ciaogiro-Key": key, "Content-Type": "application/json"}
    try:
        content = None if body is None else json.dumps(body).encode()
        connection.request("GET" if body is None else "POST", f"/{path}", content, headers)
        answer = connection.getresponse()
    except ConnectionError:
        connection.close()
        if is_kept:
            return fetch(connection, path, body, key)
        raise
    if answer.status != 200:
        raise ConnectionError(f"{path}: {answer.status} {answer.read()!r}")
    return answer.read()


class Player:
    def __init__(self, address: str) -> None:
        self.connection, self.key = HTTPConnection(address), secrets.token_hex(16)

    def ask(self, route: str, body: Any = None) -> Any:
        return json.loads(fetch(self.connection, f"api/v2/{route}", body, self.key))

    def join(self) -> None:
        self.ask("offer")
        self.ask("me", {"nickname": "scripted", "consent": True})

    def play(self) -> float:
        """One game. Gives the seconds of the requests that follow it, which are not held back."""
        game = self.ask("games", {})
        while game["legal"]:
            move = {"game": game["id"], "step": game["step"], "action": game["legal"][-1]["action"]}
            game = self.ask(f"games/{game['number']}/moves", move)
        began = time.perf_counter()
        self.ask("offer")
        form = self.ask("me")["form"]
        answers = {question["id"]: 4 for question in form["questions"]}
        self.ask("answers", {"form": form["id"], "answers": answers})
        self.ask("offer")
        self.ask("me")
        return time.perf_counter() - began


def copy_the_first_participant(database: Path, games: int, people: int) -> None:
    changes = {
        "participants": {"id": "1 + n", "key": "n", "rotation": "n % 4"},
        "tables": {"id": f"id + {games} * n"},
        "games": {"id": "NULL", "participant": "1 + n", "table_id": f"table_id + {games} * n"},
        "moves": {"table_id": f"table_id + {games} * n"},
        "answers": {"participant": "1 + n"},
    }
    copies = f"WITH copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n + 1 < {people})"
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, changed in changes.items():
            names = [str(row[1]) for row in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(name, name) for name in names)
            connection.execute(f"INSERT INTO {table} {copies} SELECT {values} FROM copies, {table}")


def newcomer(folder: Path) -> None:
    people, games = 10_000, 8
    with serving(folder, games, 1) as address:
        (first := Player(address)).join()
        for _ in range(games):
            first.play()
    copy_the_first_participant(folder / "ciaogiro.db", games, people)
    with closing(sqlite3.connect(folder / "ciaogiro.db")) as connection, connection:
        # So that more have joined than the cap allows, and who counts must be worked out.
        connection.execute("UPDATE participants SET ending = 'failed the check' WHERE id < 100")
    with serving(folder, games, people) as address:
        joining, starting = [], []
        for _ in range(21):
            player, began = Player(address), time.perf_counter()
            player.join()
            joining.append(time.perf_counter() - began)
            player.ask("games", {})
            starting.append(time.perf_counter() - began - joining[-1])
    join, start = (1000 * statistics.median(times) for times in (joining, starting))
    print(f"after {people:,} participants, a newcomer joins in {join:.0f} ms")
    print(f"their first game starts in {start:.0f} ms, and is held back for {1000 * PACE:.0f}")


def late(folder: Path) -> None:
    with serving(folder, 205, 1) as address:
        (player := Player(address)).join()
        seconds = [player.play() for _ in range(204)]
    early, last = (1000 * statistics.median(seconds[n - 5 : n + 4]) for n in (10, 200))
    print(f"between games: {early:.1f} ms around the 10th, {last:.1f} ms around the 200th")


def visit(address: str) -> bool:
    """Whether the page came whole, over connections that then stay open as a browser's do."""
    with ExitStack() as stack, ThreadPoolExecutor(6) as pool:
        six = [stack.enter_context(closing(HTTPConnection(address, timeout=60))) for _ in range(6)]
        try:
            paths = re.findall(r'="(page/[^"]+)"', fetch(six[0], "").decode())
            folder, seen = paths[0].rpartition("/")[0], set(paths)

            def share(number: int) -> bytes:
                return b"".join(fetch(six[number], path) for path in paths[number::6])

            while paths:
                names = re.findall(rb'from "\./(.+?)"', b"".join(pool.map(share, range(6))))
                paths = list({f"{folder}/{name.decode()}" for name in names} - seen)
                seen.update(paths)
            person = {"nickname": "scripted", "consent": True}
            fetch(six[0], "api/v2/me", person, secrets.token_hex(16))
        except OSError:
            return False
        time.sleep(3)
        return True


def crowd(folder: Path) -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with serving(folder, 2, 1000, files=256) as address, ThreadPoolExecutor(100) as browsers:
        began = time.perf_counter()
        whole = sum(browsers.map(visit, [address] * 100))
        seconds = time.perf_counter() - began - 3
    print(
        f"with 256 open files, {whole} of 100 browsers got the page and joined in {seconds:.1f} s"
    )


def main() -> None:
    parts = {part.__name__: part for part in (newcomer, late, crowd)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()

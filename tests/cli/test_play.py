"""Starting and stopping the server, and the options of `play`."""

import asyncio
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace

import pytest

from ciaogiro.play.web import _server
from tests.play.serving import browser, write_study


@pytest.fixture
def database(tmp_path):
    return tmp_path / "games.db"


def test_a_port_in_use_is_refused_before_a_database_is_made(ciaogiro, database):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = ciaogiro("play", "--db", database, "--port", port)
    assert status == 2 and f"port {port} is in use" in err
    assert not database.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--port", 70_000], "--port must be"),
        (["--name", "x"], "--name is for playing with --terminal"),
        (["--terminal", "--games", 0], "--games must be"),
        (["--terminal", "--name", "\x1b"], "no control characters"),
        (["--terminal", "--players", 5], "from 2 to 4"),
        (["--terminal", "--bot", "bets"], "Did you mean 'best'"),
    ],
)
def test_a_mistake_is_refused_and_makes_no_database(ciaogiro, database, options, message):
    status, _, err = ciaogiro("play", "--db", database, *options)
    assert status == 2 and message in err
    assert not database.exists()


HANGS = """
import pathlib, time
def bot(observations, masks):
    if pathlib.Path("hang").exists():
        pathlib.Path("hung").touch()
        time.sleep(600)
    return masks / masks.sum(1, keepdims=True)
"""


def move_on(client, game):
    while game.get("legal"):
        move = {"game": game["id"], "step": game["step"], "action": game["legal"][0]["action"]}
        game = client.post("games/1/moves", json=move).json()


@pytest.mark.skipif(sys.platform == "win32", reason="there SIGTERM kills at once")
def test_the_server_is_on_loopback_and_stops_cleanly_even_while_a_bot_hangs(tmp_path):
    (tmp_path / "hanging.py").write_text(HANGS)
    study = write_study(tmp_path, bots=["hanging:bot"], bot_seconds=600)
    command = [sys.executable, "-m", "ciaogiro", "study", "serve", study, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:")
            with browser(link) as client, ThreadPoolExecutor(1) as pool:
                client.post("me", json={"nickname": "scripted", "consent": True})
                game = client.post("games", json={}).json()
                (tmp_path / "hang").touch()
                moving = pool.submit(move_on, client, game)
                while not (tmp_path / "hung").exists():
                    assert wait([moving], 0.02).not_done
                assert "<title>ciaogiro" in client.get(link).text
                server.send_signal(signal.SIGTERM)
                _, err = server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0 and "Traceback" not in err
    assert [file.name for file in tmp_path.glob("ciaogiro.db*")] == ["ciaogiro.db"]


def test_it_serves_from_a_thread_whose_event_loop_is_running(ciaogiro, database, monkeypatch):
    """As in a notebook."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, offers = free.getsockname()[1], []

    def visit_and_interrupt(_):
        with browser(f"http://127.0.0.1:{port}/") as client:
            offers.append(client.get("offer").json())
        raise KeyboardInterrupt

    async def cell():
        return ciaogiro("play", "--db", database, "--port", port, "--bot", "random")

    monkeypatch.setattr(_server, "time", SimpleNamespace(sleep=visit_and_interrupt))
    assert asyncio.run(cell()).status == 0 and offers[0]["opponents"]

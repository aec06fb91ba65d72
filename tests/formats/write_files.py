"""Write a small file of every stored format. Version 0.3.0 ran this in the empty folder 0.3.0/.

python ../write_files.py

Scripts play every game. The chat server is a mock on loopback.
"""

import json
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx

from ciaogiro.bots import TextPlayer
from ciaogiro.evaluation import bluffing

TINY = {"planks": 1, "pawns": 2, "pawns_to_win": 1}
SET_TINY = "--set planks=1 --set pawns=2 --set pawns_to_win=1"
# The keys of the browsers: one has finished, one is in a game, and one has only joined.
KEYS = {"script-a": "a" * 32, "script-b": "b" * 32, "SCRIPT-B": "c" * 32}
STUDY = """\
name = "Scripted, for pay"
game = "ciao_ciao"
bots = ["heuristic", "random"]
practice_games = 1
games = 2
id_parameter = "id"
completion_code = "DONE"
consent = "Only scripts take part. Caffè is not provided."

[settings]
planks = 3
pawns = 3
pawns_to_win = 2

[bonus]
per_win = 0.5
currency = "£"

[[questions]]
id = "town"
when = "end"
kind = "text"
text = "Which town?"
"""


def ciaogiro(line):
    command = [sys.executable, "-m", "ciaogiro", *line.split()]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


@contextmanager
def serving(line):
    command = [sys.executable, "-u", "-m", "ciaogiro", *line.split(), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            links = (re.search(rb"http://[\w.]+:\d+", said) for said in server.stdout)
            yield next(filter(None, links))[0].decode()
        finally:
            # On Windows, one process cannot send Ctrl-C to just one other.
            server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)


def browser(link, key):
    client = httpx.Client(base_url=f"{link}/api/v2", headers={"X-Ciaogiro-Key": key}, timeout=60)

    def call(route, body=None):
        reply = client.get(route) if body is None else client.post(route, json=body)
        return reply.raise_for_status().json()

    return call


def play(call, choice, to_the_end):
    game, rng = call("games", choice), random.Random(0)
    while to_the_end and game["legal"]:
        move = {"game": game["id"], "step": game["step"], "seconds": 1.5}
        move["action"] = rng.choice(game["legal"])["action"]
        game = call(f"games/{game['number']}/moves", move)


def databases():
    Path("study.toml").write_text(STUDY, "utf-8")
    with serving("study serve study.toml --db study.db") as link:
        games = {"script-a": [True] * 3, "script-b": [True, True, False], "SCRIPT-B": []}
        for name, key in KEYS.items():
            call = browser(link, key)
            consent = {"consent": True, "consent_id": call("offer")["study"]["consent_id"]}
            call("me", {"link": {"id": name}, **consent})
            for to_the_end in games[name]:
                play(call, {}, to_the_end)
            if form := call("me")["form"]:
                call("answers", {"form": form["id"], "answers": {"town": "Forlì"}})
    with serving("play --bot heuristic --set planks=3 --db open_play.db") as link:
        call = browser(link, KEYS["script-a"])
        call("me", {"nickname": "script-a"})
        choice = {"opponent": call("offer")["opponents"][0]["id"]}
        play(call, choice, True)
        play(call, choice, False)
    files = "--csv games.csv --moves-csv moves.csv --answers-csv answers.csv"
    Path("report.json").write_bytes(ciaogiro(f"report --db study.db --json {files}"))


def runs():
    ciaogiro(f"dataset heuristic --games 10 {SET_TINY} --out dataset.npz")
    common = f"{SET_TINY} --set hidden=[4] --set measurements=1"
    ppo = "--set num_envs=16 --set rollout=8 --set minibatch=64"
    ciaogiro(f"train ciao_ciao_2p_ppo {common} {ppo} --set steps=128 --out run_ppo")
    lookahead = "--set num_envs=16 --set memory=32 --set minibatch=16 --set steps=128"
    ciaogiro(f"train ciao_ciao_2p_lookahead {common} {lookahead} --out run_lookahead")
    ciaogiro(f"train ciao_ciao_2p_sb3 {common} {ppo} --set steps=256 --out run_sb3")
    ciaogiro("compare mmd --steps 4000 --seeds 1 --out compare")
    for unneeded in [*Path().rglob("*.png"), *Path().rglob("*tfevents*"), *Path().rglob(".lock")]:
        unneeded.unlink()
    shutil.move("compare/results.json", "results.json")
    shutil.rmtree("compare")


def honest(prompt, legal):
    rolled = re.search(r"You rolled a (\d)", prompt)
    return f"I announce {rolled[1]}." if rolled else legal[0]


class Chat(BaseHTTPRequestHandler):
    """Its first reply has null content."""

    replies = 0

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_claim = "You rolled" in asked["messages"][0]["content"].rpartition("\n\n")[2]
        text = "Answer: announce 1" if is_claim else "Answer: accept"
        Chat.replies += 1
        message = {"role": "assistant", "content": text if Chat.replies > 1 else None}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "mock", "choices": [choice]}).encode())

    def log_message(self, *_):
        pass


def reply_cache():
    for name in ({}, {"name": "honest"}):
        bluffing(TextPlayer(honest, samples=2, cache="calls.db", **name), **TINY)
    with HTTPServer(("127.0.0.1", 48613), Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = "chat:mock@http://127.0.0.1:48613/v1,samples=2,workers=1,cache=calls.db"
        ciaogiro(f"eval {model} {SET_TINY} --games 10")
        server.shutdown()


if __name__ == "__main__":
    databases()
    runs()
    reply_cache()

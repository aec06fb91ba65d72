"""Hosts with seeded dice, study files, and a real server on a loopback port."""

import random
import secrets
from contextlib import contextmanager

import httpx
import tomli_w

from ciaogiro.envs._registry import configure
from ciaogiro.play.hosts._open_play import OpenPlayHost
from ciaogiro.play.hosts._study import StudyHost
from ciaogiro.play.store._opponent import load_opponents
from ciaogiro.play.store._store import Store
from ciaogiro.play.study._design import Study
from ciaogiro.play.web._server import listen, running

UNIFORM = "def bot(observations, masks):\n    return masks / masks.sum(1, keepdims=True)\n"
SHORT = {"planks": 3, "pawns": 2, "podium_spaces": 3, "pawns_to_win": 2}


class Clock:
    """Time that passes only when a test says so."""

    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


def opponents(game="ciao_ciao", players=2, bots=("heuristic",), **settings):
    return load_opponents(bots, configure(game, players, None, settings))


def write_study(folder, **changes):
    """A study of short games. A key that is given as None is left out."""
    study = {
        "name": "Scripted",
        "game": "ciao_ciao",
        "settings": SHORT,
        "bots": ["heuristic", "random"],
        "games": 2,
        "consent": "Moves are recorded.\n\nOnly scripts take part.",
    } | changes
    path = folder / "study.toml"
    path.write_text(tomli_w.dumps({k: v for k, v in study.items() if v is not None}), "utf-8")
    return path


@contextmanager
def hosting(database, offer, seed=0, **options):
    with Store(database, **options) as store:
        host_type = StudyHost if isinstance(offer, Study) else OpenPlayHost
        yield host_type(store, offer, random.Random(seed))


@contextmanager
def serving(database, offer, port=0, seed=0):
    """Gives the server's link."""
    with (
        listen("127.0.0.1", port) as listener,
        hosting(database, offer, seed) as host,
        running(host, listener) as link,
    ):
        yield link


def play_on(host, key, shown, moves=None):
    """Move at random, to the end of the game or for so many moves."""
    rng, made = random.Random(shown.step), 0
    while shown.legal and made != moves:
        action = rng.choice(shown.legal)["action"]
        shown, made = host.move(key, shown.number, shown.step, action), made + 1
    return shown


def take_part(host, key):
    """Join a study that asks no questions, and play it to the end."""
    me = host.join(key, key, None, True)
    while not me.ending:
        play_on(host, key, host.start(key))
        me = host.me(key)
    return me


def browser(link, **options):
    """A client of `/api/v2/` with a key of its own."""
    headers = {"X-Ciaogiro-Key": secrets.token_hex(16)}
    return httpx.Client(
        base_url=f"{link}api/v2",
        headers=headers,
        timeout=60,
        trust_env=False,
        verify=False,
        **options,
    )

"""What each release pickled still loads and plays alike, and new pickles name nothing private."""

import copy
import io
import lzma
import pickle
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import torch

from ciaogiro._pickles import _paths
from ciaogiro.bots import Bot, load_bot
from tests.bots.made import situations
from tests.formats import write_pickles

FORMATS = Path(write_pickles.__file__).parent


def samples(subject):
    """(kind, the pickle, what the release expects of it), from every release."""
    return [
        pytest.param(kind, case[0], case[1:], id=f"{kind} {release}".replace(" ", "-"))
        for release in ("0.1.0", "0.2.0", "0.3.0")
        for stored in [lzma.decompress((FORMATS / f"{subject}_{release}.pickle.xz").read_bytes())]
        for kind, case in pickle.loads(stored).items()
    ]


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        path = f"{module}.{name}"
        assert not (path.startswith("ciaogiro") and "._" in path), f"a new pickle names {path}"
        return super().find_class(module, name)


def through_public_names(thing):
    return PublicOnly(io.BytesIO(pickle.dumps(thing))).load()


def assert_plays(bot, observations, masks, expected):
    found = bot.step(observations, masks, bot.initial_state(len(masks)))[0]
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize(("kind", "pickled", "play"), samples("bots"))
def test_a_releases_bot_plays_alike_and_pickles_again(kind, pickled, play):
    old = pickle.loads(pickled)
    assert isinstance(old, Bot)
    for bot in (old, pickle.loads(pickle.dumps(old))):
        assert_plays(bot, *play)
        assert getattr(bot, "worst_case", 0.25) == 0.25
        assert (bot.name == "renamed") == (b"renamed" in pickled)


def test_a_new_pickle_of_any_kind_of_bot_names_nothing_private(monkeypatch):
    monkeypatch.chdir(FORMATS)
    bots = {}
    for kind, (pickled, *play) in write_pickles.bots().items():
        bots[kind] = PublicOnly(io.BytesIO(pickled)).load()
        assert_plays(bots[kind], *play)
    assert (bots["heuristic"].name, bots["adaptive"].worst_case) == ("renamed", 0.25)


def test_a_shipped_bots_pickle_holds_its_weights_and_not_a_name_that_may_change_hands(monkeypatch):
    bot, asked = load_bot("ppo"), situations()
    pickled = pickle.dumps(bot)
    monkeypatch.setattr("ciaogiro.bots._loading.shipped_folder", lambda: Path("nowhere"))
    again = pickle.loads(pickled)
    assert again.name == "ppo" and (again.probabilities(*asked) == bot.probabilities(*asked)).all()


def test_a_deep_copy_of_a_modules_bot_does_not_follow_its_training():
    module, asked = torch.nn.Linear(82, 6), situations()
    bot = load_bot(module)
    kept, before = copy.deepcopy(bot), bot.probabilities(*asked)
    torch.nn.init.zeros_(module.weight)
    assert (kept.probabilities(*asked) == before).all()
    assert (bot.probabilities(*asked) != before).any()


def test_an_old_bot_loads_in_a_process_that_imported_nothing(tmp_path):
    program = "import lzma, pickle, sys; cases = pickle.load(lzma.open(sys.argv[1]))\n"
    program += "print(pickle.loads(cases['function'][0]).probabilities(*cases['function'][1:3]))"
    command = [sys.executable, "-c", program, FORMATS / "bots_0.1.0.pickle.xz"]
    assert len(subprocess.check_output(command, cwd=tmp_path).splitlines()) >= 8


def assert_goes_on(kind, pickled, expected):
    thing = pickle.loads(pickled)
    again = pickle.loads(pickle.dumps(thing))
    for each in (thing, again):
        found = write_pickles.go_on(kind, each)
        if kind.startswith("match"):
            assert found[0] == expected[0][0]
            assert expected[0][1] is None or found[1] == pytest.approx(expected[0][1], abs=1e-6)
        else:
            assert found == expected[0]


@pytest.mark.parametrize(
    ("kind", "pickled", "expected"), [s for s in samples("environments") if "spiel" not in s.id]
)
def test_a_releases_environment_or_result_goes_on_alike(kind, pickled, expected):
    assert_goes_on(kind, pickled, expected)


def test_every_former_path_leads_somewhere():
    paths = [*_paths()["modules"].values(), *_paths()["names"].values()]
    for path in paths:
        if not any(library in path for library in ("rllib", "openspiel")):
            resolve_name(f"ciaogiro.{path}")

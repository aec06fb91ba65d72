"""Caches that earlier releases wrote open, and lose nothing."""

import json
import lzma
import pickle
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ciaogiro.bots import TextPlayer
from ciaogiro.bots.language._cache import Cache
from ciaogiro.envs import InputError
from ciaogiro.evaluation import bluffing
from tests.bots.language.test_player import FORMATS, honest
from tests.formats.write_files import TINY

# Release 0.3.0 pickled two of TextPlayer(write_files.honest, samples=2) after `bluffing`. The
# second had a `cache`.
PLAYERS = FORMATS / "text_players_0.3.0.pickle.xz"
CHAT = json.dumps(["chat:mock@http://127.0.0.1:48613/v1", {"temperature": 1.0}])


@pytest.fixture
def released(tmp_path):
    return Path(shutil.copy(FORMATS / "0.3.0" / "calls.db", tmp_path))


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql, values).fetchall()


def test_a_cache_of_format_1_opens_whole(tmp_path):
    cache = Cache(Path(shutil.copy(FORMATS / "calls_1.db", tmp_path)), '["model"]')
    why, how = ({k: r.content for k, r in cache.replies(p).items()} for p in ("Why?", "How?"))
    assert why == {(0, 0): "Perché no", (0, 1): "accept", (1, 0): "challenge"}
    assert how == {(0, 0): {"accept": 0.25, "challenge": 0.75}}


def test_the_migration_deletes_nothing_and_happens_once(released):
    everything = "SELECT prompt, draw, reply FROM prompts JOIN replies ON id = prompt_id"
    before = sorted(query(released, everything))
    Cache(released, CHAT)
    migrated = released.read_bytes()
    Cache(released, CHAT)
    assert sorted(query(released, everything)) == before and len(before) == 517
    assert query(released, "PRAGMA user_version") == [(2,)] and released.read_bytes() == migrated


def test_only_the_empty_reply_is_asked_again(released):
    query(released, "UPDATE prompts SET model = ? WHERE model = ?", '["chat", "0"]', CHAT)
    player = TextPlayer(lambda _, legal: legal[0], samples=2, cache=released, name="chat-0")
    assert bluffing(player, **TINY).voluntary_lies == pytest.approx(3 / 4) and player.calls == 1


def test_a_local_models_probabilities_are_computed_afresh(tmp_path):
    path, model = Path(shutil.copy(FORMATS / "calls_1.db", tmp_path)), '["hf:m", "1", {}]'
    query(path, "UPDATE prompts SET model = ? WHERE prompt = 'How?'", model)
    assert Cache(path, model).count("How") == 0 and Cache(path, '["model"]').count("Why") == 1
    assert query(path, "SELECT count(*) FROM replies") == [(4,)]


def test_a_function_that_had_no_name_is_told_the_one_that_keeps_its_replies(released, capsys):
    with pytest.raises(InputError, match=r"needs a name.* give name='honest-15fcd8f0'"):
        TextPlayer(honest, cache=released)
    TextPlayer(honest, cache=released, name="new")
    assert "give name='honest-15fcd8f0'" in capsys.readouterr().err
    player = TextPlayer(honest, samples=2, cache=released, name="honest-15fcd8f0")
    assert bluffing(player, **TINY).voluntary_lies == 0 and player.calls == 0
    assert capsys.readouterr().err.endswith("calls.db, from before 0.4.0.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="the sample holds a PosixPath")
def test_pickled_players_of_0_3_0_open_and_keep_the_replies_that_they_hold(capsys):
    in_memory, in_a_file = pickle.loads(lzma.decompress(PLAYERS.read_bytes()))
    assert "has no name" in capsys.readouterr().err
    again = pickle.loads(pickle.dumps(in_memory))
    for player, calls in [(in_memory, 0), (again, 0), (in_a_file, 172)]:
        assert bluffing(player, **TINY).voluntary_lies == 0 and player.calls == calls

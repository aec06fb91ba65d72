"""`TextPlayer` with a function for a model: what it asks, what it keeps and what it refuses."""

import copy
import functools
import itertools
import pickle
import re
import shutil
import sqlite3
import sys
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.envs import InputError, make, make_text
from ciaogiro.evaluation import bluffing, exploitability, league, match
from ciaogiro.solvers import OutOfReach
from tests.bots.made import choice, situations
from tests.core.test_pickles import through_public_names

TINY = {"planks": 2, "pawns": 1, "pawns_to_win": 1}
FORMATS = Path(__file__).parents[2] / "formats"


def honest(prompt, legal):
    rolled = re.search(r"You rolled a (\d)", prompt)
    return f"I **announce {rolled[1]}**." if rolled else legal[0]


class Model:
    """Gives these replies in turn, or else plays honestly. It notes what it is asked."""

    def __init__(self, *replies, fails_after=None):
        self.asked, self.replies, self.fails_after = [], itertools.cycle(replies), fails_after

    def __call__(self, prompt, legal):
        if len(self.asked) == self.fails_after:
            raise KeyboardInterrupt
        self.asked.append(prompt)
        return next(self.replies, honest(prompt, legal))


def first_claim(player, **options):
    env = make("ciao_ciao", **options)
    env.reset(seed=0, options={"dice": [2]})
    return choice(bot := load_bot(player), env)[:4].tolist(), bot


def test_a_function_of_words_scores_as_the_same_strategy_in_arrays():
    die = make("ciao_ciao", **TINY).observation_slices["die"]

    def in_arrays(observations, masks):
        return np.eye(6)[
            np.where(masks[:, 0], np.maximum(observations[:, die].argmax(1) - 1, 0), 4)
        ]

    player = TextPlayer(honest, samples=2)
    in_words = load_bot(player, **TINY)
    assert bluffing(in_words).bracket == pytest.approx([exploitability(in_arrays, **TINY)] * 2)
    paid = player.calls
    results = [match(bot, "heuristic", games=50, **TINY) for bot in (in_words, in_arrays)]
    assert results[0].interval == results[1].interval and results[0].adjusted == results[1].adjusted
    assert (results[0].invalid, results[1].invalid, player.calls) == (0, None, paid)


def test_taking_the_luck_out_of_a_match_costs_no_call():
    result = match(player := TextPlayer(honest, samples=1), "random", games=40, planks=3, pawns=2)
    paid = player.calls
    assert result.adjusted is not None and player.calls == paid


@pytest.mark.parametrize("game", ["ciao_ciao", "giro_tactics"])
def test_a_bot_is_asked_what_the_text_environment_shows(game):
    options = {"history": 2, "instructions": "Be bold."}
    text, plain = make_text(game, 3, **options), make(game, 3, history=2)
    bot = load_bot(TextPlayer(model := Model(), samples=1, **options), game, 3)
    text.reset(seed=0)
    plain.reset(seed=0)
    for _ in range(8):
        text.step(plain.action_names[action := bot.act(plain.last()[0])])
        plain.step(action)
    bot.act(plain.last()[0])
    assert model.asked[-1] == text.last()[0]


def test_a_move_with_no_choice_costs_no_call():
    assert match(player := TextPlayer(honest), "random", game="giro", games=2).games == 2
    assert player.calls == 0


def test_each_distinct_prompt_is_asked_so_many_times_and_never_again():
    player, asked = TextPlayer(model := Model(), samples=3, workers=1), situations(**TINY)
    for _ in range(2):
        load_bot(player, **TINY).probabilities(*asked)
    assert set(Counter(model.asked).values()) == {3}
    assert player.calls == len(model.asked) == 3 * len(np.unique(asked[0], axis=0))


def test_probabilities_are_asked_for_once_and_normalised():
    player = TextPlayer(Model({"Announce 1": 1, "announce 4": 3}), max_calls=1)
    claims, bot = first_claim(player)
    assert claims == [0.25, 0, 0, 0.75] and player.calls == 1 and not bot.is_sampled


@pytest.mark.parametrize(
    "reply", [{"accept": 1}, {"announce 1": -1}, {"announce 1": np.nan}, {}, 3]
)
def test_what_is_neither_a_reply_nor_probabilities_is_refused(reply):
    with pytest.raises(InputError, match="must return a reply, or a dict"):
        first_claim(TextPlayer(Model(reply)))


def test_an_invalid_reply_is_asked_again_once_and_then_is_a_random_move():
    model = Model("announce 1", "hm", "announce 2", "announce 2", None, "announce 3 or 4")
    claims, bot = first_claim(TextPlayer(model, samples=4, workers=1))
    assert claims == [5 / 16, 9 / 16, 1 / 16, 1 / 16] and bot.invalid == 1 / 4
    assert ["Your last reply" in prompt for prompt in model.asked] == [0, 0, 1, 0, 0, 1]


def mumbling(prompt, legal):
    return "hm" if "announced 4" in prompt else honest(prompt, legal)


def test_every_result_gives_the_share_that_was_invalid():
    bot = load_bot(TextPlayer(mumbling, samples=1), **TINY)
    assert 0 < match(bot, "random", games=40).invalid == bot.invalid < 0.5
    table = league(["random", bot], games=4).table
    assert (table[1][0].invalid, table[0][1].invalid) == (bot.invalid, None)


@pytest.mark.parametrize("task", [match, bluffing, lambda bot: league(["random", bot])])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [("I love dice", "neither marks"), ("", "was empty"), ("<think>Well", "was cut off")],
)
def test_a_model_that_gives_no_answers_is_stopped_early_and_has_no_score(task, reply, cause):
    with pytest.raises(InputError, match=f"no score: 100%.* reply was '{reply}'. It {cause}"):
        task(load_bot(player := TextPlayer(Model(reply)), **TINY))
    assert player.calls <= 64


def test_even_a_short_match_has_no_score_if_most_moves_are_not_the_models():
    with pytest.raises(InputError, match="no score"):
        match(TextPlayer(Model("hm"), samples=1), games=2, **TINY)


def test_a_player_that_was_stopped_for_empty_replies_plays_once_they_end(tmp_path):
    bot = load_bot(TextPlayer(model := Model(None), cache=tmp_path / "c.db", name="x"), **TINY)
    with pytest.raises(InputError, match="no score"):
        bluffing(bot)
    model.replies = iter(())
    assert bluffing(bot).invalid == 0


def test_a_stopped_run_goes_on_and_a_repeat_makes_no_call(tmp_path):
    models, path = (Model(fails_after=7), Model(), Model()), tmp_path / "calls.db"

    def play(model, **options):
        player = TextPlayer(model, samples=2, cache=path, name="mine", workers=1, **options)
        return match(player, "random", games=20, **TINY)

    with pytest.raises(KeyboardInterrupt):
        play(models[0])
    assert play(models[1]).interval == play(models[2], max_calls=0).interval
    assert set(Counter(models[0].asked + models[1].asked).values()) == {2} and not models[2].asked


def test_the_cache_keeps_names_and_prompts_apart_and_tops_samples_up(tmp_path):
    def calls(name="mine", **options):
        first_claim(player := TextPlayer(honest, cache=tmp_path / "calls.db", name=name, **options))
        return player.calls

    assert calls() == calls("other") == calls(instructions="Lie.") == 8
    assert [calls(samples=n) for n in (4, 10)] == [0, 2]


def test_a_function_needs_a_name_for_a_file_and_shares_nothing_without_one(tmp_path):
    def ask(prompt, legal, claim):
        return legal[claim]

    with pytest.raises(InputError, match="needs a name"):
        TextPlayer(functools.partial(ask, claim=0), cache=tmp_path / "calls.db")
    for claim in (0, 1):
        assert first_claim(TextPlayer(functools.partial(ask, claim=claim)))[0][claim] == 1


def test_long_instructions_are_stored_once_and_a_reply_past_the_limit_is_no_move(tmp_path):
    path, model = tmp_path / "calls.db", Model()
    model.replies = iter([" " * 1_000_000 + "announce 1"])
    player = TextPlayer(model, samples=2, cache=path, name="x", instructions="Be bold. " * 10_000)
    bluffing(player, **TINY)
    assert sum("Your last reply" in prompt for prompt in model.asked) == 1
    assert path.stat().st_size < 200_000


def test_calls_run_several_at_once():
    together = threading.Barrier(4, timeout=60)

    def ask(prompt, legal, count=itertools.count()):  # noqa: B008
        if next(count):  # The first call goes alone.
            together.wait()
        return legal[0]

    assert first_claim(TextPlayer(ask, samples=5, workers=4))[0] == [1, 0, 0, 0]


def test_it_says_what_a_task_may_cost_before_the_first_call(capsys):
    told = []
    player = TextPlayer(lambda *asked: told.append(capsys.readouterr().err) or honest(*asked))
    bluffing(player, **TINY)
    assert f"may need about {player.calls:,} calls" in told[0]


@pytest.mark.parametrize(
    "task", [exploitability, lambda bot: match(bot, games=400), lambda bot: league([bot, "random"])]
)
def test_a_task_beyond_max_calls_is_refused_before_it_is_paid_for(task):
    with pytest.raises(OutOfReach, match=r"would need \w+ [\d,]+ calls, and max_calls is 1,000"):
        task(TextPlayer(model := Model(), max_calls=1000))
    assert not model.asked


def test_max_calls_is_never_passed_even_by_asking_again():
    with pytest.raises(OutOfReach, match="has made the 15 calls"):
        first_claim(TextPlayer(model := Model("hm"), max_calls=15))
    assert len(model.asked) == 15


def test_a_copy_plays_alike_without_paying_again():
    bot, asked = load_bot(TextPlayer(honest, history=0), **TINY), situations(**TINY)
    expected, paid = bot.probabilities(*asked), bot.player.calls
    for twin, calls in [(through_public_names(bot), 0), (copy.deepcopy(bot), paid)]:
        assert (twin.probabilities(*asked) == expected).all() and twin.player.calls == calls
    assert pickle.loads(pickle.dumps(TextPlayer(honest, name="x"))).name == "x"


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ("database_2.db", "another database"),
        ("board_1.toml", "not a database"),
        ("calls_1.db", "newer"),
    ],
)
def test_a_file_that_is_no_cache_of_this_release_is_refused_and_unchanged(tmp_path, sample, cause):
    path = Path(shutil.copy(FORMATS / sample, tmp_path))
    if cause == "newer":
        sqlite3.connect(path).execute("PRAGMA user_version = 3").connection.close()
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        TextPlayer(honest, cache=path, name="mine")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("chat:some-model", "no default server"),
        ("chat:m@localhost:8000", "no default server"),
        ("chat:m@http://me:hunter2@localhost/v1", "cannot hold a password"),
        ("chat:m@http://localhost/v1?key=hunter2", "cannot hold a password"),
        ("chat:m@http://localhost/v1,sample=3", "Did you mean 'samples'"),
        ("chat:m@http://localhost/v1,samples=0", "samples: should be greater"),
        ("chat:m@http://localhost/v1,max_calls=10,000", "ambiguous"),
        ("chat:m@http://localhost/v1,instructions=nowhere.txt", "cannot be read"),
    ],
)
def test_a_bad_name_is_refused_with_the_cause(name, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load_bot(name)
    assert "hunter2" not in str(refusal.value)


def test_a_users_module_called_chat_is_still_a_module(tmp_path, monkeypatch):
    (tmp_path / "chat.py").write_text("from tests.bots.made import uniform as policy")
    monkeypatch.syspath_prepend(tmp_path)
    assert first_claim("chat:policy")[0] == [0.25] * 4
    del sys.modules["chat"]

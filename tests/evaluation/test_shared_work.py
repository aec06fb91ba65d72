"""Several cores, and work that is done only once, change no result."""

import threading
from dataclasses import asdict

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots.networks._perceptron import Network
from ciaogiro.evaluation import league, match
from ciaogiro.evaluation._league import play_league
from ciaogiro.evaluation._match import play_match


@pytest.fixture
def threads(monkeypatch):
    return lambda count: monkeypatch.setattr("ciaogiro._threads._allowed", lambda blas: count)


@pytest.fixture
def calls(monkeypatch):
    """The thread and the number of rows of each call of a network."""
    found, call = [], Network.__call__

    def noting(network, inputs):
        found.append((threading.current_thread(), len(inputs)))
        return call(network, inputs)

    monkeypatch.setattr(Network, "__call__", noting)
    return found


@pytest.mark.parametrize(("game", "games"), [("ciao_ciao", 120), ("giro_tactics", 200)])
def test_a_match_gives_the_same_bits_on_any_number_of_threads(threads, calls, game, games):
    bots, results = [load_bot(name, game, 3) for name in ("best", "heuristic")], []
    for count in 1, 3:
        threads(count)
        calls.clear()
        result = play_match(*bots, games, 0, adjust=True)
        results.append((result, result.adjusted))
        assert (len({thread for thread, _ in calls}) > 1) == (count > 1)
    assert results[0] == results[1]


def test_a_league_gives_the_same_bits_on_any_number_of_threads(threads, calls):
    bots, results = [load_bot(name) for name in ("random", "ppo", "best")], []
    for count in 1, 3:
        threads(count)
        calls.clear()
        result = play_league(bots, 20, 0, adjust=True)
        results.append((asdict(result), [c.adjusted for row in result.table for c in row if c]))
        assert (threading.current_thread() in dict(calls)) == (count == 1)
    assert results[0] == results[1]


def test_a_users_bot_is_asked_on_the_callers_thread_alone(threads):
    seen = set()

    def mine(observations, masks):
        seen.add(threading.current_thread())
        return masks / masks.sum(axis=1, keepdims=True)

    threads(3)
    assert league([mine, "random", "heuristic"], games=300).table[0][2].adjusted
    assert match(mine, game="giro_tactics", games=200).adjusted
    assert seen == {threading.current_thread()}


def test_an_interrupted_league_does_not_play_its_matches_out(threads):
    interrupted, asked = threading.Event(), []

    def interrupt(share):
        interrupted.set()
        raise KeyboardInterrupt

    def waiting(observations, masks):
        asked.append(interrupted.wait())
        return masks / masks.sum(axis=1, keepdims=True)

    threads(3)
    bots = [load_bot(bot) for bot in ("random", "heuristic", waiting)]
    bots[-1].thread_safe = True
    with pytest.raises(KeyboardInterrupt):
        play_league(bots, 2000, 0, interrupt)
    assert len(asked) < 40  # Each of its two matches takes over 60 calls.


@pytest.mark.parametrize(
    ("game", "players"), [("ciao_ciao", 2), ("ciao_ciao", 4), ("giro_tactics", 3)]
)
def test_the_luck_is_the_same_as_if_the_bot_were_asked_about_every_turn_again(game, players):
    best = load_bot("best", game, players)
    hidden = load_bot(lambda seen, masks: best.probabilities(seen, masks), game, players)
    rival = load_bot("heuristic", game, players)
    short_cut, asked = (play_match(bot, rival, 40, 0, None, 2, True) for bot in (best, hidden))
    np.testing.assert_array_equal(short_cut.rewards, asked.rewards)
    assert short_cut.adjusted.interval == pytest.approx(asked.adjusted.interval, abs=3e-4)


def test_taking_the_luck_out_asks_the_network_for_little_more_than_the_play_did(calls):
    bots, rows = [load_bot(name, num_players=4) for name in ("best", "heuristic")], []
    for adjust in False, True:
        calls.clear()
        play_match(*bots, 20, 0, adjust=adjust)
        rows.append(sum(count for _, count in calls))
    assert rows[0] < rows[1] < 1.25 * rows[0]

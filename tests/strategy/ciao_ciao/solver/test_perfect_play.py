import io
import json

import numpy as np
import pytest
from PIL import Image

from ciaogiro.bots import load_bot
from ciaogiro.bots._bot import sample
from ciaogiro.envs import make_batch
from ciaogiro.envs._registry import configure
from ciaogiro.solvers import OutOfReach, solve
from ciaogiro.strategy.ciao_ciao.solver._perfect_play import describe, draw
from tests.envs.games import CHALLENGE, TINY_CIAO_CIAO

SETTINGS = {"planks": 3, "pawns": 3}
GAMES = 40_000


@pytest.fixture(scope="module")
def play():
    return describe(configure("ciao_ciao", settings=SETTINGS))


@pytest.fixture(scope="module")
def watched():
    """A row for each turn of many games of nash against itself, and each game's winners."""
    bot, rng = load_bot("nash", **SETTINGS), np.random.default_rng(0)
    batch, playing = make_batch("ciao_ciao", GAMES, seed=0, **SETTINGS), np.ones(GAMES, bool)
    step, slices = batch.reset(), batch.observation_slices
    turns, challenged, winners = [], [], np.zeros((GAMES, 2), bool)
    while playing.any():
        actions = sample(bot.probabilities(step.observation, step.action_mask), rng)
        planks = step.observation[:, slices["positions"]].reshape(GAMES, 2, -1).argmax(axis=2)
        face, claim = (step.observation[:, slices[key]].argmax(axis=1) for key in ("die", "claim"))
        turns.append(np.column_stack([planks, face, actions])[playing & (actions < 4)])
        challenged.append(
            np.column_stack([planks[:, ::-1], claim])[playing & (actions == CHALLENGE)]
        )
        step = batch.step(actions, where=playing)
        winners |= step.winners
        playing &= ~step.terminated
    return np.vstack(turns), np.vstack(challenged), winners


def assert_rates(exact, hits, trials):
    """The share of `trials` that are `hits`, for each cell that the columns name."""
    exact = np.array(exact, float)
    counts = np.zeros((2, *exact.shape))
    for count, rows in zip(counts, (hits, trials), strict=True):
        np.add.at(count, tuple(rows.T), 1)
    seen = counts[1] > 0
    error = (exact * (1 - exact) / np.maximum(counts[1], 1)) ** 0.5
    assert (np.abs(counts[0][seen] / counts[1][seen] - exact[seen]) <= 4 * error[seen] + 1e-9).all()


def test_the_rates_are_those_of_nash_playing_itself(play, watched):
    turns, challenged, _ = watched
    bluffs = turns[turns[:, 2] != turns[:, 3] + 1]
    assert_rates(play["bluff_by_position"], bluffs[:, :2], turns[:, :2])
    assert_rates(play["challenge_by_position"], challenged[:, :2], turns[:, :2])
    assert_rates(play["bluff_by_claim"], bluffs[:, 3:], turns[:, 3:])
    assert_rates(play["challenge_by_claim"], challenged[:, 2:], turns[:, 3:])
    for claim, rates in enumerate(np.transpose(play["claim_by_face"])):
        assert_rates(rates, turns[turns[:, 3] == claim, 2:3], turns[:, 2:3])
    overall = np.array([len(bluffs), len(challenged)]) / len(turns)
    assert [play["bluff"], play["challenge"]] == pytest.approx(overall, abs=0.004)


def test_the_length_and_the_outcomes_are_those_of_nash_playing_itself(play, watched):
    turns, _, winners = watched
    draws = winners.all(axis=1)
    assert play["turns"] == pytest.approx(len(turns) / GAMES, rel=0.005)
    assert play["draw"] == pytest.approx(draws.mean(), abs=0.006) and draws.mean() > 0.01
    assert play["win"] == pytest.approx((winners & ~draws[:, None]).mean(axis=0), abs=0.008)


def test_without_crosses_the_figure_leaves_that_face_blank():
    game = configure("ciao_ciao", settings={"planks": 1, "pawns": 1, "crosses": 0})
    play = json.loads(json.dumps(describe(game), allow_nan=False))
    assert play["claim_by_face"][0] == [None] * 4 and draw(game, play)


def test_each_other_bridge_has_its_own_solution(play):
    assert [row["planks"] for row in play["by_planks"]] == [1, 2, 3, 4, 5, 6, 7]
    for row in play["by_planks"]:
        assert row["value"] == solve("ciao_ciao", **SETTINGS | {"planks": row["planks"]})["value"]


def test_longer_bridges_that_are_out_of_reach_are_left_out(monkeypatch):
    monkeypatch.setattr("ciaogiro.strategy.ciao_ciao.solver._two_players.MAX_STATES", 110)
    rows = describe(configure("ciao_ciao", settings=TINY_CIAO_CIAO))["by_planks"]
    assert 3 <= rows[-1]["planks"] < 7


@pytest.mark.parametrize("planks", [1, 20])
def test_the_figure_is_drawn_for_any_bridge_and_what_never_happens_is_null(planks):
    game = configure("ciao_ciao", settings={"planks": planks, "pawns": 1})
    play = json.loads(json.dumps(describe(game), allow_nan=False))
    assert (None in play["bluff_by_position"][planks]) == (planks == 20)
    picture = Image.open(io.BytesIO(draw(game, play)))
    assert picture.format == "PNG" and np.asarray(picture.convert("L")).std() > 20


@pytest.mark.parametrize("setup", [("giro", 2), ("giro_tactics", 2), ("ciao_ciao", 3)])
def test_other_games_are_refused(setup):
    with pytest.raises(OutOfReach, match=r"two-player|2 players"):
        describe(configure(*setup))

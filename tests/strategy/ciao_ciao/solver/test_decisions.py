import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._bot import sample
from ciaogiro.envs import make, make_batch
from ciaogiro.evaluation import match
from ciaogiro.solvers import OutOfReach, decisions
from tests.strategy import plain

SMALL = plain.SMALL_CIAO_CIAO


@pytest.fixture(scope="module")
def found():
    return decisions("ciao_ciao", **SMALL)


@pytest.fixture(scope="module")
def row_of(found):
    return {seen.tobytes(): row for row, seen in enumerate(found.observation)}


def test_each_observation_of_play_has_one_row_and_is_reached_as_often_as_it_says(found, row_of):
    bot, rng, games = load_bot("nash", **SMALL), np.random.default_rng(0), 4000
    batch, playing = make_batch("ciao_ciao", games, seed=0, **SMALL), np.ones(games, bool)
    step, counts = batch.reset(), np.zeros(len(found))
    while playing.any():
        rows = [row_of[seen.tobytes()] for seen in step.observation[playing]]
        assert (found.action_mask[rows] == step.action_mask[playing]).all()
        np.add.at(counts, rows, 1)
        actions = sample(bot.probabilities(step.observation, step.action_mask), rng)
        step = batch.step(actions, where=playing)
        playing &= ~step.terminated
    assert len(row_of) == len(found)
    assert (np.abs(counts - games * found.reach) <= 5 * (games * found.reach) ** 0.5 + 1).all()
    assert found.nash == pytest.approx(bot.probabilities(found.observation, found.action_mask))


def test_the_first_turns_action_values_agree_with_scipy_on_the_plain_rules():
    settings = {"planks": 2, "pawns": 2, "podium_spaces": 3, "pawns_to_win": 1}
    found, rules = decisions("ciao_ciao", **settings), plain.CiaoCiao(**settings)
    env, nash = make("ciao_ciao", **settings), load_bot("nash", **settings)
    payoffs = rules.worth(rules.start, lambda later, seat: rules.value(later) * (-1) ** seat)
    announce, challenge = plain.choices_at(nash, env, {})

    def values():
        [row] = np.flatnonzero((found.observation == env.last()[0]["observation"]).all(axis=1))
        return found.action_values[row], found.voluntary_lies[row]

    for face in plain.FACES:
        env.reset(seed=0, options={"dice": [face]})
        expected = payoffs[face, :, 0] * (1 - challenge) + payoffs[face, :, 1] * challenge
        assert values()[0] == pytest.approx([*expected, 0, 0], abs=1e-8)
        assert values()[1].tolist() == [0 < face != n for n in (1, 2, 3, 4)] + [False] * 2
    env.step(3)
    belief = plain.FACE_CHANCES * announce[:, 3]
    assert values()[0][4:] == pytest.approx(-belief @ payoffs[:, 3] / belief.sum(), abs=1e-8)


def test_nash_has_no_regret_anywhere_even_after_a_claim_that_it_never_makes(found):
    best = np.where(found.action_mask, found.action_values, -np.inf).max(axis=1)
    assert (found.nash * found.action_values).sum(axis=1) == pytest.approx(best, abs=1e-8)
    assert (found.reach == 0).any() and found.value == pytest.approx(0, abs=1e-12)


def test_a_die_without_crosses_has_no_row_for_one(found):
    fewer = decisions("ciao_ciao", crosses=0, **SMALL)
    cross = make_batch("ciao_ciao", 1, **SMALL).observation_slices["die"].start
    assert np.array_equal(fewer.observation, found.observation[found.observation[:, cross] == 0])


def test_for_other_players_the_advantages_add_up_to_the_difference_of_two_matches(found):
    bot = load_bot("random", **SMALL)
    own, nash = (decisions("ciao_ciao", bot=b, against="heuristic", **SMALL) for b in (bot, None))
    change = bot.probabilities(own.observation, own.action_mask) - nash.nash
    gained = own.reach @ (change * nash.action_values).sum(axis=1) / 2
    assert gained == pytest.approx(own.value - nash.value) and gained < -0.1
    assert np.array_equal(own.observation, found.observation)
    plain.assert_agrees(match(bot, "heuristic", games=4000), own.value)


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("giro_tactics", {}, "giro_tactics has no decisions"),
        ("ciao_ciao", {"num_players": 3}, "two players only"),
        ("ciao_ciao", {"bot": "crowd", **SMALL}, "is an agent"),
    ],
)
def test_what_cannot_be_listed_is_refused_by_name(game, options, cause):
    with pytest.raises(OutOfReach, match=cause):
        decisions(game, **options)

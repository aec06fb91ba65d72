import hashlib

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError, make
from ciaogiro.evaluation import best_response, exploitability, match
from ciaogiro.strategy.ciao_ciao.bots.crowd._best_response import ResponseToMember
from ciaogiro.strategy.ciao_ciao.bots.crowd._habits import habits_of, uniform_draws
from tests.bots.made import choice, situations
from tests.envs.games import ACCEPT, CHALLENGE, CROSS, announce, play

SHORT = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
HABITS = habits_of(np.arange(200))
CHASTENED = int(np.flatnonzero(HABITS.is_chastened & (HABITS.lying > 0.4))[0])
VENGEFUL = int(np.flatnonzero(HABITS.is_vengeful)[0])


def test_the_generator_is_splitmix64():
    """The first outputs for the seed 0, as its authors' program gives them."""
    known = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert uniform_draws(np.array([0]))[0, :3].tolist() == [(n >> 11) / 2**53 for n in known]


def play_of(member, players, **settings):
    bot = load_bot(f"crowd-{member}", num_players=players, **settings)
    return bot.probabilities(*situations(players=players, history=2 * players, **settings))


@pytest.mark.parametrize(
    ("members", "players", "settings", "digest"),
    [
        (range(40), 2, {}, "aae79448f505256e"),
        (range(40), 3, SHORT, "5795b4df075bb8fb"),
        ([1000, 123_456_789, 10**18 - 1], 4, {"planks": 12}, "c3843013ce374fab"),
    ],
)
def test_the_play_of_a_member_never_changes(members, players, settings, digest):
    """These digests hold a promise to users. Never write them anew."""
    plays = np.array([play_of(member, players, **settings) for member in members])
    means = np.round(1e6 * plays.mean(axis=1) + 0.123).astype("<i8")
    assert hashlib.sha256(means.tobytes()).hexdigest()[:16] == digest


@pytest.mark.parametrize("players", [2, 4])
def test_the_crowd_plays_as_the_member_that_its_state_names(players):
    crowd = load_bot("crowd", num_players=players)
    seen, masks = situations(players=players, history=crowd.history)
    members = np.resize([0, CHASTENED, VENGEFUL], len(seen))
    together, state = crowd.step(seen, masks, members)
    assert (state == members).all() and crowd.name_in(state[1:2]) == f"crowd-{CHASTENED}"
    for member in set(members):
        assert np.allclose(together[members == member], play_of(member, players)[members == member])


def test_each_series_draws_another_member():
    crowd = load_bot("crowd")
    first, again = (crowd.draw_state(100, np.random.default_rng(1)) for _ in range(2))
    assert len(set(first)) == 100 and (first == again).all()


def test_the_members_differ_in_every_habit():
    assert all(np.ptp(np.asarray(habit, float), axis=0).min() > 0 for habit in HABITS)
    assert 0.2 < HABITS.reacts.mean() < 0.5 and 0.2 < (HABITS.lying == 0).mean() < 0.5


def after_a_bluff(member, answer):
    """A member in the same state, with the same die, having been caught or having challenged."""
    bot = load_bot(f"crowd-{member}")
    env = make("ciao_ciao", history=bot.history)
    env.reset(seed=0, options={"dice": [CROSS, 2, 1]})
    play(env, announce(2), answer)
    return bot, env


def with_and_without_the_past(bot, env):
    seen = env.observe(env.agent_selection)
    calm = seen["observation"].copy()
    calm[env.observation_slices["history"]] = 0
    return choice(bot, env), bot.probabilities([calm], [seen["action_mask"]])[0]


def test_a_chastened_member_lies_less_once_caught():
    bot, env = after_a_bluff(CHASTENED, CHALLENGE)
    play(env, announce(2), ACCEPT)
    stung, calm = with_and_without_the_past(bot, env)
    assert stung[announce(1)] > calm[announce(1)] + 0.2


def test_a_vengeful_member_challenges_more_once_caught_and_only_then():
    for answer, reacts in ((CHALLENGE, True), (ACCEPT, False)):
        bot, env = after_a_bluff(VENGEFUL, answer)
        play(env, announce(2))
        after, calm = with_and_without_the_past(bot, env)
        assert (after[CHALLENGE] > calm[CHALLENGE] + 0.1) == reacts


def test_a_member_that_does_not_react_is_a_plain_bot():
    bots = [load_bot(f"crowd-{member}") for member in range(20)]
    assert [bot.is_plain for bot in bots] == (~HABITS.reacts[:20]).tolist()


@pytest.mark.parametrize("member", [CHASTENED, VENGEFUL])
def test_the_best_response_to_a_member_that_reacts_wins_what_it_says(member):
    bot = load_bot(f"crowd-{member}", **SHORT)
    value, played = exploitability(bot), match(best_response(bot), bot, games=30_000)
    assert abs(played.mean_reward - value) < 0.015


def test_the_response_that_counts_stung_turns_agrees_with_the_solver_on_a_plain_member():
    bot = load_bot(f"crowd-{HABITS.reacts.argmin()}", crosses=5, **SHORT)
    assert ResponseToMember(bot.game, bot.habits, 4).value == pytest.approx(exploitability(bot))


def test_exact_figures_are_refused_for_a_member_that_reacts_at_a_larger_table():
    with pytest.raises(InputError, match="depends on earlier turns"):
        exploitability(f"crowd-{VENGEFUL}", num_players=3)


@pytest.mark.parametrize("name", ["crowd-07", "crowd-1.5", "crowd-"])
def test_a_member_has_one_name(name):
    with pytest.raises(InputError):
        load_bot(name)

import pytest

from tests.envs.games import THROW, play, start


def throws(dice, positions, waits=None, **settings):
    position = {"positions": positions, "waits": waits}
    env = start("giro", len(positions), dice, position, **settings)
    return env, play(env, *[THROW] * (len(dice) // 2))


@pytest.mark.parametrize(
    ("origin", "dice", "end"),
    [
        (0, (6, 3), 26),
        (0, (5, 4), 53),
        (0, (4, 3), 12),
        (5, (2, 2), 13),
        (12, (3, 3), 24),
        (60, (6, 6), 30),
        (61, (2, 2), 61),
        (62, (5, 5), 44),
        (44, (5, 5), 62),
        (48, (3, 3), 60),
    ],
)
def test_a_throw_ends_where_the_rules_say(origin, dice, end):
    assert throws(dice, [origin, 0])[1]["positions"] == [end, 0]


def test_five_and_four_open_to_53_in_either_order():
    assert throws((4, 5), [0, 0])[1]["positions"] == [53, 0]


def test_the_openings_hold_again_for_a_rider_swapped_back_to_the_start():
    assert throws((1, 1, 3, 6), [0, 2])[1]["positions"] == [2, 26]


def test_the_openings_hold_only_from_the_start():
    assert throws((6, 3), [1, 0])[1]["positions"] == [10, 0]


def test_after_a_bounce_an_ace_repeats_the_move_backwards():
    event = throws((6, 6), [60, 0])[1]["history"][0]
    assert (event["bounced"], event["aces"], event["landed"], event["to"]) == (True, 1, 42, 30)


def test_a_move_backwards_stops_at_square_one():
    board = {"finish": 13, "aces": [2], "openings": [], "black_squares": []}
    assert throws((6, 6), [12, 0], **board)[1]["positions"] == [1, 0]


@pytest.mark.parametrize(
    ("square", "end"),
    [(7, 12), (19, 19), (23, 17), (25, 1), (31, 31), (34, 34), (42, 30), (52, 52), (58, 1)],
)
def test_each_black_square_costs_an_ante(square, end):
    view = throws((1, 1), [square - 2, 0], ante=3)[1]
    assert (view["positions"][0], view["antes"], view["pot"]) == (end, [3, 0], 23)


@pytest.mark.parametrize(("origin", "movers"), [(17, [0, 1, 1, 1, 0]), (32, [0, 1, 1, 0, 1])])
def test_a_missed_turn_is_used_up_when_it_comes_round(origin, movers):
    history = throws((1, 1) * 5, [origin, 10])[1]["history"]
    assert [event["seat"] for event in history] == movers


def test_a_trapped_rider_is_skipped_until_another_lands_there():
    view = throws((1, 1) * 3, [29, 27], aces=[])[1]
    assert [event["seat"] for event in view["history"]] == [0, 1, 1]
    assert (view["positions"], view["trapped"], view["to_act"]) == ([29, 31], [False, True], 0)


def test_a_displaced_rider_pays_and_goes_to_where_the_mover_began():
    view = throws((2, 3), [10, 15])[1]
    assert (view["positions"], view["antes"]) == ([15, 10], [0, 1])


def test_only_the_last_square_of_a_throw_swaps():
    assert throws((1, 1), [5, 7, 12])[1]["positions"] == [12, 7, 5]


def test_a_displaced_rider_suffers_nothing_from_its_new_square():
    view = throws((1, 1), [19, 21])[1]
    assert (view["positions"], view["waits"], view["antes"]) == ([21, 19], [0, 0], [0, 1])
    assert view["to_act"] == 1


def test_displacing_from_a_black_square_frees_the_other_and_costs_the_mover_as_usual():
    view = throws((1, 1), [17, 19], waits=[0, 2])[1]
    assert (view["positions"], view["waits"], view["antes"]) == ([19, 17], [2, 0], [1, 1])


def test_the_race_is_a_draw_when_every_rider_is_trapped():
    env, view = throws((1, 1), [29, 52])
    assert view["winners"] == [0, 1]
    assert (list(env.rewards.values()), all(env.terminations.values())) == ([0, 0], True)


def test_a_draw_splits_the_pot():
    env, _ = throws((1, 1), [29, 52], reward="money")
    assert list(env.rewards.values()) == [-0.5, 0.5]


def test_the_winner_takes_the_pot_less_what_it_paid():
    env, _ = throws((1, 1, 1, 1), [5, 61, 0], reward="money", stake=5, ante=2)
    assert list(env.rewards.values()) == [-7, 12, -5]


@pytest.mark.parametrize("reward", ["win", "money"])
def test_a_race_is_called_off_after_max_turns(reward):
    env, view = throws((4, 3, 1, 1), [0, 0], max_turns=2, reward=reward)
    assert (view["winners"], list(env.rewards.values())) == ([], [0, 0])
    assert all(env.truncations.values())
    assert not any(env.terminations.values())


def test_a_win_on_the_last_allowed_throw_counts():
    env, view = throws((1, 1), [61, 0], max_turns=1)
    assert (view["winners"], any(env.truncations.values())) == ([0], False)


def test_the_antes_are_observed_only_under_the_money_reward():
    win, money = (throws((4, 3), [0, 0], reward=reward)[0] for reward in ("win", "money"))
    assert win.observe("player_1")["observation"][win.observation_slices["antes"]].size == 0
    antes = money.observe("player_1")["observation"][money.observation_slices["antes"]]
    assert antes.tolist() == [0, 1 / 8]

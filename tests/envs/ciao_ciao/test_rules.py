import numpy as np
import pytest

from ciaogiro.envs import make, make_batch
from ciaogiro.envs._registry import configure
from tests.envs.games import ACCEPT, CHALLENGE, CROSS, announce, play, start


def rolled(die, players=2, settings=None, **position):
    return start("ciao_ciao", players, [die], position, **(settings or {}))


def test_an_accepted_claim_moves_the_announcer_and_never_shows_the_die():
    view = play(rolled(CROSS, to_act=1), announce(4), ACCEPT)
    assert view["positions"] == [0, 4]
    assert [event["die"] for event in view["history"]] == [None, None]


@pytest.mark.parametrize("die", [CROSS, 1, 2, 3, 4])
def test_any_number_may_be_announced_on_any_face(die):
    assert rolled(die).last()[0]["action_mask"].tolist() == [1, 1, 1, 1, 0, 0]


def test_a_bluff_that_is_challenged_throws_off_the_announcer_and_moves_the_challenger():
    view = play(rolled(2, positions=[5, 1]), announce(3), CHALLENGE)
    assert (view["positions"], view["pawns"]) == ([0, 4], [6, 7])
    assert view["history"][-1]["die"] == 2


def test_the_truth_that_is_challenged_throws_off_the_challenger_and_moves_the_announcer():
    view = play(rolled(3, positions=[5, 1]), announce(3), CHALLENGE)
    assert (view["positions"], view["pawns"]) == ([8, 0], [7, 6])


def test_the_others_are_asked_in_order_after_the_announcer():
    env = rolled(1, 4, to_act=2)
    asked = [play(env, action)["to_act"] for action in (announce(1), ACCEPT, ACCEPT)]
    assert asked == [3, 0, 1]


def test_the_first_challenge_ends_the_asking():
    view = play(rolled(1, 4), announce(1), ACCEPT, CHALLENGE)
    assert (view["announcer"], view["to_act"], view["claim"]) == (1, 1, None)


def test_a_pawn_arrives_past_the_last_plank_and_the_rest_of_its_move_is_lost():
    assert play(rolled(4, positions=[4, 0]), announce(4), ACCEPT)["podium"] == []
    view = play(rolled(4, positions=[8, 0]), announce(4), ACCEPT)
    assert (view["podium"], view["positions"], view["pawns"]) == ([0], [0, 0], [6, 7])


def test_pawns_share_planks():
    assert play(rolled(2, positions=[1, 3]), announce(2), ACCEPT)["positions"] == [3, 3]


def test_a_player_with_no_pawn_has_no_turn_and_is_asked_only_with_one_on_the_podium():
    env = rolled(1, 4, pawns=[1, 0, 0, 1], podium=[2])
    assert [play(env, action)["to_act"] for action in (announce(1), ACCEPT)] == [2, 3]
    assert play(env, ACCEPT)["announcer"] == 3


def test_right_challenge_without_pawns_advances_nothing():
    view = play(rolled(CROSS, pawns=[2, 0], podium=[1], positions=[3, 0]), announce(2), CHALLENGE)
    assert (view["positions"], view["pawns"], view["podium"]) == ([0, 0], [1, 0], [1])
    assert view["history"][-1]["advanced"] is None


def test_wrong_challenge_without_pawns_costs_the_lowest_podium_pawn():
    view = play(rolled(2, pawns=[2, 0], podium=[0, 1, 1]), announce(2), CHALLENGE)
    assert (view["podium"], view["points"]) == ([0, None, 1], [1, 3])


def test_a_lost_podium_pawn_leaves_its_space_empty():
    view = play(rolled(2, pawns=[2, 0], podium=[1], positions=[8, 0]), announce(2), CHALLENGE)
    assert (view["podium"], view["points"]) == ([None, 0], [2, 0])


def test_the_claim_stands_when_nobody_may_challenge():
    view = play(rolled(CROSS, pawns=[2, 0]), announce(4))
    assert (view["positions"], view["announcer"], view["claim"]) == ([4, 0], 0, None)


def test_three_pawns_on_the_podium_win_at_once():
    env = rolled(1, podium=[0, 0, 1, 1], positions=[8, 0])
    assert play(env, announce(1), ACCEPT)["winners"] == [0]
    assert env.rewards == {"player_0": 1, "player_1": -1}


def test_three_pawns_beat_points_when_both_happen_in_one_move():
    env = rolled(1, 4, podium=[0, 0, 3, 2, 2, 1, 1], positions=[8, 0, 0, 0])
    view = play(env, announce(1), ACCEPT, ACCEPT, ACCEPT)
    assert (view["points"], view["winners"]) == ([11, 13, 9, 3], [0])


def test_the_last_podium_space_ends_the_game_on_points():
    env = rolled(1, 4, podium=[0, 3, 3, 2, 2, 1, 1], positions=[8, 0, 0, 0])
    assert play(env, announce(1), ACCEPT, ACCEPT, ACCEPT)["winners"] == [1]


def test_a_tie_on_points_is_shared():
    env = rolled(CROSS, 3, pawns=[1, 0, 0], podium=[1, 1, 2])
    assert play(env, announce(1), CHALLENGE)["winners"] == [1, 2]
    assert list(env.rewards.values()) == [-0.5, 0.25, 0.25]


@pytest.mark.parametrize("crosses", [0, 1, 2, 4, 5, 8])
def test_each_side_of_the_die_is_as_likely(crosses):
    batch = make_batch("ciao_ciao", 2000, seed=0, crosses=crosses)
    die = batch.observation_slices["die"]
    counts = sum(batch.reset().observation[:, die].sum(axis=0) for _ in range(30))
    assert counts == pytest.approx(
        60_000 * np.array([crosses, 1, 1, 1, 1]) / (4 + crosses), abs=450
    )
    assert crosses or not counts[0]


@pytest.mark.parametrize("crosses", [0, 8])
def test_one_game_and_a_batch_roll_the_same_die(crosses):
    batch, env = (
        make_batch("ciao_ciao", 1, seed=3, crosses=crosses),
        make("ciao_ciao", crosses=crosses),
    )
    for seed in [3] + [None] * 50:
        env.reset(seed)
        assert np.array_equal(env.last()[0]["observation"], batch.reset().observation[0])


def test_a_die_without_crosses_cannot_be_scripted_to_show_one():
    with pytest.raises(ValueError, match="from 1 to 4"):
        start("ciao_ciao", dice=[CROSS], crosses=0)


def test_the_usual_die_is_not_stored_and_still_differs_from_another():
    usual, other = (configure("ciao_ciao", settings={"crosses": n}) for n in (2, 3))
    assert usual.plain_settings() == {
        "planks": 8,
        "pawns": 7,
        "podium_spaces": 8,
        "pawns_to_win": 3,
    }
    assert other.plain_settings() == usual.plain_settings() | {"crosses": 3}
    assert usual.difference(other) == "crosses=2, not crosses=3"
    assert other.difference(usual) == "crosses=3, not crosses=2"

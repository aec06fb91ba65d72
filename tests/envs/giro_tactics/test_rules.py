from tests.envs.games import play, start


def test_pockets_are_dealt_in_seat_order_and_then_the_turns_two_dice():
    env = start("giro_tactics", 3, [6, 5, 4, 2, 1])
    assert [env.view(agent)["hand"] for agent in env.agents] == [[1, 2, 6], [5], [4]]
    assert env.last()[0]["action_mask"].tolist() == [0, 1, 1, 0, 0, 0, 1]


def test_the_two_dice_not_kept_are_played_and_shown_sorted():
    view = play(start("giro_tactics", 2, [6, 1, 2, 3]), 2)
    assert (view["hand"], view["history"][0]["dice"], view["positions"]) == ([2], [3, 6], [26, 0])


def test_one_of_two_alike_dice_is_kept_and_the_other_played():
    view = play(start("giro_tactics", 2, [2, 1, 2, 3]), 2)
    assert (view["hand"], view["positions"]) == ([2], [5, 0])

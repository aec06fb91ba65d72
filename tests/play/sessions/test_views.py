"""What a seat is told of a game: that it agrees with the rules, adds up, and holds no secret."""

import random
import re

import pytest

from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure
from ciaogiro.play.sessions._views import display, introduction

NAMES = ["You", "Fox", "Owl", "Hare", "Boar", "Lynx"]


def played(name, steps, players=2, position=None, **settings):
    """A step is an action, or a tuple of dice."""
    game = configure(name, players, None, settings)
    play = Playthrough(game, position and game.state_at(position))
    for step in steps:
        if isinstance(step, tuple):
            for face in step:
                play.apply_die(face)
        else:
            play.apply(step)
    return play


def shown(play, seat=0):
    return display(play, seat, NAMES[: play.game.num_players], playing=True)


def at_random(name, players, seed, **settings):
    play, rng = played(name, [], players, **settings), random.Random(seed)
    while not play.over:
        if play.dice_due:
            play.apply_die(rng.choice(play.game.faces))
        else:
            play.apply(rng.choice(play.legal_actions()))
    return play


def test_a_displaced_rider_loses_its_real_square_and_both_antes_are_told():
    play = played("giro", [0, (3, 4)], position={"positions": [0, 12]})
    assert shown(play)["sentences"] == [
        "You played 3 and 4, and reached 7 (level crossing: on to 12), paying 1. "
        "Fox lost square 12 and went to the start, paying 1."
    ]


@pytest.mark.parametrize(
    ("origin", "dice", "legs"),
    [
        (5, (2, 2), [[6, 7, 8, 9], [10, 11, 12, 13]]),
        (61, (2, 2), [[62, 63, 62, 61]]),
        (60, (6, 6), [[61, 62, 63, *range(62, 53, -1)], list(range(53, 41, -1))]),
        (0, (6, 3), None),
    ],
)
def test_the_page_is_sent_the_way_that_a_rider_went(origin, dice, legs):
    play = played("giro", [0, dice], position={"positions": [origin, 0]})
    assert shown(play)["scenes"][0].get("legs") == legs


@pytest.mark.parametrize("players", [2, 3, 6])
def test_the_money_that_is_told_adds_up_to_the_pot_and_the_reward(players):
    for seed in range(12):
        play = at_random("giro", players, seed, reward="money", ante=3)
        seen = shown(play)
        antes = re.findall(r"paying (\d+)", " ".join(seen["sentences"]))
        paid = seen["scenes"][-1]["paid"]
        assert 10 * players + sum(map(int, antes)) == sum(paid) == seen["view"]["pot"]
        figures = re.search(r"paid (\d+) and got (\S+), so you (\w+) (\S+)\.$", seen["ending"])
        cost, got, way, result = figures.groups()
        result = float(result) * {"gain": 1, "lose": -1}[way]
        assert int(cost) == paid[0]
        assert float(got) - int(cost) == pytest.approx(result)
        assert result == pytest.approx(play.rewards()[0], abs=0.005)


@pytest.mark.parametrize(
    ("origin", "hand", "keep", "hint"),
    [
        (59, (1, 2, 6), 1, "2+6, bounce to 59"),
        (0, (1, 3, 6), 1, "3+6, opening to 26"),
        (60, (6, 6, 6), 6, "6+6, bounce, ace to 42, back to 30, swap with Fox"),
    ],
)
def test_a_choice_names_its_bounce_ace_or_opening(origin, hand, keep, hint):
    dice = (hand[0], 1, *hand[1:])
    seen = shown(played("giro_tactics", [dice], position={"positions": [origin, 30]}))
    assert {choice["action"]: choice["hint"] for choice in seen["legal"]}[keep] == hint
    assert (seen["holding"]["pocket"], seen["holding"]["rolled"]) == (hand[0], list(hand[1:]))


def test_an_end_on_points_gives_names_the_reason_and_each_seats_own_result():
    position = {"podium": [1, 1], "pawns": [0, 0, 1], "positions": [0, 0, 8], "to_act": 2}
    play = played("ciao_ciao", [(1,), 0, 4], 3, position)
    assert shown(play)["ending"] == (
        "Nobody has a pawn left to race, so points decide: Fox 3, Owl 3, You 0."
    )
    assert shown(play)["verdict"] == "You lose. Fox and Owl share the win."
    assert shown(play, 1)["verdict"] == "A draw: you share the win with Owl."
    assert shown(play)["scenes"][0]["sidelined"].startswith("You are out")
    assert "may still challenge" in shown(play, 1)["scenes"][0]["sidelined"]
    assert "sidelined" not in shown(play, 2)["scenes"][0]


@pytest.mark.parametrize(
    ("podium", "pawns", "hint"),
    [
        ([0, 0], [5, 7], "Fox would win the game"),
        ([0], [5, 7], "Fox may reach the podium"),
        ([1, None, None], [1, 0], "Fox would win the game"),  # On points, with the last pawn.
        ([None, 1, 1], [1, 0], "You would win the game"),
    ],
)
def test_a_claim_that_would_end_the_game_says_so(podium, pawns, hint):
    position = {"podium": podium, "pawns": pawns, "positions": [7, 0]}
    seen = display(played("ciao_ciao", [(0,), 1], position=position), 1, ["Fox", "You"], True)
    assert seen["legal"][0]["hint"] == hint
    assert seen["legal"][0]["risky"] == hint.startswith("Fox would")
    assert ("game is at stake" in seen["prompt"]) == ("win" in hint)


@pytest.mark.parametrize(
    ("podium", "pawns", "more"),
    [
        ([], 2, ""),
        ([], 1, " Fox went out of the game."),
        ([1], 1, " Fox ran out of pawns to race."),
        ([0, 1, 1], 0, " Fox had staked a podium pawn, worth 2 points."),
        ([1], 0, " Fox had staked a podium pawn, worth 1 point. Fox went out of the game."),
    ],
)
def test_what_a_wrong_challenge_cost_is_said(podium, pawns, more):
    play = played("ciao_ciao", [(2,), 1, 5], position={"podium": podium, "pawns": [3, pawns]})
    assert shown(play)["sentences"][-1].endswith(f"Fox lost a pawn. You advanced 2.{more}")


def test_with_nobody_left_to_challenge_there_is_no_talk_of_bluffing():
    seen = shown(played("ciao_ciao", [(0,)], position={"pawns": [3, 0], "podium": [None]}))
    assert "Nobody is left to challenge" in seen["prompt"]
    assert {(one["hint"], one["risky"]) for one in seen["legal"]} == {("safe", False)}


@pytest.mark.parametrize(("square", "more"), [(31, " You got free."), (32, "")])
def test_a_rider_who_is_freed_is_told(square, more):
    throw = (2, square - 30)
    steps = [0, throw, 0, (3, square - 29)]
    play = played("giro", steps, position={"positions": [28, 26]})
    assert shown(play)["sentences"][-1].endswith(f"went to 26, paying 1.{more}")


@pytest.mark.parametrize(
    ("crosses", "faces", "in_prompts"),
    [
        (0, "no cross", "1, 2, 3 and 4, with no cross, so you never have to bluff."),
        (1, "The other is a cross", "1, 2, 3, 4 and a cross. On a cross you have to bluff."),
        (8, "The other 8 are crosses", "1, 2, 3, 4 and 8 crosses. On a cross you have to bluff."),
    ],
)
def test_the_rules_and_the_guide_describe_this_tables_die(crosses, faces, in_prompts):
    about = introduction(game := configure("ciao_ciao", 2, None, {"crosses": crosses}))
    assert game.words.rules_for_prompts()[1].text.endswith(f"a bluff. Its faces are {in_prompts}")
    for passages in (about.rules, about.guide):
        assert faces in str(passages) and ("must bluff" in str(passages)) == bool(crosses)


def test_a_called_off_race_is_no_loss():
    seen = shown(played("giro", [0, (1, 2)], max_turns=1))
    assert seen["verdict"] == "Called off: nobody wins."
    assert seen["ending"] == "Nobody finished in 1 throw."


@pytest.mark.parametrize(
    ("name", "twins"),
    [
        ("ciao_ciao", [[(face,), 2] for face in (0, 1, 3)]),
        ("ciao_ciao", [[(face,)] for face in (0, 1, 3)]),
        ("giro_tactics", [[(face, 4, 2, 3), face, (5, 5)] for face in (1, 6)]),
        ("giro_tactics", [[(face, 4, face, 3)] for face in (1, 6)]),
    ],
)
def test_another_seats_dice_change_nothing_that_is_shown(name, twins):
    plays = [played(name, steps) for steps in twins]
    assert all(shown(play, 1) == shown(plays[0], 1) for play in plays)
    assert shown(plays[0]) != shown(plays[1])


def test_the_rules_have_this_tables_settings_and_nothing_that_it_lacks():
    ciao = str(introduction(configure("ciao_ciao", 2, None, {"planks": 5})).rules)
    assert "Past plank 5" in ciao and "starts afresh" in ciao
    bare = {"finish": 20, "aces": [], "openings": [], "black_squares": []}
    topics = {rule.topic for rule in introduction(configure("giro", 2, None, bare)).rules}
    assert "Swaps" in topics and not topics & {"Aces", "Openings", "Black squares", "Traps"}

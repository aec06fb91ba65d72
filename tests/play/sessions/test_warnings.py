"""Whenever a game ends in a turn in which a player decided, they were told that it could."""

import random
import re

import pytest

from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure
from ciaogiro.play.sessions._views import display
from tests.play.sessions.test_views import NAMES, played

SHORT = {"planks": 3, "pawns": 3, "podium_spaces": 4, "pawns_to_win": 3}
TRAPS = [{"square": square, "name": "well", "trap": True} for square in range(4, 12)]
BOARD = {"finish": 14, "aces": [], "openings": [], "black_squares": TRAPS, "max_turns": 5}


def told(play, seat):
    names = NAMES[1 : play.game.num_players]
    return display(play, seat, [*names[:seat], "You", *names[seat:]], playing=True)


def random_turns(game, rng):
    """For each turn of one game: the state after it, and the choice of each seat that decided."""
    play, chosen = Playthrough(game), {}
    while not play.over:
        while play.dice_due:
            play.apply_die(rng.choice(game.faces))
        seat = play.to_act
        chosen[seat] = rng.choice(told(play, seat)["legal"])
        play.apply(chosen[seat]["action"])
        if play.over or play.dice_due:
            yield play, chosen
            chosen = {}


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("settings", [SHORT, SHORT | {"pawns_to_win": 2, "crosses": 0}])
def test_each_ending_of_ciao_ciao_was_foretold_and_no_certainty_fails(players, settings):
    game, rng, met = configure("ciao_ciao", players, None, settings), random.Random(0), set()
    for _ in range(40):
        for play, chosen in random_turns(game, rng):
            for seat, choice in chosen.items():
                hint, winners = choice["hint"], play.winners()
                if not play.over:
                    assert not re.search("wins|loses|ends|would", hint)
                elif seat not in winners:
                    assert choice["risky"] and re.search(r"lose|^(?!.*You).* would win", hint)
                    met.add("lose")
                elif winners == [seat]:
                    assert re.search(r"wins|may win|You would win", hint)
                    met.add("win")
                else:
                    assert re.search(r"draw|win or lose|You.* would win", hint)
    assert met == {"win", "lose"}


def test_each_ending_of_a_race_with_choices_was_foretold():
    game, rng, met = configure("giro_tactics", 2, None, BOARD), random.Random(0), set()
    for _ in range(150):
        for play, chosen in random_turns(game, rng):
            [choice] = chosen.values()
            said = re.search("the finish!|a draw|called off", choice["hint"])
            endings = {0: "called off", 1: "the finish!", 2: "a draw"}
            assert (said and said[0]) == (endings[len(play.winners())] if play.over else None)
            met.add(said and said[0])
    assert len(met) == 4


def test_the_truth_that_fills_the_podium_for_another_is_marked():
    position = {"podium": [0, None, None, 1, 2, 1, None], "positions": [7, 0, 0, 0]}
    seen = told(played("ciao_ciao", [(3,)], 4, position), 0)
    truth = seen["legal"][2]
    assert (truth["hint"], truth["risky"]) == ("the truth: loses the game", True)
    assert "the game is at stake" in seen["prompt"]


def test_a_right_challenge_that_would_lose_is_marked_whatever_the_die():
    position = {"podium": [0, None, None, 1, 2, 1, None], "positions": [7, 0, 0, 0], "to_act": 3}
    for die in range(5):
        challenge = told(played("ciao_ciao", [(die,), 2], 4, position), 0)["legal"][1]
        assert challenge["hint"] == "may lose the game"

import json
from dataclasses import replace

import numpy as np
import pytest

from ciaogiro.bots._loading import bot_for
from ciaogiro.envs import InputError
from ciaogiro.envs._registry import configure
from ciaogiro.envs.ciao_ciao._rules import ACCEPT, CHALLENGE
from ciaogiro.evaluation import best_response, exploitability
from ciaogiro.evaluation.aivat._review import review
from ciaogiro.evaluation.records._record import GameRecord, Move
from ciaogiro.evaluation.records._replay import replay
from tests.evaluation.scripted import Bold, Plain, exact_strength, play, short_bridge, short_race

BRIDGE, RACE = short_bridge(), short_race()
ONE_STEP = configure("ciao_ciao", 2, None, {"planks": 1, "pawns": 1, "pawns_to_win": 1})
BOTS = {BRIDGE: Bold(BRIDGE), RACE: bot_for("heuristic", RACE)}


def games(game, count, seed=0):
    return play(bot_for("random", game), BOTS[game], count, seed)


def seen(record):
    """All that the player was shown: the history, and the view before each move."""
    replayed = replay(record)
    return replayed.end.history(), [record.game.view(t, record.seat) for t in replayed.states]


def with_other_hidden_dice(record, rng):
    """Games in which one die, and what the bot kept, differ with no sign to the player."""
    shown = seen(record)
    for at in range(len(record.dice)):
        for face in set(record.game.faces) - {record.dice[at]}:
            dice = (*record.dice[:at], face, *record.dice[at + 1 :])
            moves = list(record.moves)
            if record.game == RACE:  # The bot keeps the new face in its last move.
                last = max(i for i, move in enumerate(moves) if move.seat != record.seat)
                moves[last] = replace(moves[last], action=face)
            odds = tuple(rng.dirichlet(np.ones(record.game.num_actions)))
            moves = [replace(move, probabilities=move.probabilities and odds) for move in moves]
            twin = replace(record, dice=dice, moves=tuple(moves))
            try:
                if seen(twin) == shown:
                    yield twin
            except InputError:
                continue


@pytest.mark.parametrize("game", [BRIDGE, RACE], ids=repr)
def test_dice_that_the_player_never_saw_change_nothing(game):
    rng, twins = np.random.default_rng(0), 0
    for record in games(game, 12):
        for twin in with_other_hidden_dice(record, rng):
            assert review(twin) == review(record)
            twins += 1
    assert twins >= 30


@pytest.mark.parametrize("game", [BRIDGE, RACE], ids=repr)
def test_a_decision_is_judged_alike_whatever_came_after_it(game):
    verdicts, compared = {}, 0
    for record in games(game, 300):
        history, views = seen(record)
        for decision in review(record)["decisions"][:2]:
            move = decision["move"]
            known = json.dumps([record.seat, history[:move], views[move]])
            compared += known in verdicts
            assert verdicts.setdefault(known, decision["options"]) == decision["options"]
    assert compared > 50


@pytest.mark.parametrize(("die", "won"), [(2, 0), (0, 1)])
def test_a_challenge_is_worth_the_odds_of_a_bluff_whether_or_not_it_was_one(die, won):
    # One pawn each and one plank: whoever is right about a 2 wins. This bot says 2 on a 2, and on
    # a quarter of the two crosses, so a third of its twos are bluffs.
    moves = Move(0, 1), Move(1, CHALLENGE)
    result = review(GameRecord(ONE_STEP, 1, (Plain(ONE_STEP), None), (die,), moves))
    [decision] = result["decisions"]
    assert decision["options"] == pytest.approx({"accept": 0, "challenge": 1 / 3})
    assert (decision["dice"], decision["cost"], decision["better"]) == ([], 0, None)
    assert result["chances"][1:] == pytest.approx([1 / 3, won])
    assert result["costliest"] == []


def test_letting_a_winning_claim_pass_is_marked_though_it_was_true():
    moves = Move(0, 1), Move(1, ACCEPT)
    result = review(GameRecord(ONE_STEP, 1, (Plain(ONE_STEP), None), (2,), moves))
    [decision] = result["decisions"]
    assert (decision["action"], decision["better"]) == ("accept", "challenge")
    assert decision["cost"] == pytest.approx(1 / 3)
    assert result["costliest"] == [1]


def test_a_perfect_player_starts_from_the_exploitability_and_makes_no_mistake():
    bot = BOTS[BRIDGE]
    reviews = [review(record) for record in play(best_response(bot), bot, 20, seed=1)]
    starts = [result["chances"][0] for result in reviews]
    assert 2 * np.mean(starts) - 1 == pytest.approx(exploitability(bot))
    assert {d["cost"] for result in reviews for d in result["decisions"]} == {0}


@pytest.mark.parametrize("game", [BRIDGE, RACE], ids=repr)
def test_the_costs_add_up_to_what_the_player_gave_away(game):
    reviews = [review(record) for record in games(game, 600, seed=2)]
    exact = (exact_strength(bot_for("random", game), BOTS[game]) + 1) / 2
    left = [r["chances"][0] - sum(d["cost"] for d in r["decisions"]) for r in reviews]
    assert reviews[0]["chances"][0] > exact + 0.2
    assert abs(np.mean(left) - exact) < 3 * np.std(left) / len(left) ** 0.5 < 0.06


@pytest.mark.parametrize(
    "game", [BRIDGE, RACE, short_race(reward="money"), short_race("giro")], ids=repr
)
@pytest.mark.parametrize("bot_is_kept", [True, False])
def test_a_review_has_a_chance_for_each_event_and_the_worst_decisions_first(game, bot_is_kept):
    for record in play(bot_for("random", game), bot_for("random", game), 6, seed=3):
        result = review(record if bot_is_kept else replace(record, bots=(None, None)))
        end, chances = replay(record).end, result["chances"]
        assert json.loads(json.dumps(result, allow_nan=False)) == result
        assert len(chances) == len(end.history()) + 1 and 0 <= min(chances) <= max(chances) <= 1
        assert chances[-1] == (record.seat in end.winners()) / len(end.winners())
        costs = {decision["move"]: decision["cost"] for decision in result["decisions"]}
        assert all(end.history()[move]["seat"] == record.seat for move in costs)
        worst = sorted((cost for cost in costs.values() if cost >= 0.005), reverse=True)[:3]
        assert [costs[move] for move in result["costliest"]] == worst
        stands_in = game.has_choices and not (bot_is_kept and game in BOTS)
        assert ("stands in" in result["note"]) == stands_in


def test_an_unfinished_game_and_a_game_without_values_have_no_review():
    [record], three = games(BRIDGE, 1), bot_for("random", short_race(players=3))
    for unfit, reason in (
        (replace(record, dice=record.dice[:1], moves=()), "not over"),
        (play(three, three, 1, seed=0)[0], "neither exact values"),
    ):
        result = review(unfit)
        assert reason in result["note"]
        assert (result["available"], result["chances"], result["decisions"]) == (False, [], [])


@pytest.mark.parametrize("players", [2, 3])
def test_a_choice_is_judged_against_the_way_that_an_agent_really_played_that_turn(players):
    game = configure("ciao_ciao", players, None, {"planks": 2, "pawns": 2, "pawns_to_win": 2})
    [_, record] = play(bot_for("random", game), bot_for("random", game), 2, seed=0)
    record, claim = replace(record, bots=(None,) * players), record.moves[0].action
    die = game.layout["die"].start + claim + 1

    def claiming_that(if_true):
        def bot(observations, masks):
            claims = np.where((observations[:, die] > 0) == if_true, claim, (claim + 1) % 4)
            return np.eye(6)[np.where(masks[:, 0], claims, 4)]

        return review(record, {0: bot_for(bot, game)})

    honest, lying = claiming_that(if_true=True), claiming_that(if_true=False)
    first, second = (found["decisions"][0]["options"] for found in (honest, lying))
    assert first["challenge"] < first["accept"] and second["challenge"] > second["accept"]
    assert honest["decisions"][1:] == review(record)["decisions"][1:]
    assert "really played" in honest["note"] and "really played" not in review(record)["note"]

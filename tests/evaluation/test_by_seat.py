"""One bot for each seat."""

import json
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.evaluation import explain, exploitability, league, match
from tests.evaluation.scripted import Bold, short_race
from tests.strategy import plain

SMALL = {"planks": 2, "pawns": 2, "pawns_to_win": 2}
TINY = {"planks": 1, "pawns": 1, "pawns_to_win": 1}


def most_won(bots, seat):
    """By the rules alone: the best that `seat` can do, choosing alike wherever it sees alike."""
    game = bots[0].game

    @cache
    def from_turn(state):
        play, faces = Playthrough(game, np.frombuffer(state, np.int32).copy()), game.faces
        return of([(1 / len(faces), after(play, Playthrough.apply_die, face)) for face in faces])

    def after(play, step, what):
        step(twin := play.copy(), what)
        return twin

    def of(branches):
        total, alike = 0, defaultdict(list)
        for weight, play in branches:
            if play.over or play.dice_due:
                later = play.rewards()[seat] if play.over else from_turn(play.state.tobytes())
                total += weight * later
            else:
                alike[play.observation(seat).tobytes()].append((weight, play))
        for some in alike.values():
            mover, by_action = some[0][1].to_act, []
            seen = [p.observation(mover) for _, p in some], [p.mask(mover) for _, p in some]
            answers = bots[mover].probabilities(*seen)
            for action in some[0][1].legal_actions():
                shares = np.ones(len(some)) if mover == seat else answers[:, action]
                moved = [(w, after(play, Playthrough.apply, action)) for w, play in some]
                by_action.append(of([(w * s, p) for (w, p), s in zip(moved, shares, strict=True)]))
            total += max(by_action) if mover == seat else sum(by_action)
        return total

    return from_turn(game.new_state().tobytes())


@pytest.mark.parametrize("seats", [2, 3])
def test_exploitability_agrees_with_a_search_on_the_rules(seats):
    bots = [load_bot(name, num_players=seats, **TINY) for name in ("random", "heuristic")]
    bots = [*bots, Bold(bots[0].game)][:seats]
    won = [most_won(bots, seat) for seat in range(seats)]
    assert exploitability(bots) == pytest.approx(np.mean(won), abs=1e-9)
    assert explain(bots).by_seat == pytest.approx(won[::-1] if seats == 2 else won, abs=1e-9)
    assert abs(exploitability(bots[::-1]) - np.mean(won)) > 1e-3


def test_a_list_of_one_bots_copies_is_that_bot():
    race = load_bot("heuristic", "giro_tactics", **short_race().plain_settings())
    for bot in race, load_bot("heuristic", **SMALL):
        assert exploitability([bot, bot]) == pytest.approx(exploitability(bot))
        assert match([bot, bot], "random", games=50) == match(bot, "random", games=50)


@pytest.mark.parametrize("series", [1, 3])
def test_in_a_match_each_bot_plays_only_its_seat(series):
    options = {"games": 3000, "series": series, **SMALL}
    pair = match(["nash", "random"], "heuristic", **options)
    for seat, name in enumerate(("nash", "random")):
        assert pair.by_seat[seat] == pytest.approx(
            match(name, "heuristic", **options).by_seat[seat], abs=0.11
        )
    assert pair.by_seat[0] > pair.by_seat[1] + 0.4
    plain.assert_agrees(pair, pair.adjusted.mean_reward)


def test_rivals_may_have_a_bot_for_each_seat_too():
    pair = ["nash", "random"]
    itself = match(pair, pair, games=1000, **SMALL)
    assert itself.by_seat[0] > 0.3 and itself.by_seat[1] < -0.3
    assert match("nash", [pair], games=1000, **SMALL).by_seat[0] > 0.3
    assert league([pair, "random"], games=20, **SMALL).bots == ["nash / random", "random"]


def test_an_agent_in_a_later_seat_begins_the_series_too():
    class Drawn(type(load_bot("crowd", **SMALL))):
        def draw_state(self, count, rng):
            drawn.append(count)
            return super().draw_state(count, rng)

    drawn, crowd = [], load_bot("crowd", **SMALL)
    match(["heuristic", Drawn(crowd.game, "crowd")], "random", games=20, series=2)
    assert sum(drawn) == 10


@pytest.mark.parametrize("measure", [match, exploitability, explain])
@pytest.mark.parametrize(("bots", "options"), [([], {}), (["nash"] * 2, {"num_players": 3})])
def test_a_list_that_does_not_fill_the_seats_is_refused(measure, bots, options):
    with pytest.raises(InputError, match=f"one for each seat of .* not {len(bots)}"):
        measure(bots, **options)


def test_the_command_takes_a_bot_for_each_seat(ciaogiro):
    settings = [f"--set={key}={value}" for key, value in SMALL.items()]
    found = json.loads(ciaogiro("eval", "nash", "random", "--games=20", "--json", *settings).out)
    assert found["bot"] == ["nash", "random"]
    assert found["exploitability"] == exploitability(["nash", "random"], **SMALL)
    refused = ciaogiro("eval", "nash", "random", "--attack", *settings)
    assert refused.status == 2 and "--attack takes one bot" in refused.err

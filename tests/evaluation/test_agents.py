"""Series, mixed tables, and what is measured of a bot with memory."""

import itertools
import json

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import best_response, exploitability, league, match
from ciaogiro.solvers import OutOfReach
from ciaogiro.training import attack
from tests.bots.made import ONE_TURN, always, situations, uniform
from tests.envs.games import ACCEPT, CHALLENGE, TINY_CIAO_CIAO

BOLD, TIMID = always(4, ACCEPT), always(1, ACCEPT)


class WarmsUp:
    """Claims 1, which never wins, until it has made `after` decisions. Then it claims 4."""

    def __init__(self, after=0):
        self.after = after

    def initial_state(self, count):
        return np.zeros(count, int)

    def step(self, observations, masks, state):
        is_warm = (state >= self.after)[:, None]
        return np.where(is_warm, BOLD(None, masks), TIMID(None, masks)), state + 1


class Moody:
    """Bold or timid for a whole series."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def initial_state(self, count):
        return self.rng.random(count) < 0.5

    def step(self, observations, masks, state):
        return np.where(state[:, None], BOLD(None, masks), TIMID(None, masks)), state


def test_memory_lasts_for_a_series_and_follows_its_player_round_the_table():
    """Against a bold rival a game is one decision each, and whoever begins with a 4 wins."""
    result = match(WarmsUp(2), BOLD, games=10_000, series=5, **ONE_TURN)
    begins, follows = result.rewards.reshape(-1, 2, 5).transpose(1, 0, 2)
    assert (begins == [-1, -1, 1, -1, 1]).all() and (follows == [-1, -1, -1, 1, -1]).all()
    assert result.mean_reward == pytest.approx(result.rewards.mean()) and result.by_seat[1] == -1
    assert match(WarmsUp(2), BOLD, games=100, **ONE_TURN).mean_reward == -1


def test_no_seat_is_given_anothers_state():
    rows = []

    class Marked:
        marks = itertools.count()

        def initial_state(self, count):
            return np.fromiter(self.marks, int, count), np.zeros((count, 1))

        def step(self, observations, masks, state):
            rows.extend(zip(state[0], state[1][:, 0], strict=True))
            return uniform(observations, masks), (state[0], state[1] + 1)

    match(agent := Marked(), agent, num_players=3, games=24, series=4)
    marks = {mark for mark, _ in rows}
    assert len(marks) == 6 * 3
    for mark in marks:
        counts = [count for own, count in rows if own == mark]
        assert counts == list(range(len(counts)))


def test_the_interval_counts_series_whose_games_go_together():
    agent = Moody()
    runs = [match(agent, BOLD, games=400, series=10, seed=s, **ONE_TURN) for s in range(100)]
    assert sum(run.interval[0] <= -0.5 <= run.interval[1] for run in runs) >= 90
    assert match("random", games=10, series=4).games == 12
    with pytest.raises(InputError, match="games must be 8 or more"):
        match("random", games=4, series=4)


def test_a_mixed_table_sits_in_every_order():
    """The bot wins if it begins, or if the timid one begins and the bot comes next."""
    result = match(BOLD, [BOLD, TIMID], games=60, **ONE_TURN)
    assert result.by_seat == (1, 0.25, -0.5)
    with pytest.raises(InputError, match=r"a table of 4 takes .* or 3 to play against, not 2"):
        match(BOLD, [BOLD, TIMID], num_players=4)


def test_a_league_keeps_names_series_and_both_sides_rewards():
    result = league({"slow": WarmsUp(2), "bold": BOLD}, games=200, series=5, **ONE_TURN)
    assert result.bots == ["slow", "bold"] and result.table[0][1].mean_reward == pytest.approx(-0.4)
    assert (result.table[0][1].rewards == -result.table[1][0].rewards).all()


def test_a_leagues_ratings_count_series_too():
    agent = Moody()
    runs = [league([agent, BOLD], games=2000, series=10, seed=s, **ONE_TURN) for s in range(40)]
    ratings, (low, high) = [run.ratings[0] for run in runs], runs[0].rating_intervals[0]
    assert (high - low) / 2 == pytest.approx(1.96 * np.std(ratings), rel=0.3)


def test_the_command_takes_series_and_mixed_tables(ciaogiro):
    arguments = ["eval", "random", "--against", "heuristic", "--against", "random", "--games", 36]
    result = json.loads(ciaogiro(*arguments, "--series", 3, "--json").out)
    assert (result["against"], result["players"]) == (["heuristic", "random"], 3)
    expected = match("random", ["heuristic", "random"], games=36, series=3)
    assert result["interval"] == list(expected.interval)


def test_equals_are_expected_to_share_only_the_races_that_finish(ciaogiro):
    arguments = ["eval", "random", "--game", "giro", "--players", 3, "--set", "max_turns=20"]
    lines = ciaogiro(*arguments, "--games", 3000).out.splitlines()
    [line] = (line for line in lines if line.startswith("Win rate"))
    won, even = (float(word.strip("%,")) for word in line.split() if "%" in word)
    assert won == pytest.approx(even, abs=2) and even < 25


def changing(rule):
    calls = itertools.count()
    return lambda observations, masks: (BOLD if rule(next(calls)) else uniform)(None, masks)


@pytest.mark.parametrize("measure", [exploitability, best_response])
@pytest.mark.parametrize(
    "make_bot",
    [
        WarmsUp,
        lambda: changing(lambda calls: calls % 2),
        lambda: changing(lambda calls: calls >= 1),
        lambda: changing(lambda calls: calls >= 3),
        lambda: lambda _, m: np.where(np.arange(len(m))[:, None] % 2, BOLD(_, m), TIMID(_, m)),
    ],
)
def test_an_exact_figure_is_refused_for_what_is_no_fixed_strategy(measure, make_bot):
    with pytest.raises(OutOfReach, match=r"(is an agent|changes its answers).*attack"):
        measure(make_bot(), **TINY_CIAO_CIAO)


def test_an_attack_finds_what_only_memory_gives_away_and_repeats_exactly():
    perfect, rash = load_bot("nash", **TINY_CIAO_CIAO), always(4, CHALLENGE)

    class Tires(WarmsUp):
        def step(self, observations, masks, state):
            fresh = perfect.probabilities(observations, masks)
            return np.where(state[:, None] < 1, fresh, rash(None, masks)), state + 1

    first, again = (
        attack(Tires(), steps=60_000, games=600, series=3, **TINY_CIAO_CIAO) for _ in range(2)
    )
    assert first.match == again.match and first.steps == again.steps
    assert first.match.series == 3 and first.match.interval[0] > 0.1


class Faulty(WarmsUp):
    def __init__(self, spoil):
        self.after, self.spoil = 0, spoil

    def step(self, *arguments):
        return self.spoil(*super().step(*arguments))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda p, s: p, "must return a pair"),
        (lambda p, s: (2 * p, s), "do not sum to 1"),
        (lambda p, s: (p, s[:1]), "rows"),
        (lambda p, s: (p, {"count": s}), "array of numbers"),
        (lambda p, s: (p, s + 0.5), "keeps the shapes and the kind"),
        (lambda p, s: (p, (s, s)), "keeps the shapes"),
    ],
)
def test_an_agents_faulty_answer_is_named(spoil, cause):
    with pytest.raises(InputError, match=cause):
        match(Faulty(spoil), games=10)


def test_an_agent_is_not_asked_as_if_it_had_no_memory():
    with pytest.raises(InputError, match=r"has memory.*step"):
        load_bot(WarmsUp()).probabilities(*situations())


def test_each_player_gets_its_own_history_which_is_carried_through_a_series():
    shown = {0: [], 1: [], 3: []}

    def spy(history):
        def watch(observations, masks):
            shown[history].append(observations[0].copy())
            return BOLD(None, masks)

        return load_bot(watch, num_players=3, history=history, **ONE_TURN)

    match(spy(3), [spy(1), spy(0)], games=24, series=4)
    plain, turn = len(shown[0][0]), len(shown[1][0]) - len(shown[0][0])
    assert turn > 0 and {len(seen) for seen in shown[3]} == {plain + 3 * turn}
    turns = [seen[plain:].reshape(3, turn).any(axis=1).sum() for seen in shown[3]]
    assert turns == sorted(turns) and set(turns) == {0, 1, 2, 3}


def test_an_agent_that_remembers_a_great_deal_plays_fewer_games_at_once(monkeypatch):
    class Hoarder:
        def initial_state(self, count):
            asked.append(count)
            return np.zeros((count, 128))

        def step(self, observations, masks, state):
            return masks / masks.sum(axis=1, keepdims=True), state

    asked = []
    monkeypatch.setattr("ciaogiro.evaluation._match._MEMORY_BYTES", 20 * 1024)
    assert match(Hoarder(), games=35, planks=2).games == 35
    assert max(asked) == 20

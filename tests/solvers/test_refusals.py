"""What has no exact answer is refused, with something else to try, and before much work."""

import pytest

from ciaogiro.envs import InputError
from ciaogiro.evaluation import best_response, exploitability
from ciaogiro.solvers import OutOfReach, decisions, solve
from ciaogiro.solvers._state_index import StateIndex

# Nobody gets past these twelve squares, and few get past ten of them.
WALL = [{"square": square, "go_to": 1} for square in range(3, 15)]
ENDLESS = {"finish": 20, "aces": [], "openings": [], "black_squares": WALL}
SLOW = ENDLESS | {"black_squares": WALL[:-2]}


@pytest.fixture
def listed(monkeypatch):
    """How many states the solver had listed, each time that it added some."""
    counts, add = [0], StateIndex.add

    def counting(index, states):
        counts.append(len(index))
        return add(index, states)

    monkeypatch.setattr(StateIndex, "add", counting)
    return counts


@pytest.mark.parametrize(
    ("game", "arguments", "cause", "most_states"),
    [
        ("ciao_ciao", {"num_players": 4}, "limit of 40,000,000 states.*--attack", 30_000),
        ("ciao_ciao", {"num_players": 3, "planks": 64}, "limit of 40,000,000 states", 1000),
        ("giro_tactics", {"num_players": 4}, "solved for 2 players.*--attack", 0),
        ("giro_tactics", {"reward": "money"}, "`win` reward only.*--attack", 0),
        ("ciao_ciao", {"planks": 64}, "limit of 2,000,000.*Lower planks.*--attack", 3000),
        ("ciao_ciao", {"planks": 41}, "limit of 2,000,000", 20_000),
        ("ciao_ciao", {"pawns": 32, "pawns_to_win": 9}, "limit of 2,000,000", 60_000),
        ("giro_tactics", {"finish": 255}, "limit of 30,000.*shorter board", 20_000),
    ],
)
def test_a_game_out_of_reach_is_refused_early(listed, game, arguments, cause, most_states):
    with pytest.raises(OutOfReach, match=cause):
        solve(game, **arguments)
    with pytest.raises(OutOfReach, match=cause):
        exploitability("random", game=game, **arguments)
    assert max(listed) <= most_states


@pytest.mark.parametrize("planks", [30, 40, 64])
def test_too_many_decisions_are_refused_before_their_states_are_listed(listed, planks):
    with pytest.raises(OutOfReach, match="all decisions would take over"):
        decisions("ciao_ciao", planks=planks)
    assert max(listed) <= 20_000


def test_a_race_with_too_many_states_is_refused():
    inns = [{"square": square, "miss": 10} for square in range(2, 255, 2)]
    with pytest.raises(OutOfReach, match=r"limit of 200,000.*simulation"):
        solve("giro", finish=255, aces=[], openings=[], black_squares=inns)


@pytest.mark.parametrize("riders", [2, 3])
def test_a_race_without_end_is_called_off_or_refused(monkeypatch, riders):
    monkeypatch.setattr("ciaogiro.strategy.giro._odds.MAX_THROWS", 10)
    odds = solve("giro", riders, max_turns=10, **ENDLESS)
    assert [odds["called_off"], odds["throws"]] == pytest.approx([1, 10])
    with pytest.raises(OutOfReach, match="outlast 10 throws: lower max_turns"):
        solve("giro", riders, max_turns=11, **ENDLESS)


def test_values_that_have_not_settled_are_refused_and_never_reported(monkeypatch):
    monkeypatch.setattr("ciaogiro.strategy.giro_tactics._solver.MAX_SWEEPS", 10)
    with pytest.raises(OutOfReach, match="outlast 10 throws: lower max_turns"):
        solve("giro_tactics", **SLOW)


def test_giro_has_no_exploitability_because_it_has_no_choices():
    with pytest.raises(OutOfReach, match="no choices"):
        exploitability("random", game="giro")


@pytest.mark.parametrize("arguments", [{"game": "giro_tactics"}, {"num_players": 4}])
def test_only_ciao_ciao_within_reach_has_a_playable_best_response(arguments):
    with pytest.raises(InputError, match=r"(solver's limit|giro_tactics has no best).*--attack"):
        best_response("random", **arguments)

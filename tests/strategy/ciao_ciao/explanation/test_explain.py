import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import make_batch
from ciaogiro.evaluation import explain, exploitability
from ciaogiro.solvers import OutOfReach, decisions, solve
from tests.envs.games import ACCEPT, CHALLENGE
from tests.strategy import plain

SHORT = {"planks": 4, "pawns": 3, "pawns_to_win": 2}


def nash_except(part, entry, action):
    """It takes this action wherever it can, if that entry of its observation is set."""
    nash = load_bot("nash", **SHORT)
    at = make_batch("ciao_ciao", 1, **SHORT).observation_slices[part].start + entry

    def flawed(observations, masks):
        planted = (observations[:, at] > 0) & (masks[:, action] > 0)
        return np.where(
            planted[:, None], np.eye(6)[action], nash.probabilities(observations, masks)
        )

    return flawed


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        (("claim", 3, ACCEPT), "It never challenges when the claim is 4."),
        (("die", 0, 0), "It always claims 1 on a cross."),
        (("positions", 4, ACCEPT), "It never challenges when its pawn is on the last plank (4)."),
        (("positions", 7, ACCEPT), "It never challenges when the other's pawn is on plank 2."),
        (("claim", 1, CHALLENGE), "It always challenges when the claim is 2."),
        (("die", 2, 3), "It always bluffs by choice when the roll is 2."),
    ],
)
def test_the_first_thing_said_is_the_planted_flaw(flaw, words):
    found = explain(nash_except(*flaw), **SHORT)
    assert [each.text for each in found.flaws] == [words]
    assert f"\n1. {words}" in str(found)
    assert found.flaws[0].cost >= found.exploitability - 1e-9
    assert max(found.by_role, key=found.by_role.get) == found.flaws[0].role


def test_nash_has_no_flaw():
    found, value = explain("nash", **SHORT), solve("ciao_ciao", **SHORT)["value"]
    assert found.flaws == [] and "no flaw" in str(found)
    assert np.abs(found.turns["cost"]).max() < 1e-9
    assert found.by_seat == pytest.approx((-value, value))


@pytest.mark.parametrize(
    ("bot", "crosses"),
    [("heuristic", 2), (["random", "heuristic"], 2), ("random", 0), ("random", 7)],
)
def test_the_costs_sum_to_the_exploitability(bot, crosses):
    found, total = (f(bot, crosses=crosses, **SHORT) for f in (explain, exploitability))
    assert ("a cross" in str(found)) == (crosses > 0)
    sums = found.turns["cost"].sum(), sum(found.by_role.values()), np.mean(found.by_seat)
    assert (found.exploitability, *sums) == pytest.approx([total] * 4, abs=1e-12)
    assert 0.8 * total < sum(flaw.cost for flaw in found.flaws) < 1.2 * total
    assert len({len(column) for column in found.turns.values()}) == 1


def test_a_turns_cost_is_what_it_gives_away_by_the_plain_rules():
    settings = {"planks": 2, "pawns": 2, "podium_spaces": 3, "pawns_to_win": 1}
    turns, rules = explain("heuristic", **settings).turns, plain.CiaoCiao(**settings)
    for row in np.flatnonzero(turns["pawns"].min(axis=1)):
        sign = -1 if turns["role"][row] == "announcing" else 1
        position = (
            *(tuple(turns[key][row][::-sign].tolist()) for key in ("positions", "pawns")),
            (),
        )
        payoffs = rules.worth(position, lambda later, seat: rules.value(later) * (-1) ** seat)
        answers = np.column_stack([1 - turns["challenge"][row], turns["challenge"][row]])
        got = np.einsum("f,fc,ca,fca", plain.FACE_CHANCES, turns["announce"][row], answers, payoffs)
        expected = sign * turns["reach"][row] * (got - rules.value(position))
        assert turns["cost"][row] == pytest.approx(expected, abs=1e-8)
    assert row > 3


def test_the_rates_are_those_of_the_bot_against_itself():
    rates = explain("heuristic", **SHORT).rates["bot"]
    rows = decisions("ciao_ciao", bot="heuristic", against="heuristic", **SHORT)
    played = load_bot("heuristic", **SHORT).probabilities(rows.observation, rows.action_mask)
    counts = rows.reach @ played
    assert rates["turns"] == pytest.approx(counts[:4].sum())
    assert rates["challenge"] == pytest.approx(counts[CHALLENGE] / rates["turns"])
    assert rates["bluff_by_plank"] == pytest.approx([1 / 3] * 5)


def test_three_players_get_each_seats_figure_and_sampled_rates():
    settings = {"num_players": 3, "planks": 1, "pawns": 1, "pawns_to_win": 1}
    found = explain("random", **settings)
    assert np.mean(found.by_seat) == pytest.approx(exploitability("random", **settings))
    assert len(found.by_seat) == 3 and "estimates" in str(found) and not found.flaws
    assert found.rates["bot"]["bluff"] == pytest.approx(5 / 6, abs=0.02)
    assert found.rates["bot"]["challenge_by_position"][0][0] == pytest.approx(0.72, abs=0.06)
    assert found.rates["nash"]["bluff"] < 0.7


@pytest.mark.parametrize(
    ("bot", "options", "cause"),
    [
        ("heuristic", {"game": "giro_tactics"}, "giro_tactics has no explanation"),
        ("random", {"game": "giro"}, "giro has no explanation"),
        ("heuristic", {"num_players": 3, "planks": 64}, "past the solver's limit"),
        ("crowd", SHORT, "crowd plays by earlier turns"),
        (
            lambda _, m: (p := m * np.random.rand(6)) / p.sum(1)[:, None],
            SHORT,
            "changes its answers",
        ),
    ],
)
def test_where_there_is_no_exact_figure_it_refuses_by_name(bot, options, cause):
    with pytest.raises(OutOfReach, match=cause):
        explain(bot, **options)

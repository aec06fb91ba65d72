"""The two ways to solve a turn of Ciao Ciao, and the simplex method under one of them."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from ciaogiro.envs._registry import configure
from ciaogiro.solvers._simplex import maximise
from ciaogiro.solvers._solver import solver_for
from ciaogiro.strategy.ciao_ciao.solver._turn_minimax import (
    SLIPPING_ANNOUNCE,
    SLIPPING_CHALLENGE,
    announce_safely,
    challenge_safely,
    new_workspace,
)
from ciaogiro.strategy.ciao_ciao.solver._turn_regret_matching import Pull, solve_turns
from ciaogiro.strategy.ciao_ciao.solver._two_players import ANNOUNCING
from tests.strategy import plain

DIE = (2 / 6, *[1 / 6] * 4)
IS_TRUE = np.eye(5, 4, -1, dtype=int)  # [face, claim]


def by_face(payoffs):
    """[claim, outcome] as [face, claim, accepted or challenged]."""
    challenged = payoffs[np.arange(4), 1 + IS_TRUE]
    return np.stack([np.broadcast_to(payoffs[:, 0], (5, 4)), challenged], axis=-1)


def played(payoffs, announce, challenge):
    answers = np.column_stack([1 - challenge, challenge])
    return np.einsum("f,fc,ca,fca", plain.FACE_CHANCES, announce, answers, payoffs)


def turns_of_the_default_game(count):
    solver = solver_for(configure("ciao_ciao"))
    graph, values = solver.graph, solver.equilibrium[1][:, ANNOUNCING]
    rows = np.random.default_rng(0).choice(len(graph), count, replace=False)
    later = values[graph.next[rows]] * np.where(graph.passes[rows], -1, 1)
    return np.where(graph.next[rows] < 0, graph.payoff[rows], later).reshape(count, 4, 3)


def made_up_turns(kind, count):
    rng = np.random.default_rng(0)
    ties, noise = rng.integers(-1, 2, (count, 4, 3)) * 1.0, rng.uniform(-1, 1, (count, 4, 3))
    return {"any": noise, "ties": ties, "near ties": ties + 1e-7 * noise}[kind]


@pytest.mark.parametrize("kind", ["real", "any", "ties", "near ties"])
def test_both_sides_of_a_turn_secure_scipys_value(kind):
    turns = turns_of_the_default_game(200) if kind == "real" else made_up_turns(kind, 200)
    for payoffs, hopeful in zip(turns, made_up_turns("any", 200)[::-1], strict=True):
        announce, challenge = np.zeros((5, 4)), np.zeros((2, 4))
        announce_safely(payoffs, hopeful, announce, DIE, new_workspace())
        challenge_safely(-payoffs, hopeful, challenge, DIE, new_workspace())
        value = pytest.approx(plain.turn_value(by_face(payoffs)), abs=1e-9)
        assert announce.min() >= 0 and np.allclose(announce.sum(axis=1), 1)
        assert plain.least_for_the_announcer(by_face(payoffs), announce) == value
        assert plain.most_for_the_announcer(by_face(payoffs), challenge[1]) == value


def test_where_all_is_lost_each_side_responds_best_to_a_player_who_slips():
    for hopeful in made_up_turns("any", 50):
        announce, challenge, lost = np.zeros((5, 4)), np.zeros((2, 4)), np.full((4, 3), -1.0)
        announce_safely(lost, hopeful, announce, DIE, new_workspace())
        challenge_safely(lost, -hopeful, challenge, DIE, new_workspace())
        payoffs = by_face(hopeful)
        most = plain.most_for_the_announcer(payoffs, SLIPPING_CHALLENGE[1])
        least = plain.least_for_the_announcer(payoffs, SLIPPING_ANNOUNCE)
        assert played(payoffs, announce, SLIPPING_CHALLENGE[1]) == pytest.approx(most)
        assert played(payoffs, SLIPPING_ANNOUNCE, challenge[1]) == pytest.approx(least)


def test_the_simplex_method_agrees_with_scipy_on_both_objectives():
    rng, second_mattered = np.random.default_rng(0), 0
    for _ in range(100):
        rows = np.vstack([rng.integers(-1, 3, (5, 6)), np.ones(6)])
        limits, first, second = rng.integers(0, 4, 6), rng.integers(0, 2, 6), rng.normal(size=6)
        tableau = np.column_stack([np.vstack([rows, -first, -second]), [*limits, 0, 0]])
        found, best = maximise(tableau), linprog(-first, rows, limits)
        among_best = linprog(-second, np.vstack([rows, -first]), [*limits, best.fun])
        assert found.min() >= 0 and (rows @ found <= limits + 1e-9).all()
        assert [first @ found, second @ found] == pytest.approx([-best.fun, -among_best.fun])
        second_mattered += second @ found > second @ best.x + 1e-6
    assert second_mattered > 10


def test_regret_matching_closes_in_on_the_linear_program():
    turns = turns_of_the_default_game(150)
    values = np.array([plain.turn_value(by_face(payoffs)) for payoffs in turns])

    def shortfalls(rounds):
        asked = np.tile([False, True], (len(turns), 1))
        announce, challenge = solve_turns(np.stack([turns, -turns], axis=1), asked, rounds, DIE)
        least = map(plain.least_for_the_announcer, map(by_face, turns), announce)
        most = map(plain.most_for_the_announcer, map(by_face, turns), challenge[:, 1])
        return np.concatenate([values - list(least), list(most) - values])

    few, many, most = (shortfalls(rounds) for rounds in (30, 300, 10_000))
    assert min(few.min(), many.min(), most.min()) > -1e-9
    assert most.mean() < many.mean() / 10 < few.mean() / 100
    assert many.mean() < 3e-4 and most.max() < 1e-4


def test_with_a_pull_nobody_gains_in_the_turn_that_includes_the_penalty():
    die, pull = np.array([3, 1, 1, 1, 1]) / 7, Pull(0.2, np.full((5, 4), 0.25), 0.3)
    turns = turns_of_the_default_game(20)
    asked = np.tile([False, True], (len(turns), 1))
    solved = solve_turns(np.stack([turns, -turns], axis=1), asked, 3000, tuple(die), pull)
    for payoffs, announce, (_, challenge) in zip(map(by_face, turns), *solved, strict=True):
        at_stake = payoffs[..., 1] - payoffs[..., 0]
        claims = payoffs[..., 0] + challenge * at_stake - pull.strength * (announce - 0.25)
        assert (claims * announce).sum(axis=1) == pytest.approx(claims.max(axis=1), abs=1e-3)
        gain = -die @ (announce * (at_stake + 2 * pull.strength * (challenge - 0.3)))
        assert challenge * gain == pytest.approx(gain.clip(0), abs=1e-3)


def test_regret_matching_never_lets_a_place_challenge_that_is_not_asked():
    payoffs = np.random.default_rng(0).uniform(-1, 1, (8, 4, 4, 7))
    asked = np.array([(False, *others) for others in product([False, True], repeat=3)])
    announce, challenge = solve_turns(payoffs, asked, 100, DIE)
    assert not challenge[~asked].any() and challenge[asked].max() > 0.9
    np.testing.assert_allclose(announce.sum(axis=-1), 1)


@pytest.mark.parametrize("place", [1, 2])
def test_regret_matching_at_three_seats_is_the_duel_when_one_is_not_asked(place):
    turns, others = turns_of_the_default_game(20), np.random.default_rng(1)
    payoffs = others.uniform(-1, 1, (20, 3, 4, 5))
    for seat, sign in ((0, 1), (place, -1)):
        payoffs[:, seat][..., [0, 2 * place - 1, 2 * place]] = sign * turns
    announce, challenge = solve_turns(payoffs, np.tile(np.arange(3) == place, (20, 1)), 10_000, DIE)
    for i, duel in enumerate(map(by_face, turns)):
        value = pytest.approx(plain.turn_value(duel), abs=1e-4)
        assert plain.least_for_the_announcer(duel, announce[i]) == value
        assert plain.most_for_the_announcer(duel, challenge[i, place]) == value

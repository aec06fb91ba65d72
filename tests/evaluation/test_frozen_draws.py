"""The replies that a sampled player reuses are noise, and every interval holds it."""

import numpy as np
import pytest

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.evaluation import league, match
from ciaogiro.solvers import decisions
from tests.bots.language.test_player import TINY, honest


def uniform(seed, **options):
    rng = np.random.default_rng(seed)
    return TextPlayer(lambda _, legal: legal[rng.integers(len(legal))], workers=1, **options)


def margin(score):
    return score.interval[1] - score.mean_reward


def test_intervals_and_ratings_hold_the_models_own_value():
    value = decisions("ciao_ciao", bot="random", against="heuristic", **TINY).value
    truths = np.array([value, value, 200 * np.log10((1 + value) / (1 - value))])
    held = []
    for seed in range(12):
        result = league([uniform(seed), "heuristic"], games=3000, seed=seed, **TINY)
        own = result.table[0][1]
        low, high = np.transpose([own.interval, own.adjusted.interval, result.rating_intervals[0]])
        held.append((low < truths) & (truths < high))
    assert (np.sum(held, axis=0) >= 11).all()


@pytest.mark.parametrize("is_rival", [False, True])
def test_the_noise_is_that_of_the_exact_slopes(is_rival):
    bot = load_bot(uniform(0), **TINY)
    every = decisions("ciao_ciao", **TINY)
    draws = bot.draws(every.observation, every.action_mask)
    exact = decisions("ciao_ciao", bot=lambda *a: bot.probabilities(*a), against="nash", **TINY)
    spreads = np.einsum("nda,na->nd", draws, exact.action_values).var(axis=1, ddof=1)
    error = np.sqrt((exact.reach / 2) ** 2 @ spreads / 8)
    sides = ["nash", bot] if is_rival else [bot, "nash"]
    assert 1.9 * error < margin(match(*sides, games=30_000, **TINY)) < 2.3 * error


def test_one_reply_to_each_prompt_gets_the_worst_case_unless_the_temperature_is_zero():
    def margin_of(**options):
        return margin(match(TextPlayer(honest, **options), games=1000, series=2, **TINY))

    assert margin_of(samples=1) > 3 * margin_of(samples=2)
    assert margin_of(samples=1, temperature=0) == margin_of(samples=2)

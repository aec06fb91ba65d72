"""The estimator behind a match's luck-adjusted figure, on numbers whose true mean is known."""

import numpy as np

from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.aivat._control_variates import adjusted


def test_many_useless_models_of_luck_do_not_make_a_short_match_look_sure():
    """A mix fitted to the very games that it scores would explain most of their spread away."""
    game, rng, covered = configure("ciao_ciao"), np.random.default_rng(0), 0
    for _ in range(200):
        luck = rng.normal(size=(40, 24)) * (np.arange(24) > 0)
        low, high = adjusted(game, rng.normal(size=40), luck, np.arange(40) % 2).interval
        covered += low <= 0 <= high
    assert covered >= 170

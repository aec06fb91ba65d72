import pytest

from ciaogiro._errors import unknown

KNOWN = ["minibatch", "threads", "name", "seed", "ppo", "nash", "learning_rate", "num_envs", "game"]


@pytest.mark.parametrize("typed", ["init", "reward", "language", "gamma_ray", "", "n"])
def test_a_name_that_is_near_none_gets_no_suggestion(typed):
    assert "Did you mean" not in str(unknown("key", typed, KNOWN))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("pop", "ppo"),
        ("nsah", "nash"),
        ("THREAD", "threads"),
        ("learning-rat", "learning_rate"),
        ("learning", "learning_rate"),
        ("envs", "num_envs"),
        ("n_envs", "num_envs"),
    ],
)
def test_a_slip_or_a_part_of_a_name_gets_that_name(typed, meant):
    assert f"Did you mean {meant!r}?" in str(unknown("key", typed, KNOWN))

"""The RLlib example runs in adapters/test_rllib.py, with the other tests that start Ray."""

import pytest

from tests.adapters.helpers import numbers


def test_openspiel_cfr_nears_the_exact_value(output):
    found, exact = numbers(output("openspiel_cfr"))
    assert found == pytest.approx(exact, abs=0.01)


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_torchrl_rollout_ends_in_rewards_that_sum_to_zero(output):
    rewards = numbers(output("torchrl_rollout"))
    assert len(rewards) == 3 and sum(rewards) == 0


def test_tianshou_dqn_collects_random_play_and_learns(output):
    assert numbers(output("tianshou_dqn"))[0] > 0.3

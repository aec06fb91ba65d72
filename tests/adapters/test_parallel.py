import numpy as np
import pytest
import torch
from torch import nn

from ciaogiro.adapters import without_wait
from ciaogiro.bots import load_bot, save_bot
from ciaogiro.envs import InputError
from tests.adapters.helpers import random_play
from tests.bots.made import read


def test_a_module_and_a_function_lose_their_last_action(tmp_path):
    torch.manual_seed(0)
    module, path = nn.Sequential(nn.Linear(95, 8), nn.Tanh(), nn.Linear(8, 7)), tmp_path / "bot"
    seen, masks = random_play(history=1)

    def function(observations, masks):
        assert masks.shape[1] == 7 and not masks[:, 6].any()
        return module(torch.tensor(observations)).softmax(1).numpy(force=True)

    module.history = function.history = 1
    weights = function(seen, np.zeros((1, 7)))[:, :6] * masks
    save_bot(without_wait(module), path)
    assert "graph" not in read(path)[0]
    for source in (without_wait(module), without_wait(function), path):
        found = load_bot(source).probabilities(seen, masks)
        np.testing.assert_allclose(found, weights / weights.sum(axis=1, keepdims=True), atol=1e-5)


def test_a_recurrent_module_keeps_its_memory():
    class Counting(nn.Module):
        def initial_state(self, count):
            return torch.zeros(count, 1)

        def forward(self, observations, state):
            return state * torch.arange(7), state + 1

    bot, asked = load_bot(without_wait(Counting())), (np.zeros((1, 82)), np.ones((1, 6)))
    second = bot.step(*asked, bot.step(*asked, bot.initial_state(1))[1])[0]
    assert second[0] == pytest.approx(torch.arange(6.0).softmax(0).numpy())


def test_what_has_no_wait_is_refused():
    with pytest.raises(InputError, match="module or a function"):
        without_wait("best")
    with pytest.raises(InputError, match="7 actions"):
        load_bot(without_wait(lambda _, masks: masks[:, :6])).probabilities(*random_play())

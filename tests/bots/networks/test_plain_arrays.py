"""`save_bot` with a perceptron's weights as plain arrays."""

import numpy as np
import pytest

from ciaogiro.bots import load_bot, save_bot
from ciaogiro.envs import InputError, make_batch


def layer(inputs, outputs):
    rng = np.random.default_rng(inputs)
    return rng.normal(0, 0.3, (outputs, inputs)), rng.normal(size=outputs)


@pytest.mark.parametrize(("name", "between"), [(None, lambda x: x.clip(0)), ("tanh", np.tanh)])
def test_the_saved_bot_gives_the_networks_probabilities(tmp_path, name, between):
    options = {"planks": 3, "history": 1}
    batch, path = make_batch("ciao_ciao", 20, seed=0, **options), tmp_path / "bot.safetensors"
    (w0, b0), (w1, b1) = layers = [layer(batch.observation_size, 9), layer(9, 6)]
    save_bot(layers, path, "ciao_ciao", activation=name, **options)
    step = batch.reset()
    weights = np.exp(between(step.observation @ w0.T + b0) @ w1.T + b1) * step.action_mask
    found = load_bot(path).probabilities(step.observation, step.action_mask)
    assert found == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=1e-5)


@pytest.mark.parametrize(
    ("layers", "activation", "cause"),
    [
        ([], None, "from 1 to 16 layers, not 0"),
        ([np.zeros((6, 82))], None, r"two arrays, \(weight, bias\)"),
        ([(np.zeros((82, 6)), np.zeros(6))], None, "transpose"),
        ([layer(82, 9), layer(8, 6)], None, r"layer 1 has a weight of \[6, 8\]"),
        ([(np.zeros((2, 6, 82)), np.zeros((2, 6)))], None, "layer 0 has a weight"),
        ([layer(80, 6)], None, "needs 82 to 6"),
        ([(np.full((6, 82), np.nan), np.zeros(6))], None, "NaN"),
        ([layer(82, 6)], "gelu", "activation"),
    ],
)
def test_layers_that_do_not_fit_are_refused_and_nothing_is_written(
    tmp_path, layers, activation, cause
):
    with pytest.raises(InputError, match=cause):
        save_bot(layers, tmp_path / "bot.safetensors", activation=activation)
    assert not list(tmp_path.iterdir())

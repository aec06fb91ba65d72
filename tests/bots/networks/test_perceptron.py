"""The perceptron's forward pass, against torch."""

from itertools import pairwise

import numpy as np
import pytest
import torch

from ciaogiro.bots.networks._perceptron import Network
from ciaogiro.bots.networks._torch_layers import ACTIVATIONS


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("sizes", [(82, 6), (7, 33, 16, 1, 5), (40, 600, 400, 3)])
def test_a_network_gives_torchs_outputs_for_any_number_of_rows(activation, sizes):
    torch.manual_seed(0)
    linears = [torch.nn.Linear(a, b).requires_grad_(False) for a, b in pairwise(sizes)]
    layers = [layer for linear in linears for layer in (linear, ACTIVATIONS[activation]())]
    module = torch.nn.Sequential(*layers[:-1])
    network = Network(
        [a.weight.numpy() for a in linears], [a.bias.numpy() for a in linears], activation
    )
    inputs = torch.randn(53, sizes[0]) * torch.logspace(-3, 3, 53)[:, None]
    for rows in (0, 1, 7, 53):
        expected = module(inputs[:rows]).numpy()
        reach = 1 + np.abs(inputs[:rows].numpy()).max(axis=1, keepdims=True)
        assert (np.abs(network(inputs[:rows].numpy()) - expected) <= 2e-6 * reach).all()
    inputs[3, 0] = torch.nan
    assert np.isnan(network(inputs.numpy())).any(axis=1).tolist() == [n == 3 for n in range(53)]

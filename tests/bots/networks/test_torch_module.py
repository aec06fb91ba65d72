"""A user's PyTorch module as a bot, and as a file."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from ciaogiro.bots import load_bot, save_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import match
from tests.bots.made import read, situations, uniform, write

SIZE, ACTIONS = 82, 6
FORMATS = Path(__file__).parents[2] / "formats"


class Residual(nn.Module):
    def __init__(self, size=SIZE):
        super().__init__()
        self.first, self.last = nn.Linear(size, 16), nn.Linear(16, ACTIONS)
        self.block = nn.Sequential(nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, 16), nn.GELU())

    def forward(self, observations):
        x = self.first(observations)
        return 5 * self.last(x + self.block(x))


class Remembering(nn.Module):
    def __init__(self, size=SIZE):
        super().__init__()
        self.cell, self.head = nn.LSTMCell(size, 8), nn.Linear(8, ACTIONS)

    def initial_state(self, count):
        return torch.zeros(count, 8), torch.full((count, 8), 0.5)

    def forward(self, observations, state):
        state = self.cell(observations, state)
        return 9 * self.head(state[0]), [*state]


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.head = nn.GRU(SIZE, 8), nn.Linear(8, ACTIONS)

    def initial_state(self, count):
        return np.zeros((count, 8))

    def forward(self, observations, state):
        _, state = self.gru(observations[None], state[None])
        return 9 * self.head(state[0]), state[0]


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Linear(41, 8), nn.Linear(8, ACTIONS)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)

    def forward(self, observations):
        return 3 * self.head(
            self.layer(self.embed(observations.view(len(observations), 2, 41))).mean(1)
        )


class Written(nn.Linear):
    """A linear layer, and then whatever a test wants."""

    def __init__(self, after):
        super().__init__(SIZE, ACTIONS)
        self.after = after

    def forward(self, observations):
        return self.after(super().forward(observations))


def perceptron():
    return nn.Sequential(nn.Linear(SIZE, 8), nn.Tanh(), nn.Dropout(), nn.Linear(8, ACTIONS))


@pytest.fixture
def path(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "mine.safetensors"


@torch.no_grad()
def by_torch(module, observations, masks):
    """The probabilities at the second of two steps."""
    seen = torch.tensor(observations).to(next(module.parameters()).dtype)
    if hasattr(module.eval(), "initial_state"):
        state = module.initial_state(len(seen))
        state = state if isinstance(state, tuple) else torch.tensor(state).float()
        logits = module(seen, module(seen.flip(0), state)[1])[0]
    else:
        logits = module(seen)
    return logits.masked_fill(torch.tensor(masks == 0), -torch.inf).softmax(1).numpy()


def by_bot(bot, observations, masks):
    state = bot.step(observations[::-1], masks[::-1], bot.initial_state(len(masks)))[1]
    return bot.step(observations, masks, state)[0]


@pytest.mark.parametrize(
    "make", [perceptron, Residual, Remembering, Gated, Attending, lambda: Residual().double()]
)
def test_a_module_and_its_file_give_its_probabilities(path, make):
    module, asked = make(), [np.tile(array, (2, 1)) for array in situations()]
    live = load_bot(module, game="ciao_ciao")
    save_bot(module, path, game="ciao_ciao")
    found = [by_bot(bot, *asked) for bot in (live, pickle.loads(pickle.dumps(load_bot(path))))]
    assert all(layer.training for layer in module.modules())
    expected = by_torch(module, *asked)
    assert np.abs(expected - uniform(*asked)).max() > 0.05
    np.testing.assert_allclose(found, [expected] * 2, atol=1e-4)
    assert ("graph" in read(path)[0]) == (make is not perceptron)
    assert Path(__file__).stem.encode() not in path.read_bytes()


class Casting(Residual):
    def forward(self, observations):
        return super().forward(observations.to(self.first.weight.dtype).double())


def compiled_inside(module):
    return nn.Sequential(torch.compile(module, backend="eager"))


@pytest.mark.parametrize("make", [perceptron, Residual, Remembering])
@pytest.mark.parametrize("wrap", [torch.compile, nn.DataParallel, nn.Module.bfloat16])
def test_a_module_is_saved_as_it_was_trained(path, make, wrap):
    module, asked = make(), situations()
    save_bot(wrap(module), path)
    expected = by_torch(module.float(), *asked)
    np.testing.assert_allclose(by_bot(load_bot(path), *asked), expected, atol=1e-4)
    assert ("graph" in read(path)[0]) == (make is not perceptron)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Casting().double(),
        lambda: Written(torch.Tensor.double),
        lambda: compiled_inside(Residual()),
        lambda: nn.Sequential(nn.Linear(SIZE, 8), nn.RMSNorm(8), nn.Linear(8, ACTIONS)),
    ],
)
def test_casts_and_newer_layers_are_saved_without_a_word(path, make, capfd):
    module, asked = make(), situations()
    save_bot(module, path)
    assert capfd.readouterr() == ("", "")
    np.testing.assert_allclose(by_bot(load_bot(path), *asked), by_torch(module, *asked), atol=1e-4)


@pytest.mark.parametrize("kind", ["perceptron", "graph"])
def test_a_kept_file_of_format_2_plays_as_it_did(kind):
    bot = load_bot(FORMATS / f"checkpoint_2_{kind}.safetensors")
    expected = json.loads((FORMATS / "checkpoint_2_probabilities.json").read_text())[kind]
    seen = np.linspace(0, 1, SIZE + 13)[None]
    assert by_bot(bot, seen, np.ones((1, ACTIONS)))[0] == pytest.approx(expected, abs=1e-4)


def test_the_file_plays_where_there_is_no_torch(path):
    save_bot(module := Remembering(), path)
    program = (
        "import sys; from ciaogiro.evaluation import match\n"
        "print(match(sys.argv[1], 'random', games=50).mean_reward, *sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, path], cwd=path.parent)
    reward, *loaded = printed.decode().split()
    assert "torch" not in loaded and "onnxruntime" in loaded
    assert json.loads(reward) == match(module, "random", games=50).mean_reward


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nn.Linear(80, ACTIONS), r"fails on observations \[N, 82\]"),
        (lambda: nn.Linear(SIZE, 4), r"logits of \[3, 4\]"),
        (lambda: Written(lambda x: (x, x.sum())), "actor-critic"),
        (lambda: Written(lambda x: x * torch.nan), "NaN"),
        (lambda: Written(lambda x: x + torch.randn_like(x)), "Random"),
        (lambda: uniform, "takes a torch.nn.Module"),
    ],
)
def test_a_module_that_cannot_be_saved_is_refused_with_the_cause(path, make, cause):
    with pytest.raises(InputError, match=cause):
        save_bot(make(), path)
    assert not path.exists()


def test_a_branch_that_the_graph_would_lose_is_found(path):
    class Branching(nn.Linear):
        def forward(self, observations):
            return super().forward(observations) * (9 if observations.any() else 1)

    with pytest.raises(InputError, match=r"differ.*torch\.where"):
        save_bot(Branching(SIZE, ACTIONS), path)


def test_a_module_that_takes_masks_is_a_function():
    class Wrapped(nn.Module):
        def forward(self, observations, masks):
            return uniform(observations, masks)

    asked = situations()
    np.testing.assert_allclose(load_bot(Wrapped()).probabilities(*asked), uniform(*asked))


def graph(*nodes, weight=None):
    """A linear policy, with these operations beside it."""
    zeros = weight or numpy_helper.from_array(np.zeros((SIZE, ACTIONS), np.float32), "w")
    ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, [None, None])] for n in "xy"]
    nodes = nodes or [helper.make_node("MatMul", ["x", "w"], ["y"])]
    model = helper.make_model(
        helper.make_graph(nodes, "", *ends, [zeros]),
        opset_imports=[helper.make_opsetid("", 18)],
        ir_version=9,
    )
    return model.SerializeToString()


def elsewhere():
    entry = onnx.StringStringEntryProto(key="location", value="weights.bin")
    return TensorProto(name="w", data_type=1, dims=[SIZE, ACTIONS], external_data=[entry])


def greedy():
    shape = numpy_helper.from_array(np.array([20_000, 20_000]))
    return graph(
        helper.make_node("Constant", [], ["shape"], value=shape),
        helper.make_node("ConstantOfShape", ["shape"], ["big"]),
        helper.make_node("ReduceSum", ["big"], ["total"]),
        helper.make_node("MatMul", ["x", "w"], ["z"]),
        helper.make_node("Add", ["z", "total"], ["y"]),
    )


def dropping(training):
    return graph(
        helper.make_node("Constant", [], ["on"], value=numpy_helper.from_array(np.array(training))),
        helper.make_node("Dropout", ["x", "", "on"], ["z"]),
        helper.make_node("MatMul", ["z", "w"], ["y"]),
    )


NAN = numpy_helper.from_array(np.full((SIZE, ACTIONS), np.nan, np.float32), "w")
FAULTS = {
    "Dropout in training mode": lambda: dropping(True),
    "BatchNormalization in training": lambda: graph(
        helper.make_node("BatchNormalization", ["x"], ["y"], training_mode=1)
    ),
    "weights hold NaN": lambda: graph(weight=NAN),
    "hold NaN": lambda: graph(helper.make_node("Constant", [], ["y"], value_float=np.nan)),
    "is damaged": lambda: graph()[:-40],
    "names another file": lambda: graph(weight=elsewhere()),
    "another file": lambda: graph(helper.make_node("Constant", [], ["y"], value=elsewhere())),
    "might never end": lambda: graph(helper.make_node("Loop", ["x"], ["y"])),
    "not standard ONNX": lambda: graph(helper.make_node("Run", ["x"], ["y"], domain="mine")),
    "10,000 operations": lambda: graph(*[helper.make_node("Relu", ["x"], ["y"])] * 10_001),
    "25,000,000 parameters": lambda: graph(weight=TensorProto(name="w", dims=[10**9, 10**9])),
    "limit of 1 GiB": greedy,
    r"gives arrays of \[\[1, 82": lambda: graph(helper.make_node("Relu", ["x"], ["y"])),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_graph_is_refused_with_the_cause(path, cause):
    save_bot(Residual(), path)
    about = read(path)[1]
    write(path, {"graph": np.frombuffer(dropping(False), np.uint8)}, about)
    assert load_bot(path).is_plain
    write(path, {"graph": np.frombuffer(FAULTS[cause](), np.uint8)}, about)
    with pytest.raises(InputError, match=cause):
        load_bot(path)


def test_a_graph_with_a_large_memory_is_run_on_fewer_rows_at_once(path, monkeypatch):
    class Hoarding(nn.Linear):
        def initial_state(self, count):
            return torch.zeros(count, 65_536)

        def forward(self, observations, state):
            return super().forward(observations) * (1 + state[:, :1]), state + 1

    save_bot(Hoarding(SIZE, ACTIONS), path)
    import onnxruntime  # After the package has turned its usage reports off.

    bot, run, rows = load_bot(path), onnxruntime.InferenceSession.run, []

    def counting(session, names, inputs):
        rows.append(len(inputs["observations"]))
        return run(session, names, inputs)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", counting)
    assert bot.step(np.zeros((100, SIZE)), np.ones((100, ACTIONS)), bot.initial_state(100))[1][
        0
    ].all()
    assert rows == [64, 36]


def test_a_file_keeps_the_history_that_its_module_sees(path):
    module, asked = Remembering(SIZE + 2 * 13), situations(history=3)
    with pytest.raises(InputError, match="history=0"):
        save_bot(module, path)
    save_bot(module, path, history=2)
    expected = by_torch(module, asked[0][:, :-13], asked[1])
    np.testing.assert_allclose(by_bot(load_bot(path), *asked), expected, atol=1e-4)
    with pytest.raises(InputError, match="needs history=2, not 1"):
        load_bot(path, history=1)
    with pytest.raises(InputError, match="with history=2"):
        by_bot(load_bot(path), *situations())

import errno
import json
import os
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from ciaogiro.bots import load_bot
from ciaogiro.bots._loading import shipped_folder
from ciaogiro.bots.networks._checkpoint import MAX_BYTES, Checkpoint
from ciaogiro.envs import InputError
from tests.bots.made import checkpoint, choice, read, saved, situations, write
from tests.envs.games import SHORT_BOARD, play, start

FORMATS = Path(__file__).parents[2] / "formats"
KEPT = json.loads((FORMATS / "checkpoint_probabilities.json").read_text())


@pytest.fixture
def path(tmp_path):
    return saved(tmp_path / "bot.safetensors")


def refusal(path, *arguments, **settings):
    with pytest.raises(InputError) as refused:
        load_bot(path, *arguments, **settings)
    assert str(path) in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize("name", KEPT)
def test_a_kept_file_plays_as_it_did_when_it_was_written(name):
    """The cases are ones that stay put when the weights change by a rounding error."""
    bot, cases = load_bot(FORMATS / name), KEPT[name]
    about = read(FORMATS / name)[1]
    assert len(cases) >= 6
    for case in cases:
        env = start(about["game"], about["players"], case["dice"], case["position"])
        play(env, *case["actions"])
        assert choice(bot, env) == pytest.approx(case["probabilities"], abs=1e-3)


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ("relu", lambda x: x * (x > 0)),
        ("tanh", np.tanh),
        ("silu", lambda x: x / (1 + np.exp(-x))),
        ("elu", lambda x: np.where(x > 0, x, np.exp(x) - 1)),
        ("leaky_relu", lambda x: np.where(x > 0, x, x / 100)),
    ],
)
def test_a_policy_file_means_what_the_manual_says(path, activation, function):
    (arrays, about), (observations, masks) = read(path), situations()
    about["network"]["activation"] = activation
    write(path, arrays | {"input_range": np.float32([[0.1] * 82, [0.7] * 82])}, about)
    hidden = observations.clip(0.1, 0.7) @ arrays["layers.0.weight"].T + arrays["layers.0.bias"]
    weights = (
        np.exp(function(hidden) @ arrays["layers.1.weight"].T + arrays["layers.1.bias"]) * masks
    )
    chances = load_bot(path).probabilities(observations, masks)
    np.testing.assert_allclose(chances, weights / weights.sum(axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("kind", ["policy", "value"])
def test_a_file_keeps_the_bot_and_what_made_it(path, kind):
    made = checkpoint("giro_tactics", 3, kind, reward="money", **SHORT_BOARD)
    replace(made, config={"algorithm": "é"}, seed=5, steps=10**10).save(path)
    loaded = Checkpoint.load(path)
    assert (loaded.game, loaded.kind) == (made.game, kind)
    assert (loaded.config, loaded.seed, loaded.steps) == ({"algorithm": "é"}, 5, 10**10)
    asked = situations("giro_tactics", 3, reward="money", **SHORT_BOARD)
    assert (loaded.bot("").probabilities(*asked) == made.bot("").probabilities(*asked)).all()


def test_an_empty_file_is_refused(path):
    path.write_bytes(b"")
    assert "is empty" in refusal(path)


def test_a_file_cut_short_anywhere_is_refused(path):
    whole = path.read_bytes()
    for size in [*range(1, 12), *range(12, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:size])
        assert "cut short" in refusal(path)


def test_a_damaged_header_is_refused_or_harmless(path):
    whole, rng, asked = path.read_bytes(), np.random.default_rng(0), situations()
    expected, refused = load_bot(path).probabilities(*asked), 0
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[rng.integers(8 + int.from_bytes(whole[:8], "little"))] = rng.integers(32, 127)
        path.write_bytes(damaged)
        try:
            assert (load_bot(path, "ciao_ciao").probabilities(*asked) == expected).all()
        except InputError:
            refused += 1
    assert refused > 300


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_pickle_is_refused_and_never_run(path, is_zipped):
    data = pickle.dumps(LeavesAMark(mark := path.with_name("mark")))
    path.write_bytes(data)
    if is_zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("data.pkl", data)
    assert "is a pickle" in refusal(path)
    assert not mark.exists()


@pytest.mark.parametrize("metadata", [None, {"ciaogiro": "{"}, {"ciaogiro": "[" * 100_000}])
def test_somebody_elses_safetensors_file_is_refused(path, metadata):
    safetensors.numpy.save_file({"weight": np.ones(3)}, path, metadata)
    assert "not a ciaogiro checkpoint" in refusal(path)


def test_a_file_over_the_limit_is_refused_by_its_size(path):
    os.truncate(path, MAX_BYTES + 1)
    assert "limit of 25,000,000 parameters" in refusal(path)


@pytest.mark.parametrize(
    ("key", "array", "cause"),
    [
        ("layers.1.bias", np.float32([0, 0, np.nan, 0, 0, 0]), "NaN"),
        ("layers.0.weight", np.full((8, 82), np.inf, np.float32), "NaN or infinity"),
        ("layers.1.bias", np.zeros(5, np.float32), "does not fit"),
        ("layers.1.bias", np.zeros(6, np.float64), "float32"),
        ("layers.1.bias", None, "does not fit"),
        ("layers.2.bias", np.zeros(6, np.float32), "does not fit"),
        ("input_range", np.zeros(82, np.float32), "does not fit"),
    ],
)
def test_a_faulty_array_is_named(path, key, array, cause):
    arrays, about = read(path)
    write(path, {k: a for k, a in (arrays | {key: array}).items() if a is not None}, about)
    assert cause in refusal(path) and key in refusal(path)


NETWORK = {"kind": "policy", "sizes": [82, 8, 6], "activation": "tanh"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "format 3, and this ciaogiro reads up to 2"),
        ({"format": 3, "network": "unheard of"}, "newer release"),
        ({"rules_version": 1}, "rules version 1 of 'ciao_ciao'"),
        ({"game": "chess"}, "'chess', which this ciaogiro does not have"),
        ({"players": 9}, "number of players"),
        ({"players": None}, "lacks a valid players"),
        ({"settings": {"planks": 0}}, "planks"),
        ({"settings": {"planks": 7}}, "observation layout"),
        ({"observation_layout": {}}, "observation layout"),
        ({"network": NETWORK | {"kind": "tree"}}, "network.kind"),
        ({"network": NETWORK | {"kind": "value"}}, "needs 82 to 2"),
        ({"network": NETWORK | {"activation": "gelu"}}, "unknown activation 'gelu'"),
        ({"network": NETWORK | {"sizes": [82, 10**9, 6]}}, "limit of 25,000,000 parameters"),
        ({"network": NETWORK | {"sizes": [82, *[8] * 16, 6]}}, "network.sizes"),
    ],
)
def test_a_faulty_description_is_named(path, change, cause):
    arrays, about = read(path)
    write(path, arrays, about | change)
    assert cause in refusal(path)


@pytest.mark.parametrize(
    ("made_for", "asked_for", "cause"),
    [
        ({}, {"game": "giro_tactics"}, "ciao_ciao_v0, not giro_tactics_v0"),
        ({}, {"num_players": 3}, "2 players, not 3"),
        ({}, {"planks": 6}, "planks=8, not planks=6"),
        ({"planks": 6}, {"game": "ciao_ciao"}, "planks=6, not planks=8"),
        ({"planks": 9, "pawns": 6}, {"game": "ciao_ciao"}, "planks=9, not planks=8"),
        ({"game": "giro_tactics"}, {"aces": [9]}, "other aces"),
        ({"game": "giro_tactics"}, {"reward": "money"}, "reward='win', not reward='money'"),
    ],
)
def test_a_bot_made_for_another_table_is_refused_even_if_its_shape_fits(
    path, made_for, asked_for, cause
):
    assert f"was made for {cause}" in refusal(saved(path, **made_for), **asked_for)


def test_a_file_of_rules_is_compared_too(path):
    rules = path.with_name("rules.toml")
    rules.write_text("planks = 6")
    assert "planks=8, not planks=6" in refusal(path, rules=rules)
    assert load_bot(saved(path, planks=6), rules=rules).name == str(path)


def test_weights_so_large_that_they_overflow_are_refused_in_play(path):
    arrays, about = read(path)
    about["network"]["activation"] = "relu"
    write(path, {key: np.full_like(array, 1e30) for key, array in arrays.items()}, about)
    with np.errstate(all="ignore"), pytest.raises(InputError, match="NaN"):
        load_bot(path).probabilities(*situations())


def test_a_network_with_nan_is_not_saved_over_a_good_one(path):
    before, spoilt = path.read_bytes(), checkpoint(seed=1)
    spoilt.network.biases[0][0] = np.nan
    with pytest.raises(InputError, match=r"was not written.*NaN"):
        spoilt.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(("call", "fault"), [("fsync", errno.ENOSPC), ("replace", errno.EACCES)])
def test_a_full_disk_or_a_locked_folder_leaves_the_last_file_whole(path, monkeypatch, call, fault):
    def fail(*arguments):
        raise OSError(fault, os.strerror(fault))

    before = path.read_bytes()
    monkeypatch.setattr(os, call, fail)
    with pytest.raises(OSError, match=rf"{os.strerror(fault)}.*bot\.safetensors"):
        checkpoint(seed=1).save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_one_flipped_bit_anywhere_is_refused(path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(whole), size=300):
        damaged = bytearray(whole)
        damaged[at] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        refusal(path)


def test_a_shipped_bot_of_format_1_is_checked_too(tmp_path, monkeypatch):
    name = "giro_tactics_2p_best.safetensors"
    damaged = bytearray((shipped_folder() / name).read_bytes())
    damaged[-4] ^= 1
    (tmp_path / name).write_bytes(damaged)
    monkeypatch.setattr("ciaogiro.bots._loading.shipped_folder", lambda: tmp_path)
    with pytest.raises(InputError, match="checksum"):
        load_bot("best", "giro_tactics")

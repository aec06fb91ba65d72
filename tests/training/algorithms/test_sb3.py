import json

import numpy as np
import pytest
from safetensors.numpy import load_file

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability
from ciaogiro.training import _run, train
from ciaogiro.training._config import resolve
from ciaogiro.training.algorithms._sb3 import SB3
from tests.adapters.helpers import TINY, random_play

SMALL = {"num_envs": 64, "rollout": 8, "minibatch": 256, "hidden": [32], "measurements": 1}
UPDATE = 64 * 8


def test_self_play_makes_an_ordinary_bot_that_is_harder_to_exploit(ciaogiro, tmp_path):
    settings = SMALL | TINY | {"steps": 60 * UPDATE, "learning_rate": 0.01}
    flags = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    status, out, _ = ciaogiro("train", "ciao_ciao_2p_sb3", "--out", tmp_path, "--json", *flags)
    assert status == 0
    assert json.loads(out)["exploitability"] == pytest.approx(exploitability(tmp_path))
    assert exploitability(tmp_path) < exploitability("random", **TINY) / 3
    assert {"config.toml", "log.jsonl", "curve.png"} <= {path.name for path in tmp_path.iterdir()}


def test_a_stopped_run_resumes_to_the_very_same_state(tmp_path, monkeypatch):
    settings = SMALL | {"steps": 7 * UPDATE, "planks": 2, "pawns": 2, "save_seconds": 1e-9}
    train("ciao_ciao_2p_sb3", tmp_path / "whole", **settings)
    iterate = SB3.iterate

    def until_stopped(trainer, *arguments):
        if trainer.steps == 4 * UPDATE:
            raise KeyboardInterrupt
        return iterate(trainer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SB3, "iterate", until_stopped)
        train("ciao_ciao_2p_sb3", tmp_path / "halves", **settings)
    halfway = load_file(tmp_path / "halves" / "state.safetensors")
    assert halfway["optimiser.0.step"] == 4 * 2 * 2
    train("ciao_ciao_2p_sb3", tmp_path / "halves", resume=True)
    states = [load_file(tmp_path / name / "state.safetensors") for name in ("whole", "halves")]
    np.testing.assert_equal(*states)


def test_the_pool_holds_the_present_policy_and_its_latest_past_selves():
    values = {"algorithm": "sb3", "game": "ciao_ciao", "pool": 2, "pool_every": 2, **SMALL}
    config, seen = resolve(values, "a test"), random_play()
    trainer, selves = SB3(config.make_game(), config), []
    for _ in range(6):
        _run.iterate(trainer, 0)
        pool = [bot.probabilities(*seen).tobytes() for bot in trainer.env.opponent]
        selves.append(pool[0])
    assert len(set(selves)) == 6
    assert sorted(pool) == sorted([selves[5], selves[4], selves[2]])


def test_it_trains_three_riders_for_money(tmp_path):
    bot = train("giro_tactics_3p_sb3", tmp_path, steps=4 * UPDATE, reward="money", **SMALL)
    last = json.loads((tmp_path / "log.jsonl").read_text().splitlines()[-1])
    assert last["steps"] == 4 * UPDATE and last["value_error"] < 2
    assert "3 players" in repr(load_bot(bot, "giro_tactics", 3, reward="money"))


def test_a_policy_that_turns_nan_stops_the_run_and_keeps_the_last_bot(tmp_path):
    with pytest.raises(InputError, match="NaN"):
        train("ciao_ciao_2p_sb3", tmp_path, steps=9 * UPDATE, learning_rate=1e30, **SMALL, **TINY)
    assert 0 < exploitability(tmp_path) < 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"minibatch": 1000}, "minibatch: must divide"),
        ({"num_envs": 2**20, "rollout": 4096}, "GiB"),
        ({"pool_evry": 3}, "Did you mean 'pool_every'"),
    ],
)
def test_a_bad_key_is_named(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train("ciao_ciao_2p_sb3", tmp_path, **settings)


def test_init_takes_a_perceptrons_layers_and_lets_the_critic_learn_first(tmp_path):
    shape = {"hidden": [8, 4], "activation": "tanh"}
    start = train("ciao_ciao_2p_sb3", tmp_path / "a", steps=4 * UPDATE, **SMALL | shape, **TINY)
    seen, settings = random_play(**TINY), SMALL | TINY | {"init": start, "steps": UPDATE}
    waited = load_bot(train("ciao_ciao_2p_sb3", tmp_path / "b", **settings)).probabilities(*seen)
    np.testing.assert_array_equal(waited, load_bot(start).probabilities(*seen))
    later = train("ciao_ciao_2p_sb3", tmp_path / "b", resume=True, steps=3 * UPDATE)
    last = max((tmp_path / "b" / "snapshots").iterdir())
    assert load_bot(later).network.sizes[1:-1] == [8, 4]
    assert np.abs(load_bot(last).probabilities(*seen) - waited).max() > 1e-3


def test_init_imitates_any_other_bot(tmp_path):
    teacher, seen = load_bot("heuristic", **TINY), random_play(**TINY)
    bot = train("ciao_ciao_2p_sb3", tmp_path, init=teacher, steps=UPDATE, **SMALL, **TINY)
    assert np.abs(load_bot(bot).probabilities(*seen) - teacher.probabilities(*seen)).mean() < 0.02

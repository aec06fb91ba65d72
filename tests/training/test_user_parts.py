"""A user's own parts in `ppo`: network, history, init, opponents and callback."""

import json

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError, make_batch
from ciaogiro.evaluation import match
from ciaogiro.training import train

from ..envs.games import TINY_CIAO_CIAO
from . import parts
from .runs import arrays, flags, small_run, untrained

pytestmark = pytest.mark.usefixtures("no_curves")
LARGER = {"num_envs": 128, "minibatch": 512, "measurements": 1}


def opening(bot):
    bot = load_bot(bot, **TINY_CIAO_CIAO)
    now = make_batch("ciao_ciao", 64, seed=0, history=bot.history, **TINY_CIAO_CIAO).reset()
    return bot.step(now.observation, now.action_mask, bot.initial_state(64))[0]


@pytest.mark.parametrize("network", ["tests.training.parts:Residual", parts.Recurrent])
def test_a_users_network_learns_and_is_saved_whole(tmp_path, network):
    bot = small_run(tmp_path / "run", steps=25_000, network=network, history=1, **LARGER)
    assert (load_bot(bot).history, load_bot(bot).has_state) == (1, network is parts.Recurrent)
    assert match(bot, untrained(tmp_path / "run"), games=600).interval[0] > 0.2
    again = {"network": network, "history": 1, "init": tmp_path / "run"}
    small_run(tmp_path / "again", steps=1, **again)
    np.testing.assert_allclose(opening(untrained(tmp_path / "again")), opening(bot), atol=1e-5)


@pytest.mark.parametrize(
    "changes",
    [
        {"network": "tests.training.parts:Residual"},
        {"network": parts.Recurrent, "opponents": ["crowd", parts.trusting], "series": 3},
        {"init": "heuristic", "history": 2, "series": 2, "luck_dice": 1},
    ],
)
def test_a_callback_can_end_a_run_which_resumes_to_the_same_weights(tmp_path, changes):
    rows = []
    small_run(tmp_path / "whole", steps=2048, callback=rows.append, **changes)
    assert [(row["steps"], row["snapshot"].exists()) for row in rows] == [
        (steps, True) for steps in (0, 1024, 2048)
    ]
    small_run(tmp_path / "halves", steps=2048, callback=lambda row: not row["steps"], **changes)
    assert len(list(tmp_path.glob("halves/snapshots/*"))) == 2
    if "opponents" in changes:
        with pytest.raises(InputError, match=r"opponents: .* give it to train\(\) again"):
            train("ciao_ciao_2p_ppo", tmp_path / "halves", resume=True)
    train("ciao_ciao_2p_ppo", tmp_path / "halves", resume=True, **changes)
    whole, halves = (arrays(tmp_path / name / "state.safetensors") for name in ("whole", "halves"))
    assert whole == halves


def test_history_tells_opponents_apart_from_one_game_to_the_next(tmp_path):
    pool, rewards = [parts.trusting, parts.suspicious], []
    for history in (0, 4):
        settings = LARGER | {"opponents": pool, "history": history, "series": 5, "hidden": [32]}
        settings |= {"steps": 300_000, "minibatch": 256}  # Both have levelled off by then.
        bot = small_run(tmp_path / str(history), **settings)
        rewards.append(np.mean([match(bot, p, games=2000, series=5).mean_reward for p in pool]))
        logged = json.loads((bot.parent / "log.jsonl").read_text().splitlines()[-1])
        assert logged["reward_against_opponents"] == pytest.approx(rewards[-1], abs=0.08)
    assert rewards[1] > rewards[0] + 0.1


def test_init_takes_a_perceptrons_very_weights_and_is_not_needed_to_resume(tmp_path):
    first = small_run(tmp_path / "first", hidden=[12, 5], activation="tanh")
    expected = opening(first)
    small_run(tmp_path / "second", steps=512, init=first, history=2)
    np.testing.assert_allclose(opening(untrained(tmp_path / "second")), expected, atol=1e-6)
    first.unlink()
    train("ciao_ciao_2p_ppo", tmp_path / "second", resume=True, steps=1024)


def test_init_imitates_any_other_bot(tmp_path):
    small_run(tmp_path, steps=1, init=parts.trusting)
    assert np.abs(opening(untrained(tmp_path)) - opening(parts.trusting)).mean() < 0.03


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("network=nets.py", "must be module:factory"),
        ("network=nowhere:Net", "cannot be imported"),
        ("network=math:pi", "is a float"),
        ("network=math:sqrt", "(observation_size, num_actions)"),
        ("network=math:pow", "not a torch.nn.Module"),
        ("network=torch.nn:Identity", "no weights"),
        ("network=torch.nn:Embedding", "fails on observations"),
        ("opponents=heuristik", "opponents: unknown bot 'heuristik'"),
        ("init=missing.safetensors", "init: missing.safetensors: cannot be read"),
        ("init=ppo", "was made for"),
        ("history=100000", "history"),
    ],
)
def test_a_wrong_part_is_named_and_starts_no_run(ciaogiro, tmp_path, setting, cause):
    outcome = ciaogiro("train", "ciao_ciao_2p_ppo", *flags(), "--set", setting, "--out", tmp_path)
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert cause in outcome.err
    assert not list(tmp_path.glob("[!.]*"))

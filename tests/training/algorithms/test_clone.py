import json
import signal

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import match
from ciaogiro.evaluation.records._dataset_sources import record_bots
from ciaogiro.training import train
from ciaogiro.training._run import Stopped
from ciaogiro.training.algorithms._clone import baseline_losses, split

pytestmark = pytest.mark.usefixtures("no_curves")
SHORT = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
CONFIG = "ciao_ciao_2p_clone"
QUICK = {"hidden": [32], "measurements": 1, "learning_rate": 0.02}


def recorded(name, games, series=1, history=0):
    bots = [load_bot(bot, **SHORT) for bot in (name, "nash")]
    return record_bots(bots[:1], bots[1], games, series, history, seed=0)


def log_loss(bot, rows):
    probabilities = bot.probabilities(rows.observation, rows.mask)
    return -np.log(probabilities[np.arange(len(probabilities)), rows.action]).mean()


def last_row(folder):
    return json.loads((folder / "log.jsonl").read_text().splitlines()[-1])


def test_no_held_out_player_is_learned_from():
    parts = split(recorded("crowd", 100, series=5).rows, 0.2, seed=0)
    players = [set(rows.player) for rows in parts[:3]]
    assert parts.by_player and len(players[2]) == 4 and not players[2] & (players[0] | players[1])
    assert not set(parts.training.game) & set(parts.validation.game)


def test_the_baselines_are_what_they_say():
    data = recorded("random", 300)
    parts = split(data.rows, 0.5, seed=0)
    losses = baseline_losses(data.game, parts.training, parts.held_out)
    exact = log_loss(load_bot("random", **SHORT), parts.held_out)
    assert losses["uniform_log_loss"] == pytest.approx(exact)
    assert all(abs(loss - exact) < 0.01 for loss in losses.values())
    parts = split(recorded("heuristic", 300).rows, 0.5, seed=0)
    losses = baseline_losses(data.game, parts.training, parts.held_out)
    exact = log_loss(load_bot("heuristic", **SHORT), parts.held_out)
    assert abs(losses["heuristic_log_loss"] - exact) < 0.01 < losses["frequencies_log_loss"] - exact


def test_the_command_reports_the_bots_own_loss_beside_the_baselines(ciaogiro, tmp_path):
    data = recorded("crowd", 200, series=5, history=1)
    data.save(tmp_path / "a.npz")
    settings = [f"dataset={tmp_path / 'a.npz'}", "steps=40000", "measurements=1"]
    flags = [word for setting in settings for word in ("--set", setting)]
    printed = json.loads(ciaogiro("train", CONFIG, *flags, "--out", tmp_path / "r", "--json").out)
    bot, held_out = load_bot(tmp_path / "r"), split(data.rows, 0.2, seed=0).held_out
    assert bot.history == 1 and bot.game == data.game and printed["held_out_players"] == 8
    assert printed["held_out_log_loss"] == pytest.approx(log_loss(bot, held_out), abs=1e-4)
    assert printed["held_out_log_loss"] < printed["frequencies_log_loss"] - 0.1


def test_a_bot_that_is_trained_against_a_clone_beats_the_original_by_more_than_nash(tmp_path):
    data = recorded("crowd-1", 300)
    data.save(tmp_path / "a.npz")
    clone = train(CONFIG, tmp_path / "c", dataset=str(tmp_path / "a.npz"), steps=100_000, **QUICK)
    original = load_bot("crowd-1", **SHORT)
    assert last_row(tmp_path / "c")["held_out_games"] == 60
    small = {"num_envs": 256, "minibatch": 512, "measurements": 1, "steps": 100_000, **SHORT}
    against = {"init": str(clone), "opponents": [str(clone)]}
    trained = train("ciao_ciao_2p_ppo", tmp_path / "p", **against, **small)
    ours, safe = (match(bot, original, games=4000, **SHORT) for bot in (trained, "nash"))
    assert ours.interval[0] > safe.interval[1]


def test_a_resumed_run_ends_as_an_unbroken_one_unless_its_dataset_has_changed(tmp_path):
    recorded("heuristic", 20).save(tmp_path / "a.npz")
    keys = {"dataset": str(tmp_path / "a.npz"), "steps": 4096, "minibatch": 32, **QUICK}

    def stop(*_):
        signal.raise_signal(signal.SIGINT)

    train(CONFIG, tmp_path / "whole", **keys | {"measurements": 2})
    with pytest.raises(Stopped):
        train(CONFIG, tmp_path / "cut", callback=stop, **keys | {"measurements": 2})
    train(CONFIG, tmp_path / "cut", resume=True)
    losses = [last_row(tmp_path / run)["held_out_log_loss"] for run in ("whole", "cut")]
    assert losses[0] == losses[1]
    recorded("random", 20).save(tmp_path / "a.npz")
    with pytest.raises(InputError, match="has changed"):
        train(CONFIG, tmp_path / "cut", resume=True, steps=8192)


def test_a_dataset_that_cannot_be_used_is_refused_by_its_cause(tmp_path):
    recorded("random", 2).save(tmp_path / "a.npz")
    for keys, cause in (
        ({}, "dataset"),
        ({"dataset": str(tmp_path / "none.npz")}, "cannot be read"),
        ({"dataset": "data\new.npz"}, "a backslash starts an escape"),
        ({"dataset": str(tmp_path / "a.npz")}, "too small"),
        ({"dataset": str(tmp_path / "a.npz"), "num_players": 3}, "2 players, not 3"),
    ):
        with pytest.raises(InputError, match=cause):
            train(CONFIG, tmp_path / "run", **keys)

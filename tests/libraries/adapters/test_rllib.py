"""RLlib's tests are in one file, so that they run one at a time."""

import json
import os
import shutil
import signal
import socket
import socketserver
import sys
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import ray
import torch
from ray._common.usage.usage_lib import usage_stats_enabled
from ray.rllib.algorithms.ppo import PPO
from ray.rllib.env.env_context import EnvContext
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from safetensors.numpy import load_file

from ciaogiro.adapters.rllib import connect, export, make_config
from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import exploitability
from ciaogiro.training import train
from ciaogiro.training.algorithms._rllib import RLlib
from tests.adapters import helpers
from tests.adapters.helpers import TINY, assert_learns, legal_actions, random_play, run_example
from tests.libraries.cluster import PATIENCE, Watch, ray_start, two_nodes

pytestmark = [
    pytest.mark.usefixtures("private_ray"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*Overriding env"),
]

SMALL = {"num_envs": 8, "rollout": 32, "minibatch": 128, "hidden": [32], "measurements": 1}
UPDATE = 8 * 32


@pytest.fixture(autouse=True)
def watch(monkeypatch):
    """Every test shows that Ray keeps to loopback as it trains, and leaves no process behind."""
    watch, step = Watch(), PPO.training_step

    def watched_step(algorithm):
        assert not usage_stats_enabled()
        watch.look()
        step(algorithm)

    monkeypatch.setattr(PPO, "training_step", watched_step)
    yield watch
    connected = ray.is_initialized()
    ray.shutdown()
    assert (watch.end_survivors(), watch.beyond_loopback(), connected) == ([], [], False)


def log_of(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def test_the_example_trains_and_exports_the_modules_probabilities(
    tmp_path, monkeypatch, watch, capsys
):
    monkeypatch.chdir(tmp_path)
    module = run_example("rllib_self_play")["algorithm"].get_module("shared")
    assert_learns(capsys.readouterr().out)
    observations, masks = random_play(**helpers.SMALL)
    seen = {"observation": torch.tensor(observations), "action_mask": torch.tensor(masks)}
    expected = module.forward_inference({"obs": seen})["action_dist_inputs"].softmax(1).detach()
    got = load_bot("rllib_bot.safetensors").probabilities(observations, masks)
    np.testing.assert_allclose(got, expected, atol=1e-5)
    assert np.abs(got - masks / masks.sum(axis=1, keepdims=True)).max() > 0.1
    assert watch.hosts and len(watch.processes) > 3


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="RLlib pickles Python 3.11's bytecode")
def test_a_checkpoint_that_version_0_1_0_wrote_plays_alike_and_trains_on(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "formats" / "rllib_0.1.0.zip", tmp_path)
    with connect(num_cpus=1):
        algorithm = PPO.from_checkpoint(str(tmp_path / "rllib"))
        export(algorithm, tmp_path / "again.safetensors")
        assert algorithm.train()["num_env_steps_sampled_lifetime"] > 64
        algorithm.stop()
    then, now = (load_file(tmp_path / f"{name}.safetensors") for name in ("bot", "again"))
    np.testing.assert_equal(now, then)


def test_the_command_learns_on_a_local_ray_and_resumes(ciaogiro, tmp_path, monkeypatch):
    def command(steps, *flags):
        flags = (*flags, "--set", f"steps={steps}", "--out", tmp_path, "--json")
        assert ciaogiro("train", "ciao_ciao_2p_rllib", *flags).status == 0
        return load_file(tmp_path / "state.safetensors")

    settings = SMALL | TINY | {"workers": 0, "learning_rate": 0.01}
    saved = command(16 * UPDATE, *(f"--set={key}={value}" for key, value in settings.items()))
    assert exploitability(tmp_path) < exploitability("random", **TINY) / 2
    log, iterate, starts = log_of(tmp_path), RLlib.iterate, []

    def noting_the_start(trainer, *arguments):
        playing = trainer.algorithm.env_runner.module["shared"].policy[0].weight
        starts.append((trainer.state(), playing.numpy(force=True).copy()))
        return iterate(trainer, *arguments)

    monkeypatch.setattr(RLlib, "iterate", noting_the_start)
    resumed = command(19 * UPDATE, "--resume")
    np.testing.assert_equal(starts[0], (saved, saved["weights.module.policy.0.weight"]))
    assert resumed["optimiser.0.step"] > saved["optimiser.0.step"]
    assert log_of(tmp_path)[: len(log)] == log
    assert 18 * UPDATE <= log_of(tmp_path)[-1]["steps"] <= 19 * UPDATE


def test_training_on_two_nodes_survives_the_loss_of_one(tmp_path, monkeypatch, watch):
    """A node dies, and then the last worker. Training goes on, and takes up a new node."""
    iterate, story, nodes = RLlib.iterate, [], []
    deadline = time.monotonic() + 2 * PATIENCE

    def eventful(trainer, progress, rng):
        def until(workers):
            while time.monotonic() < deadline:
                steps, weights = trainer.steps, trainer.network().weights[0]
                numbers = iterate(trainer, progress, rng)
                if numbers["workers"] == workers and trainer.steps > steps:
                    story.append((workers, (trainer.network().weights[0] != weights).any()))
                    return numbers
                time.sleep(1)  # A new worker needs the core more than this does.
            pytest.fail(f"there never were {workers} workers at work")

        def ask(question):
            group = trainer.algorithm.env_runner_group
            return set(group.foreach_env_runner(question, local_env_runner=False))

        def whereabouts():
            return ask(lambda _: ray.get_runtime_context().get_node_id())

        until(2)
        nodes.append(whereabouts())
        cluster.lose_a_node()
        until(1)
        until(1)
        (last_worker,) = ask(lambda _: os.getpid())
        os.kill(last_worker, signal.SIGKILL)
        assert iterate(trainer, progress, rng)["workers"] == 0
        until(1)
        cluster.add_a_node()
        until(2)
        nodes.append(whereabouts())
        return until(2)

    monkeypatch.setattr(RLlib, "iterate", eventful)
    with two_nodes() as cluster:
        settings = SMALL | TINY | {"address": cluster.address, "steps": 1}
        with pytest.raises(InputError, match=r"workers: 3 need a CPU each.* has 2"):
            train("ciao_ciao_2p_rllib", tmp_path, workers=3, **settings)
        bot = train("ciao_ciao_2p_rllib", tmp_path, workers=2, **settings)
    assert story == [(workers, True) for workers in (2, 1, 1, 1, 2, 2)]
    assert len(nodes[0]) == len(nodes[1]) == 2 and len(nodes[0] & nodes[1]) == 1
    last = log_of(tmp_path)[-1]
    assert last["workers"] == 2 and 0 < last["waiting"] < 1 and 0 < exploitability(bot) < 1


def test_training_joins_a_cluster_made_by_ray_start_and_leaves_it_running(tmp_path, watch):
    with ray_start() as address:
        bot = train("ciao_ciao_2p_rllib", tmp_path, address=address, steps=1, **SMALL, **TINY)
        with connect(address):
            assert ray.cluster_resources()["CPU"] == 1
    assert log_of(tmp_path)[-1]["workers"] == 1 and bot.exists() and watch.hosts


def test_a_runner_made_by_hand_repeats_its_games_from_a_seed():
    def seen(seed):
        config = make_config("ciao_ciao", hidden=[4]).env_runners(num_envs_per_env_runner=1)
        (episode,) = MultiAgentEnvRunner(config.debugging(seed=seed)).sample(num_episodes=1)
        return episode.agent_episodes["player_0"].get_observations()["observation"].tolist()

    assert seen(1) == seen(1) != seen(2)


@pytest.mark.parametrize(
    "name",
    ["ray._private.node.Node.start_api_server", "ray._private.ray_constants.ENABLE_RAY_CLUSTER"],
)
def test_a_ray_without_a_private_name_is_not_started(name, monkeypatch):
    monkeypatch.delattr(name)
    monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("Ray was started"))
    with pytest.raises(InputError, match=f"private name {name.rpartition('.')[2]}"), connect():
        pass


def test_each_seat_is_paid_once_and_workers_with_one_seed_play_different_games():
    config, games = make_config("ciao_ciao", 3), []
    for worker in 1, 1, 2:
        env, rng = config.env(EnvContext(config.env_config, worker)), np.random.default_rng(0)
        (seen, _), ended, paid = env.reset(seed=5), {"__all__": False}, []
        games.append([])
        while not ended["__all__"]:
            ((agent, own),) = seen.items()
            games[-1].append(own["observation"].tolist())
            seen, rewards, ended, *_ = env.step({agent: legal_actions(own["action_mask"], rng)})
            paid += [reward for reward in rewards.values() if reward]
        assert sorted(paid) == [-0.5, -0.5, 1]
    assert games[0] == games[1] != games[2]


def test_an_address_where_nothing_answers_is_refused_at_once(ciaogiro, tmp_path):
    with socket.socket() as ours:  # Bound and not listening, so the port is nobody else's.
        ours.bind(("127.0.0.1", 0))
        address = f"address=127.0.0.1:{ours.getsockname()[1]}"
        status, _, err = ciaogiro(
            "train", "ciao_ciao_2p_rllib", "--out", tmp_path, "--set", address
        )
    assert status == 2 and "no Ray answers at 127.0.0.1" in err


def test_a_server_that_is_not_ray_is_refused_at_once():
    class Echo(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.readline())

    with socketserver.TCPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        with pytest.raises(InputError, match="another kind of server"), connect(address):
            pass


def test_a_ray_that_starts_too_slowly_is_reported_plainly(ciaogiro, tmp_path, monkeypatch):
    def init(**_):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr(ray, "init", init)
    status, _, err = ciaogiro("train", "ciao_ciao_2p_rllib", "--out", tmp_path)
    assert status == 2 and "less busy" in err


@pytest.mark.parametrize("address", ["127.0.0.1", ":1", "127.0.0.1:70000", "ray://127.0.0.1:x"])
def test_an_address_without_a_host_and_a_port_is_refused(address):
    with pytest.raises(InputError, match="host:port"), connect(address):
        pass


def test_other_mistakes_are_named(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'relu'"):
        make_config("ciao_ciao", activation="rellu")
    with pytest.raises(InputError, match="each of hidden"):
        make_config("ciao_ciao", hidden=[0])
    with pytest.raises(InputError, match="only an algorithm from make_config"):
        export(make_config("ciao_ciao"), tmp_path / "bot.safetensors")


def test_history_reaches_the_module_and_its_export(tmp_path):
    config = make_config("ciao_ciao", history=2, hidden=[4])
    env = config.env(config.env_config)
    module = config.get_multi_rl_module_spec(env=env).build()["shared"]
    export(Mock(PPO, config=config, get_module=lambda _: module), tmp_path / "bot.safetensors")
    assert load_bot(tmp_path / "bot.safetensors").history == 2
    assert env.reset(seed=0)[0]["player_0"]["observation"].shape == (82 + 2 * 13,)

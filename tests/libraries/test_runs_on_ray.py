"""Seeds and comparisons on a real Ray cluster of two nodes, on loopback."""

import json
import shutil
import threading
import time

import pytest

from ciaogiro.training import train
from tests.libraries.cluster import PATIENCE, Watch, two_nodes
from tests.training import learners
from tests.training.runs import arrays

pytestmark = pytest.mark.usefixtures("private_ray")
SHORT = {"steps": 60, "measurements": 1, "planks": 1}


def test_a_lost_node_costs_only_its_run_and_the_nodes_need_no_copy_of_the_learner(
    tmp_path, monkeypatch, ciaogiro
):
    (marks := tmp_path / "marks").mkdir()
    shutil.copy(learners.__file__, tmp_path / "only_here.py")
    monkeypatch.syspath_prepend(tmp_path)
    watch = Watch()

    def lose_a_node_under_a_run():
        deadline = time.monotonic() + PATIENCE
        while len(list(marks.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        (tmp_path / "only_here.py").unlink()
        watch.look()
        cluster.lose_a_node()
        (marks / "go").touch()

    with two_nodes() as cluster:
        (thread := threading.Thread(target=lose_a_node_under_a_run)).start()
        keys = {"address": cluster.address, "folder": str(marks), **SHORT}
        bots = train("only_here:waiting", tmp_path / "seeds", seeds=3, **keys)
        thread.join()
        flags = "--steps", 20, "--seeds", 1, "--address", cluster.address, "--out", tmp_path / "out"
        compared = ciaogiro("compare", "only_here:worsening", *flags, "--json")
    assert (watch.end_survivors(), watch.beyond_loopback()) == ([], [])
    starts = [len(list(marks.glob(f"{seed}_*"))) for seed in range(3)]
    assert sorted(starts) == [1, 1, 2]
    for seed, bot in enumerate(bots):
        assert arrays(bot) == arrays(
            train(learners.counting, tmp_path / str(seed), seed=seed, **SHORT)
        )
        assert {"config.toml", "curve.png", "tensorboard"} <= {p.name for p in bot.parent.iterdir()}
    assert json.loads(compared.out)["results"][0]["mean"] == pytest.approx(0.87, abs=0.01)

import json
from types import SimpleNamespace

import pytest

from ciaogiro.envs import BatchEnv, make, make_batch
from ciaogiro.evaluation import _speed


def test_it_measures_every_game_that_has_the_table_size(ciaogiro, monkeypatch):
    monkeypatch.setattr(_speed, "_RECORDED", 1000)
    monkeypatch.setattr("ciaogiro.cli._bench._ENVS_A_THREAD", 16)
    arguments = "bench", "--players", 5, "--tables", 32, "--seconds", 0.001
    games = json.loads(ciaogiro(*arguments, "--json").out)["games"]
    assert [row.pop("game") for row in games] == ["giro_v0", "giro_tactics_v0"]
    assert games[0]["observation_size"] == make_batch("giro", 1, 5).observation_size
    assert all(number > 0 for row in games for number in row.values())
    assert "giro_tactics_v0" in ciaogiro(*arguments).out


@pytest.mark.parametrize("mistake", [("--players", 7), ("--tables", 0), ("--seconds", 0)])
def test_a_mistake_is_refused(ciaogiro, mistake):
    outcome = ciaogiro("bench", *mistake)
    assert outcome.status == 2 and "must be" in outcome.err


def test_a_game_that_is_timed_takes_the_decisions_that_it_reports(monkeypatch):
    env, taken = make("ciao_ciao"), []
    work, usual = _speed.aec_play(env), env.step
    monkeypatch.setattr(
        env, "step", lambda action: (taken.append(action is not None), usual(action))
    )
    assert work() + work() == sum(taken) > 0


def test_a_batchs_rate_counts_the_decisions_that_its_clock_covers(monkeypatch):
    clock, usual = SimpleNamespace(now=0.0), BatchEnv.step

    def step(self, actions):
        clock.now += 0.5
        return usual(self, actions)

    monkeypatch.setattr(BatchEnv, "step", step)
    monkeypatch.setattr(_speed, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    monkeypatch.setattr(_speed, "_RECORDED", 1000)
    assert _speed.batch_rate(make_batch("ciao_ciao", 100), seconds=20) == 200

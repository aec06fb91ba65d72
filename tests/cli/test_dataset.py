import json
from pathlib import Path

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError, make
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.records._dataset import Dataset
from ciaogiro.evaluation.records._recorder import Recorder
from tests.play.reporting import read_games
from tests.play.scripted import play_scripted

SHORT = {"planks": 4, "pawns": 3, "pawns_to_win": 2}
SET = [word for key, value in SHORT.items() for word in ("--set", f"{key}={value}")]
FORMATS = Path(__file__).parent.parent / "formats"
KEYS = ["observation", "mask", "action", "seat", "game", "player", "result"]


@pytest.fixture
def written(ciaogiro, tmp_path, monkeypatch):
    """Run the command, and read its file as any program would."""
    monkeypatch.chdir(tmp_path)

    def write(*arguments):
        outcome = ciaogiro("dataset", *arguments, "--out", "out.npz")
        assert outcome.status == 0, outcome.err
        with np.load("out.npz") as file:
            return (
                {key: file[key] for key in KEYS}
                | json.loads(file["about"].item())
                | {"game": file["game"]}
            )

    return write


@pytest.mark.parametrize("players", [2, 3])
def test_the_rows_of_a_game_replay_in_the_environment(written, players):
    data = written("heuristic", "random", "--games", 6, "--players", players, "--history", 3, *SET)
    env = make("ciao_ciao", players, history=3, **SHORT)
    for game in range(6):
        rows = np.flatnonzero(data["game"] == game)
        dice = data["observation"][rows][:, env.observation_slices["die"]]
        env.reset(options={"dice": dice[dice.any(axis=1)].argmax(axis=1).tolist()})
        for row in rows:
            seen = env.observe(f"player_{data['seat'][row]}")
            assert np.array_equal(seen["observation"], data["observation"][row])
            assert np.array_equal(seen["action_mask"], data["mask"][row])
            env.step(data["action"][row])
        assert all(env.terminations.values())
        paid = [env.rewards[f"player_{seat}"] for seat in data["seat"][rows]]
        assert np.allclose(data["result"][rows], paid)


def test_each_row_is_a_move_that_its_player_could_have_made(written):
    data = written("crowd", "heuristic", "--against", "random", "--games", 48, "--series", 4, *SET)
    assert data["source"] == "bots" and len(data["bots"]) == 7 and "random" not in data["bots"]
    own = data["player"] == data["bots"].index("heuristic")
    heuristic = load_bot("heuristic", **SHORT).probabilities(data["observation"], data["mask"])
    is_possible = heuristic[np.arange(len(own)), data["action"]] > 0
    assert is_possible[own].all() and not is_possible[~own].all()
    for game in range(48):
        rows = data["game"] == game
        assert len(set(data["seat"][rows])) == 1
        assert set(data["player"][rows]) == set(data["player"][data["game"] // 4 == game // 4])


def test_a_seed_gives_the_same_rows_in_any_game_with_choices(written):
    first, again, other = (
        written("random", "--game", "giro_tactics", "--games", 2, "--seed", seed)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first["observation"], again["observation"])
    assert not np.array_equal(first["observation"], other["observation"])


def test_a_database_gives_its_players_moves_and_not_who_they_are(written):
    game = configure("ciao_ciao", 2, None, SHORT)
    play_scripted("a.db", "practising", game=game, practice=True)
    play_scripted("a.db", "Quince", game=game, games=3, recruiting_id="PID-8814")
    play_scripted("a.db", "Medlar", game=game, games=1, leave_after=2)
    play_scripted("a.db", "silent", game=game, games=1, leave_after=0)
    data, stored = written("--db", "a.db", "--history", 2), read_games("a.db")[2:6]
    own = [[m.action for m in g.record.moves if m.seat == g.record.seat] for g in stored]
    assert [data["action"][data["game"] == n].tolist() for n in range(4)] == own
    firsts = np.unique(data["game"], return_index=True)[1]
    assert data["player"][firsts].tolist() == [0, 0, 0, 1]
    assert data["seat"][firsts].tolist() == [0, 1, 0, 0]
    assert data["result"][firsts[:3]].tolist() == [g.reward for g in stored[:3]]
    assert np.isnan(data["result"][firsts[3]]) and data["source"] == "people"
    with np.load("out.npz") as file:
        assert sorted(file) == sorted([*KEYS, "about"])
        assert not any(word in file["about"].item() for word in ("Quince", "Medlar", "8814"))
    answering = data["observation"][data["mask"][:, -1] == 1]
    assert not answering[:, game.layout["die"]].any()


def test_a_database_of_several_games_asks_for_a_choice(written, ciaogiro):
    for planks in (4, 5):
        game = configure("ciao_ciao", 2, None, SHORT | {"planks": planks})
        play_scripted("a.db", game=game, games=planks)
    refusal = ciaogiro("dataset", "--db", "a.db", "--out", "out.npz")
    assert refusal.status == 2 and "5 of ciao_ciao_v0 for 2 players, planks=5;" in refusal.err
    data = written("--db", "a.db", "--game", "ciao_ciao", "--set", "planks=4")
    assert data["settings"]["planks"] == 4 and len(set(data["game"])) == 4
    assert (
        "no decision by a scripted"
        in ciaogiro("dataset", "--db", "a.db", "--scripted", "--out", "out.npz").err
    )


def test_a_dataset_replaces_an_earlier_dataset_and_no_other_arrays(ciaogiro, tmp_path):
    np.savez(weights := tmp_path / "weights.npz", weights=np.ones(3))
    outcome = ciaogiro("dataset", "random", "--games", 2, "--out", weights)
    assert outcome.status == 2 and "a file of another kind" in outcome.err
    with np.load(weights) as file:
        assert list(file) == ["weights"]
    (earlier := tmp_path / "earlier.npz").write_bytes((FORMATS / "dataset_1.npz").read_bytes())
    for games in (2, 3):
        assert ciaogiro("dataset", "random", "--games", games, "--out", earlier).status == 0
        assert len(set(Dataset.load(earlier).rows.game)) == games


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either bots or --db"),
        (["random", "--db", "a.db"], "never mixes"),
        (["random", "--study", "x"], "--study goes with --db"),
        (["--db", "a.db", "--games", 3], "--games goes with bots"),
        (["--db", "a.db"], "a.db"),
        (["random", "--out", "a.db"], "ends in .npz"),
        (["--db", "out.npz"], "write over the file of --db"),
        (["random", "--game", "giro"], "no choices"),
        (["random", "--games", 0], "games"),
        (["random", "--history", -1], "history"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(
    ciaogiro, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    outcome = ciaogiro("dataset", "--out", "out.npz", *arguments)
    assert outcome.status == 2 and cause in outcome.err and not list(tmp_path.iterdir())


def test_a_file_of_format_1_opens():
    data = Dataset.load(FORMATS / "dataset_1.npz")
    assert (data.game.settings.planks, data.history, data.source) == (4, 1, "bots")
    assert set(data.rows.game) == {0, 1, 2} and data.bots == ["heuristic"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: a.pop("mask"), "no array 'mask'"),
        (lambda a: a.update(seat=a["seat"][1:]), "seat must be int64"),
        (lambda a: a.update(action=a["action"] + 0.5), "action must be int64"),
        (lambda a: a.update(action=a["action"] + 9), "row 0 is not legal"),
        (lambda a: a.update(observation=a["observation"] * np.nan), "NaN"),
        (lambda a: a.update(about='{"format": 2}'), "Upgrade"),
        (lambda a: a.update(about="[]"), "damaged"),
        (lambda a: a.update(player=np.array([{}])), "damaged"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, change, cause):
    with np.load(FORMATS / "dataset_1.npz") as file:
        arrays = dict(file)
    change(arrays)
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        Dataset.load(tmp_path / "a.npz")


def test_a_file_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "a.npz").write_bytes((FORMATS / "dataset_1.npz").read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged"):
        Dataset.load(tmp_path / "a.npz")


def test_far_too_many_games_are_refused_after_the_first_few(ciaogiro, tmp_path, monkeypatch):
    taken, take = [], Recorder.take
    monkeypatch.setattr(Recorder, "take", lambda self: taken.append(1) or take(self))
    done = ciaogiro("dataset", "random", "--games", 10_000_000, "--out", tmp_path / "a.npz")
    assert done.status == 2 and "Ask for fewer games" in done.err and len(taken) == 1

"""`load_results`, and the CSV files that share its definition."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ciaogiro.envs import InputError, make
from ciaogiro.evaluation.records._replay import replay
from ciaogiro.play import load_results
from ciaogiro.solvers import decisions as every_decision
from tests.evaluation.scripted import short_bridge, short_race
from tests.play.reporting import change, read_games, rows
from tests.play.scripted import play_scripted
from tests.play.serving import hosting, take_part

FRAMES = ("participants", "games", "decisions", "answers")
BRIDGE = short_bridge()


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "study.db"
    for name, player in zip("ABC", ("random", "heuristic", "nash"), strict=True):
        for bot in ("nash", "random"):
            play_scripted(path, name, game=BRIDGE, player=player, opponent=bot, games=6, study="S")
    return path


def test_the_mean_of_a_habits_column_is_the_reports_rate(played, report, tmp_path):
    bots = report(played, "--moves-csv", tmp_path / "moves.csv")["bots"]
    moves = pd.read_csv(tmp_path / "moves.csv")
    columns = "bluff", "bluff_by_choice", "challenge", "right_challenge"
    for side, table in (
        ("people", load_results(played).decisions),
        ("people", moves[moves.by == "person"]),
        ("bot", moves[moves.by == "bot"]),
    ):
        means = table.groupby("bot")[list(columns)].mean()
        for bot in bots:
            rates = [habit["rate"] for habit in bot["habits"][side].values()]
            assert list(means.loc[bot["bot"]]) == pytest.approx(rates)


def own_turns(path):
    """The game, the state and the move of each decision."""
    for stored in read_games(path):
        record = stored.record
        for state, move in zip(replay(record).states, record.moves, strict=False):
            if move.seat == record.seat:
                yield record.game, state, move


def test_the_probability_and_the_cost_are_the_solvers(played):
    exact = every_decision(game="ciao_ciao", **BRIDGE.plain_settings())
    numbers = {row.tobytes(): number for number, row in enumerate(exact.observation)}
    decisions = load_results(played).decisions
    for row, (game, state, move) in zip(decisions.itertuples(), own_turns(played), strict=True):
        at = numbers[game.observe_states(state[None])[0].tobytes()]
        best = exact.action_values[at][exact.action_mask[at] > 0].max()
        assert row.perfect_probability == pytest.approx(exact.nash[at, move.action], abs=1e-8)
        assert row.cost == pytest.approx(best - exact.action_values[at, move.action], abs=1e-8)
    worst = decisions.groupby("participant").cost.max()
    assert worst[3] < 1e-6 < 0.1 < worst[1]  # The third plays as `nash`, and the first at random.


@pytest.mark.parametrize("players", [2, 4])
def test_a_row_holds_the_whole_position(players, tmp_path):
    game = short_bridge(players)
    play_scripted(db := tmp_path / "games.db", game=game, games=8)
    decisions, whose = load_results(db).decisions, ["own", "rival", "rival2", "rival3"][:players]
    env = make("ciao_ciao", players, **game.plain_settings())
    for row, (_, state, _) in zip(decisions.to_dict("records"), own_turns(db), strict=True):
        seats = {
            field: np.roll([row[f"{who}_{field}"] for who in whose], row["seat"]).tolist()
            for field in ("position", "pawns", "on_podium", "points")
        }
        podium = [None if owner == "x" else int(owner) for owner in row["podium"].split()]
        view = game.view(state, row["seat"])
        assert view == {
            "positions": seats["position"],
            "pawns": seats["pawns"],
            "podium": podium,
            "points": seats["points"],
            "announcer": row["announcer"],
            "claim": row["claim_faced"],
            "die": row["die"],
        }
        length = env.observation_slices["positions"].stop // players
        progress = [p + length * podium.count(seat) for seat, p in enumerate(view["positions"])]
        assert row["lead"] == progress.pop(row["seat"]) - max(progress)
        assert row["role"] == ("answering" if view["claim"] else "announcing")
    assert decisions.cost.notna().all() == (players == 2)


def test_two_games_in_one_database_have_their_own_columns(tmp_path):
    play_scripted(db := tmp_path / "games.db", game=short_race(players=3))
    play_scripted(db, game=BRIDGE)
    decisions = load_results(db).decisions
    race, bridge = decisions[decisions.players == 3], decisions[decisions.players == 2]
    assert race.bluff.isna().all() and bridge[["hand", "rival2_position"]].isna().all(axis=None)
    for row in race.itertuples():
        assert row.hand == f"{row.low_die} {row.middle_die} {row.high_die}"
        assert row.positions.split()[(row.seat + 2) % 3] == str(row.rival2_position)


def test_frames_files_and_codebook_have_the_same_columns_and_rows(played, report, tmp_path):
    results = load_results(played)
    for table in (*FRAMES, "codebook"):
        flag, frame = "--csv" if table == "games" else f"--{table}-csv", getattr(results, table)
        for _ in range(1 + (table in ("decisions", "participants", "codebook"))):  # Over itself.
            report(played, flag, tmp_path / table)
        written = pd.read_csv(tmp_path / table)
        if table == "codebook":
            written = written[written.table != "moves"].reset_index(drop=True)
        else:
            assert list(frame) == list(results.codebook.query("table == @table").column)
        assert list(written) == list(frame) and len(written) == len(frame)
        for name in frame.select_dtypes(["number", "bool"]):
            assert np.allclose(*(t[name].astype(float) for t in (written, frame)), equal_nan=True)
    assert results.codebook.meaning.str.endswith(".").all()


def test_a_rehearsal_people_and_nobody_give_the_same_columns_and_types(
    database, study, ciaogiro, tmp_path
):
    asked = [{"id": "age", "kind": "number", "when": "before", "text": "?"}]
    study(questions=asked)
    ciaogiro("study", "rehearse", tmp_path / "study.toml", "--people", 2, "--db", tmp_path / "r.db")
    with hosting(database, study()) as host:
        empty = load_results(database)
        take_part(host, "A")
    rehearsal, people = load_results(tmp_path / "r.db"), load_results(database)
    for table in FRAMES:
        types = [list(getattr(each, table).dtypes.items()) for each in (rehearsal, people, empty)]
        assert types[0] == types[1] == types[2]
    assert rehearsal.decisions.scripted.all() and not people.decisions.scripted.any()
    assert rehearsal.answers.numeric_value.notna().sum() == 2 and empty.games.empty


def test_one_study_is_read_at_a_time_and_nothing_is_written(tmp_path):
    play_scripted(db := tmp_path / "games.db", "A", game=BRIDGE, study="one", games=1)
    play_scripted(db, "B", game=BRIDGE, games=2)
    assert list(load_results(db).games.study) == ["one"]
    play_scripted(db, "C", game=BRIDGE, study="two", games=3)
    change(db, "UPDATE participants SET scripted = study IS 'two'")
    before = db.read_bytes()
    assert [len(load_results(db, name).games) for name in ("one", "", "two")] == [1, 2, 3]
    assert list(load_results(db, "one", exclude=[1]).decisions.excluded.unique()) == ["exclude"]
    for name, cause in ((None, "several studies"), ("on", "Did you mean 'one'")):
        with pytest.raises(InputError, match=cause):
            load_results(db, name)
    with pytest.raises(InputError, match="no such database"):
        load_results(tmp_path / "absent.db")
    assert db.read_bytes() == before and list(tmp_path.iterdir()) == [db]


PROLIFIC, SESSION, LISTED = "5f3a9c0de1b2a3c4d5e6f708", "0s3ss10nxyz", "left-out-77"
TEXTS = {
    f"My id is {PROLIFIC.upper()}.": "My id is [id].",
    f"PID{PROLIFIC[:-1]}0@email.prolific.com": "PI[id]@email.prolific.com",
    f"session {SESSION}, with {LISTED} and 48213": "session [id], with [id] and [id]",
    "I won 3 of 482130 games\u00a0in the control group": None,
}


def test_no_output_holds_an_id_unless_ids_are_asked_for(database, study, ciaogiro, tmp_path):
    questions = [
        {"id": "notes", "kind": "text", "when": "before", "text": "?"},
        {"id": "sona", "kind": "number", "when": "before", "text": "?"},
    ]
    changes = {"link_parameters": ["SESSION_ID", "group"], "exclude": {"ids": [LISTED]}}
    with hosting(database, study(questions=questions, **changes)) as host:
        for key, text in zip((PROLIFIC, "48213", "C", "D"), TEXTS, strict=True):
            nickname = "Maria Rossi" if key == "C" else None
            host.join(key, nickname, key, True, {"SESSION_ID": SESSION, "group": "control"})
            host.answer(key, host.me(key).form.id, {"notes": text, "sona": 48213})
            take_part(host, key)
    flags = ["--html", "--latex", "--markdown", "--csv", "--moves-csv"]
    flags += [f"--{table}-csv" for table in ("decisions", "answers", "participants", "codebook")]
    files = [part for flag in flags for part in (flag, tmp_path / flag[2:])]

    def everything(*more):
        outcomes = [
            ciaogiro("report", "--db", database, *given, *more) for given in (files, ["--json"])
        ]
        frames = load_results(database, ids=bool(more))
        texts = [path.read_text("utf-8") for path in files[1::2]]
        texts += [getattr(frames, table).to_csv() for table in FRAMES]
        return "".join([*texts, *(each.out + each.err for each in outcomes)]).lower()

    secrets = PROLIFIC[:20], SESSION, LISTED, "maria rossi"
    shared = everything()
    assert not [
        secret for secret in (*secrets, str(tmp_path / "study").lower()) if secret in shared
    ]
    answers = load_results(database).answers.groupby("question").value.agg(list)
    assert answers.notes == [clean or text for text, clean in TEXTS.items()]
    assert answers.sona == [48213, "[id]", 48213, 48213]
    whole = everything("--ids")
    assert all(secret in whole for secret in secrets)
    assert [row["recruiting_id"] for row in rows(tmp_path / "participants-csv")][:2] == [
        PROLIFIC,
        "48213",
    ]
    assert sys.platform == "win32" or (tmp_path / "csv").stat().st_mode & 0o077 == 0


def test_serving_a_study_loads_no_pandas():
    program = "import sys, ciaogiro.cli, ciaogiro.play.hosts._study, ciaogiro.play.web._server"
    subprocess.check_call([sys.executable, "-c", f"{program}; assert 'pandas' not in sys.modules"])

"""`ciaogiro report`, on databases of scripted games."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.records._record import Move
from ciaogiro.play.sessions._session import Session
from ciaogiro.play.store._opponent import Opponent
from ciaogiro.play.store._store import Store
from tests.evaluation.scripted import exact_strength, short_bridge, short_race
from tests.play.reporting import change, read_games, rows
from tests.play.scripted import play_scripted, store_game

BRIDGE = short_bridge()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Eight scripts play 12 games against each of two bots, and one practises. Three leave one."""
    path = tmp_path_factory.mktemp("report") / "study.db"
    common = {"game": BRIDGE, "study": "scripts"}
    play_scripted(path, "script 0", practice=True, games=3, **common)
    for number in range(8):
        for opponent in ("nash", "random"):
            name = f"script {number}"
            play_scripted(path, name, player="heuristic", opponent=opponent, games=12, **common)
    for number, allowed in enumerate((0, 0, 0, 1e9)):
        leaving = {"leave_after": 1, "seconds_allowed": allowed, "games": 1}
        play_scripted(path, f"script {number}", opponent="nash", **leaving, **common)
    return path


def counts(summary):
    return [summary[key] for key in ("games", "abandoned", "in_progress", "people")]


def test_every_game_is_counted_and_practice_is_kept_apart(study, report):
    result = report(study)
    assert counts(result) == [192, 3, 1, 8]
    assert {bot["bot"]: counts(bot) for bot in result["bots"]} == {
        "nash": [96, 3, 1, 8],
        "random": [96, 0, 0, 8],
    }
    assert [(bot["bot"], counts(bot)) for bot in result["practice"]] == [
        ("heuristic", [3, 0, 0, 1])
    ]


def test_abandoned_games_are_given_as_losses_and_left_out(study, report):
    nash = report(study)["bots"][0]
    totals = "SELECT sum(share), sum(reward) FROM games JOIN tables t ON t.id = table_id"
    totals += " JOIN opponents o ON o.id = opponent"
    [(wins, rewards)] = change(study, f"{totals} WHERE name = 'nash'")
    as_losses, left_out = nash["abandoned_as_losses"]["raw"], nash["abandoned_left_out"]["raw"]
    assert [as_losses["win_rate"], left_out["win_rate"]] == pytest.approx([wins / 99, wins / 96])
    assert as_losses["mean_reward"] == pytest.approx((rewards - 3) / 99)
    assert left_out["mean_reward"] == pytest.approx(rewards / 96)


def test_the_adjusted_interval_is_narrower_and_holds_the_exact_strength(study, report):
    scores = report(study)["bots"][1]["abandoned_as_losses"]
    (low, high), raw = scores["adjusted"]["interval"], scores["raw"]["interval"]
    assert low < exact_strength(bot_for("heuristic", BRIDGE), bot_for("random", BRIDGE)) < high
    assert high - low < 0.6 * (raw[1] - raw[0])
    assert scores["adjusted"]["win_rate_interval"] == pytest.approx([(low + 1) / 2, (high + 1) / 2])


def test_the_table_shows_both_scores_both_ways_and_a_verdict(study, report, ciaogiro):
    nash, out = report(study)["bots"][0], ciaogiro("report", "--db", study).out
    for way, key in (("as losses", "abandoned_as_losses"), ("left out", "abandoned_left_out")):
        [line] = [line for line in out.splitlines() if line.startswith("win rate") and way in line]
        assert all(f"{score['win_rate']:.1%} (" in line for score in nash[key].values())
    against_nash, against_random, practice = re.split("[Aa]gainst (?!the)", out)[1:]
    assert 'planks=4, pawns=3, pawns_to_win=2, study "scripts"' in against_nash
    assert "The bot is better, whether abandoned games count or not." in against_nash
    assert "The people are better." in against_random
    assert max(len(line) for line in out.splitlines() if line.startswith("mean reward")) <= 80
    assert "this one person" in practice and "Practice against heuristic" in out


def test_only_open_play_is_told_how_many_more_games_to_play(study, tmp_path, report, ciaogiro):
    out = ciaogiro("report", "--db", study, "--html", page := tmp_path / "r.html").out
    assert not re.search("settle|more games", out + page.read_text("utf-8"))
    assert set(re.findall("'games_to_settle': (\\w+)", str(report(study)))) == {"None"}
    play_scripted(db := tmp_path / "games.db", game=BRIDGE, games=4)
    assert "to settle" in ciaogiro("report", "--db", db).out


def test_a_verdict_that_hangs_on_abandoned_games_says_so(tmp_path, ciaogiro):
    db, common = tmp_path / "games.db", {"game": BRIDGE, "opponent": "random"}
    play_scripted(db, player="heuristic", games=30, **common)
    play_scripted(db, leave_after=0, games=60, **common)
    out = ciaogiro("report", "--db", db).out
    assert "as losses, the bot is better" in out and "left out, the person is better" in out


def test_bluffs_and_challenges_are_those_of_a_game_counted_by_hand(tmp_path, report):
    db, game, accept, challenge = tmp_path / "games.db", configure("ciao_ciao"), 4, 5
    claims, answers = (2, 1, 3, 4, 2, 3), (accept, challenge, challenge, challenge, accept, accept)
    moves = []
    for turn, (claim, answer) in enumerate(zip(claims, answers, strict=True)):
        for seat, action in ((turn % 2, claim - 1), (1 - turn % 2, answer)):
            odds = (0.25,) * 4 + (0, 0) if action < accept else (0,) * 4 + (0.5, 0.5)
            moves.append(Move(seat, action, odds if seat else None))
    session = Session.resume(game, [2, 0, 1, 4, 0, 3, 1], moves)
    with Store(db) as store, store.writing():
        person = store.add_participant("key", "script")
        store_game(store, {0: person.id}, Opponent.load("random", game), session)
    habits = report(db, "--moves-csv", tmp_path / "moves.csv")["bots"][0]["habits"]
    tallies = {who: [(h["times"], h["chances"]) for h in habits[who].values()] for who in habits}
    assert list(habits["bot"]) == ["bluffs", "bluffs_by_choice", "challenges", "right_challenges"]
    assert tallies["people"] == [(2, 3), (1, 2), (2, 3), (1, 2)]
    assert tallies["bot"] == [(1, 3), (0, 2), (1, 3), (1, 1)]
    columns = "move", "by", "action", "die", "claim", "bluff", "challenge", "probability"
    assert [[row[c] for c in columns] for row in rows(tmp_path / "moves.csv")[2:4]] == [
        ["3", "bot", "announce 1", "0", "1", "1", "", "0.25"],
        ["4", "person", "challenge", "", "", "", "1", ""],
    ]
    answer = rows(tmp_path / "moves.csv")[3]
    assert [answer[c] for c in ("positions", "claim_faced", "die_faced")] == ["2 0", "1", "0"]


def test_the_csv_files_hold_every_game_and_move_and_give_the_same_scores(study, report, tmp_path):
    result = report(study, "--csv", tmp_path / "games.csv", "--moves-csv", tmp_path / "moves.csv")
    games, moves, stored = (
        rows(tmp_path / "games.csv"),
        rows(tmp_path / "moves.csv"),
        read_games(study),
    )
    assert [(int(row["id"]), row["status"]) for row in games] == [(g.id, g.status) for g in stored]
    assert [(int(row["id"]), row["action"]) for row in moves] == [
        (game.id, BRIDGE.action_names[move.action]) for game in stored for move in game.record.moves
    ]
    scored = [row for row in games if row["bot"] == "nash" and row["status"] != "in progress"]
    for column, kind in (("counted_reward", "raw"), ("adjusted_reward", "adjusted")):
        mean = sum(float(row[column]) for row in scored) / len(scored)
        assert mean == pytest.approx(result["bots"][0]["abandoned_as_losses"][kind]["mean_reward"])


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", '"=1', "a;=1+1"])
def test_a_name_is_never_a_formula_in_a_spreadsheet(name, tmp_path, report):
    db, games, moves = (tmp_path / file for file in ("games.db", "games.csv", "moves.csv"))
    play_scripted(db, name, game=short_bridge(3), games=1, study=name, recruiting_id=name)
    change(db, "UPDATE opponents SET name = ?", name)
    result = report(db, "--csv", games, "--moves-csv", moves, "--ids")
    assert result["bots"][0]["participants"][0]["nickname"] == name
    cells = [row[c] for row in rows(games) + rows(moves) for c in ("nickname", "study", "bot")]
    for cell in [*cells, rows(games)[0]["recruiting_id"]]:
        assert cell.replace("'", "") == name
        assert not any(part.strip(' \t"').startswith(tuple("=+-@")) for part in cell.split(";"))


def test_ordinary_names_and_negative_numbers_reach_the_csv_unchanged(tmp_path, report):
    db, name = tmp_path / "games.db", 'Zoë "Z", 名-2'
    play_scripted(db, name, game=short_bridge(3), games=1, leave_after=1)
    report(db, "--csv", tmp_path / "games.csv")
    [row] = rows(tmp_path / "games.csv")
    assert (row["nickname"], row["reward"], row["counted_reward"]) == (name, "", "-0.5")


def test_names_send_no_control_code_to_the_terminal(tmp_path, ciaogiro):
    db, name = tmp_path / "games.db", "\x1b[2J[bold]x"
    play_scripted(db, name, game=short_bridge(3), study=name)
    change(db, "UPDATE opponents SET name = ?", name)
    for flags in ([], ["--json"]):
        out = ciaogiro("report", "--db", db, *flags).out
        assert "\x1b" not in out and "[2J[bold]x" in out


def test_other_rules_and_other_studies_are_never_pooled(tmp_path, report):
    db = tmp_path / "games.db"
    for players, study in ((3, None), (4, None), (3, "one"), (3, "two")):
        play_scripted(db, game=short_bridge(players), study=study)
    pools = [(bot["players"], bot["study"], bot["games"]) for bot in report(db)["bots"]]
    assert pools == [(3, None, 2), (4, None, 2), (3, "one", 2), (3, "two", 2)]


def test_a_larger_table_is_adjusted_too(tmp_path, report):
    play_scripted(db := tmp_path / "games.db", game=short_race("giro", 4), games=4)
    [bot] = report(db)["bots"]
    assert bot["abandoned_as_losses"]["adjusted"] and bot["habits"] is None


def test_settings_that_have_no_values_get_the_raw_score_and_it_says_so(tmp_path, report, ciaogiro):
    game = configure("ciao_ciao", 4, None, {"planks": 9})
    play_scripted(db := tmp_path / "games.db", game=game, games=1)
    assert report(db)["bots"][0]["abandoned_as_losses"]["adjusted"] is None
    out = ciaogiro("report", "--db", db).out
    assert "raw scores, with the luck left in: with these settings" in out


def test_nobody_is_called_better_at_giro(tmp_path, ciaogiro):
    play_scripted(db := tmp_path / "games.db", game=short_race("giro"), games=20, leave_after=1)
    out = ciaogiro("report", "--db", db).out
    assert "no choices" in out and "bot is better" not in out and "settle" not in out


def test_leaving_a_race_for_money_loses_the_stake_and_the_antes_paid(tmp_path, report):
    db, game = tmp_path / "games.db", short_race(reward="money", stake=7, ante=100)
    play_scripted(db, game=game, games=20, leave_after=2)
    report(db, "--csv", tmp_path / "games.csv", "--moves-csv", tmp_path / "moves.csv")
    left = [row for row in rows(tmp_path / "games.csv") if row["status"] == "abandoned"]
    assert (
        {"-7.0", "-107.0"}
        <= {row["counted_reward"] for row in left}
        <= {f"{-7.0 - 100 * antes}" for antes in range(5)}
    )
    for row in rows(tmp_path / "moves.csv"):
        assert sorted([*row["thrown"].split(), row["action"][-1]]) == row["hand"].split()


def test_a_bot_that_was_a_function_is_adjusted_without_being_imported(study, tmp_path, report):
    db = shutil.copy(study, tmp_path)
    change(db, "UPDATE opponents SET kind = 'function', name = 'absent:' || name")
    scores = report(db)["bots"][1]["abandoned_as_losses"]
    low, high = scores["adjusted"]["interval"]
    assert low < exact_strength(bot_for("heuristic", BRIDGE), bot_for("random", BRIDGE)) < high


@pytest.mark.parametrize("seconds_allowed", [0, 1e9])
def test_one_game_with_no_move_is_reported_in_every_form(
    seconds_allowed, tmp_path, report, ciaogiro
):
    db, files = tmp_path / "games.db", ["--html", tmp_path / "h", "--moves-csv", tmp_path / "m"]
    play_scripted(db, game=BRIDGE, games=1, leave_after=0, seconds_allowed=seconds_allowed)
    [bot] = report(db, *files)["bots"]
    assert bot["abandoned_left_out"] == {"raw": None, "adjusted": None}
    assert bot["games"] == 0 and bot["abandoned"] + bot["in_progress"] == 1
    assert "0 games finished" in ciaogiro("report", "--db", db).out


def test_a_database_with_no_games_says_so(tmp_path, report, ciaogiro):
    with Store(db := tmp_path / "games.db"):
        status, out, _ = ciaogiro("report", "--db", db, "--html", tmp_path / "new" / "r.html")
    assert (status, out, report(db)["games"]) == (0, "There are no games yet.\n", 0)
    assert "no games yet" in (tmp_path / "new" / "r.html").read_text()


def test_the_database_is_not_changed(study, report):
    before = study.read_bytes()
    assert report(study) == report(study)
    assert study.read_bytes() == before and list(study.parent.iterdir()) == [study]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--db absent.db", "no such database"),
        ("--db notes.txt", "not a ciaogiro database"),
        ("--csv ./ciaogiro.db", "the file of --db"),
        ("--csv link", "the file of --db"),
        ("--html ciaogiro.db-wal", "the file of --db"),
        ("--moves-csv other.db", "over a database"),
        ("--csv notes.txt --moves-csv notes.txt", "the file of --csv"),
        ("--csv notes.txt --html .", "is a folder"),
        ("--csv notes.txt/games.csv", str(Path("notes.txt/games.csv"))),
    ],
)
def test_a_wrong_path_is_refused_and_nothing_is_lost(flags, cause, tmp_path, monkeypatch, ciaogiro):
    monkeypatch.chdir(tmp_path)
    play_scripted("ciaogiro.db", game=short_bridge(3))
    shutil.copy("ciaogiro.db", "other.db")
    if sys.platform != "win32":
        (tmp_path / "link").symlink_to("ciaogiro.db")
    elif "link" in flags:
        pytest.skip("on Windows a symbolic link needs special rights")
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = ciaogiro("report", *flags.split())
    assert status == 2 and cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE games SET reward = -reward + 0.5 WHERE id = 2",
        "UPDATE tables SET dice = '[9]' WHERE id = 2",
        "UPDATE tables SET dice = '[]' WHERE id = 2",
        "UPDATE moves SET action = 17 WHERE table_id = 2",
        "UPDATE moves SET probabilities = NULL WHERE table_id = 2",
        "UPDATE moves SET probabilities = '[1, 1, 1, 1, 1, 1]' WHERE table_id = 2",
        "DELETE FROM moves WHERE table_id = 2 AND number > 1",
    ],
)
def test_a_damaged_game_is_named_and_never_scored(damage, tmp_path, ciaogiro):
    play_scripted(db := tmp_path / "games.db", game=BRIDGE)
    change(db, damage)
    status, out, err = ciaogiro("report", "--db", db)
    assert (status, out) == (2, "") and "game 2 is damaged" in err

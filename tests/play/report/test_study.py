"""What the report says of a whole study: comparisons, exclusions, answers and shared tables."""

import json
import random
import re
import shutil
import subprocess
from itertools import repeat
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from ciaogiro.bots._loading import bot_for
from ciaogiro.play._dataset import read_decisions
from ciaogiro.play.report import _game_groups
from ciaogiro.play.sessions._session import BotMemories, Session
from ciaogiro.play.store._opponent import Opponent
from ciaogiro.play.store._records import Answer
from ciaogiro.play.store._store import Store
from ciaogiro.play.study._design import Study
from tests.evaluation.scripted import exact_strength, short_bridge
from tests.play.reporting import change, rows
from tests.play.scripted import play_scripted, store_game
from tests.play.serving import hosting, take_part, write_study

BRIDGE = short_bridge()
FORMATS = Path(__file__).parents[2] / "formats"
NAME = r"R&D_1 {50%} \input|*x* <b>"
BOTS = ("random", "nash", "heuristic")
QUESTIONS = [
    {"id": "rule", "kind": "number", "when": "before", "correct": 4},
    {"id": "hand", "kind": "choice", "when": "before", "choices": ["left", "right", "both"]},
    {"id": "fun", "kind": "scale", "when": "game"},
    {"id": "notes", "kind": "text", "when": "end"},
    {"id": "who", "kind": "bot_seat", "when": "game"},
]
DESIGN = {"questions": [question | {"text": "?"} for question in QUESTIONS]}


def answer(store, person, question, value, when="before", game=None, attempt=1, correct=None):
    store.add_answer(Answer(person, NAME, question, when, game, None, attempt, value, correct, 0))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Ten scripts play six games against each of three bots. The eleventh makes no move."""
    path, common = tmp_path_factory.mktemp("study") / "study.db", {"game": BRIDGE, "study": NAME}
    for number in range(1, 11):
        who = {"nickname": f"Niccolò {number}", "recruiting_id": str(number + 9)}
        for seed, bot in enumerate(BOTS):
            play_scripted(
                path, player="heuristic", opponent=bot, games=6, seed=seed, **who, **common
            )
    play_scripted(path, "idle", opponent="nash", games=4, leave_after=0, **common)
    with Store(path) as store, store.writing():
        store.add_study(NAME, DESIGN)
        store.set_ending(11, "too few moves")
        for person in range(1, 12):
            answer(store, person, "rule", 4 - (person == 2), "check", correct=person != 2)
            answer(store, person, "hand", "left" if person < 4 else "right")
            answer(store, person, "fun", person % 3 + 1, "game", game=1)
        answer(store, 2, "rule", 4, "check", attempt=2, correct=True)
        answer(store, 1, "fun", 7, "game", game=7)
        answer(store, 1, "notes", "=1+1 <i>", "end")
    return path


def test_each_pair_of_bots_is_compared_and_the_exact_difference_is_in_the_interval(study, report):
    player, result = bot_for("heuristic", BRIDGE), report(study)
    exact = {bot: exact_strength(player, bot_for(bot, BRIDGE)) for bot in BOTS}
    pairs = [["heuristic", "nash"], ["heuristic", "random"], ["nash", "random"]]
    assert [entry["bots"] for entry in result["contrasts"]] == pairs
    for entry in result["contrasts"]:
        (first, second), (low, high) = entry["bots"], entry["interval"]
        assert low < exact[first] - exact[second] < high
        assert high - low < 0.7 * np.ptp(entry["raw"]["interval"])
        assert (entry["study"], entry["paired"], entry["people"]) == (NAME, True, 10)


def test_the_csv_gives_the_same_comparison_by_a_paired_t_test(study, report, tmp_path):
    entry = report(study, "--csv", tmp_path / "games.csv")["contrasts"][2]
    games = [row for row in rows(tmp_path / "games.csv") if not row["excluded"]]
    scores = [[float(r["adjusted_reward"]) for r in games if r["bot"] == b] for b in entry["bots"]]
    test = stats.ttest_rel(*np.reshape(scores, (2, 10, 6)).mean(axis=2))
    low, high = test.confidence_interval(1 - 0.05 / 3)
    assert entry["difference"] == pytest.approx((low + high) / 2)
    assert high - low < np.ptp(entry["interval"]) < 1.2 * (high - low)


def test_the_verdict_names_the_bot_that_people_did_worse_against(study, ciaogiro):
    out = ciaogiro("report", "--db", study).out
    assert "The bot nash did better than random." in out and "corrected for 3 comparisons" in out


def test_open_play_has_no_comparison_since_people_choose_their_bots(tmp_path, report):
    for bot in BOTS[:2]:
        play_scripted(tmp_path / "games.db", game=BRIDGE, opponent=bot)
    assert report(tmp_path / "games.db")["contrasts"] == []


def test_the_score_by_game_number_is_that_of_each_persons_nth_game(study, report, tmp_path):
    nash = report(study, "--csv", tmp_path / "games.csv")["bots"][1]
    games = [row for row in rows(tmp_path / "games.csv") if not row["excluded"]]
    assert [row["first"] for row in nash["by_game_number"]] == [1, 2, 3, 4, 5, 6]
    for row in nash["by_game_number"]:
        own = [game for game in games if int(game["number"]) == 6 + row["first"]]
        for kind, column in (("raw", "reward"), ("adjusted", "adjusted_reward")):
            mean = np.mean([float(game[column]) for game in own])
            assert (row["games"], row[kind]["mean_reward"]) == (10, pytest.approx(mean))


def test_many_game_numbers_are_grouped(tmp_path, report):
    play_scripted(db := tmp_path / "games.db", game=BRIDGE, games=41)
    spans = [(r["first"], r["last"], r["games"]) for r in report(db)["bots"][0]["by_game_number"]]
    assert (len(spans), spans[0], spans[-1]) == (14, (1, 3, 3), (40, 41, 2))


def test_someone_who_makes_no_move_is_excluded_and_counted(study, report, ciaogiro):
    result = report(study)
    assert (result["people"], result["abandoned"]) == (10, 0)
    assert result["excluded"] == [
        {"study": NAME, "rule": "min_moves", "people": 1, "games": 4, "participants": [11]}
    ]
    assert re.search(r"for making no move +1 +4", ciaogiro("report", "--db", study).out)


def test_ignoring_the_rules_is_said_and_counts_all_but_the_screened_out(
    study, report, ciaogiro, tmp_path
):
    with Store(db := shutil.copy(study, tmp_path)) as store, store.writing():
        rules = store.design(NAME)["exclude"] | {"max_check_failures": 0}
        store.add_study(NAME, DESIGN | {"exclude": rules})
    assert (report(db)["people"], report(db)["rules_ignored"]) == (9, False)
    files = [tmp_path / name for name in ("r.html", "t.md", "t.tex")]
    flags = "--ignore-rules", "--html", files[0], "--markdown", files[1], "--latex", files[2]
    result = report(db, *flags)
    assert (result["people"], result["rules_ignored"]) == (10, True)
    assert [entry["participants"] for entry in result["excluded"]] == [[11]]
    texts = [ciaogiro("report", "--db", db, flags[0]).out, *(f.read_text("utf-8") for f in files)]
    assert all("were ignored in this analysis" in text for text in texts)


@pytest.mark.parametrize("name", ["3", "12", "id:12", "participant:3"])
def test_an_excluded_person_counts_as_if_erased_and_stays_in_the_csv(name, study, report, tmp_path):
    result = report(study, "--exclude", name, "--csv", tmp_path / "games.csv")
    with Store(erased := shutil.copy(study, tmp_path)) as store, store.writing():
        store.transactions.run("DELETE FROM participants WHERE id = 3")
    without = report(erased)
    assert all(holds(result[key], without[key], 1e-12) for key in ("bots", "contrasts"))
    assert result["studies"][0]["answers"] == without["studies"][0]["answers"]
    assert [(e["rule"], e["games"]) for e in result["excluded"]] == [
        ("exclude", 18),
        ("min_moves", 4),
    ]
    own = [row for row in rows(tmp_path / "games.csv") if row["participant"] == "3"]
    assert [(row["excluded"], row["counted_reward"]) for row in own] == [("exclude", "")] * 18


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--exclude 10", "Write id:10 or participant:10"),
        ("--exclude 99", "nobody's recruiting id"),
        ("--spreadsheet", "is for the CSV files"),
    ],
)
def test_a_doubtful_option_is_refused(flags, cause, study, ciaogiro):
    status, out, err = ciaogiro("report", "--db", study, *flags.split())
    assert (status, out) == (2, "") and cause in err


def test_answers_reach_the_report_and_a_csv(study, report, tmp_path):
    files = "--answers-csv", tmp_path / "answers.csv", "--html", tmp_path / "report.html"
    rule, hand, of_nash, of_random, notes = report(study, *files)["studies"][0]["answers"]
    assert (rule["answers"], rule["correct"]) == (11, 10)  # With the one who is excluded.
    assert hand["counts"] == {"left": 3, "right": 7, "both": 0}
    assert [(e["bot"], e["mean"]) for e in (of_nash, of_random)] == [("nash", 7), ("random", 2)]
    assert notes["answers"] == 1 and "=1+1 &lt;i&gt;" in files[3].read_text("utf-8")
    written = rows(files[1])
    assert len(written) == 36 and written[32]["excluded"] == "min_moves"
    assert [(row["question"], row["id"], row["bot"], row["value"]) for row in written[-2:]] == [
        ("fun", "7", "nash", "7"),
        ("notes", "", "", "'=1+1 <i>"),
    ]


def test_answers_from_before_a_question_changed_its_kind_are_passed_over(tmp_path, report):
    play_scripted(db := tmp_path / "games.db", game=BRIDGE, study=NAME)
    with Store(db) as store, store.writing():
        store.add_study(NAME, DESIGN)
        for question, game, value in (("fun", 1, "a lot"), ("fun", 2, 5), ("who", 1, "Fox")):
            answer(store, 1, question, value, "game", game)
    fun = report(db)["studies"][0]["answers"][2]
    assert (fun["answers"], fun["mean"]) == (1, 5)


def test_for_a_spreadsheet_each_csv_gains_a_byte_order_mark_and_nothing_else(
    study, report, tmp_path
):
    files = [tmp_path / name for name in "abc"]
    flags = ["--ids", "--csv", files[0], "--moves-csv", files[1], "--answers-csv", files[2]]
    report(study, *flags)
    plain = [file.read_bytes() for file in files]
    report(study, *flags, "--spreadsheet")
    assert [file.read_bytes() for file in files] == [b"\xef\xbb\xbf" + data for data in plain]
    assert all("Niccolò".encode() in data and data[:1].isalpha() for data in plain)


def test_the_papers_tables_hold_the_figures_and_names_stay_text(study, report, tmp_path):
    result = report(study, "--latex", tmp_path / "t.tex", "--markdown", tmp_path / "t.md")
    latex, markdown = ((tmp_path / name).read_text("utf-8") for name in ("t.tex", "t.md"))
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    assert r"R\&D\_1 \{50\%\} \textbackslash{}input\textbar{}{*}x{*} \textless{}b" in latex
    assert html.count(r"R&amp;D_1 {50%} \input|*x* &lt;b&gt;") == 4 and html.count("<tr>") == 21
    scores = [bot["abandoned_as_losses"]["adjusted"] for bot in result["bots"]]
    for entry in scores + result["contrasts"] + result["secondary_contrasts"]:
        mean = entry.get("difference", entry.get("mean_reward"))
        cell = "{:+z.3f} ({:+z.3f} to {:+z.3f})".format(mean, *entry["interval"])
        assert f">{cell}<" in html and cell.replace("-", "$-$") in latex
    for fact in ("1 person for making no move", "180 games by 10 people", "for 3 comparisons"):
        assert fact in latex and fact in html


def test_scripted_games_never_pool_with_peoples(study, report, tmp_path, ciaogiro):
    change(db := shutil.copy(study, tmp_path), "UPDATE participants SET scripted = id <= 4")
    people, scripts = report(db), report(db, "--scripted", "--csv", tmp_path / "games.csv")
    assert [(r["scripted"], r["people"], r["other_games"]) for r in (people, scripts)] == [
        (False, 6, 72),
        (True, 4, 112),
    ]
    assert [r["studies"][0]["answers"][1]["answers"] for r in (people, scripts)] == [6, 4]
    assert [row["scripted"] for row in rows(tmp_path / "games.csv")] == ["1"] * 72
    assert "72 games by scripted players are left out" in ciaogiro("report", "--db", db).out
    change(db, "UPDATE participants SET scripted = 1")
    out = ciaogiro("report", "--db", db, "--markdown", tmp_path / "t.md").out
    for text in (out, (tmp_path / "t.md").read_text("utf-8")):
        assert re.findall(r"\w+ (?:people|person)", text, re.IGNORECASE) == ["no person"]


def test_a_game_that_a_bot_failed_is_counted_and_not_scored(tmp_path, report):
    play_scripted(db := tmp_path / "games.db", game=BRIDGE, games=3)
    before = report(db)["bots"][0]["abandoned_as_losses"]
    play_scripted(db, game=BRIDGE, games=1, leave_after=1)
    change(db, "UPDATE tables SET failed = 1 WHERE id = 4")
    [bot] = report(db)["bots"]
    assert (bot["failed"], bot["abandoned"], bot["abandoned_as_losses"]) == (1, 0, before)


def test_reading_a_few_games_at_a_time_changes_nothing(study, report, monkeypatch):
    whole = report(study)
    monkeypatch.setattr(_game_groups, "_AT_ONCE", 25)
    assert holds(report(study), whole, 1e-12)


def holds(new, old, rounding=1e-4):
    """Whether `new` has all that `old` has, to rounding."""
    if isinstance(old, dict):
        return all(holds(new[key], value, rounding) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, repeat(rounding)))
    return new == (pytest.approx(old, abs=rounding) if isinstance(old, float) else old)


def test_the_first_releases_database_gives_what_that_release_gave(tmp_path, report):
    db, games, moves = (
        shutil.copy(FORMATS / "database_1.db", tmp_path),
        tmp_path / "g",
        tmp_path / "m",
    )
    result, old = (
        report(db, "--csv", games, "--moves-csv", moves, "--ids"),
        FORMATS / "report_1.json",
    )
    old = json.loads(old.read_text("utf-8")) | {"format": 2}
    for bot in old["bots"] + old["practice"]:
        for way in ("abandoned_as_losses", "abandoned_left_out"):
            for score in filter(None, bot[way].values() if bot["study"] else []):
                score["games_to_settle"] = None
    for bot in old["bots"]:
        if bot.pop("not_adjusted"):  # That release adjusted no score of three players.
            del bot["abandoned_as_losses"]["adjusted"], bot["abandoned_left_out"]["adjusted"]
    assert holds(result, old)
    for new, then in zip(rows(moves), rows(FORMATS / "report_1_moves.csv"), strict=True):
        if new["role"] == "answering":  # These were the rival's.
            faced = then.pop("die"), then.pop("claim")
            assert (new["die_faced"], new["claim_faced"]) == faced and then.pop("bluff")
        assert holds(new, then)
    for new, then in zip(rows(games), rows(FORMATS / "report_1_games.csv"), strict=True):
        del then["adjusted_reward"]
        assert holds(new, then)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Two scripts and a bot play nine games, and the first script leaves the last. One is alone.

    After each game, the first script names the bot's seat and the second names the first's.
    """
    path, game = tmp_path_factory.mktemp("tables") / "study.db", short_bridge(3)
    bot, chance = Opponent.load("heuristic", game), random.Random(0)
    with Store(path) as store, store.writing():
        store.add_study(NAME, DESIGN)
        for name in "AB":
            store.add_participant(name, name, study=NAME)
        for number in range(1, 10):
            session, memory = Session.begin(game, chance), BotMemories([bot] * 3, [0], 60)
            while (seat := session.play.to_act) is not None:
                if seat == 2 or (seat == 0 and number == 9 and len(session.moves) >= 2):
                    session.let_bot_move(memory, chance)
                else:
                    session.move(chance.choice(session.play.legal_actions()), seat + 1, chance)
            store_game(store, {0: 1, 1: 2}, bot, session)
            answer(store, 1, "who", 2, "game", number)
            answer(store, 2, "who", 2 * (number < 5), "game", number)
        left = "left_how = 'gave up', moves_when_left = 2, reward = NULL, share = NULL"
        store.transactions.run(f"UPDATE games SET {left} WHERE table_id = 9 AND seat = 0")
        store_game(store, {0: 2}, bot, Session.begin(game, chance))
        store.transactions.run("UPDATE tables SET fallback = 1 WHERE id = 10")
    return path


def test_shared_tables_are_scored_as_tables_and_apart_from_other_company(tables, report, tmp_path):
    together, alone = report(tables, "--csv", tmp_path / "games.csv")["bots"]
    keys = "people_at_table", "tables", "games", "abandoned", "taken_over", "fallback"
    assert [[bot[key] for key in keys] for bot in (together, alone)] == [
        [2, 9, 17, 1, 1, 0],
        [1, 1, 0, 1, 0, 1],
    ]
    games = rows(tmp_path / "games.csv")[:18]
    means = np.reshape([float(row["counted_reward"]) for row in games], (9, 2)).mean(axis=1)
    raw, student = together["abandoned_as_losses"]["raw"], stats.sem(means) * stats.t.isf(0.025, 8)
    assert raw["mean_reward"] == pytest.approx(means.mean())
    assert student < raw["interval"][1] - raw["mean_reward"] < 1.25 * student
    assert [row["taken_over"] for row in games] == [""] * 16 + ["0", "0"]


def test_each_move_at_a_shared_table_is_put_down_to_whoever_made_it(tables, report, tmp_path):
    files = "--csv", tmp_path / "games.csv", "--moves-csv", tmp_path / "moves.csv"
    habits, moves = report(tables, *files)["bots"][0]["habits"], rows(files[3])
    seconds = {row["id"]: float(row["thinking_seconds"]) for row in rows(files[1])}
    seen_by_b = [row for row in moves if row["participant"] == "2"]
    assert {(row["seat"], row["by"]) for row in seen_by_b} == {
        *(("0", "other person"), ("0", "takeover"), ("1", "person"), ("2", "bot"))
    }
    assert seconds["2"] == 2 * sum(row["id"] == "2" and row["by"] == "person" for row in moves)
    for side, by, among in (("people", "person", moves), ("bot", "bot", seen_by_b)):
        claims = [row for row in among if row["by"] == by and row["action"].startswith("announce")]
        assert habits[side]["bluffs"]["chances"] == len(claims)


def test_it_says_how_often_the_bot_was_recognised_against_chance(tables, report, ciaogiro):
    seen = report(tables)["bots"][0]["recognised"]
    assert [seen[key] for key in ("guesses", "right", "rate", "chance")] == [16, 12, 0.75, 0.5]
    out = " ".join(ciaogiro("report", "--db", tables).out.split())
    assert "recognised in 12 of 16 guesses, 75.0%" in out and "by chance (50.0%)" in out
    assert "At 1 table, a bot took over" in out and "2 people at a table" in out


def test_an_id_added_to_the_file_counts_without_a_restart_and_so_in_practice(
    tmp_path, report, ciaogiro
):
    db, file = tmp_path / "games.db", write_study(tmp_path, practice_games=1)
    with hosting(db, Study.read(file)) as host:
        for key in "AB":
            host.join(key, None, key, True), take_part(host, key)
    write_study(tmp_path, practice_games=1, exclude={"ids": ["b", "typo"]})
    result = report(db)
    assert (result["people"], result["practice"][0]["people"]) == (1, 1)
    said = "that of study.toml: 2 ids, of which 1 matched nobody"
    assert said in ciaogiro("report", "--db", db).out
    assert len(set(read_decisions(db, bool, None, False, 0).rows.player)) == 1
    moved = file.rename(tmp_path / "moved.toml")
    assert "as the server last read it: 0 ids" in ciaogiro("report", "--db", db).out
    assert (report(db)["people"], report(db, "--study", moved)["people"]) == (2, 1)
    assert report(db, "--exclude", "a\u200b")["excluded"][0]["participants"] == [1]


def test_an_interval_stays_within_what_is_possible(tmp_path, report):
    for person in "AB":
        for seed, bot in enumerate(BOTS[:2]):
            play_scripted(
                db := tmp_path / "a.db",
                person,
                game=BRIDGE,
                opponent=bot,
                games=1,
                study=NAME,
                seed=seed,
            )
    with Store(db) as store, store.writing():
        store.add_study(NAME, DESIGN)
        answer(store, 1, "fun", 2, "game", 1), answer(store, 2, "fun", 3, "game", 1)
    result = report(db)
    assert result["studies"][0]["answers"][2]["interval"] == [1, 7]
    assert result["contrasts"][0]["raw"]["interval"] == [-2, 2]


AS_GIVEN = ["-1", "+2", "-0,5", "Because:\n- it bluffs (often)\n- too slow!", "fine; - but long"]
FORMULAS = [
    "-1+2",
    "- x",
    "=1",
    "a\n=1+1",
    "a\n-2+3",
    "a\n+SUM(A1)",
    "a;-2+cmd|' /C x'!A0",
    "a\t@x",
]


def test_an_answer_reaches_the_csv_as_given_unless_it_would_run(tmp_path, report):
    play_scripted(db := tmp_path / "games.db", game=BRIDGE, study=NAME)
    with Store(db) as store, store.writing():
        for text in AS_GIVEN + FORMULAS:
            answer(store, 1, "notes", text, "end")
    report(db, "--answers-csv", tmp_path / "answers.csv")
    written = [row["value"] for row in rows(tmp_path / "answers.csv")]
    marked = [re.sub(r"^(a[\n;\t])?", r"\1'", text) for text in FORMULAS]
    assert written == AS_GIVEN + marked


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles_with_the_packages_that_it_names(tmp_path, report):
    play_scripted(
        db := tmp_path / "games.db", game=BRIDGE, study=f'Wałęsa "q" Þórð ő {NAME} 名 «x»'
    )
    report(db, "--latex", tmp_path / "table.tex")
    needs = re.findall(r"\\usepackage\S*\}", (tmp_path / "table.tex").read_text("utf-8"))
    paper = r"\documentclass{article}%s\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper % "".join(needs))
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-600:]

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ImageSequence import Iterator

from ciaogiro.bots import load_bot
from ciaogiro.envs import make
from ciaogiro.evaluation._gif import gif_parts
from ciaogiro.evaluation._watch import frames, record_game

DATABASE = Path(__file__).parents[1] / "formats" / "database_2.db"
SHORT = "--set", "planks=4", "--set", "pawns_to_win=1"


@pytest.mark.parametrize(("game", "players"), [("ciao_ciao", 3), ("giro_tactics", 2), ("giro", 2)])
def test_a_frame_has_each_seats_own_dice_and_what_the_bot_answered(game, players):
    bot = load_bot("random" if game == "giro" else "heuristic", game, players)
    record = record_game([bot] * players, seed=1)
    env = make(game, players)
    env.reset(options={"dice": list(record.dice)})
    for frame in frames(record, env.possible_agents):
        views = [env.view(agent) for agent in env.possible_agents]
        own = [view.get("hand", [view.get("die")]) for view in views]
        assert frame.hidden == [[face for face in faces if face is not None] for faces in own]
        seen = env.last()[0]
        [answer] = bot.probabilities([seen["observation"]], [seen["action_mask"]])
        assert frame.move.probabilities == pytest.approx(answer)
        env.step(frame.move.action)
    assert all(env.terminations.values())


def test_a_bluff_that_worked_is_shown_with_its_die(ciaogiro):
    text = ciaogiro("watch", "random", "heuristic", "--seed", 1).out
    accepted = re.findall(r"accepted the (\d)\.(.*)\n.* hid: (\w+)", text)
    verdicts = {(claim != die, "The bluff worked." in told) for claim, told, die in accepted}
    assert verdicts == {(True, True), (False, False)}
    assert "random drew from: accept 50%, challenge 50%" in text
    assert text.splitlines()[-1].startswith("Winner: ")
    assert text == ciaogiro("watch", "random", "heuristic", "--seed", 1).out
    assert text != ciaogiro("watch", "random", "heuristic", "--seed", 2).out


def test_a_gif_has_a_picture_for_each_move(ciaogiro, tmp_path):
    moves = re.findall(r"^\d+\. ", ciaogiro("watch", "heuristic", *SHORT).out, re.MULTILINE)
    assert ciaogiro("watch", "heuristic", *SHORT, "--gif", tmp_path / "game.gif").status == 0
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(moves)
        assert np.ptp(np.array(gif.convert("L"))[-150:]) > 100  # The panel is drawn on.


def test_each_picture_of_a_gif_is_whole_although_only_its_changes_are_stored():
    pictures = np.zeros((4, 20, 30, 3), np.uint8)
    pictures[:, :5], pictures[1, 8:12, 3:9], pictures[2:, 15, 20] = (255, 0, 0), 255, (0, 0, 255)
    written = b"".join(gif_parts(zip(pictures, [0.1, 0.2, 0.3, 0.9], strict=True)))
    with Image.open(io.BytesIO(written)) as gif:
        read = [(np.array(f.convert("RGB")), f.info["duration"]) for f in Iterator(gif)]
    np.testing.assert_array_equal([picture for picture, _ in read], pictures)
    assert [duration for _, duration in read] == [100, 200, 300, 900]


def test_a_game_too_long_for_a_gif_is_refused_without_playing_it_out(ciaogiro, tmp_path):
    walls = ",".join(f"{{square={square},go_to=1}}" for square in range(3, 15))
    board = "finish=20", "aces=[]", "openings=[]", f"black_squares=[{walls}]", "max_turns=1000000"
    settings = [word for setting in board for word in ("--set", setting)]
    outcome = ciaogiro("watch", "random", "--game", "giro", *settings, "--gif", tmp_path / "a.gif")
    assert outcome.status == 2 and "a GIF may have 2,000 moves" in outcome.err
    assert not list(tmp_path.iterdir())


def test_a_stored_game_names_no_player_and_marks_a_seat_that_a_bot_took(ciaogiro, tmp_path):
    db = shutil.copy(DATABASE, tmp_path)
    text = ciaogiro("watch", "--db", db).out
    assert set(re.findall(r"^\d+\. (\S+)", text, re.MULTILINE)) == {
        "script",
        "script+bot",
        "heuristic",
    }
    assert "script drew from" not in text and "script+bot drew from" in text
    assert ciaogiro("watch", "--db", db, "--id", 1).out not in ("", text)
    assert "no game with the id 999" in ciaogiro("watch", "--db", db, "--id", 999).err
    assert Path(db).read_bytes() == DATABASE.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give either bots"),
        ("random --db a.db", "give either bots"),
        ("random --id 1", "--id goes with --db"),
        ("--db a.db --seed 1", "--seed goes with bots"),
        ("--db a.db", "a.db"),
        (f"--db a.db --id {10**22}", "--id must be a whole number from 1 to"),
        (f"--db a.db --id {-(10**22)}", "--id must be a whole number from 1 to"),
        ("random --gif a.png", "ends in .gif"),
        ("random --seed -1", "seed must be"),
        ("random random random --players 2", "too many for a table of 2"),
    ],
)
def test_a_mistake_is_named(ciaogiro, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    outcome = ciaogiro("watch", *arguments.split())
    assert outcome.status == 2 and cause in outcome.err
    assert not list(tmp_path.iterdir())

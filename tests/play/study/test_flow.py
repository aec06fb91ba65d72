import codecs
import random
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.sessions._refusal import Refusal
from ciaogiro.play.study._design import Study
from tests.play.reporting import read_games
from tests.play.serving import hosting, play_on

KEPT = Path(__file__).parents[2] / "formats" / "study_1.toml"


def test_the_kept_study_file_still_opens():
    study = Study.read(KEPT)
    released = {
        "game": "ciao_ciao_v0",
        "num_players": 3,
        "settings": {"planks": 5, "pawns": 7, "podium_spaces": 8, "pawns_to_win": 3},
        "bots": ["heuristic", "random"],
        "practice_bot": "random",
        "practice_games": 1,
        "games": 6,
        "abandon_minutes": 12.5,
    }
    assert released.items() <= study.design().items()
    assert study.settings.consent == "Caffè is not provided.\n\nMoves are recorded."
    assert (study.settings.id_parameter, study.settings.completion_code) == ("PID", "C0DE")


def test_the_shipped_example_is_balanced_for_each_person():
    study = Study.read(files("ciaogiro.configs") / "studies" / "ciao_ciao.toml")
    games = study.schedule(0, random.Random(0))
    assert list(Counter(games).values()) == [2] * 4


SAVED = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Latin-1": lambda text: f"# città\n{text}".encode("latin-1"),
    "letter case": lambda text: (
        text.replace("bots", "Bots").replace("ciao_ciao", "Ciao_Ciao").replace("heur", "HEUR")
    ).encode(),
    "quoted numbers": lambda text: text.replace("= 6", '= "6"').replace("= 5", '= "5"').encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_study_reads_the_same_however_it_was_saved(tmp_path, way):
    (tmp_path / "saved.toml").write_bytes(SAVED[way](KEPT.read_text("utf-8")))
    saved, clean = Study.read(tmp_path / "saved.toml"), Study.read(KEPT)
    assert (saved.design(), saved.settings.consent) == (clean.design(), clean.settings.consent)


def test_a_lone_bot_and_a_code_of_digits_need_no_brackets_or_quotes(study):
    settings = study(bots="random", completion_code=4711).settings
    assert (settings.bots, settings.completion_code) == (("random",), "4711")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"consnet": "x"}, "Did you mean 'consent'"),
        ({"consent": None}, "consent: is missing"),
        ({"consent": " "}, "consent: "),
        ({"game": "ciao"}, "Did you mean 'ciao_ciao"),
        ({"bots": ["heuristik"]}, "bots: unknown bot 'heuristik'. Did you mean 'heuristic'"),
        ({"bots": ["random", "Random"]}, "bots: the bot random is given twice"),
        ({"bots": ["best"]}, "bots: the bot best was made for planks=8"),
        ({"practice_bot": "gone.safetensors"}, "practice_bot: "),
        ({"games": 1001}, "games: should be less than or equal to 1000"),
        ({"games": "1.000"}, "games: '1.000' is ambiguous"),
        ({"format": 2}, "newer release"),
    ],
)
def test_a_mistake_is_refused_with_the_file_and_the_cause(study, changes, message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{message}"):
        study(**changes)


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("games", [1, 3, 4, 7, 12])
def test_bots_and_seats_are_balanced_within_and_across_people(study, seats, games):
    design, chance = study(num_players=seats, games=games), random.Random(0)
    everyone = Counter()
    for rotation in range(design.rotations):
        schedule = design.schedule(rotation, chance)
        everyone.update(schedule)
        bots_met, seats_taken = zip(*schedule, strict=True)
        for met, choices in (bots_met, design.opponents), (seats_taken, range(seats)):
            counts = [met.count(choice) for choice in choices]
            assert max(counts) - min(counts) <= 1
    assert list(everyone.values()) == [games] * 2 * seats


def test_the_order_of_games_is_random(study):
    design, chance = study(games=4), random.Random(0)
    assert len({tuple(design.schedule(0, chance)) for _ in range(300)}) == 24


def test_nothing_is_recorded_without_consent(database, study):
    with hosting(database, study()) as host:
        with pytest.raises(Refusal, match="consent"):
            host.join("key", "scripted", None, False)
        assert host.me("key").nickname is None


def test_the_code_and_the_reviews_come_only_after_the_last_game(database, study):
    with hosting(database, study(practice_games=1)) as host:
        host.join("key", None, "script-1", True)
        for _ in range(3):
            shown = host.start("key")
            assert host.me("key").ending is None
            with pytest.raises(Refusal, match="after your last game"):
                host.review("key", 1)
            play_on(host, "key", shown)
        assert len(host.me("key").ending.code) == 8
        assert host.review("key", 1).steps
        with pytest.raises(Refusal, match="all of this study's games"):
            host.start("key")
    games = read_games(database)
    assert [game.practice for game in games] == [True, False, False]
    assert {game.opponent for game in games[1:]} == {"heuristic", "random"}
    assert {(game.study, game.recruiting_id) for game in games} == {("Scripted", "script-1")}


def test_a_game_left_past_the_limit_is_abandoned_and_still_counts(database, study):
    now = [0]
    with hosting(database, study(abandon_minutes=1), clock=lambda: now[0]) as host:
        host.join("key", "scripted", None, True)
        shown = host.start("key")
        with pytest.raises(Refusal, match="played to their end"):
            host.abandon("key", 1)
        now[0] += 59
        shown = play_on(host, "key", shown, moves=1)
        now[0] += 59
        assert host.look("key", 1).status == "in progress"
        now[0] += 1
        with pytest.raises(Refusal, match="abandoned"):
            play_on(host, "key", shown)
        play_on(host, "key", host.start("key"))
        assert host.me("key").ending.code
    assert [game.status for game in read_games(database)] == ["abandoned", "finished"]


def test_knowing_a_recruiting_id_does_not_give_its_games(database, study):
    with hosting(database, study()) as host:
        host.join("first", None, "script-1", True)
        with pytest.raises(Refusal, match="joined already"):
            host.join("second", None, "script-1", True)


def test_a_design_may_change_only_until_somebody_has_joined(database, study):
    with hosting(database, study(games=4)):
        pass
    with hosting(database, study()) as host:
        host.join("key", "scripted", None, True)
    with hosting(database, study(consent="Reworded.")) as host:
        assert host.me("key").nickname
    with pytest.raises(InputError, match="its games changed"), hosting(database, study(games=4)):
        pass

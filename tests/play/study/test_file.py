import codecs
from pathlib import Path

import pytest

from ciaogiro.envs import InputError
from ciaogiro.play.study._design import Study
from ciaogiro.play.study._file import BonusSettings
from tests.play.study.test_questions import CHECK, question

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


SAVED = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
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
        ({"games": None, "settings": {"games": 2}}, r"games stands below \[settings\].*Move it"),
        ({"exclude": {"debrief": "x"}}, r"debrief stands below \[exclude\]"),
        ({"questions": [CHECK | {"check_tries": 3}]}, r"check_tries stands below \[\[questions"),
        ({"planks": 3}, r"planks belongs below a line \[settings\]"),
        ({"hide_bots": True}, "hide_bots: needs a debrief"),
        ({"bonus": {"per_win": 0.125, "currency": "$"}}, "needs whole cents"),
        ({"bonus": {"per_win": "0,25", "currency": "$"}}, "bonus.per_win: "),
    ],
)
def test_a_mistake_is_refused_with_the_file_and_the_cause(study, changes, message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{message}"):
        study(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"questions": [CHECK, CHECK]}, "'cross' is given twice"),
        ({"questions": [CHECK | {"correct": "bluf"}]}, "Did you mean 'bluff'"),
        ({"questions": [CHECK | {"when": "end"}]}, 'needs when = "before"'),
        ({"questions": [question("a", "choice", choices=["x"])]}, r"questions\[0\]: choices"),
        ({"questions": [question("a", "scale", max=1e300)]}, "2 to 11 whole numbers"),
        ({"questions": [question("a", "text", min=1)]}, "a text question takes no min"),
        ({"questions": [question("a", "scael")]}, "Did you mean 'scale'"),
        ({"questions": [question("a", "bot_seat", "game")]}, "both people and bots"),
        ({"order": "blocks", "games": 3}, "2 equal blocks cannot hold 3"),
        ({"order": "blocks", "assignment": "between"}, "there are no blocks"),
        ({"table": {"people": 3}}, "only 2 seats"),
        ({"exclude": {"min_mvoes": 1}}, "Did you mean 'min_moves'"),
        ({"completion_link": "javascript:alert(1)"}, "must start with https"),
        ({"completion_link": "https://example.org/?c={cod}"}, "Did you mean 'code'"),
        ({"completion_link": "https://example.org/?survey_code=XXXX"}, "write {id}"),
        ({"declined_link": "https://example.org/?c={code}"}, "unknown placeholder 'code'"),
    ],
)
def test_a_design_that_cannot_work_is_refused_with_the_cause(study, changes, message):
    with pytest.raises(InputError, match=rf"study\.toml: .*{message}"):
        study(**changes)


def test_a_bonus_is_exact_to_the_cent():
    for cents in range(1, 300):
        bonus = BonusSettings.checked({"per_win": cents / 100, "currency": "EUR"})
        assert 100 * bonus.earned(7.0) == 7 * cents
        assert 100 * bonus.earned(0.5) == (cents + 1) // 2
        assert 100 * bonus.earned(sum([1 / 3] * 6) + 0.5) == 2 * cents + (cents + 1) // 2
    assert bonus.shown(0) == "0.00 EUR"

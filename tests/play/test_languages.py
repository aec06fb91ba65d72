"""All that a player reads comes from a catalogue, and a catalogue with a gap is refused."""

import io
import json
import random
import re
import sys

import pytest
from babel.messages.pofile import read_po

from ciaogiro._errors import InputError
from ciaogiro._language import ENGLISH, _, listed, ngettext, speaking
from ciaogiro.envs._prompts import Prompter
from ciaogiro.envs._registry import configure
from ciaogiro.play.common._catalogues import (
    FOLDER,
    TEMPLATE,
    preferred_language,
    read_language,
    shipped_language,
)
from ciaogiro.play.common._terms import seat_names
from ciaogiro.play.sessions._session import Session
from ciaogiro.play.sessions._views import display, introduction
from tests.play.messages import english_in, extract, write_made_up
from tests.play.serving import SHORT, browser, hosting, opponents, serving, write_study

UPDATE = "Run `python -m tests.play.messages`, and translate what it adds."
MISS = ("You miss {n} turn.", "You miss {n} turns.")
TABLES = [("ciao_ciao", 4, SHORT), ("giro", 3, {"reward": "money"}), ("giro_tactics", 6, {})]


def ids(catalogue):
    return {message.id for message in catalogue if message.id}


def read(path):
    return read_po(io.BytesIO(path.read_bytes()))


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    return write_made_up(tmp_path_factory.mktemp("language") / "made-up.po")


@pytest.fixture
def terminal(ciaogiro, monkeypatch, database):
    def run(typed, *command):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(typed)))
        status, out, err = ciaogiro(*command, "--terminal", "--db", database, "--review")
        assert status == 0, err
        return out

    return run


def test_the_template_and_the_italian_hold_every_message_of_the_source():
    source = ids(extract())
    assert ids(read(TEMPLATE)) == source, UPDATE
    assert ids(read(FOLDER / "it.po")) == source, UPDATE
    # Messages are looked up by their singular, so no two may share one.
    assert len(shipped_language("it").messages) == len(source)
    assert "language model wrote" in read(FOLDER / "it.po").header_comment


def test_italian_has_its_own_verbs_for_the_reader_and_its_own_plurals_lists_and_numbers():
    game = configure("ciao_ciao")
    event = {"action": "announce", "claim": 3, "advanced": None}
    with speaking(shipped_language("it")):
        names = seat_names(2, 0)
        told = [game.narrate(event | {"seat": seat}, names) for seat in (0, 1)]
        assert told == ["Hai annunciato 3.", "Volpe ha annunciato 3."]
        assert [ngettext(*MISS, n) for n in (1, 2, 1.5)] == [
            "Salti 1 turno.",
            "Salti 2 turni.",
            "Salti 1,5 turni.",
        ]
        assert listed([1, 2, 3]) == "1, 2 e 3"
    assert _("{who} lost a pawn.", who="You") == "You lost a pawn."


def texts_of_a_game(game, seed):
    rng, about = random.Random(seed), introduction(game)
    yield from (text for rule in about.rules for text in (rule.topic, rule.text))
    yield from (step.text for step in about.guide)
    session, names = Session.begin(game, rng), seat_names(game.num_players, 0)
    while True:
        play = session.play
        shown = display(play, 0, names, True, max(len(play.events) - 1, 0))
        yield from (shown[key] for key in ("prompt", "verdict", "ending"))
        yield from (*shown["sentences"], shown["holding"]["sentence"])
        yield from (scene.get("sidelined") for scene in shown["scenes"])
        yield from (choice.get(key) for choice in shown["legal"] for key in ("label", "hint"))
        yield game.text(shown["view"], names).replace(" x ", "")  # A podium space that was lost.
        if play.over:
            return
        session.move(rng.choice(play.legal_actions()), 0, rng)


@pytest.mark.parametrize(("name", "players", "settings"), TABLES)
def test_no_game_says_anything_in_english_or_leaves_a_placeholder(made_up, name, players, settings):
    game = configure(name, players, None, settings)
    with speaking(read_language("el", made_up)):
        texts = {text for seed in range(5) for text in texts_of_a_game(game, seed) if text}
    assert len(texts) > 50 and english_in(" ".join(texts)) == set()


@pytest.mark.parametrize(("name", "players", "settings"), TABLES)
def test_prompts_are_the_same_in_any_language(name, players, settings):
    game = configure(name, players, None, settings)
    play = Session.begin(game, random.Random(0)).play
    asked = play.observation(0), play.mask(0)
    with speaking(shipped_language("it")):
        within = Prompter(game).question(*asked)
    assert within == Prompter(game).question(*asked)


def test_a_whole_study_in_the_terminal_shows_no_english(terminal, tmp_path, made_up):
    asked = [
        {"id": "a", "when": "before", "kind": "number", "text": "?", "min": 1.5, "max": 2},
        {"id": "b", "when": "game", "kind": "scale", "text": "?", "required": False},
    ]
    study = write_study(
        tmp_path,
        language="el",
        translations=str(made_up),
        consent="§",
        practice_games=1,
        completion_code="123",
        bonus={"per_win": 0.25, "currency": "€"},
        questions=asked,
    )
    out = terminal(["1", "?", "υεσ", "9", "1,7", *["2", "αψψεπτ"] * 200], "study", "serve", study)
    assert out.rstrip().endswith("123") and "0,25" in out and "%" in out
    assert english_in(out.replace(" x ", "")) == {"Ciao"}


def test_open_play_in_the_terminal_follows_the_locale(terminal, monkeypatch):
    monkeypatch.setenv("LC_MESSAGES", "it_CH.UTF-8")
    out = terminal(["regole", *["tira"] * 1000], "play", "--game", "giro")
    assert out.count("Lo scopo") == 2 and "Hai giocato" in out and "Il tuo punteggio" in out


@pytest.mark.parametrize(
    ("wishes", "code"),
    [
        ("it-IT,it;q=0.9", "it"),
        ("de,it;q=0.8,en;q=0.5", "it"),
        ("en-US,it", "en"),
        ("*", "en"),
        ("", "en"),
    ],
)
def test_the_first_shipped_language_that_a_browser_asks_for_is_taken(wishes, code):
    assert preferred_language(wishes).code == code


def test_friends_at_one_table_each_read_their_own_language(database):
    with serving(database, opponents(**SHORT)) as link, browser(link) as ann, browser(link) as ugo:
        ugo.headers["Accept-Language"] = "it"
        for client, name in (ann, "Ann"), (ugo, "Ugo"):
            client.post("me", json={"nickname": name})
        bot = ann.get("offer").json()["opponents"][0]["id"]
        table = ann.post("tables", json={"opponent": bot, "seats": ["you", "friend"]}).json()
        ugo.post(f"tables/{table['token']}/sit", json={})
        turns = [(ann, ugo, 0, "You announced 1.", "Ann ha annunciato 1.")]
        turns += [(ugo, ann, 4, "Hai accettato un 1.", "Ugo accepted the 1.")]
        for step, (mover, other, action, own, theirs) in enumerate(turns):
            version = other.get("games/1").json()["version"]
            move = {"game": mover.get("games/1").json()["id"], "step": step, "action": action}
            assert mover.post("games/1/moves", json=move).json()["sentences"][-1].startswith(own)
            news = other.get("games/1", params={"after": version, "since": step}).json()
            assert news["sentences"][-1].startswith(theirs)
        assert ugo.get("games/9").json()["detail"] == "Non hai una partita numero 9."
        assert '<html lang="it">' in ugo.get(link).text and '<html lang="en">' in ann.get(link).text


@pytest.mark.parametrize(("code", "wish", "word"), [(None, "it", "Your"), ("IT", "en", "I tuoi")])
def test_a_study_speaks_its_own_language_whatever_the_browser(database, study, code, wish, word):
    with serving(database, study(language=code)) as link, browser(link) as client:
        offer = client.get("offer", headers={"Accept-Language": wish}).json()
    assert offer["study"]["company"].startswith(word)


def test_a_study_keeps_the_language_that_it_began_in(database, study):
    with hosting(database, study()) as host:
        host.join("key", "scripted", None, True)
        with host._store.writing():  # Earlier releases stored none.
            host._store.transactions.run(
                "UPDATE studies SET design = json_remove(design, '$.language')"
            )
    with (
        pytest.raises(InputError, match="its language changed since: it was 'en'"),
        hosting(database, study(language="it")),
    ):
        pass
    with hosting(database, study()) as host:
        assert host.language is ENGLISH


def entry(key, **changes):
    return lambda catalogue: vars(catalogue[key]).update(changes)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda catalogue: catalogue.delete("Rules"), '"Rules" is missing'),
        (entry("Rules", string=" "), '"Rules" is not translated'),
        (entry("Rules", flags={"fuzzy"}), '"Rules" is marked fuzzy'),
        (entry("Game {n}", string="x"), '"Game {n}" lacks the placeholder {n}'),
        (entry("Game {n}", string="{n} {n.__class__}"), "has no placeholder {n.__class__}"),
        (entry("Game {n}", string="{n:>999}"), '"Game {n}" lacks the placeholder {n}'),
        (entry(MISS, string=("x", "")), '"You miss {n} turn." needs a translation for each'),
        (lambda catalogue: setattr(catalogue, "_plural_expr", "n"), "Plural-Forms is wrong"),
        (lambda catalogue: setattr(catalogue, "_plural_expr", "open()"), "Plural-Forms is wrong"),
    ],
)
def test_a_catalogue_with_a_gap_is_refused_by_its_entry(study, tmp_path, change, fault):
    write_made_up(tmp_path / "own.po", change)
    with pytest.raises(InputError, match=f"translations: .*own.po: .*{re.escape(fault)}"):
        study(language="el", translations="own.po")


def test_a_form_too_many_and_a_file_that_is_no_catalogue_are_refused(study, tmp_path, made_up):
    text = made_up.read_text("utf-8")
    for wrong, fault in [
        (re.sub(r'(msgid_plural "{n} pawns"\n.*\n.*\n)', r'\1msgstr[2] "x"\n', text), "{n} pawn"),
        ("name = 'a study'\n", "name = 'a study'"),
    ]:
        (tmp_path / "own.po").write_text(wrong, "utf-8")
        with pytest.raises(InputError, match=f"own.po.*{re.escape(fault)}"):
            study(language="el", translations="own.po")


@pytest.mark.parametrize(
    ("code", "fault"), [("fr", "needs translations"), ("Italian", "such as it")]
)
def test_a_language_that_is_not_at_hand_is_refused(study, code, fault):
    with pytest.raises(InputError, match=f"language: .*{fault}"):
        study(language=code)


def test_a_translation_is_text_in_the_page(database, study, tmp_path):
    markup = '</script><b x="y">%(n)s'
    write_made_up(tmp_path / "own.po", entry("Rules", string=markup))
    with (
        serving(database, study(language="qq", translations="own.po")) as link,
        browser(link) as client,
    ):
        page = client.get(link).text
    [data] = re.findall(r'id="catalogue">(.*?)</script>', page)
    assert "<b x" not in page and json.loads(data)["messages"]["Rules"] == [markup]


def test_the_command_begins_a_catalogue_and_keeps_what_has_been_translated(ciaogiro, tmp_path):
    out = tmp_path / "own.po"
    assert ciaogiro("study", "translate", "ru", "--out", out)[0] == 0
    assert ids(read(out)) == ids(read(TEMPLATE)) and read(out)[MISS].string == ("", "", "")
    text = out.read_text("utf-8").replace('"Rules"\nmsgstr ""', '"Rules"\nmsgstr "Правила"')
    out.write_text(text.replace('msgid "Menu"\nmsgstr ""', ""), "utf-8")
    assert ciaogiro("study", "translate", "ru", "--out", out)[0] == 0
    assert ids(read(out)) == ids(read(TEMPLATE)) and read(out)["Rules"].string == "Правила"
    assert ciaogiro("study", "translate", "it", "--out", tmp_path / "it.po")[0] == 0
    assert read_language("it", tmp_path / "it.po").messages == shipped_language("it").messages
    study = write_study(tmp_path)
    before = study.read_bytes()
    assert ciaogiro("study", "translate", "ru", "--out", study)[0] and study.read_bytes() == before

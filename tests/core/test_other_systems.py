"""Encodings, paths and open files, as Windows and editors in other countries have them."""

import codecs
import io
import os
import sys
import warnings

import pytest

from ciaogiro import _files
from ciaogiro._settings import parse_overrides, read_settings
from ciaogiro.bots import load_bot
from ciaogiro.cli._common import prepare_streams, print_table, say, tell
from ciaogiro.envs import InputError

PROSE = "# Thank you for taking part. You will play ten games against the computer.\n" * 5


def text_in(tmp_path, data):
    (path := tmp_path / "study.toml").write_bytes(data)
    return read_settings(path)["text"]


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("text", ["«\xa0créé\xa0»", "€5", "Łódź", "Привет", "名前", "🎲 ★ →"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, mark, text):
    with warnings.catch_warnings(action="error"):
        for end in ("", "\n"):
            assert text_in(tmp_path, mark + f"text = '{text}'{end}".encode()) == text


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Çal\u0131şmaya kat\u0131lmay\u0131", "cp1254"),
        ("„Fuß“ à £5", "cp1252"),
        ("Łódź", "cp1250"),
        ("Привет", "cp1251"),
        ("名前", "shift_jis"),
    ],
)
def test_a_code_page_is_refused_with_the_line_and_the_cure(tmp_path, mark, end, text, encoding):
    data = f"{PROSE}text = '{text}'".replace("\n", end).encode(encoding)
    with pytest.raises(InputError, match=r"study.toml: line 6 .* save it as UTF-8"):
        text_in(tmp_path, mark + data)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_every_form_of_unicode_is_read(tmp_path, encoding):
    assert text_in(tmp_path, "text = 'Łódź 🎲'".encode(encoding)) == "Łódź 🎲"


@pytest.mark.parametrize("path", [r"runs\best", r"runs\new", r"a\two.safetensors", r"C:\Users\me"])
def test_a_backslash_in_double_quotes_is_named_as_the_cause(tmp_path, path):
    with pytest.raises(InputError, match="a backslash starts an escape"):
        load_bot(text_in(tmp_path, f'text = "{path}"'.encode()))
    with pytest.raises(InputError, match="a backslash starts an escape"):
        read_settings(parse_overrides([f'rules=["{path}"]'])["rules"][0])


@pytest.mark.skipif(os.name == "nt", reason="there it is a path")
def test_a_windows_path_is_explained():
    for read in load_bot, read_settings:
        with pytest.raises(InputError, match="Only Windows takes a backslash"):
            read(r"runs\best")


def test_a_strangers_home_is_explained():
    for read in load_bot, read_settings:
        with pytest.raises(InputError, match="home folder of a user"):
            read("~x.toml")


def test_what_the_output_cannot_encode_is_escaped_and_tables_stay_straight(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    prepare_streams()
    say("Łódź")
    tell("Łódź")
    print_table(["name", "games"], [["Łódź", 7], ["Lyon", 8]])
    said, told, *_, one, other = stream.buffer.getvalue().decode("cp1252").splitlines()
    assert said == told == one.split()[0] == r"\u0141ód\u017a"
    assert one.rindex("7") == other.rindex("8")


def test_a_command_prints_a_name_on_cp1252_output(ciaogiro, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stderr", stream)
    assert ciaogiro("eval", "Łódź").status == 2
    assert b"\\u0141\xf3d\\u017a" in stream.buffer.getvalue()


@pytest.mark.parametrize("refusals", [2, 100])
def test_on_windows_a_write_waits_for_a_reader_but_not_for_ever(tmp_path, monkeypatch, refusals):
    replace, tries = os.replace, iter(range(1000))

    def held_open(source, target):
        if next(tries) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    (path := tmp_path / "log").write_text("old")
    monkeypatch.setattr(os, "replace", held_open)
    monkeypatch.setattr(_files, "_ON_WINDOWS", True)
    monkeypatch.setattr(_files, "_PAUSES", (0, 0, 0))
    if refusals == 2:
        _files.write_whole(path, "new")
    else:
        with pytest.raises(PermissionError, match="another program has it open"):
            _files.write_whole(path, "new")
    assert path.read_text() == ("new" if refusals == 2 else "old")
    assert list(tmp_path.iterdir()) == [path]

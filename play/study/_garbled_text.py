"""Repairing a study whose file version 0.3.0 read as Windows-1252, though it was in another page.

The file, saved again as UTF-8, shows which code page that was. The repair is made only if that one
page turns all the stored texts into the file's, and only the first time that the study is served.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ciaogiro._errors import InputError

from ..store._store import Store
from ._design import Study

_CODE_PAGES = [
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 936, 949, 950, 437, 850, 852)),
    *(f"iso8859_{number}" for number in (2, 5, 7, 9, 15)),
    *("mac_roman", "mac_latin2", "mac_turkish", "mac_iceland", "mac_cyrillic", "mac_greek"),
    *("cp857", "cp866", "koi8_r", "koi8_u", "euc_jp"),
]
_TEXTS = "questions", "bonus", "settings"


def _read_in(code_page: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _read_in(code_page, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_read_in(code_page, inner) for inner in value]
    return value.encode("cp1252").decode(code_page) if isinstance(value, str) else value


def _readings(value: Any) -> Iterator[tuple[str, Any]]:
    for code_page in _CODE_PAGES:
        with suppress(UnicodeError):
            yield code_page, _read_in(code_page, value)


def stored_name(store: Store, name: str) -> str:
    """The name under which a study is stored, which is garbled until it has been served again."""
    if name in store.studies():
        return name
    return next(
        (old for old in store.may_be_garbled() if name in dict(_readings(old)).values()), name
    )


def repair_garbled_text(store: Store, study: Study) -> None:
    """Give the stored study the file's texts, if a wrong code page is all that parts them."""
    name, design = study.settings.name, study.design()
    with store.writing():
        old = stored_name(store, name)
        if old not in store.may_be_garbled() or not store.count_participants(old):
            return
        stored, consent = store.design(old), study.settings.consent
        found = [old, *(stored.get(key) for key in _TEXTS)]
        wanted = [name, *(design[key] for key in _TEXTS)]
        if found == wanted:
            return
        # A consent text that was stored as the file has it shows how the file was really read.
        witness = consent if consent in store.consents(old) else ""
        for code_page, texts in _readings([*found, witness]):
            if texts == [*wanted, witness]:
                return store.reword(old, partial(_read_in, code_page), _TEXTS)
        if old != name and witness.isascii():
            raise InputError(
                f"people have joined the study {name!r} in {store.path}, where its name was "
                f"misread as {old!r}, and its questions, bonus or settings changed since. "
                "Undo the change, or give the study a new name."
            )

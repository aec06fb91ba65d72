"""Gettext catalogues: the shipped ones and a study's own, each refused if it has a gap."""

import gettext
import io
import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from babel import Locale, get_locale_identifier, localedata, parse_locale
from babel.lists import format_list
from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, read_po, write_po
from babel.numbers import get_decimal_symbol

from ciaogiro._errors import InputError
from ciaogiro._files import write_whole
from ciaogiro._language import ENGLISH, PLACEHOLDER, Language
from ciaogiro._settings import read_text

FOLDER = Path(__file__).with_name("locale")
TEMPLATE = FOLDER / "ciaogiro.pot"
_SHIPPED = ["en", *(path.stem for path in FOLDER.glob("*.po"))]


def language_code(typed: str) -> str:
    """In the spelling of HTML."""
    if not re.fullmatch(r"(?i)[a-z]{2,3}([-_]([a-z]{2}|[a-z]{4}))?", code := typed.strip()):
        raise InputError(f"a language is a code such as it or pt-BR, not {typed!r:.40}")
    return get_locale_identifier(parse_locale(code.replace("-", "_")), "-")


def _base(code: str) -> str:
    return code.strip().lower().replace("_", "-").partition("-")[0]


def _read(path: Path, code: str | None = None) -> Catalog:
    lines = read_text(path).split("\n")
    try:
        return read_po(lines, code and _base(code), abort_invalid=True)
    except PoFileError as error:
        fault, line = str(error).rpartition(" on ")[0], lines[error.lineno].strip()
        raise InputError(f"{path}, line {error.lineno + 1}: {fault}: {line:.100}") from None
    except (ValueError, LookupError) as error:
        raise InputError(f"{path} is not a .po file that can be read: {error}") from None


def _forms(text: str | Iterable[str] | None) -> list[str]:
    return [text] if isinstance(text, str) else list(text or ())


def _gap(wanted: Message, found: Message | None, plurals: int) -> str | None:
    if found is None:
        return "is missing"
    forms, number = _forms(found.string), plurals if wanted.pluralizable else 1
    if not any(map(str.strip, forms)):
        return "is not translated"
    if len(forms) != number or not all(map(str.strip, forms)):
        return f"needs a translation for each of its forms, which number {number}"
    if found.fuzzy:
        return "is marked fuzzy"
    names = set(PLACEHOLDER.findall(" ".join(_forms(wanted.id))))
    optional = {"n"} if wanted.pluralizable else set()  # A form may spell its number out.
    for form in forms:
        if wrong := sorted((names ^ set(PLACEHOLDER.findall(form))) - (optional & names)):
            return f"{'lacks the' if wrong[0] in names else 'has no'} placeholder {{{wrong[0]}}}"
    return None


def read_language(code: str, path: Path) -> Language:
    catalogue, messages, gaps = _read(path, code), {}, []
    try:
        plural = gettext.c2py(catalogue.plural_expr)
        if not set(map(plural, range(1000))) <= set(range(catalogue.num_plurals)):
            raise ValueError("it gives more forms than nplurals")
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{path}: the header Plural-Forms is wrong: {error}") from None
    for wanted in (message for message in _read(TEMPLATE) if message.id):
        key, found = _forms(wanted.id)[0], catalogue.get(wanted.id)
        if gap := _gap(wanted, found, catalogue.num_plurals):
            gaps.append(f'the entry "{key}" {gap}')
        messages[key] = _forms(found and found.string)
    if gaps:
        more = f" Entries with a gap: {len(gaps)}." if gaps[1:] else ""
        raise InputError(f"{path}: {gaps[0]}.{more}")
    known = (one for one in (code.replace("-", "_"), _base(code)) if localedata.exists(one))
    locale = Locale.parse(next(known, "root"))
    join = partial(format_list, locale=locale)
    return Language(code, messages, plural, join, get_decimal_symbol(locale))


@cache
def shipped_language(code: str) -> Language:
    if _base(code) not in _SHIPPED:
        raise InputError(
            f"{code!r} needs translations, a .po file that `ciaogiro study translate` begins. "
            f"The shipped languages are: {', '.join(_SHIPPED)}."
        )
    return ENGLISH if _base(code) == "en" else read_language(code, FOLDER / f"{_base(code)}.po")


def preferred_language(wishes: str) -> Language:
    """The first shipped one in an Accept-Language header or a locale's name, or else English."""
    codes = (_base(wish.partition(";")[0]) for wish in wishes.split(","))
    return shipped_language(next((code for code in codes if code in _SHIPPED), "en"))


def write_catalogue(code: str, path: Path) -> None:
    """Give a .po file all of today's entries. It keeps what has been translated."""
    source = next(filter(Path.exists, [path, FOLDER / f"{_base(code)}.po", TEMPLATE]))
    catalogue, content = _read(source, code), io.BytesIO()
    catalogue.update(_read(TEMPLATE), no_fuzzy_matching=True)
    catalogue.charset = "utf-8"
    write_po(content, catalogue, width=100)
    write_whole(path, content.getvalue())

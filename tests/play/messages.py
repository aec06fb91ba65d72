"""The messages of the source. `python -m tests.play.messages` brings the catalogues up to date."""

import ast
import io
import re
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from ciaogiro._language import PLACEHOLDER
from ciaogiro.play.common._catalogues import FOLDER, TEMPLATE, write_catalogue

ROOT = Path(__file__).parents[2]
KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}
HEADER = """\
# All that a player of ciaogiro reads. The manual's page "Languages" says how to translate it.
# Keep each {placeholder}. {who} is another player: its twin with "You" is the reader.
#"""


def _python(file, keywords, comment_tags, options):
    """Babel's own reader misses a message among the arguments of another."""
    for node in ast.walk(ast.parse(file.read())):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in keywords:
            texts = tuple(getattr(a, "value", None) for a in node.args[:2])
            if isinstance(texts[0], str):
                yield node.lineno, node.func.id, texts, []


_READERS = {".py": _python, ".js": "javascript", ".html": "jinja2.ext:babel_extract"}


def extract():
    template = Catalog(project="ciaogiro", header_comment=HEADER, charset="utf-8", fuzzy=False)
    template.version = template.msgid_bugs_address = template.language_team = ""
    for folder in "play", "envs", "evaluation", "strategy":
        for path in sorted(p for p in (ROOT / folder).rglob("*") if p.suffix in _READERS):
            options = {"parse_template_string": True}
            found = extract_from_file(_READERS[path.suffix], path, KEYWORDS, options=options)
            where = [(path.relative_to(ROOT).as_posix(), None)]
            for _, message, *_ in sorted(found, key=lambda one: one[0]):
                template.add(message, locations=where)
                if "{who}" in str(message):
                    template.add(_for_the_reader(message), locations=where)
    return template


def _for_the_reader(message):
    if isinstance(message, tuple):
        return tuple(map(_for_the_reader, message))
    assert message.startswith("{who} "), message
    return message.replace("{who}", "You")


def made_up(text):
    """A language with no Latin letter in it, so that any English shows."""
    greek = str.maketrans(
        dict(zip("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωςχυζ", strict=True))
    )
    pieces = PLACEHOLDER.split(text)
    return "".join(
        f"{{{p}}}" if n % 2 else p.lower().translate(greek) for n, p in enumerate(pieces)
    )


def english_in(text):
    return set(re.findall("[A-Za-z]+", text))


def write_made_up(path, change=lambda catalogue: None):
    catalogue, content = Catalog("el", charset="utf-8", fuzzy=False), io.BytesIO()
    for message in read_po(io.BytesIO(TEMPLATE.read_bytes())):
        if message.id:
            forms = tuple(map(made_up, message.id)) if message.pluralizable else made_up(message.id)
            catalogue.add(message.id, forms)
    change(catalogue)
    write_po(content, catalogue)
    path.write_bytes(content.getvalue())
    return path


if __name__ == "__main__":
    with TEMPLATE.open("wb") as file:
        write_po(file, extract(), width=100)
    for catalogue in FOLDER.glob("*.po"):
        write_catalogue(catalogue.stem, catalogue)

"""Finding the file that a user names, and writing one whole or not at all."""

import os
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ._errors import InputError

StrPath = str | os.PathLike[str]

_ON_WINDOWS = os.name == "nt"
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 2)  # Seconds between tries to replace a file that is in use.
_ESCAPES = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r"}
BACKSLASH_ADVICE = (
    "In double quotes a backslash starts an escape. Write a path with / or in single quotes."
)


def expanded(path: StrPath) -> Path:
    """`path` with a leading `~` or `~user` replaced by that home folder."""
    given = Path(path)
    user = given.parts[0][1:] if str(given).startswith("~") else ""
    with suppress(RuntimeError):
        # On Windows, Python makes up a home folder for any name.
        if not user or Path(f"~{user}").expanduser().is_dir():
            return given.expanduser()
    raise InputError(
        f"{path}: ~{user} means the home folder of a user {user!r}, and none was found. For a "
        f"file in your own, write ~/{user}. For a name that starts with ~, give the full path."
    )


def file_to_read(path: StrPath) -> Path:
    """`expanded(path)`. If nothing is there and a backslash is the likely cause, that is said."""
    found, text = expanded(path), os.fspath(path)
    if os.path.lexists(found):
        return found
    typed = re.sub("[\b\t\n\f\r]", lambda control: "\\" + _ESCAPES[control[0]], text)
    if typed != text:
        raise InputError(f"{typed}: this name holds a control character. {BACKSLASH_ADVICE}")
    if "\\" in text and not _ON_WINDOWS:
        raise InputError(f"{text}: no such file. Only Windows takes a backslash in a path: use /.")
    return found


def replace_file(source: StrPath, target: StrPath) -> None:
    """`os.replace`, with a short wait on Windows, which refuses while a reader has the target."""
    for pause in _PAUSES if _ON_WINDOWS else ():
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    try:
        os.replace(source, target)
    except PermissionError as error:
        hint = ". If another program has it open, close it there" if _ON_WINDOWS else ""
        raise PermissionError(error.errno, f"{error.strerror}{hint}", str(target)) from error


def write_whole(path: StrPath, content: bytes | str | Iterable[str], private: bool = False) -> None:
    """Replace `path` with `content`. After any failure the old file is still there.

    Text that is too long to hold in memory can be given in pieces. A `private` file can be read
    by its owner alone.
    """
    target = Path(path)
    pieces = [content] if isinstance(content, bytes | str) else content
    partial = target.parent / f".{target.name}.{secrets.token_hex(4)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.touch(0o600 if private else 0o666, exist_ok=False)
            with open(partial, "wb") as file:
                for piece in pieces:
                    file.write(piece.encode() if isinstance(piece, str) else piece)
                file.flush()
                os.fsync(file.fileno())
            replace_file(partial, target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error

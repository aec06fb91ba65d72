"""Opening a file only if it is a database of ours, in the way that suits where it lies."""

import re
import sqlite3
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath, expanded

from ._ids import folded_id

LOCK_SECONDS = 3.0

_NETWORK_SYSTEMS = re.compile(
    r"nfs\d?|cifs|smb\w*|afs|afpfs|webdav|9p|ceph|lustre|gpfs|beegfs|vboxsf"
    r"|fuse\.(sshfs|glusterfs|rclone|s3fs|gcsfuse)"
)
_WINDOWS_REMOTE_DRIVE = 4


class DatabaseError(InputError):
    """The file cannot be used as it is now. Whatever was being written has been undone."""


@contextmanager
def explained(path: StrPath) -> Generator[None]:
    """Turn SQLite's errors into ones that name the file, the cause and the remedy."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = {
            sqlite3.SQLITE_BUSY: "is locked by another program. Close that, and try again.",
            sqlite3.SQLITE_NOTADB: "is not a ciaogiro database. Name another file with --db.",
            sqlite3.SQLITE_CORRUPT: "is cut short or damaged. Go back to a copy of it.",
            sqlite3.SQLITE_READONLY: "cannot be written. Check its permissions and its folder's.",
            sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check its path and its permissions.",
            sqlite3.SQLITE_FULL: "cannot grow, because the disk is full.",
        }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, f"cannot be used: {error}")
        raise DatabaseError(f"{path}: {cause}") from None


def located(path: StrPath, create: bool) -> Path:
    """The file that `--db` names."""
    file = expanded(path)
    if create:
        file.parent.mkdir(parents=True, exist_ok=True)
    elif not file.exists():
        raise DatabaseError(f"{path}: there is no such database. `ciaogiro play` makes one.")
    if file.is_dir():
        raise DatabaseError(f"{path}: is a folder. Name a file with --db.")
    return file.resolve()


def uri_of(file: PurePath) -> str:
    """Unlike `as_uri`, this leaves a UNC path's server in the path: SQLite takes no authority."""
    path = file.as_posix()
    if not path.startswith("/"):
        path = f"/{path}"
    return f"file://{quote(path, '/:', errors='surrogateescape')}"


def connect(file: Path | None, mode: str) -> sqlite3.Connection:
    """A connection that begins no transaction by itself. With no file, to a temporary database."""
    connection = sqlite3.connect(
        f"{uri_of(file)}?mode={mode}" if file else "",
        timeout=LOCK_SECONDS,
        uri=True,
        isolation_level=None,
        check_same_thread=False,
    )
    connection.row_factory = sqlite3.Row
    connection.create_function("folded_id", 1, folded_id, deterministic=True)
    if mode != "ro":
        connection.execute("PRAGMA secure_delete = ON")
    return connection


def make_private(file: Path) -> None:
    """Take every permission from all but the owner. SQLite's side files copy the database's."""
    with suppress(OSError):  # It is not there, or is somebody else's, or its disk has no modes.
        file.chmod(file.stat().st_mode & 0o700)


def prepare_for_play(connection: sqlite3.Connection, file: Path) -> None:
    """Make each commit wait for the disk, so that it outlives a power cut."""
    # With a write-ahead log, a report that is being read holds up no move. But the log needs
    # memory that all programs on the file share, which those on other machines cannot.
    journal = "DELETE" if is_on_a_network(file) else "WAL"
    connection.executescript(
        f"PRAGMA journal_mode = {journal}; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;"
        "PRAGMA foreign_keys = ON"
    )


def is_on_a_network(file: Path) -> bool:
    if sys.platform == "win32":
        import ctypes

        kind = ctypes.windll.kernel32.GetDriveTypeW(file.anchor)
        return file.drive.startswith("\\\\") or kind == _WINDOWS_REMOTE_DRIVE
    systems = _mounts()
    system = next((systems[str(up)] for up in file.parents if str(up) in systems), "")
    return bool(_NETWORK_SYSTEMS.fullmatch(system))


def _mounts() -> dict[str, str]:
    """The kind of file system at each mount point, as far as it can be told."""
    try:
        if sys.platform == "linux":
            lines = Path("/proc/self/mounts").read_text(errors="replace").splitlines()
            return {row[1].replace(r"\040", " "): row[2] for row in map(str.split, lines)}
        listing = subprocess.run(["/sbin/mount"], capture_output=True, text=True).stdout
        return dict(re.findall(r" on (.+) \((\w+)", listing))
    except OSError:
        return {}

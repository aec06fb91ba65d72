"""A run's folder: what it holds, who may write to it, and how it is saved and read back."""

import errno
import json
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from filelock import FileLock, Timeout
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from ciaogiro._errors import InputError
from ciaogiro._files import write_whole
from ciaogiro._settings import FORMAT as SETTINGS_FORMAT

from ..bots.networks._safetensors import pack, unpack
from ..evaluation._figures import to_png
from ._curves import Log, draw_curves
from ._trainer import Arrays, Conduct

FORMAT = 4  # Format 1 had no checksum. A Record's last two fields came in 4, and two more in 3.
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@dataclass
class Record:
    """All that a run knows besides its trainer's arrays."""

    config: dict[str, Any]
    overrides: dict[str, Any]
    steps: NonNegativeInt = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    best_exploitability: float | None = None
    log: list[dict[str, int | float]] = field(default_factory=list)
    measuring_seconds: list[float] = field(default_factory=list)  # Of CPU, for each measurement.
    is_finished: bool = False
    conduct: Conduct = field(default_factory=Conduct)
    machine: dict[str, Any] = field(default_factory=dict)  # Its `processor` and `versions`.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.bot = path / "bot.safetensors"
        self.state = path / "state.safetensors"
        self.inputs = path / "inputs.json"  # Of a run of the benchmark.
        self.tensorboard = path / "tensorboard"
        self._log = path / "log.jsonl"
        self._curve = path / "curve.png"

    def config(self, written: Mapping[str, Any] | None) -> Path:
        """Where the run's config goes: never over a file that differs from the one `written`."""
        usual = self.path / "config.toml"
        if not usual.exists() or (written and usual.read_bytes() == _as_toml(written).encode()):
            return usual
        return self.path / "config.resolved.toml"

    def saved_bot(self) -> Path | None:
        return self.bot if self.bot.exists() else None

    def snapshot(self, steps: int) -> Path:
        return self.path / "snapshots" / f"{steps:012d}.safetensors"

    def files(self) -> list[Path]:
        """What a run has left here besides its config. Other files are never touched."""
        single = [self.bot, self._log, self._curve, self.inputs, self.state]
        snapshots = self.path.glob(f"snapshots/{'[0-9]' * 12}.safetensors")
        events = self.tensorboard.glob("events.out.tfevents.*")
        return [path for path in (*snapshots, *events, *single) if path.exists()]

    def clear(self, with_config: bool = False) -> None:
        """The state goes first, so that what a kill leaves is not taken for a whole run."""
        with suppress(InputError):
            if with_config and (saved := self.load()):
                self.config(saved[0].config).unlink(missing_ok=True)
        for path in reversed(self.files()):
            path.unlink()

    @contextmanager
    def locked(self) -> Generator[None]:
        """Hold the folder. The system frees it when the process dies, however that happens."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file: give a folder as --out")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"another run is writing to {self.path}: wait for it, or give another --out"
            ) from None
        except (OSError, NotImplementedError) as error:
            if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                raise
            raise InputError(
                f"{self.path} is on a disk that has no file locks, so a second run could write "
                "over this one. Give a folder on a local disk as --out and copy it afterwards, or "
                "have the network disk mounted with locks."
            ) from None
        try:
            for left_by_a_kill in self.path.glob(f".*.{'[0-9a-f]' * 8}.partial"):
                left_by_a_kill.unlink()
            yield
        finally:
            lock.release()

    def write_config(self, config: Mapping[str, Any], earlier: Mapping[str, Any] | None) -> None:
        """`earlier` is the config that a run wrote here before, if any."""
        write_whole(self.config(earlier), _as_toml(config))

    def save(self, record: Record, arrays: Arrays) -> None:
        """The state is one file, so a kill leaves the whole of this save or of the last."""
        write_whole(self.state, pack(arrays, {"format": FORMAT, "run": asdict(record)}))
        write_whole(self._log, "".join(f"{json.dumps(row)}\n" for row in record.log))

    def load(self) -> tuple[Record, Arrays] | None:
        if not self.state.exists():
            return None
        try:
            arrays, description = unpack(self.state.read_bytes(), "run state", FORMAT)
            if description["format"] > 1 and "sha256" not in description:
                raise InputError("is damaged: its checksum is missing")
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise InputError("is damaged: it holds NaN or infinity")
            record = TypeAdapter(Record).validate_python(asdict(Record(**description["run"])))
            if not all({"steps", "seconds"} <= row.keys() for row in record.log):
                raise InputError("is damaged: a row of its log has no steps or no seconds")
        except InputError as error:
            raise InputError(f"{self.state}: {error}") from None
        except (KeyError, TypeError, ValidationError):
            raise InputError(f"{self.state}: is damaged, or is not the state of a run") from None
        return record, arrays

    def record(self) -> Record:
        if (saved := self.load()) is None:
            raise InputError(f"{self.path} has no saved state: give --overwrite or another --out")
        return saved[0]

    def draw_curve(self, log: Log) -> None:
        if figure := draw_curves({"": [log]}):
            write_whole(self._curve, to_png(figure))


def _as_toml(config: Mapping[str, Any]) -> str:
    return tomli_w.dumps({"format": SETTINGS_FORMAT, **config})

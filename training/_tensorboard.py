"""TensorBoard's event file, written with no thread, so that a full disk is an ordinary error."""

import io
import os
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

_Event: Any = event_pb2.Event  # pyright: ignore[reportAttributeAccessIssue]


class Events:
    """A new file in `folder`. TensorBoard drops what earlier files hold from `first_step` on."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        now = time.time_ns()
        self._path = folder / f"events.out.tfevents.{now // 10**9}.{now % 10**9:09d}.{os.getpid()}"
        self._append(file_version="brain.Event:2")
        self._append(step=first_step, session_log={"status": "START"})

    def add(self, steps: int, numbers: dict[str, float]) -> None:
        values = [{"tag": name, "simple_value": number} for name, number in numbers.items()]
        self._append(step=steps, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(_Event(wall_time=time.time(), **fields).SerializeToString())
        try:
            with open(self._path, "ab") as file:
                file.write(record.getvalue())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error

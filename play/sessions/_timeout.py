"""Running a user's code without depending on it to return."""

import ctypes
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import TypeVar

_T = TypeVar("_T")
_TURN_SECONDS = 0.5
_turns: dict[str, threading.Lock] = {}


class Hung(Exception):
    """The code did not return in time."""


def in_thread(call: Callable[[], _T]) -> tuple[Future[_T], threading.Thread]:
    """Start `call` in a thread that the process will not wait for when it ends.

    The pools of the standard library and of AnyIO are joined at exit, so a thread of theirs that
    waits for a hung bot or a long review would keep Ctrl+C from stopping the server.
    """
    result = Future[_T]()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)
        except SystemExit:
            result.set_exception(RuntimeError("it tried to end the program"))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return result, thread


def within(seconds: float, call: Callable[[], _T], in_turn: Collection[str] = ()) -> _T:
    """The result of `call`, unless it takes longer than this.

    Users' bots need not be safe for threads, so each of those named in `in_turn` has one call at
    a time. One that takes over half a second no longer holds up the next.
    """
    first = min(_TURN_SECONDS, seconds)
    with ExitStack() as turn:
        for bot in sorted(in_turn):
            turn.enter_context(_turns.setdefault(bot, threading.Lock()))
        result, thread = in_thread(call)
        wait([result], first)
    if wait([result], seconds - first).not_done:
        # This ends an endless loop, which would otherwise take a core from everyone for good.
        stop = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(*stop)
        raise Hung(f"it gave no answer in {seconds:g} seconds")
    return result.result()

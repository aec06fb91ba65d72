"""Taking a port, and running the web application on it."""

import asyncio
import errno
import gc
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any

import uvicorn

from ciaogiro._errors import InputError, whole_number

from ..hosts._base import Host
from ._limits import MAX_HEAD_BYTES
from ._routes import make_app

_SPARE_FILES = 24  # For the database, and for what a bot or a review loads.


class _Listener(socket.socket):
    """While the process is short of open files, newcomers wait in the system's queue.

    A browser opens six connections and keeps them, so without this a few dozen would take the 256
    files that macOS allows, and then even the database could not be opened.
    """

    most_files = math.inf
    make_room: Callable[[], None] = staticmethod(lambda: None)

    def accept(self) -> tuple[socket.socket, Any]:
        if self.most_files < math.inf:
            os.close(lowest_free := os.dup(self.fileno()))
            if lowest_free >= self.most_files - _SPARE_FILES:
                self.make_room()
                time.sleep(0.001)  # The event loop asks again at once.
                raise BlockingIOError
        return super().accept()


def _raise_the_limit_on_files() -> float:
    """Gives the limit that then holds."""
    if sys.platform == "win32":
        return math.inf
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS calls its hard limit infinite, and refuses more than 10,240.
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft := wanted, hard))
    return math.inf if soft == resource.RLIM_INFINITY else soft


def listen(address: str, port: int) -> socket.socket:
    """Take the port first, so that a refusal comes before any file is made."""
    whole_number("--port", port, 0, 65_535)
    try:
        places = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"--host {address!r} is not a name or an address that is known") from None
    family, *_, place = min(places, key=lambda found: found[0] != socket.AF_INET)
    try:
        listener = _Listener(fileno=socket.create_server(place, family=family).detach())
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is in use. Stop what is using it, or choose another with --port."
            ) from None
        raise InputError(f"cannot listen on {address}, port {port}: {error.strerror}") from None
    # Connections inherit this. asyncio sets it only on a socket that names its protocol.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.most_files = _raise_the_limit_on_files()
    return listener


def link_to(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    if address in ("0.0.0.0", "::"):
        address = socket.gethostname()
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


def server_for(host: Host) -> uvicorn.Server:
    """A server to `run` on a listener. It logs no request: links hold recruiting ids."""
    app = make_app(host)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            gc.freeze()  # Going over Numba's objects would stop all play for a tenth of a second.
            for listener in sockets or ():
                if isinstance(listener, _Listener):
                    listener.make_room = self.close_idle_connections
            await super().startup(sockets)

        def close_idle_connections(self) -> None:
            """A browser opens another when it needs one."""
            for connection in list(self.server_state.connections):
                if (last := getattr(connection, "cycle", None)) and last.response_complete:
                    connection.shutdown()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.dispatcher.close()
            await super().shutdown(sockets)
            gc.unfreeze()

    config = uvicorn.Config(
        app,
        log_config=None,  # Its own would close every logging handler of the process.
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="on",
        loop="asyncio",  # uvloop would not call the listener's `accept`.
        http="h11",  # The other parser has no limit on the size of headers.
        ws="none",
        h11_max_incomplete_event_size=2 * MAX_HEAD_BYTES,
        timeout_graceful_shutdown=2,
    )
    return Server(config)


def serve(host: Host, listener: socket.socket) -> None:
    """Serve until Ctrl+C."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook's. A thread cannot run two.
        with running(host, listener):
            while True:
                time.sleep(60)
    server_for(host).run([listener])


@contextmanager
def running(host: Host, listener: socket.socket | None = None) -> Generator[str]:
    """Serve from a thread, by default on a free port of loopback. Gives the link."""
    server = server_for(host)
    with listener or listen("127.0.0.1", 0) as taken:
        thread = threading.Thread(target=server.run, args=([taken],))
        thread.start()
        try:
            yield link_to(taken)
        finally:
            server.should_exit = True
            thread.join()

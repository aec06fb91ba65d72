"""Taking a port, and running the web application on it."""

import errno
import gc
import socket
import threading
from collections.abc import Generator
from contextlib import contextmanager

import uvicorn

from ciaogiro._errors import InputError, whole_number

from ..sessions._host import Host
from ._limits import MAX_HEAD_BYTES
from ._routes import make_app


def listen(address: str, port: int) -> socket.socket:
    """Take the port first, so that a refusal comes before any file is made."""
    whole_number("--port", port, 0, 65_535)
    try:
        places = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"--host {address!r} is not a name or an address that is known") from None
    family, *_, place = min(places, key=lambda found: found[0] != socket.AF_INET)
    try:
        listener = socket.create_server(place, family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is in use. Stop what is using it, or choose another with --port."
            ) from None
        raise InputError(f"cannot listen on {address}, port {port}: {error.strerror}") from None
    # Connections inherit this. asyncio sets it only on a socket that names its protocol.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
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
            await super().startup(sockets)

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
        http="h11",  # The other parser has no limit on the size of headers.
        ws="none",
        h11_max_incomplete_event_size=2 * MAX_HEAD_BYTES,
        timeout_graceful_shutdown=2,
    )
    return Server(config)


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

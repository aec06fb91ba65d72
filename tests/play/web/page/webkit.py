"""Safari's engine as Debian installs it (`webkit2gtk-driver`), driven over WebDriver."""

import base64
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


class Tab:
    """The few methods of a Playwright page that the layout tests use."""

    def __init__(self, client):
        self._client, self._session = client, ""
        wanted = {"alwaysMatch": {"timeouts": {"script": 240_000}}}
        self._session = "/" + self._send("", capabilities=wanted)["sessionId"]

    def _send(self, path, method="POST", **body):
        answer = self._client.request(method, f"session{self._session}{path}", json=body or None)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def goto(self, link):
        self._send("/url", url=link)

    def set_viewport_size(self, size):
        """The window is larger than the page by its toolbar."""
        window = self._send("/window/rect", "GET")
        inner = self.evaluate("() => ({ width: innerWidth, height: innerHeight })")
        self._send("/window/rect", **{way: size[way] + window[way] - inner[way] for way in size})

    def evaluate(self, function):
        return self._send("/execute/sync", script=f"return ({function})();", args=[])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self._send("/screenshot", "GET")))


@contextmanager
def webkit(driver):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["xvfb-run", "--auto-servernum", "-s", "-screen 0 1600x1000x24", driver]
    with (
        subprocess.Popen([*command, f"--port={port}"], process_group=0) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=240, trust_env=False) as client,
    ):
        try:
            for _ in range(600):
                with suppress(httpx.ConnectError):
                    client.get("status")
                    break
                time.sleep(0.2)
            yield Tab(client)
        finally:
            os.killpg(process.pid, signal.SIGTERM)

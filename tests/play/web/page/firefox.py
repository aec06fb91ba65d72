"""A Firefox as a system installs it, driven over WebDriver BiDi. Playwright needs its own build."""

import base64
import itertools
import json
import os
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

PREFERENCES = {
    "ui.prefersReducedMotion": 1,
    # It talks to the test's server, by address, and to nothing else.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Tab:
    """The few methods of a Playwright page that the layout tests use."""

    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(timeout=240))).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, link):
        self._send("browsingContext.navigate", context=self._tab, url=link, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._tab, viewport=size)

    def evaluate(self, function):
        code = f"Promise.resolve(({function})()).then((value) => JSON.stringify(value ?? null))"
        target = {"context": self._tab}
        answer = self._send("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def screenshot(self, path):
        answer = self._send("browsingContext.captureScreenshot", context=self._tab)
        path.write_bytes(base64.b64decode(answer["data"]))


@contextmanager
def firefox(program, profile):
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    options = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # Or it ignores that server.
    announced, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + 120
    with subprocess.Popen([program, *options], env=environment) as process:
        try:
            while not (announced.exists() and announced.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.1)
            address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(announced.read_text()))
            with connect(address, max_size=None, proxy=None, open_timeout=120) as socket:
                yield Tab(socket)
        finally:
            process.terminate()

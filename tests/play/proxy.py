"""The Caddyfile that ships, in the real Caddy, on loopback and with a certificate of its own."""

import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

CADDY = shutil.which("caddy")
ONLINE = Path(__file__).parents[2] / "configs" / "online"
USER, PASSWORD = "guest", "secret"
# What `caddy hash-password` gives, but at bcrypt's lowest cost.
_HASH = "$2b$04$AKawzf03tQ.LXFIXH3USke1yX6wcGsvPGtTTDBMIIWhrKb25Azfny"
# With these, Caddy asks nobody for a certificate, installs none, and opens no other port.
_OFFLINE = "admin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n"


def connect(link):
    """A socket to the proxy, which takes its certificate on trust."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context.wrap_socket(socket.create_connection(("127.0.0.1", urlsplit(link).port), 10))


@contextmanager
def proxied(upstream, folder):
    """Gives a link that ends in `/study`. All that Caddy logs is in `caddy.log` in the folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        site = f"https://127.0.0.1:{free.getsockname()[1]}"
    recipe = (ONLINE / "Caddyfile").read_text("utf-8")
    for old, new in {
        "\n{\n": f"\n{{\n{_OFFLINE}",
        "\nexample.org {": f"\n{site} {{\ntls internal",
        "127.0.0.1:8000": urlsplit(upstream).netloc,
        "OUTPUT_OF_CADDY_HASH-PASSWORD": _HASH,
    }.items():
        assert recipe.count(old) == 1
        recipe = recipe.replace(old, new)
    (folder / "Caddyfile").write_text(recipe, "utf-8")
    command, log = [CADDY, "run", "--config", "Caddyfile"], folder / "caddy.log"
    with (
        log.open("w") as out,
        subprocess.Popen(
            command, cwd=folder, env={"HOME": folder}, stdout=out, stderr=out
        ) as caddy,
    ):
        try:
            deadline = time.monotonic() + 60
            while True:
                assert caddy.poll() is None and time.monotonic() < deadline, log.read_text()
                with suppress(OSError), connect(site):
                    break
                time.sleep(0.05)
            yield f"{site}/study"
        finally:
            caddy.kill()

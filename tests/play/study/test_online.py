"""The two files that put a study online, and looking after a server that runs."""

import configparser
import io
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from ciaogiro.play.web import _study_routes
from ciaogiro.play.web._server import running
from tests.play.proxy import CADDY, ONLINE, PASSWORD, USER, connect, proxied
from tests.play.reporting import change
from tests.play.serving import browser, hosting, serving, write_study
from tests.play.study.test_recruiting import arrive

needs_caddy = pytest.mark.skipif(not CADDY, reason="Caddy is not installed")


def assert_nobody_is_in_the_log(folder):
    log = (folder / "caddy.log").read_text()
    assert "certificate obtained" in log  # What the researcher needs is still there.
    assert not re.search(r"script-1|remote_|client_ip|X-Ciaogiro", log)


@needs_caddy
def test_caddy_serves_a_study_under_a_path_and_a_password(database, study, tmp_path):
    with serving(database, study(games=1)) as link, proxied(link, tmp_path) as public:
        with browser(f"{public}/") as stranger:
            assert stranger.get(f"{public}/?id=script-1").status_code == 401
            assert stranger.get("offer", auth=(USER, "wrong")).status_code == 401
            assert stranger.get(public.replace("/study", "/api/v2/offer")).status_code == 404
        with browser(f"{public}/", auth=(USER, PASSWORD), follow_redirects=True) as client:
            page = client.get(f"{public}?id=script-1&x=a%26b")
            assert page.url == f"{public}/?id=script-1&x=a%26b"
            for file in re.findall(r'(?:src|href)="(page/.*?)"', page.text):
                client.get(page.url.join(file)).raise_for_status()
            assert len(arrive(client, str(page.url))["code"]) == 8
    assert_nobody_is_in_the_log(tmp_path)


@needs_caddy
def test_caddy_logs_no_id_or_address_while_the_server_is_down(tmp_path):
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        with (
            proxied(f"http://127.0.0.1:{down.getsockname()[1]}/", tmp_path) as public,
            browser(f"{public}/") as client,
        ):
            for password, status in (PASSWORD, 502), ("wrong", 401):
                assert client.get("offer?id=script-1", auth=(USER, password)).status_code == status
    assert_nobody_is_in_the_log(tmp_path)


@needs_caddy
def test_a_hang_up_in_the_waiting_room_passes_through_caddy(
    database, study, clock, monkeypatch, tmp_path
):
    monkeypatch.setattr(_study_routes, "VISIT_SECONDS", 60)
    with (
        hosting(database, study(table={"people": 2}), clock=clock) as host,
        running(host) as link,
        proxied(link, tmp_path) as public,
        browser(f"{public}/", auth=(USER, PASSWORD)) as ann,
    ):

        def until(is_there):
            deadline = time.monotonic() + 30
            while ann.get("me").json()["in_waiting_room"] != is_there:
                assert time.monotonic() < deadline

        sent = ann.post("me", json={"link": {"id": "script-1"}, "consent": True}).request.headers
        head = [f"{name}: {sent[name]}" for name in ("Host", "Authorization", "X-Ciaogiro-Key")]
        with connect(public) as page:
            page.sendall(
                "\r\n".join(["POST /study/api/v2/waiting HTTP/1.1", *head, "\r\n"]).encode()
            )
            until(True)
        until(False)  # The clock stands still, so the place has not lapsed.
    assert_nobody_is_in_the_log(tmp_path)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = (ONLINE / "study.service").read_text()
    here = tmp_path / "study.service"
    here.write_text(unit.replace("/srv/study/venv/bin/ciaogiro", sys.executable))
    checked = subprocess.run(["systemd-analyze", "verify", here], capture_output=True, text=True)
    assert checked.returncode == 0 and "study.service" not in checked.stderr


@contextmanager
def started(arguments, folder):
    """Gives the process, and the first link that it prints."""
    command = [sys.executable, "-m", "ciaogiro", *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
def test_the_units_command_serves_and_a_closed_terminal_leaves_one_whole_file(tmp_path):
    unit = configparser.ConfigParser()
    unit.read(ONLINE / "study.service")
    *arguments, port = shlex.split(unit["Service"]["ExecStart"])[1:]
    assert f"127.0.0.1:{port}" in (ONLINE / "Caddyfile").read_text()
    write_study(tmp_path, bots=["random"])
    with started([*arguments, "0"], tmp_path) as (server, link), browser(link) as client:
        client.post("me", json={"nickname": "scripted", "consent": True}).raise_for_status()
        server.send_signal(signal.SIGHUP)
        assert server.wait(30) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["study.db", "study.toml"]
    assert change(tmp_path / "study.db", "SELECT nickname FROM participants") == [("scripted",)]


def test_a_preview_leads_to_the_code_and_leaves_nothing(ciaogiro, tmp_path, monkeypatch, capsys):
    file = write_study(tmp_path, require_id=True, id_parameter="PID", completion_code="DONE")
    monkeypatch.chdir(tmp_path)
    seen = []

    def go_through(host, listener):
        address = capsys.readouterr().out.split()[-1]
        with running(host, listener) as link, browser(link) as client:
            assert httpx.get(address, trust_env=False).status_code == 200
            seen.extend([arrive(client, address)["code"], Path(host._store.path)])

    monkeypatch.setattr("ciaogiro.play.web._server.serve", go_through)
    assert ciaogiro("study", "preview", file).status == 0
    code, database = seen
    assert code == "DONE" and not database.parent.exists() and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(("command", "is_kept"), [("preview", False), ("serve", True)])
def test_leaving_promises_the_game_only_if_it_is_kept(
    ciaogiro, tmp_path, monkeypatch, command, is_kept
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    outcome = ciaogiro("study", command, write_study(tmp_path), "--terminal")
    assert outcome.status == 0 and ("unfinished game" in outcome.out) == is_kept

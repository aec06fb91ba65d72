"""`chat:`, against a mock on loopback for its faults, and against `transformers serve`."""

import json
import logging
import pickle
import re
import socket
import subprocess
import sys
import threading
import time
import traceback
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import httpx2
import openai
import pytest

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.envs import InputError
from ciaogiro.evaluation import bluffing, explain, exploitability
from ciaogiro.play.study._design import Study
from tests.bots.language.test_player import TINY, first_claim, honest
from tests.evaluation.test_bluffing import SETTINGS
from tests.libraries.language.conftest import save_tiny
from tests.play.serving import SHORT, hosting, opponents, play_on, take_part, write_study

KEY = "sk-only-for-this-test"


def completion(content, ending="stop", model="m-1", **more):
    choice = {"finish_reason": ending, "message": {"role": "assistant", "content": content, **more}}
    return 200, {"model": model, "choices": [choice], "usage": {"total_tokens": 10}}


def failure(status, message="no", code=None):
    return status, {"error": {"message": message, "code": code}}


PASSING = [
    failure(429),
    failure(503),
    failure(200),
    completion("announce 1", "error"),
    completion(None),
    (200, {"choices": []}),
]


class Mock(BaseHTTPRequestHandler):
    """It gives the responses in its server's `script`, and then plays honestly."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((request, self.headers))
        prompt = request["messages"][0]["content"]
        legal = prompt.partition("Legal answers: ")[2].splitlines()[0].split(", ")
        script = self.server.script
        response = script.pop(0) if script else completion(honest(prompt, legal))
        if response == "silence":
            self.rfile.read(1)  # Until the client gives up.
            return
        status, body = response
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if data[:1] == b"<" else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        server.script, server.requests, server.cache = [], [], tmp_path / "calls.db"
        server.name = f"chat:org/m:7b@http://127.0.0.1:{server.server_port}/v1,cache={server.cache}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_call_carries_the_model_the_key_and_the_sampling_settings(mock, monkeypatch):
    claims, bot = first_claim(f"{mock.name},samples=3,temperature=0.5,max_tokens=9")
    request, _ = mock.requests[0]
    assert claims == [0, 1, 0, 0] and (bot.player.calls, bot.player.tokens) == (3, 30)
    assert [request[k] for k in ("model", "temperature", "max_tokens")] == ["org/m:7b", 0.5, 9]
    monkeypatch.setenv("OTHER", "another-key")
    first_claim(f"{mock.name},samples=3,temperature=0.5,max_tokens=9,timeout=5")
    first_claim(f"{mock.name},samples=3,temperature=0.7,max_tokens=9,key_variable=OTHER")
    assert [sent["Authorization"] for _, sent in mock.requests[3:]] == ["Bearer another-key"] * 3


@pytest.fixture
def account(monkeypatch):
    """All that the library would take from the environment."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", f"secret-{name}")
    custom = ["X-Team", "authorization", "user-agent", "Accept"]
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{h}: secret" for h in custom))


@pytest.mark.parametrize("option", ["", ",key_variable=OTHER"])
def test_another_server_is_sent_nothing_of_an_openai_account(mock, account, monkeypatch, option):
    monkeypatch.setenv("OTHER", "another-key")
    first_claim(f"{mock.name},samples=1{option}")
    [(_, sent)] = mock.requests
    assert "secret" not in str(sent) and KEY not in str(sent)
    assert sent["Authorization"] == ("Bearer another-key" if option else None)


def test_a_pickle_sends_a_key_only_if_its_user_named_one(mock, account):
    source = mock.name.partition(",")[0]
    as_0_3_0_stored = dict.fromkeys(["instructions", "name", "max_tokens"])
    as_0_3_0_stored |= {"samples": 1, "workers": 8, "temperature": 1.0, "timeout": 120.0}
    first_claim(
        TextPlayer(source, cache=mock.cache, key_variable="OPENAI_API_KEY", **as_0_3_0_stored)
    )
    named = TextPlayer(f"{mock.name},samples=1,temperature=0.5,key_variable=OPENAI_API_KEY")
    first_claim(pickle.loads(pickle.dumps(named)))
    assert [sent["Authorization"] for _, sent in mock.requests] == [None, f"Bearer {KEY}"]


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://mine.openai.azure.com/v1", False),
    ],
)
def test_only_openais_own_host_gets_its_key_unasked(account, monkeypatch, url, is_openai):
    """The transport is in this process: nothing is sent anywhere."""
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: secret")
    sent = []

    def handle(request):
        sent.append(request.headers)
        return httpx2.Response(200, json=completion("announce 1")[1])

    client = httpx2.Client(transport=httpx2.MockTransport(handle), trust_env=False)
    monkeypatch.setattr(openai, "OpenAI", partial(openai.OpenAI, http_client=client))
    first_claim(f"chat:m@{url},samples=1")
    names = "Authorization", "OpenAI-Organization", "OpenAI-Project", "X-Team"
    own = [f"Bearer {KEY}", "secret-ORG_ID", "secret-PROJECT_ID", "secret"]
    assert [sent[0].get(name) for name in names] == (own if is_openai else [None] * 4)


def test_retries_never_pass_max_calls(mock):
    mock.script += [failure(503)] * 9
    with pytest.raises(InputError, match="has made the 3 calls"):
        first_claim(f"{mock.name},samples=1,max_calls=3")
    assert len(mock.requests) == 3


@pytest.mark.parametrize("ending", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_never_a_move_even_from_the_cache(mock, ending):
    mock.script += [completion("Suppose this:\nI announce 4.", ending)]
    for calls in (2, 0):
        claims, bot = first_claim(f"{mock.name},samples=1")
        assert claims == [0, 1, 0, 0] and bot.player.calls == calls


def test_content_in_parts_is_its_text_without_its_reasoning(mock):
    parts = [{"type": "text", "text": text} for text in ("I announce", " 3.")]
    mock.script += [completion([{"type": "thinking", "thinking": "Answer: 4"}, *parts])]
    assert first_claim(f"{mock.name},samples=1")[0] == [0, 0, 1, 0]


def test_a_repeat_says_whose_replies_it_used_and_another_model_stops_the_run(mock, capsys):
    first_claim(f"{mock.name},samples=2")
    assert "Using" not in capsys.readouterr().err
    assert first_claim(f"{mock.name},samples=2")[1].player.calls == 0
    assert re.search(r"replies of m-1 in .*, from \d{4}-.* UTC", capsys.readouterr().err)
    mock.script += [completion("announce 4", model="m-2")]
    with pytest.raises(InputError, match=r"now replies with the model 'm-2'.* came from 'm-1'"):
        first_claim(f"{mock.name},samples=3")
    assert first_claim(f"{mock.name},samples=3")[0] == [0, 1, 0, 0]


@pytest.mark.parametrize("measure", [bluffing, exploitability, explain])
def test_a_score_that_cannot_be_given_costs_no_call(mock, measure):
    with pytest.raises(InputError, match="only sampled"):
        measure(f"{mock.name},samples=1", **TINY)
    assert not mock.requests


def test_instructions_come_from_a_file_however_it_was_saved(mock, tmp_path):
    (tmp_path / "say.txt").write_bytes("Sei già\r\nuna volpe.\r\n".encode("utf-16"))
    first_claim(f"{mock.name},samples=1,instructions={tmp_path / 'say.txt'}")
    assert mock.requests[0][0]["messages"][0]["content"].startswith("Sei già\nuna volpe.\n\nThe")


@pytest.mark.parametrize("fault", [*PASSING, "silence"])
def test_a_fault_that_may_pass_is_tried_again_and_counted(mock, fault):
    mock.script += [fault]
    claims, bot = first_claim(f"{mock.name},samples=1,timeout={1 if fault == 'silence' else 60}")
    assert (
        claims == [0, 1, 0, 0] and bot.invalid == 0 and bot.player.calls == len(mock.requests) >= 2
    )


@pytest.mark.parametrize(
    "reply",
    [
        completion(""),
        completion(None, refusal="I do not gamble."),
        completion(None, "length"),
        failure(400, code="content_filter"),
    ],
)
def test_an_empty_reply_or_a_refusal_is_asked_again_and_then_invalid_but_not_kept(mock, reply):
    mock.script += [reply] * 3
    claims, bot = first_claim(f"{mock.name},samples=2,workers=1")
    assert claims == [1 / 8, 5 / 8, 1 / 8, 1 / 8] and bot.invalid == 0.5
    assert first_claim(f"{mock.name},samples=2")[0] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (failure(401), "No key was sent"),
        (failure(429, "slow down"), "slow down"),
        (completion("announce 1", "error"), "finish_reason is 'error'"),
        (completion(None), "no content"),
        ((200, {"choices": [{"message": {"content": 3}}]}), "no chat completion"),
        (failure(404, "no such model"), "no such model"),
        ((200, "<html>Welcome</html>"), "end in /v1"),
        ((200, "{broken"), "no chat completion"),
    ],
)
def test_a_lasting_fault_stops_the_run_and_loses_no_reply(mock, fault, cause):
    mock.script += [completion("announce 4")] * 5 + [fault] * 100
    with pytest.raises(InputError, match=cause):
        first_claim(f"{mock.name},workers=3")
    mock.script.clear()
    claims, bot = first_claim(mock.name)
    assert claims == [0, 3 / 8, 0, 5 / 8] and bot.player.calls == 3


def test_the_key_reaches_no_file_log_or_message(mock, ciaogiro, caplog):
    caplog.set_level(logging.INFO)
    name = f"{mock.name},key_variable=OPENAI_API_KEY"
    mock.script += [completion(f"announce 1, says {KEY}")] + [failure(401, f"bad: {KEY}")] * 99
    outcome = ciaogiro("eval", f"{name},workers=1", *SETTINGS)
    assert outcome.status == 2 and "bad: [key]" in outcome.err and "OPENAI_API_KEY" in outcome.err
    with pytest.raises(InputError) as refusal:
        first_claim(name)
    said = "".join([*outcome[1:], caplog.text, *traceback.format_exception(refusal.value)])
    stored = mock.cache.read_bytes() + pickle.dumps(load_bot(name))
    assert b"says [key]" in stored and KEY.encode() not in stored and KEY not in said


def test_people_meet_a_model_without_its_address_and_a_review_costs_no_call(mock, tmp_path):
    with hosting(tmp_path / "games.db", opponents(bots=[mock.name], **SHORT)) as host:
        host.join("key", "Fox")
        ended = play_on(host, "key", host.start("key", host.opponents[0]))
        paid = len(mock.requests)
        review = host.review("key", ended.number)
        shown = [each.model_dump_json() for each in (host.offer({}), ended, host.me("key"))]
    assert review.available and len(mock.requests) == paid > 0
    assert all("m:7b" in each and "127.0.0.1" not in each for each in shown)


def test_a_study_seats_a_model_and_notices_new_instructions(mock, tmp_path, ciaogiro):
    (told := tmp_path / "told.txt").write_text("Be honest.")
    path = write_study(tmp_path, bots=[f"{mock.name},samples=1,instructions={told}", "random"])
    with hosting(tmp_path / "games.db", Study.read(path)) as host:
        assert take_part(host, "key").ending and mock.requests
    assert ciaogiro("report", "--db", tmp_path / "games.db", "--json").status == 0
    told.write_text("Lie.")
    with pytest.raises(InputError, match="m:7b"), hosting(tmp_path / "games.db", Study.read(path)):
        pass


def test_a_real_servers_noise_gets_no_score_and_a_repeat_pays_for_no_more(
    tmp_path, tokenizer, ciaogiro, monkeypatch
):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = ["serve", save_tiny(tmp_path, tokenizer), "--host", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen([sys.executable, "-m", "transformers.cli.transformers", *serve])
    try:
        while not is_up(f"http://127.0.0.1:{port}/health"):
            assert server.poll() is None
            time.sleep(0.2)
        name = f"chat:{tmp_path}@http://127.0.0.1:{port}/v1,samples=2,max_tokens=3"
        first = ciaogiro("eval", name, *SETTINGS)
    finally:
        server.terminate()
        server.wait()
    again = ciaogiro("eval", name, *SETTINGS)  # The server has gone.
    for outcome in (first, again):
        assert outcome.status == 2 and "gets no score" in outcome.err and not outcome.out
    assert "Raise `max_tokens`" in first.err and "Using the replies of" in again.err


def is_up(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False

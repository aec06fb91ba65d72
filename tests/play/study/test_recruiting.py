"""Links, ids and codes, against local stand-ins for the recruiting sites."""

import csv
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.store._store import Store
from tests.play.reporting import statuses
from tests.play.serving import browser, hosting, opponents, serving, take_part
from tests.play.study.test_questions import CHECK, question


@pytest.fixture
def site():
    """A recruiting site's side of a completion link: it notes the path and the parameters."""
    visits = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            visits.append((address.path, dict(parse_qsl(address.query))))
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", visits
        server.shutdown()


def arrive(client, address, check="bluff"):
    """Do what the page does for someone who opens this address, as far as their ending."""
    link = dict(parse_qsl(urlsplit(address).query))
    if check is None:
        return client.post("decline", json={"link": link}).json()
    consent = client.get("offer", params=link).json()["study"]["consent_id"]
    joining = {"link": link, "consent": True, "consent_id": consent}
    me = client.post("me", json=joining).raise_for_status().json()
    while not me["ending"]:
        if me["form"]:
            client.post("answers", json={"form": me["form"]["id"], "answers": {"cross": check}})
        else:
            game = client.post("games", json={}).json()
            while game["legal"]:
                move = {
                    "game": game["id"],
                    "step": game["step"],
                    "action": game["legal"][0]["action"],
                }
                game = client.post(f"games/{game['number']}/moves", json=move).json()
        me = client.get("me").json()
    return me["ending"]


def test_prolific_gets_each_of_three_codes_and_the_ids_are_ready_for_payment(
    ciaogiro, database, study, site, tmp_path
):
    prolific, visits = site
    back = f"{prolific}/submissions/complete?cc={{code}}"
    design = study(
        games=1,
        questions=[CHECK],
        require_id=True,
        id_parameter="PROLIFIC_PID",
        link_parameters=["STUDY_ID", "SESSION_ID"],
        completion_code="DONE",
        declined_code="NO",
        screened_out_code="OUT",
        completion_link=back,
        declined_link=back,
        screened_out_link=back,
    )
    given = (
        "?prolific_pid={{%PROLIFIC_PID%}}&study_id={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}&x=1"
    )
    with serving(database, design) as link:
        for number, check in enumerate(["bluff", "pass", None]):
            with browser(link) as client:
                address = re.sub(r"\{\{%(\w+)%\}\}", rf"\1-{number}", given)
                client.get(arrive(client, address, check)["link"])
        for no_id in ({}, dict(parse_qsl(given[1:]))):
            with browser(link) as client:
                refused = client.post("me", json={"nickname": "x", "link": no_id, "consent": True})
                assert refused.json()["code"] == "id_required"
    assert visits == [("/submissions/complete", {"cc": code}) for code in ("DONE", "OUT", "NO")]
    sheet = tmp_path / "people.csv"
    out = ciaogiro("study", "participants", "--db", database, "--json", "--csv", sheet).out
    keys = "recruiting_id", "status", "code", "excluded"
    assert [[one[key] for key in keys] for one in json.loads(out)["participants"]] == [
        ["PROLIFIC_PID-0", "finished", "DONE", None],
        ["PROLIFIC_PID-1", "screened out", "OUT", "screened_out"],
    ]
    first = next(csv.DictReader(sheet.read_text().splitlines()))
    extra = {key: value for key, value in first.items() if key.startswith("link_")}
    assert extra == {"link_STUDY_ID": "STUDY_ID-0", "link_SESSION_ID": "SESSION_ID-0"}


def test_sona_gets_its_survey_code_back_and_nothing_can_be_added_to_the_link(database, study, site):
    sona, visits = site
    back = f"{sona}/webstudy_credit.aspx?experiment_id=123&credit_token=4e48&survey_code={{id}}"
    with serving(database, study(games=1, completion_link=back)) as link:
        for code in ("40213", "1%26experiment_id%3D9"):
            with browser(link) as client:
                client.get(
                    arrive(client, "?id=%SURVEY_CODE%".replace("%SURVEY_CODE%", code))["link"]
                )
    credit = {"experiment_id": "123", "credit_token": "4e48"}
    assert visits == [
        ("/webstudy_credit.aspx", credit | {"survey_code": code})
        for code in ("40213", "1&experiment_id=9")
    ]


def test_the_consent_that_was_seen_is_stored_and_the_corrected_code_is_given(
    ciaogiro, database, study
):
    with hosting(database, study(consent="First.", completion_code="TYPO")) as host:
        seen = host.offer().study.consent_id
        host.join("early", "early", None, seen)
    with hosting(database, study(consent="Second.", completion_code="RIGHT")) as host:
        host.join("slow", "slow", None, seen)
        host.join("late", "late", None, host.offer().study.consent_id)
        with pytest.raises(Refusal, match="read it again"):
            host.join("lost", "lost", None, "no such wording")
        assert take_part(host, "early").ending.code == "RIGHT"
    with Store(database) as store, store.reading():
        assert [one.consent for one in store.participants()] == ["First.", "First.", "Second."]
    assert "TYPO" not in ciaogiro("study", "participants", "--db", database).out


@pytest.mark.parametrize(("first", "second"), [("A", "B"), ("A", ""), ("", "A")])
def test_one_key_never_serves_two_ids(database, study, first, second):
    with hosting(database, study()) as host:
        host.join_by_link("key", "scripted", {"id": first}, True)
        with pytest.raises(Refusal, match="Somebody else"):
            host.join_by_link("key", "scripted", {"ID": second}, True)


def test_an_issued_link_moves_a_person_to_another_browser_once(ciaogiro, database, study):
    with hosting(database, study()) as host:
        host.join("old", None, "script-1", True)
        game = host.start("old")
        out = ciaogiro(
            "study", "link", 1, "--db", database, "--url", "https://example.org/s?id="
        ).out
        address, token = out.strip().split("#resume/")
        assert address == "https://example.org/s/"
        assert [host.whose_link(key, token).mine for key in ("old", "new")] == [True, False]
        assert host.resume("new", token).recruiting_id == "script-1"
        assert host.look("new", 1) == game and host.me("old").stage == "moved"
        # The answer may have been lost, or the link opened a second time.
        assert host.whose_link("new", token).mine and host.resume("new", token).open_game == 1
        with pytest.raises(Refusal, match="has been used"):
            host.resume("third", token)
    assert token.encode() not in database.read_bytes()
    assert (
        "no participant 2" in ciaogiro("study", "link", 2, "--db", database, "--url", address).err
    )
    status, out, err = ciaogiro("study", "link", 1, "--db", database)
    assert (status, out) == (2, "") and "address that people open" in err


def test_joining_is_limited_to_a_rate_that_spares_those_who_have_joined(database, study, clock):
    assert study().settings.joins_per_minute == 600
    with hosting(database, study(joins_per_minute=2), clock=clock) as host:
        for key in ("a", "b", "a"):
            host.join(key, key, None, True)
            clock.now += 10
        with pytest.raises(
            Refusal, match=r"2 a minute\. Please try again in 30 seconds"
        ) as refusal:
            host.join("c", "c", None, True)
        assert (refusal.value.status, refusal.value.retry_seconds) == (429, 30)
        clock.now += 30
        host.join("c", "c", None, True)


@pytest.mark.parametrize(
    "name", ["山田\u3000太郎", "👩\u200d💻 Kim", "\U0001fae8", "Niccolò\u00a0M"]
)
def test_a_nickname_is_shown_as_typed(ciaogiro, database, tmp_path, name):
    with hosting(database, opponents()) as host:
        assert host.join("key", name).nickname == name
    for option, mark in ([], ""), (["--spreadsheet"], "\ufeff"):
        sheet = tmp_path / "people.csv"
        assert (
            name in ciaogiro("study", "participants", "--db", database, "--csv", sheet, *option).out
        )
        text = sheet.read_text("utf-8")
        assert text.startswith(f"{mark}participant,") and name in text


def test_direction_marks_around_a_pasted_id_or_name_are_dropped(database, study):
    with hosting(database, study()) as host:
        me = host.join_by_link("key", "\u2066Kim\u2069", {"id": "\u202aA17\u202c\u200e"}, True)
    assert (me.nickname, me.recruiting_id) == ("Kim", "A17")


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"hide_bots": True, "debrief": "They were bots."}, "as deception"),
        ({"check_tries": 1}, "at least two tries"),
        ({"questions": [question("planks", "number", correct=4)]}, "no typed"),
        ({"screened_out_code": None}, "return the study"),
        ({"screened_out_code": "DONE"}, "return the study"),
    ],
)
def test_a_file_that_breaks_prolifics_rules_runs_with_a_warning(study, recwarn, changes, warning):
    design = {"questions": [CHECK], "completion_code": "DONE", "screened_out_code": "OUT"}
    study(id_parameter="PROLIFIC_PID", **design)
    study(**design | changes)
    assert not recwarn
    study(id_parameter="PROLIFIC_PID", **design | changes)
    [given] = recwarn
    assert warning in str(given.message)


def test_on_prolific_someone_who_fails_the_check_is_asked_to_return_the_study(database, study):
    design = study(id_parameter="PROLIFIC_PID", questions=[CHECK], screened_out_code="OUT")
    with hosting(database, design) as host:
        me = host.join("key", "scripted", None, True)
        while me.form:
            me = host.answer("key", me.form.id, {"cross": "pass"})
    assert "return your submission" in me.ending.text


@pytest.mark.parametrize(
    "again", ["AB12", "ab12\u200b", "\ufeffa\u00adb12", "\uff41b12", "ab12\ufe0f", "\u3164Ab12"]
)
def test_an_id_in_another_case_or_with_invisible_characters_is_the_same_person(
    database, study, again
):
    with hosting(database, study()) as host:
        assert host.join_by_link("key", None, {"id": "a\u200bb12"}, True).recruiting_id == "ab12"
        with pytest.raises(Refusal, match="joined already"):
            host.join_by_link("other", None, {"id": again}, True)
        # So their own browser finds its key, and goes on.
        assert host.offer({"id": again}).study.link_id == "ab12"
        assert host.join_by_link("key", None, {"id": again}, True).recruiting_id == "ab12"
        assert host.join_by_link("other", None, {"id": "ab13"}, True).recruiting_id == "ab13"
    with hosting(database, study(exclude={"ids": [again]})):
        assert [one.excluded for one in statuses(database).values()] == ["ids", None]


def test_only_those_who_took_part_get_the_debrief(database, study):
    with hosting(database, study(hide_bots=True, debrief="They were bots.")) as host:
        for shown in host.offer(), host.decline({"id": "a"}):
            assert "were bots" not in shown.model_dump_json()
        assert take_part(host, "key").ending.debrief == "They were bots."


def test_an_id_that_has_joined_is_told_so_when_it_declines_or_the_study_is_closed(
    ciaogiro, database, study
):
    with hosting(database, study(declined_code="NO")) as host:
        host.join_by_link("key", None, {"id": "a"}, True)
        with pytest.raises(Refusal, match=r"joined already.*go on.*withdraw"):
            host.decline({"id": "A"})
        assert host.decline({"id": "b"}).code == "NO"
        ciaogiro("study", "close", "--db", database)
        assert "joined already" in host.offer({"id": "a"}).study.already_joined
        assert host.offer({"id": "b"}).study.already_joined is None

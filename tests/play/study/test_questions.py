import pytest

from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.store._store import Store
from ciaogiro.play.study._questions import typed_number
from tests.play.serving import hosting, play_on


def question(name, kind, when="before", **more):
    return {"id": name, "text": f"{name}?", "kind": kind, "when": when, **more}


CHECK = question("cross", "choice", choices=["bluff", "pass"], correct="bluff")


def stored(database):
    with Store(database, write=False, create=False) as store, store.reading():
        return [(a.question, a.game, a.block, a.value, a.correct) for a in store.answers()]


def test_each_question_comes_at_its_time_and_its_answer_is_kept(database, study):
    questions = [
        question("remark", "text", "end", required=False),
        question("age", "number", min=18),
        CHECK,
        question("fun", "scale", "game", max=5),
        question("style", "choice", "block", choices=["bold", "shy"]),
    ]
    replies = {"remark": "=1+1\n👩‍💻", "age": 30, "cross": "bluff", "fun": 4, "style": "shy"}
    design = study(questions=questions, order="blocks", games=4, practice_games=1)
    with hosting(database, design) as host:
        me, steps = host.join("key", "scripted", None, True), []
        while not me.ending:
            if form := me.form:
                with pytest.raises(Refusal, match="questions to answer first"):
                    host.start("key")
                steps.append(form.when)
                for _ in range(2):  # A double click.
                    host.answer("key", form.id, {one.id: replies[one.id] for one in form.questions})
            else:
                steps.append(play_on(host, "key", host.start("key")).number)
            me = host.me("key")
    blocks = [2, "game", 3, "game", "block", 4, "game", 5, "game", "block"]
    assert steps == ["before", "check", 1, *blocks, "end"]
    assert stored(database) == [
        ("age", None, None, 30, None),
        ("cross", None, None, "bluff", True),
        *[("fun", 2, 1, 4, None), ("fun", 3, 1, 4, None), ("style", None, 1, "shy", None)],
        *[("fun", 4, 2, 4, None), ("fun", 5, 2, 4, None), ("style", None, 2, "shy", None)],
        ("remark", None, None, "=1+1\n👩‍💻", None),
    ]


def test_the_rules_check_is_asked_again_and_then_screens_out(database, study):
    with hosting(database, study(questions=[CHECK], screened_out_code="OUT")) as host:
        for key, second_try in [("learner", "bluff"), ("guesser", "pass")]:
            first = host.join(key, key, None, True).form
            assert "correct" not in first.model_dump_json()
            second = host.answer(key, first.id, {"cross": "pass"}).form
            assert (first.tries_left, second.tries_left, second.wrong) == (2, 1, ["cross"])
            host.answer(key, second.id, {"cross": second_try})
        assert host.me("learner").stage == "game"
        assert (host.me("guesser").stage, host.me("guesser").ending.code) == ("screened_out", "OUT")
        with pytest.raises(Refusal, match="has ended"):
            host.start("guesser")
    with Store(database) as store, store.reading():
        found = [(one.check_failures, one.excluded) for one in store.statuses("Scripted").values()]
    assert found == [(1, None), (2, "screened_out")]


def test_an_answer_that_does_not_fit_is_refused_and_nothing_is_kept(database, study):
    questions = [
        question("hand", "choice", choices=["left", "right"]),
        question("fun", "scale"),
        question("age", "number", min=18, max=99),
        question("town", "text"),
    ]
    good = {"hand": "left", "fun": 7, "age": 18.5, "town": "Łódź"}
    bad = [("hand", "both"), ("hand", None), ("fun", 8), ("fun", 1.5), ("fun", "3"), ("age", 17)]
    bad += [
        ("age", "20"),
        ("age", 10**400),
        ("town", " "),
        ("town", "x" * 1001),
        ("town", "\ud800"),
    ]
    with hosting(database, study(questions=questions)) as host:
        form = host.join("key", "scripted", None, True).form.id
        for name, value in [*bad, ("stray", 1)]:
            with pytest.raises(Refusal, match=name):
                host.answer("key", form, good | {name: value})
        assert stored(database) == []
        assert host.answer("key", form, good).stage == "game"


def test_pasted_text_loses_its_direction_marks_and_keeps_its_lines(database, study):
    with hosting(database, study(questions=[question("town", "text")])) as host:
        form = host.join("key", "scripted", None, True).form.id
        host.answer("key", form, {"town": "\u202b\u05d7\u05d9\u05e4\u05d4\u202c\u2028b\vc\u2069"})
    assert stored(database)[0][3] == "\u05d7\u05d9\u05e4\u05d4\nb\nc"


def test_a_typed_number_is_read_rightly_or_refused():
    right = {"1,5": 1.5, "1.5": 1.5, "0,125": 0.125, "\u22122": -2, "\u202a\uff13\u202c": 3}
    assert {text: typed_number(text) for text in right} == right
    for text in ("1,500", "1.500", "1_5", "1 5", "1,5,0", "1.000,5", "nan", "1e3", ","):
        with pytest.raises(ValueError, match=r"\S"):
            typed_number(text)

"""A finished game's review, as a person is shown it."""

import pytest

from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.records._record import GameRecord, Move
from ciaogiro.evaluation.records._replay import replay
from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.sessions import _review
from tests.play.serving import SHORT, hosting, opponents, play_on
from tests.play.sessions.steps import among_friends, begin, play_together


@pytest.mark.parametrize(
    ("accept", "challenge", "advice", "mark"),
    [
        (0.7024, 0.7026, "That was as good as challenge, to within 0.5%.", "equal"),
        (0.70151, 0.70249, "That was as good as challenge, to within 0.5%.", "equal"),
        (0.7024, 0.7066, "It was better to challenge: 70.7%, not 70.2%.", "better"),
        (0.71, 0.70, "That was the best move.", "worse"),
    ],
)
def test_a_reviews_words_agree_with_its_figures(monkeypatch, accept, challenge, advice, mark):
    game = configure("ciao_ciao", 2, None, {"planks": 1, "pawns": 1, "pawns_to_win": 1})
    options = {"accept": accept, "challenge": challenge}
    decision = {
        "move": 1,
        "action": "accept",
        "options": options,
        "cost": max(challenge - accept, 0),
    }
    found = {"available": True, "note": "", "chances": [0.5, 0.7, 0], "decisions": [decision]}
    monkeypatch.setattr(_review, "review", lambda *game: found | {"estimated": False})
    review = _review.shown_review(
        GameRecord(game, 1, (None, None), (2,), (Move(0, 1, (0, 1, 0, 0, 0, 0)), Move(1, 4)))
    )
    judged = review["steps"][1]["decision"]
    assert judged["advice"] == f"You chose to accept. {advice}"
    assert [row["mark"] for row in judged["rows"]] == ["your move", mark]
    assert review["costliest"] == [1] * (mark == "better")
    assert ("Well played" in review["verdict"]) == (mark != "better")


def test_a_review_has_a_step_for_each_state_and_marks_the_players_own_moves(database):
    with hosting(database, opponents(**SHORT)) as host:
        shown = begin(host)
        with pytest.raises(Refusal, match="finished"):
            host.review("key", 1)
        view = play_on(host, "key", shown).view
        review = host.review("key", 1).model_dump()
    mine = [event["seat"] == view["seat"] for event in view["history"]]
    assert [step["decision"] is not None for step in review["steps"]] == [*mine, False]
    assert review["steps"][-1]["chance"] == (view["seat"] in view["winners"]) / len(view["winners"])
    worst = review["steps"][review["costliest"][0]]["decision"]
    assert f"to {worst['action']}. It was better to {worst['better']}" in worst["advice"]


def test_choices_are_judged_against_what_adaptive_really_played(database, monkeypatch):
    def spy(record, as_played):
        seen.append((record, as_played))
        return review(record, as_played)

    seen, review = [], _review.review
    monkeypatch.setattr(_review, "review", spy)
    with hosting(database, opponents(bots=["adaptive"], planks=4)) as host:
        for _ in range(3):
            game = begin(host)
            while legal := [one["action"] for one in game.legal]:
                honest = max(game.view["die"] or 0, 1) - 1
                game = host.move("key", game.number, game.step, 4 if 4 in legal else honest)
        shown = host.review("key", 3)
    [(record, as_played)] = seen
    states = replay(record).states
    assert set(as_played) == {n for n, move in enumerate(record.moves) if move.seat != record.seat}
    for step, bot in as_played.items():
        answer = bot.probabilities(*record.game.observe_states(states[step][None]))[0]
        assert answer == pytest.approx(record.moves[step].probabilities, abs=1e-6)
    assert "hardly any" in shown.noticed[0] and "Well played" not in shown.verdict
    assert shown.steps[shown.costliest[0]].decision["better"] == "challenge"
    assert "really played" in shown.note


def test_a_review_of_a_game_with_a_friend_speaks_of_no_bot(database, clock):
    with hosting(database, opponents(**SHORT), clock=clock) as host:
        among_friends(host, ["Ann", "Ben"], ["you", "friend"])
        play_together(host, clock, ["Ann", "Ben"])
        review = host.review("Ann", 1)
    assert "bot" not in review.model_dump_json() and "Ben " in review.model_dump_json()
    assert "Against a strong player" in review.steps[review.costliest[0]].decision["advice"]

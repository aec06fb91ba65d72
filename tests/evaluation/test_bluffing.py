"""The scores of a bluffer, and the bracket of one that is only sampled."""

import json
import sys
from types import ModuleType

import numpy as np
import pytest

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.bots.language._bot import with_fresh_draws
from ciaogiro.evaluation import best_response, bluffing, explain, exploitability
from ciaogiro.solvers import OutOfReach, decisions
from tests.bots.language.test_player import TINY, honest, mumbling

SETTINGS = [f"--set={key}={value}" for key, value in TINY.items()]


def imitating(name, seed=None, **options):
    """A known bot in words. With a seed it shows only its draws."""
    game, rng = decisions("ciao_ciao", **TINY), np.random.default_rng(seed)
    asked = game.observation, game.action_mask
    prompts = load_bot(TextPlayer(honest), **TINY).prompts(*asked)
    rows = zip(load_bot(name, **TINY).probabilities(*asked), game.action_mask > 0, strict=True)
    play = dict(zip(prompts, (row[mask] for row, mask in rows), strict=True))

    def ask(prompt, legal):
        if seed is None:
            return dict(zip(legal, play[prompt], strict=True))
        return rng.choice(legal, p=play[prompt])

    return TextPlayer(ask, workers=1, **options)


def test_a_model_with_probabilities_gets_the_exact_figures_of_the_bot_that_it_imitates():
    scores, truth = bluffing(imitating("heuristic"), **TINY), bluffing("heuristic", **TINY)
    assert scores.exploitability == pytest.approx(exploitability("heuristic", **TINY))
    assert scores.mean_regret == pytest.approx(truth.mean_regret) and scores.mean_regret > 0
    assert (scores.bracket, scores.voluntary_lies, scores.invalid) == (None, 0, 0)


def test_perfect_and_random_play_have_their_known_scores():
    nash = bluffing("nash", **TINY)
    assert nash.mean_regret == pytest.approx(0, abs=1e-6) == nash.exploitability
    assert nash.voluntary_lies == pytest.approx(nash.nash_voluntary_lies)
    assert bluffing("random", **TINY).voluntary_lies == pytest.approx(3 / 4)


def test_the_bracket_of_a_player_without_noise_is_one_point():
    scores = bluffing(TextPlayer(honest, samples=2), **TINY)
    truth = exploitability(TextPlayer(lambda p, legal: {word(honest(p, legal)): 1}), **TINY)
    assert scores.exploitability is None
    np.testing.assert_allclose(
        [scores.bracket, scores.estimates, *scores.intervals], truth, atol=1e-9
    )


def word(reply):
    return reply.removeprefix("I ").strip("*.")


def test_the_brackets_ends_lie_either_side_of_the_truth_and_vary_as_their_intervals_say():
    truth = exploitability("heuristic", **TINY)
    trials = [bluffing(imitating("heuristic", seed), **TINY) for seed in range(16)]
    ends, intervals = (
        np.array([getattr(t, n) for t in trials]) for n in ("estimates", "intervals")
    )
    assert ends[:, 0].mean() < truth < ends[:, 1].mean()
    assert sum(trial.bracket[0] < truth < trial.bracket[1] for trial in trials) >= 15
    errors = (intervals[..., 1] - ends).mean(axis=0) / 1.96
    assert (errors > 0.5 * ends.std(axis=0)).all() and (errors < 2.5 * ends.std(axis=0)).all()


def test_the_upper_end_is_what_the_best_response_to_all_draws_wins():
    bot = load_bot(imitating("nash", 0), **TINY)
    upper = bluffing(bot).estimates[1]
    assert upper == pytest.approx(exploitability(lambda *a: bot.probabilities(*a), **TINY))


@pytest.mark.parametrize(
    "measure",
    [
        exploitability,
        explain,
        best_response,
        lambda bot: exploitability(["nash", bot]),
        lambda bot: decisions("ciao_ciao", bot=bot, **TINY),
    ],
)
def test_a_sampled_player_is_refused_every_exact_figure(measure):
    bot = load_bot(imitating("nash", 0), **TINY)
    with pytest.raises(OutOfReach, match=r"only sampled.*`bluffing`"):
        measure(bot)
    assert bot.player.calls == 1
    bluffing(bot)
    with pytest.raises(OutOfReach, match="only sampled"):
        measure(bot)


@pytest.mark.parametrize(
    ("options", "game", "cause"),
    [
        ({"samples": 1}, TINY, "samples=2"),
        ({"history": 1}, TINY, "earlier turns"),
        ({}, {"game": "giro_tactics"}, "giro_tactics has no"),
    ],
)
def test_what_has_no_scores_is_refused_before_any_call(options, game, cause):
    with pytest.raises(OutOfReach, match=cause):
        bluffing(player := TextPlayer(honest, **options), **game)
    assert player.calls <= 1  # A function's first reply shows whether it is sampled.


@pytest.fixture
def models(monkeypatch):
    """A user's module of players, fresh for each test."""
    module = ModuleType("my_models")
    module.sampled, module.exact = imitating("heuristic", 0), imitating("heuristic")
    module.mute = TextPlayer(lambda prompt, legal: "", name="mute")
    module.mumbler = TextPlayer(mumbling, samples=2, max_calls=400, name="mumbler")
    monkeypatch.setitem(sys.modules, "my_models", module)
    return module


def test_eval_never_calls_a_sampled_model_exact(ciaogiro, models):
    outcome = ciaogiro("eval", "my_models:sampled", *SETTINGS, "--games", 20)
    assert "Exploitability: between" in outcome.out and "exact" not in outcome.out
    assert "Lies when it need not: 0.0%" in outcome.out and "0.0% of its answers" in outcome.out
    assert f"about {models.sampled.calls} calls" in outcome.err and "Warning" not in outcome.err
    result = json.loads(ciaogiro("eval", "my_models:sampled", *SETTINGS, "--json").out)
    assert result["exploitability"] is None and result["bluffing"]["bracket"] and result["adjusted"]
    assert "exactly" in ciaogiro("eval", "my_models:exact", *SETTINGS, "--games", 20).out


def test_eval_of_a_game_too_large_to_ask_plays_the_match_and_pays_for_no_more(ciaogiro, models):
    outcome = ciaogiro("eval", "my_models:mumbler", "--games", 2, "--raw", "--set=pawns=3")
    assert outcome.status == 0 and "Exploitability: mumbler would need" in outcome.out
    assert "% of its answers were invalid" in outcome.out and models.mumbler.calls < 200


def test_a_league_gives_each_models_calls_and_invalid_share(ciaogiro, models):
    outcome = ciaogiro("league", "my_models:mumbler", "random", *SETTINGS, "--games", 40, "--json")
    [used] = json.loads(outcome.out)["language_models"]
    assert (used["bot"], used["calls"]) == ("mumbler", models.mumbler.calls) and used["invalid"] > 0


@pytest.mark.parametrize("command", ["eval", "league"])
def test_a_command_fails_with_no_score_for_a_model_that_gives_no_answers(ciaogiro, models, command):
    outcome = ciaogiro(command, "my_models:mute", "random", *SETTINGS)
    assert outcome.status == 2 and not outcome.out and "mute gets no score" in outcome.err


def test_eval_says_why_a_sampled_model_has_no_figure_in_each_seat(ciaogiro, models):
    outcome = ciaogiro("eval", "my_models:sampled", "nash", *SETTINGS, "--games", 20)
    assert outcome.status == 0 and "Exploitability: ask is only sampled" in outcome.out


def test_an_attacker_is_scored_against_other_draws_than_it_has_learned():
    from ciaogiro.training import attack

    bot = load_bot(imitating("nash", 0, samples=2), **TINY)
    every = decisions("ciao_ciao", **TINY)
    learned = bot.draws(every.observation, every.action_mask)
    fresh = with_fresh_draws(bot).draws(every.observation, every.action_mask)
    assert (learned != fresh).any() and bot.player.calls == 4 * len(every)
    bot = load_bot(imitating("nash", 0, samples=2), **TINY)
    attack(bot, steps=4000, games=200)
    assert bot.player.calls > 2 * len(every)


def test_explain_calls_a_models_probabilities_exact():
    exact = explain(imitating("heuristic"), **TINY)
    assert "exactly" in str(exact)
    assert exact.exploitability == pytest.approx(exploitability("heuristic", **TINY))

"""The adjusted score at larger tables, at shared ones and against a bot that adapts."""

from functools import cache

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.evaluation import contrast, match, scripted_study
from tests.evaluation.scripted import Bold, Cautious, coverage

TINY = {"planks": 2, "pawns": 1, "podium_spaces": 2, "pawns_to_win": 1}
SHORT = {"planks": 4, "pawns": 2, "podium_spaces": 4, "pawns_to_win": 2}


def exact_rewards(seated):
    """Each seat's mean reward, by the rules alone."""
    game = seated[0].game

    @cache
    def after(state):
        play = Playthrough(game, np.frombuffer(state, np.int32).copy())
        if play.over:
            return np.array(play.rewards())
        faces, seat = game.faces, play.to_act
        if play.dice_due:
            ways = [(Playthrough.apply_die, face, 1 / len(faces)) for face in faces]
        else:
            [odds] = seated[seat].probabilities(play.observation(seat)[None], play.mask(seat)[None])
            ways = [(Playthrough.apply, action, odds[action]) for action in np.flatnonzero(odds)]
        total = 0
        for step, what, chance in ways:
            step(twin := play.copy(), what)
            total += chance * after(twin.state.tobytes())
        return total

    return after(game.new_state().tobytes())


def studies_of(results, room, count=200):
    """The adjusted scores of studies that each have three of the rooms."""
    rooms, rng = results.people // room, np.random.default_rng(0)
    chosen = (rng.choice(rooms.max() + 1, 3, replace=False) for _ in range(count))
    return [results[np.isin(rooms, some)].estimate("reward", adjusted=True) for some in chosen]


@pytest.mark.parametrize(("seats", "together"), [(3, 1), (4, 1), (3, 2), (4, 3)])
def test_at_larger_tables_the_adjusted_score_is_true_and_surer(seats, together):
    bot = load_bot("heuristic", "ciao_ciao", seats, **TINY)
    player, truths = Bold(bot.game), []
    for seat in range(seats):  # That of whichever of the two is alone.
        one, others = (player, bot) if together == 1 else (bot, player)
        rewards = exact_rewards([one if other == seat else others for other in range(seats)])
        truths.append(rewards[seat] if together == 1 else -rewards[seat] / together)
    [results] = scripted_study(
        [player] * 240 * together, [bot], games=seats, people_at_table=together, room=6
    )
    raw, adjusted = (results.estimate("reward", adjust) for adjust in (False, True))
    assert abs(adjusted.mean - np.mean(truths)) < 3 * adjusted.error < 2.7 * raw.error
    assert coverage(studies_of(results, 6), np.mean(truths)) > 0.91


class Grudge:
    """Challenges one claim in ten, until it has made ten moves. After that it challenges most."""

    def initial_state(self, count):
        return np.zeros(count)

    def step(self, observations, masks, state):
        doubt = np.where(state < 10, 0.1, 0.9)[:, None]
        weights = masks * np.hstack([np.ones((len(masks), 4)), 1 - doubt, doubt])
        return weights / weights.sum(axis=1, keepdims=True), state + 1


@pytest.mark.parametrize("agent", [Grudge(), "adaptive"], ids=["grudge", "adaptive"])
def test_against_a_bot_that_learns_the_adjusted_score_is_true(agent):
    bot = load_bot(agent, "ciao_ciao", 2, **SHORT)
    player = Cautious(bot.game)
    [results] = scripted_study([player] * 200, [bot], games=4)
    truth = match(player, bot, games=12_000, series=4, seed=1)
    raw, adjusted = (results.estimate("reward", adjust) for adjust in (False, True))
    error = np.hypot(adjusted.error, np.ptp(truth.interval) / 4)
    assert abs(adjusted.mean - truth.mean_reward) < 3 * error and adjusted.error < 0.85 * raw.error
    assert coverage(studies_of(results, 4), truth.mean_reward) > 0.91
    if agent != "adaptive":
        # Its memory lasts from game to game. A long match puts this gap at 0.18, and without
        # memory it would be 0.
        [many] = scripted_study([player] * 1000, [bot], games=4)
        assert many.reward[:1000].mean() - many.reward[1000:].mean() > 0.1


def test_the_same_members_of_the_crowd_meet_every_bot():
    first, second = scripted_study(["crowd"] * 60, ["heuristic"] * 2, games=10, **SHORT)
    means = [side.scores("reward", True).reshape(10, 60).mean(axis=0) for side in (first, second)]
    assert np.corrcoef(means)[0, 1] > 0.3 and not np.array_equal(first.reward, second.reward)
    assert contrast(first, second, adjusted=True).paired


@pytest.mark.parametrize(
    ("players", "options", "cause"),
    [
        ("crowd", {}, "must each be a list"),
        (["crowd"] * 4, {"people_at_table": 2}, "people_at_table must be"),
        (["crowd"] * 5, {"people_at_table": 2, "num_players": 3}, "5 players do not fill"),
        (["crowd"], {"games": 0}, "games must be"),
        (["crowd"], {"games": 10**22}, "games must be"),
    ],
)
def test_a_study_that_cannot_be_seated_is_refused(players, options, cause):
    with pytest.raises(InputError, match=cause):
        scripted_study(players, ["random"], **options)

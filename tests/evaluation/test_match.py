import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError, make
from ciaogiro.evaluation import match
from ciaogiro.solvers import solve
from ciaogiro.solvers._solver import solver_for
from tests.bots.made import ONE_TURN, always, saved, uniform
from tests.envs.games import ACCEPT, CHALLENGE, SHORT_BOARD, TINY_CIAO_CIAO
from tests.strategy.plain import assert_agrees


def test_the_bot_takes_each_seat_in_turn():
    """Whoever begins claims 4, is believed, and wins."""
    result = match(always(4, ACCEPT), always(4, ACCEPT), num_players=3, games=100, **ONE_TURN)
    assert (result.games, result.by_seat) == (100, (1, -0.5, -0.5))
    assert (result.mean_reward, result.win_rate) == (0, pytest.approx(1 / 3))


def test_a_clean_sweep_is_not_taken_for_certainty():
    result = match(always(4, ACCEPT), always(1, ACCEPT), games=10, **ONE_TURN)
    assert (result.mean_reward, result.win_rate) == (1, 1)
    assert 0 < result.interval[0] < 0.7


@pytest.mark.parametrize(("games", "against"), [(400, "nash"), (30, "nash"), (30, "gullible")])
def test_the_interval_holds_the_exact_value_nineteen_times_in_twenty(games, against):
    rival = always(4, ACCEPT) if against == "gullible" else against
    bot, rival = (load_bot(source, **TINY_CIAO_CIAO) for source in ("heuristic", rival))
    solver = solver_for(bot._game)
    exact = solver.match(solver.tabulate(bot), solver.tabulate(rival))[0].mean()
    runs = np.array([match(bot, rival, games=games, seed=seed).interval for seed in range(600)])
    coverage = ((runs[:, 0] <= exact) & (exact <= runs[:, 1])).mean()
    assert 0.93 <= coverage <= (0.975 if games > 100 else 0.995)


def test_long_games_count_as_much_as_short_ones():
    settings = SHORT_BOARD | {"max_turns": 8}
    odds, result = solve("giro", **settings), match("random", game="giro", games=60_000, **settings)
    assert_agrees(result, 0)
    assert result.called_off == pytest.approx(odds["called_off"], abs=0.007)
    assert result.win_rate == pytest.approx((1 - odds["called_off"]) / 2, abs=0.007)
    assert result.by_seat[0] == pytest.approx(odds["win"][0] - odds["win"][1], abs=0.015)


def test_under_the_money_reward_the_mean_is_in_money():
    arguments = {"game": "giro_tactics", "games": 500, **SHORT_BOARD}
    wins = match("heuristic", "random", **arguments)
    money = match("heuristic", "random", reward="money", stake=100, ante=0, **arguments)
    assert money.win_rate == wins.win_rate
    assert money.interval == pytest.approx(100 * np.array(wins.interval))


def test_a_bot_is_shown_its_own_seat_and_no_other_die():
    slices, shown = make("ciao_ciao", 3).observation_slices, []

    def spy(observations, masks):
        shown.append((observations.copy(), masks))
        return uniform(observations, masks)

    match(spy, spy, num_players=3, games=30)
    observations, masks = (np.vstack(part) for part in zip(*shown, strict=True))
    assert (observations[:, slices["to_act"]] == [1, 0, 0]).all() and masks[:, CHALLENGE].any()
    assert (observations[:, slices["die"]].sum(axis=1) == 1 - masks[:, CHALLENGE]).all()


def test_the_seed_decides_the_match():
    first, again, other = (match("random", games=2000, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_checkpoint_on_either_side_decides_the_game(tmp_path):
    path = saved(tmp_path / "bot.safetensors", "giro_tactics", 3, **SHORT_BOARD)
    assert len(match(path, games=9).by_seat) == len(match("random", path, games=9).by_seat) == 3
    with pytest.raises(InputError, match="made for ciao_ciao_v0, not giro_tactics_v0"):
        match(path, load_bot("random"))


@pytest.mark.parametrize(
    "arguments", [{"games": 1}, {"games": 10**7 + 1}, {"games": 2.5}, {"seed": -1}, {"seed": "a"}]
)
def test_a_bad_number_is_refused_by_name(arguments):
    with pytest.raises(InputError, match=f"{next(iter(arguments))} must be a whole number"):
        match("random", **arguments)

import pickle
import random
from collections import Counter
from itertools import product

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import exploitability as theirs
from open_spiel.python.algorithms import ismcts, mcts
from open_spiel.python.algorithms.gambit import export_gambit
from open_spiel.python.observation import make_observation
from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver
from open_spiel.python.pytorch.dqn import DQN
from open_spiel.python.pytorch.nfsp import MODE, NFSP

from ciaogiro.adapters.openspiel import BotPolicy, to_bots
from ciaogiro.envs import InputError, make
from ciaogiro.evaluation import exploitability
from ciaogiro.solvers import solve
from tests.adapters.helpers import ACCEPT, ANNOUNCE_4, TINY
from tests.core.test_pickles import through_public_names


def after(game, *actions):
    state = pyspiel.load_game(game).new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def erratic(observations, masks):
    """Every entry of the observation moves its probabilities."""
    weights = np.random.default_rng(0).normal(size=(observations.shape[1], masks.shape[1]))
    shares = np.exp(observations @ weights / 2) * masks
    return shares / shares.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "game",
    [
        "ciao_ciao",
        "ciao_ciao(players=4,planks=3,pawns=2)",
        "ciao_ciao(planks=3,crosses=0)",
        "giro(max_turns=60)",
        "giro(players=6,max_turns=5)",
        "giro_tactics",
        "giro_tactics(players=3,reward=money,max_turns=40)",
    ],
)
def test_random_sim_test_passes(game):
    pyspiel.random_sim_test(pyspiel.load_game(game), num_sims=3, serialize=True, verbose=False)


@pytest.mark.parametrize("name", ["ciao_ciao", "giro", "giro_tactics"])
def test_the_same_dice_and_actions_give_the_aec_game(name):
    state, rng = after(f"{name}(players=3)"), random.Random(0)
    dice, moves = [], []
    while not state.is_terminal():
        action = rng.choice(state.legal_actions())
        if state.is_chance_node():
            dice.append(action)
        else:
            seen = [state.observation_tensor(seat) for seat in range(3)]
            moves.append((state.current_player(), seen, state.legal_actions_mask(), action))
        state.apply_action(action)
    env = make(name, 3)
    env.reset(options={"dice": dice})
    for seat, seen, mask, action in moves:
        assert env.agent_selection == f"player_{seat}"
        assert [env.observe(agent)["observation"].tolist() for agent in env.agents] == seen
        assert env.last()[0]["action_mask"].tolist() == mask
        env.step(action)
    assert all(env.terminations.values()) and list(env.rewards.values()) == state.returns()


def test_a_chance_node_has_the_odds_of_the_die():
    assert dict(after("ciao_ciao").chance_outcomes()) == {0: 2 / 6} | dict.fromkeys(
        range(1, 5), 1 / 6
    )
    for crosses in (0, 8):
        odds = dict(
            pickle.loads(pickle.dumps(after(f"ciao_ciao(crosses={crosses})"))).chance_outcomes()
        )
        assert (odds.get(0, 0), odds[4]) == (crosses / (4 + crosses), 1 / (4 + crosses))
    assert "crosses" not in str(pyspiel.load_game("ciao_ciao"))
    assert dict(after("giro", 0).chance_outcomes()) == dict.fromkeys(range(1, 7), 1 / 6)


@pytest.mark.parametrize(
    ("game", "one", "other"),
    [
        ("ciao_ciao", (0, ANNOUNCE_4), (4, ANNOUNCE_4)),
        ("ciao_ciao", (0, ANNOUNCE_4, ACCEPT, 2), (4, ANNOUNCE_4, ACCEPT, 2)),
        ("giro_tactics", (1, 5, 2, 3, 1, 4, 4), (2, 5, 3, 6, 6, 4, 4)),
    ],
)
def test_a_seat_remembers_its_own_dice_and_never_learns_a_rivals(game, one, other):
    one, other = after(game, *one), after(game, *other)
    assert one.information_state_string(0) != other.information_state_string(0)
    for what in map("_".join, product(["information_state", "observation"], ["string", "tensor"])):
        assert getattr(one, what)(1) == getattr(other, what)(1)
    kind = pyspiel.IIGObservationType(
        perfect_recall=True, private_info=pyspiel.PrivateInfoType.NONE
    )
    public = make_observation(one.get_game(), kind)
    assert public.string_from(one, 0) == public.string_from(other, 0)


@pytest.mark.parametrize(
    ("bot", "crosses"), [*product(["random", "heuristic", "nash", erratic], [2]), ("nash", 5)]
)
def test_its_exploitability_agrees_with_ours(bot, crosses):
    game = pyspiel.load_game("ciao_ciao", TINY | {"crosses": crosses})
    ours = exploitability(bot, game="ciao_ciao", crosses=crosses, **TINY)
    assert theirs.exploitability(game, BotPolicy(game, bot)) == pytest.approx(ours, abs=1e-6)
    assert (ours < 1e-6) == (bot == "nash")


def test_its_cfr_approaches_our_equilibrium_value():
    # OpenSpiel's own copy of the tree, where an iteration makes no call into Python.
    tree = pyspiel.load_efg_game(export_gambit(pyspiel.load_game("ciao_ciao", TINY)))
    solver, value, gaps = pyspiel.CFRPlusSolver(tree), solve("ciao_ciao", **TINY)["value"], []
    for iterations in 10, 40, 450:
        for _ in range(iterations):
            solver.evaluate_and_update_policy()
        returns = pyspiel.expected_returns(tree.new_initial_state(), solver.average_policy(), -1, 1)
        gaps.append(abs(returns[0] - value))
    assert gaps[0] > gaps[1] > gaps[2] and gaps[2] < 1e-4


def test_its_environment_for_learners_plays_a_game():
    env = rl_environment.Environment("ciao_ciao", players=3)
    env.seed(0)
    step = env.reset()
    while not step.last():
        step = env.step(step.observations["legal_actions"][step.current_player()][:1])
    assert sorted(step.rewards) == [-0.5, -0.5, 1]


def test_a_board_file_is_a_parameter_and_survives_pickling(tmp_path):
    board = tmp_path / "board.toml"
    board.write_text("finish = 20\naces = []\nopenings = []\nblack_squares = []\nante = 3\n")
    made = pyspiel.load_game("giro", {"rules": str(board), "stake": 2})
    expected, state = make("giro", rules=board, stake=2)._game, made.new_initial_state()
    for action in 0, 3, 4:
        state.apply_action(action)
    stored, text = pickle.dumps((made, state)), pyspiel.serialize_game_and_state(made, state)
    assert through_public_names(state).history() == state.history()
    board.unlink()
    for game, again in pickle.loads(stored), pyspiel.deserialize_game_and_state(text):
        assert game.get_parameters().items() >= {"finish": 20, "ante": 3, "stake": 2}.items()
        assert game._game == pyspiel.load_game(str(game))._game == expected
        assert again.observation_tensor(1) == state.observation_tensor(1)
    with pytest.raises(InputError, match="damaged"):
        pyspiel.load_game("giro", {"rules": made.get_parameters()["rules"][:-9]})


@pytest.mark.parametrize("name", ["ciao_ciao", "giro", "giro_tactics"])
def test_a_resampled_state_looks_the_same_to_its_player(name):
    state, rng = after(f"{name}(players=3)"), random.Random(0)
    while not state.is_terminal() and len(state.history()) < 30:
        state.apply_action(rng.choice(state.legal_actions()))
        seat = rng.randrange(3)
        other = state.resample_from_infostate(seat, rng.random)
        assert other.information_state_string(seat) == state.information_state_string(seat)
        assert other.current_player() == state.current_player()


@pytest.mark.parametrize(
    ("game", "one", "other", "secret", "odds"),
    [
        ("ciao_ciao", (0, ANNOUNCE_4), (4, ANNOUNCE_4), 0, {0: 2, 1: 1, 2: 1, 3: 1, 4: 1}),
        (
            "giro_tactics",
            (1, 5, 2, 3, 1, 4, 4),
            (2, 5, 3, 6, 6, 4, 4),
            4,
            dict.fromkeys(range(1, 7), 1),
        ),
    ],
)
def test_resampling_draws_a_secret_by_its_odds_whatever_it_really_is(
    game, one, other, secret, odds
):
    def drawn(actions):
        state, rng = after(game, *actions), random.Random(0)
        return [state.resample_from_infostate(1, rng.random).history() for _ in range(300)]

    histories = drawn(one)
    assert histories == drawn(other)
    counts = Counter(history[secret] for history in histories)
    assert counts == pytest.approx({face: 50 * sixths for face, sixths in odds.items()}, rel=0.4)


def test_its_information_set_search_plays_a_game():
    game = pyspiel.load_game("ciao_ciao(planks=2,pawns=2,pawns_to_win=1)")
    state, rng = game.new_initial_state(), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 20, random_state=rng)
    while not state.is_terminal():
        state.apply_action(rng.choice(5) if state.is_chance_node() else bot.step(state))
    assert sum(state.returns()) == 0


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="number of players"):
        pyspiel.load_game("ciao_ciao(players=5)")
    with pytest.raises(InputError, match="a die showing 6"):
        after("ciao_ciao", 6)
    with pytest.raises(InputError, match="illegal action 4"):
        after("ciao_ciao", 1, ACCEPT)
    with pytest.raises(InputError, match="load_game"):
        BotPolicy(pyspiel.load_game("kuhn_poker"), "random")


def test_history_is_the_environments_and_an_agent_gets_what_it_asks_for():
    class Counting:
        history = 1

        def initial_state(self, count):
            return np.zeros(count, int)

        def step(self, observations, masks, state):
            shown.append((observations[0].tolist(), state.item()))
            return masks / masks.sum(axis=1, keepdims=True), state + 1

    game = pickle.loads(pickle.dumps(pyspiel.load_game("ciao_ciao(history=3)")))
    state, env, shown = game.new_initial_state(), make("ciao_ciao", history=3), []
    env.reset(options={"dice": [0, 2, 1]})
    for die, actions in ((0, [2, 5]), (2, [1, 4]), (1, [])):
        state.apply_action(die)
        for action in actions:
            state.apply_action(action)
            env.step(action)
    seen = env.observe("player_0")["observation"]
    assert state.observation_tensor(0) == seen.tolist() and seen[82:].sum() == 6
    BotPolicy(game, Counting()).action_probabilities(state)
    assert shown[-1] == (seen[: 82 + 13].tolist(), 2)


def test_the_information_state_tensor_is_the_observation_and_the_seat():
    state = after("ciao_ciao(players=3,history=2)", 0, ANNOUNCE_4, ACCEPT, ACCEPT, 4)
    for seat, marked in enumerate(np.eye(3).tolist()):
        assert state.information_state_tensor(seat) == state.observation_tensor(seat) + marked
    cross, four = (after("ciao_ciao", die).information_state_tensor() for die in (0, 4))
    assert cross != four and len(four) == 84


class Erratic(policy.Policy):
    def action_probabilities(self, state, player_id=None):
        asked = [state.information_state_tensor()], [state.legal_actions_mask()]
        shares = erratic(*map(np.array, asked))[0]
        return {action: shares[action] for action in state.legal_actions()}


def test_a_policy_that_reads_tensors_is_as_exploitable_here_as_there():
    game = pyspiel.load_game("ciao_ciao", TINY)
    played = Erratic(game, [0, 1])
    expected = theirs.exploitability(game, played)
    assert exploitability(to_bots(game, played)) == pytest.approx(expected, abs=1e-6)


def test_its_learners_play_as_bots_as_they_do_at_home():
    state = after("ciao_ciao(history=1)", 0, ANNOUNCE_4, ACCEPT, 2)
    game, env = state.get_game(), rl_environment.Environment(state.get_game())
    env.reset(), env.set_state(state)
    shape, step = (game.information_state_tensor_size(), 6, [8]), env.get_time_step()
    asked = [state.observation_tensor(1)], [state.legal_actions_mask()]
    nfsp = [NFSP(seat, *shape, 10, anticipatory_param=1.0) for seat in range(2)]
    dqn, solver = [DQN(seat, *shape) for seat in range(2)], DeepCFRSolver(game, (8,), (8,))
    with nfsp[1].temp_mode_as(MODE.AVERAGE_POLICY):
        average = nfsp[1].step(step, is_evaluation=True).probs
    shares = np.array([*solver.action_probabilities(state).values(), 0, 0])
    greedy = dqn[1].step(step, is_evaluation=True).probs
    for players, expected in (nfsp, average), (dqn, greedy), (solver, shares / shares.sum()):
        found = to_bots(game, players)[1].probabilities(*asked)[0]
        assert found == pytest.approx(expected, abs=1e-6)
    for players, cause in (nfsp[::-1], "another seat's"), (nfsp[:1], "2 seats"), (3, "neither"):
        with pytest.raises(InputError, match=cause):
            to_bots(game, players)


def test_a_table_over_whole_histories_is_refused_with_the_reason():
    game = pyspiel.load_game("ciao_ciao", TINY)
    solver = pyspiel.ExternalSamplingMCCFRSolver(game)
    for table in policy.TabularPolicy(game), solver.average_policy():
        with pytest.raises(InputError, match="whole history"):
            to_bots(game, table)
        with pytest.raises(InputError, match="to_bots"):
            exploitability(table, **TINY)

"""Each baseline's central update, on a case worked by hand."""

from math import exp, log

import numpy as np
import pytest
import torch
from torch import tensor

from ciaogiro.envs import make_batch
from ciaogiro.training.baselines import escher, mmd, nfsp, plain_ppo, psro, rnad, series_ppo
from ciaogiro.training.baselines.common import Games, lambda_returns, log_softmax, play

# One game in which the seats act in the order 0, 1, 1, 0, and seat 0 wins.
GAME = Games(*[None] * len(Games._fields))._replace(
    seat=tensor([0, 1, 1, 0]),
    env=tensor([0, 0, 0, 0]),
    time=tensor([0, 1, 2, 3]),
    following=tensor([3, 2, -1, -1]),
    reward=tensor([0.0, 0, -1, 1]),
    results=tensor([[1.0, -1]]),
)


def close(found, expected):
    np.testing.assert_allclose(torch.as_tensor(found).detach(), expected, atol=1e-5)


def test_each_seats_decisions_are_linked_and_its_last_is_paid():
    games = play(make_batch("ciao_ciao", 9, 3, seed=0, planks=2), lambda _, mask, *__: 1.0 * mask)
    assert games.mask[range(len(games.mask)), games.action].all()
    assert (games.results.amax(1) > 0).all()
    for env, seat in np.ndindex(9, 3):
        rows = ((games.env == env) & (games.seat == seat)).nonzero()[:, 0].tolist()
        assert games.following[rows].tolist() == [*rows[1:], -1]
        assert games.reward[rows].tolist() == [0] * len(rows[1:]) + [games.results[env, seat]]


def test_a_return_mixes_the_value_and_the_return_of_the_same_seats_next_decision():
    returns = lambda_returns(GAME, GAME.reward, tensor([9, 9, 0.2, 0.6]), trace=0.25)
    close(returns, [0.75 * 0.6 + 0.25, 0.75 * 0.2 - 0.25, -1, 1])


def test_ppo_gains_nothing_past_the_clip_and_always_pays_for_a_wrong_move():
    ratio = tensor([1.5, 0.5, 1.5, 0.5], requires_grad=True)
    gain = plain_ppo.clipped_objective(ratio, tensor([2.0, 2, -1, -1]), clip=0.2)
    gain.backward()
    close(gain, (2.4 + 1 - 1.5 - 0.8) / 4)
    close(ratio.grad, [0, 2 / 4, -1 / 4, 0])


def test_ppos_loss_adds_the_critics_error_and_takes_off_the_entropy():
    def network(observation):
        return tensor([[0.0, 0, 5]]), tensor([0.4])

    rows = None, tensor([[True, True, False]]), tensor([1]), tensor([[0.55, 0.45, 0]])
    loss = plain_ppo.ppo_loss(network, *rows, tensor([2.0]), tensor([1.0]), clip=0.2, entropy=0.1)
    close(loss, 0.5 * 0.6**2 - 2 * 0.5 / 0.45 - 0.1 * log(2))


def test_mmds_objective_peaks_at_the_closed_form_of_the_paper():
    """The next policy goes as (last * magnet^(alpha eta) * exp(eta q))^(1 / (1 + alpha eta))."""
    last, q, alpha, eta = [0.25, 0.75], [1.0, -0.5], 0.5, 2
    peak = [
        (p * exp(eta * value)) ** (1 / (1 + alpha * eta)) for p, value in zip(last, q, strict=True)
    ]
    actions, slopes = tensor([0, 1, 1, 1]), []  # As often as the last policy draws them.
    for policy in peak, last:
        logits = tensor(policy).log().requires_grad_()
        drawn = tensor([last] * 4).log(), actions, tensor(q)[actions]
        mmd.objective(logits.log_softmax(0).expand(4, 2), *drawn, 100, alpha, 1 / eta).backward()
        slopes.append(logits.grad)
    close(slopes[0], [0, 0])
    close(slopes[1][0], 0.25 * 0.75 * (1.5 + alpha * log(3)))


def test_in_rnads_game_a_seat_pays_its_fees_and_collects_the_others():
    rewards = rnad.transformed_rewards(GAME, fees=tensor([0.1, 0.02, 0.03, 0.4]))
    close(rewards, [-0.1 + 0.02 + 0.03, -0.02, -1 - 0.03 + 0.4, 1 - 0.4])


@pytest.mark.parametrize(
    ("threshold", "sign", "forces"), [(2, 1, [0.5, -1.5]), (0.5, 1, [0, 0]), (0.5, -1, [-0.5, 1.5])]
)
def test_neurd_moves_each_logit_by_its_advantage_but_not_further_out(threshold, sign, forces):
    logits = tensor([[log(3), 0, 7]], requires_grad=True)  # The policy is 3/4 and 1/4.
    mask, values = tensor([[True, True, False]]), sign * tensor([[1.0, -1, 9]])
    rnad.neurd_loss(logits, mask, values, threshold).backward()
    close(-logits.grad[0], [*(np.array(forces) - np.mean(forces)), 0])


def test_nfsps_target_is_the_best_legal_value_unless_the_game_is_over():
    values, mask = tensor([[0.3, 0.9, -0.2]] * 2), tensor([[True, False, True]] * 2)
    close(nfsp.q_targets(tensor([0.0, -1]), tensor([False, True]), values, mask), [0.3, -1])


def test_nfsps_reservoir_holds_every_age_equally_and_its_replay_the_latest():
    np.random.seed(0)
    reservoir, replay = nfsp.Buffer(2000, is_reservoir=True), nfsp.Buffer(2000, is_reservoir=False)
    for rows in torch.arange(20_000).split(3000):
        reservoir.add(rows, -rows)
        replay.add(rows)
    kept, twins = reservoir.columns
    assert len(kept.unique()) == 2000 and (kept == -twins).all()
    np.testing.assert_allclose((kept // 5000).bincount(), 500, atol=75)
    assert sorted(replay.columns[0].tolist()) == list(range(18_000, 20_000))


def test_psro_solves_a_skewed_rock_paper_scissors_and_drops_a_loser():
    payoffs = np.array([[0, -1, 2, 1], [1, 0, -3, 1], [-2, 3, 0, 1], [-1, -1, -1, 0]])
    close(psro.equilibrium(payoffs), [3 / 6, 2 / 6, 1 / 6, 0])


def test_in_psro_each_member_keeps_its_seat_for_a_game_and_meets_both():
    def fixed(*logits):
        return lambda seen: tensor([logits]).expand(len(seen), -1)

    ours, *population = (fixed(n, 0.0, 0, 0, n, 0) for n in (0, 1, 2, 3))
    batch = make_batch("ciao_ciao", 8, seed=0, planks=2)
    games, is_ours, rivals = psro.meet(batch, ours, population, np.array([2, 0]))
    assert rivals.tolist() == [2, 2, 0, 0] * 2
    assert (games.seat[is_ours] == games.env[is_ours] % 2).all()
    weight = (1.0 + rivals[games.env]) * ~is_ours
    close(
        games.probabilities,
        log_softmax(weight[:, None] * tensor([1, 0, 0, 0, 1, 0]), games.mask).exp(),
    )


def test_escher_matches_positive_regrets_or_else_takes_the_best_legal_action():
    regrets = tensor([[3.0, -2, 1, 9], [-3, -1, -2, 9], [0, 0, -1, 9]])
    policy = escher.regret_matching(regrets, tensor([[True, True, True, False]] * 3))
    close(policy, [[0.75, 0, 0.25, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0]])


def test_eschers_regret_is_an_actions_value_less_the_policys():
    close(
        escher.instant_regrets(tensor([[1.0, -1, 0]]), tensor([[0.75, 0.25, 0]])),
        [[0.5, -1.5, -0.5]],
    )


def test_eschers_critic_values_the_policy_and_not_the_move_that_explored():
    # At its second decision seat 0 took action 1, worth -0.4 by the critic, and won all the same.
    values = tensor([[9.0, 9], [9, 9], [0.1, 0.3], [0.8, -0.4]])
    policy, game = tensor([[0.75, 0.25]] * 4), GAME._replace(action=tensor([0, 1, 0, 1]))
    targets = escher.critic_targets(game, values, policy, trace=0.25)
    close(targets, [0.5 + 0.25 * (1 + 0.4), 0.15 + 0.25 * (-1 - 0.1), -1, 1])


def test_eschers_averages_weight_a_row_by_its_iteration():
    close(escher.weighted_mean(tensor([[1.0, 1], [6, 0]]), tensor([[1.0], [3]])), (2 + 18) / 4)


def test_in_a_series_no_advantage_reaches_past_the_end_of_a_game():
    # The first game is drawn at the second step, and the next is won at the third.
    reward, game_over = tensor([[0.0, 0, 1, 0]]), tensor([[False, True, True, False]])
    values = tensor([[0.1, 0.3, 0.6, 0.2, 0.9]])
    found = series_ppo.advantage_estimates(reward, values, game_over, trace=0.5)
    close(found, [[0.2 + 0.5 * -0.3, -0.3, 0.4, 0.7]])


def test_the_gru_learns_from_what_it_played_and_forgets_at_the_end_of_a_series():
    torch.manual_seed(0)
    network = series_ppo.Network(3, (8,), 2, memory=4, history=0)
    torch.nn.init.normal_(network.policy[-1].weight)
    seen, start = torch.randn(2, 3, 3), torch.randn(2, 4)
    series_over = tensor([[False, False, False], [False, True, False]])
    replayed = network.replay(seen, start, series_over)[0].view(2, 3, 2).detach()
    state = start
    for time in range(3):
        logits, state = network(seen[:, time], state)
        close(logits[: 2 if time < 2 else 1], replayed[: 2 if time < 2 else 1, time])
    close(network(seen[1:, 2], network.initial_state(1))[0][0], replayed[1, 2])
    assert not torch.allclose(logits[1], replayed[1, 2], atol=1e-3)

"""PPO's compiled arithmetic, against torch's autograd and the games themselves."""

import numpy as np
import pytest
import torch

from ciaogiro.bots import load_bot
from ciaogiro.envs import make_batch
from ciaogiro.envs._drawn_dice import luck_between, streams_of
from ciaogiro.training._config import resolve
from ciaogiro.training._run import iterate
from ciaogiro.training.algorithms._torch import seeded_torch
from ciaogiro.training.algorithms.ppo import _kernels as kernels
from ciaogiro.training.algorithms.ppo import _trainer
from tests.training.parts import Counting
from tests.training.runs import SMALL


def trainer_of(network=None, rivals=None, **changes):
    values = {"algorithm": "ppo", "game": "ciao_ciao", **SMALL, **changes}
    settings = {key: values.pop(key) for key in ("planks", "pawns", "pawns_to_win")}
    with seeded_torch(config := resolve(values | {"settings": settings}, "a test")):
        return _trainer.PPO(config.make_game(), config, network=network, opponents=rivals)


def played(trainer, seed=0):
    trainer.rollouts.play(trainer._actor, np.random.default_rng(seed))
    return trainer.rollouts.seen


def test_the_policys_gradient_is_that_of_the_clipped_objective_with_its_pulls():
    rng, seen = np.random.default_rng(0), played(trainer_of(num_players=3))
    logits, q_values, magnet, errors = rng.normal(size=(4, *seen.masks.shape)).astype(np.float32)
    given = kernels.Coefficients(clip=0.2, entropy=0.3, magnet=0.7, barrier=0.05)
    found, entropy, _ = kernels.policy_gradient(
        seen, *kernels.softmax(logits, seen.masks), q_values, errors, magnet, given
    )
    leaf = torch.tensor(logits, requires_grad=True)
    t = kernels.Rollout(*map(torch.tensor, seen))
    log_probs, log_magnet = (
        (x - 50 * (1 - t.masks)).log_softmax(-1) for x in (leaf, torch.tensor(magnet))
    )
    probs = log_probs.exp()
    ratio = probs.gather(2, t.actions[..., None])[..., 0] / t.probs
    advantage = t.weights * torch.tensor(errors[..., 0])
    gain = torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
    gain = 5 * t.beliefs * (gain + (probs * torch.tensor(q_values)).sum(-1))
    pulls = probs * (0.3 * log_probs + 0.7 * (log_probs - log_magnet)) - 0.05 * log_probs * t.masks
    (pulls.sum(-1) - gain)[:, :-1].mean().backward()
    np.testing.assert_allclose(found, leaf.grad, atol=1e-6)
    assert entropy == pytest.approx(-(probs * log_probs).sum(-1)[:, :-1].mean().item(), rel=1e-4)


def test_the_critics_gradient_is_that_of_its_squared_errors():
    seen = played(trainer_of(num_players=3, luck_dice=1))
    rng, shape = np.random.default_rng(0), (*seen.seats.shape, 3 * 6 * 6)
    outputs, direction = rng.normal(size=(2, *shape)).astype(np.float32)
    no_later_values = np.zeros(seen.masks.shape, np.float32)
    errors = [
        kernels.td_errors(seen, no_later_values, outputs + step * direction, 0.0)
        for step in (np.float32(-1), np.float32(0), np.float32(1))
    ]
    kernels.critic_gradient(seen, errors[1], gradient := np.empty(shape, np.float32))
    before, _, after = (np.square(each[:, :-1]).mean() for each in errors)
    assert (gradient * direction).sum() == pytest.approx((after - before) / 2, abs=1e-4)


def test_the_luck_of_a_step_is_the_die_that_was_rolled_less_its_odds():
    batch, rng = make_batch("ciao_ciao", 37, 3, seed=0), np.random.default_rng(0)
    now, odds = batch.reset(), np.array([2, 1, 1, 1, 1]) / 6
    for _ in range(60):
        before = streams_of(batch)
        now = batch.step((now.action_mask * (1 + rng.random((37, 6)))).argmax(axis=1))
        die = now.observation[:, batch.observation_slices["die"]]
        luck = luck_between(batch._game, before, streams_of(batch), 2)
        np.testing.assert_allclose(luck[:, :5], die - odds * die.any(axis=1)[:, None], atol=1e-6)
        assert not luck[:, 5:].any()


def test_taking_out_the_dice_leaves_much_less_noise_in_the_returns():
    errors = []
    for dice in (0, 1):
        trainer = trainer_of(luck_dice=dice, num_envs=128, minibatch=512, hidden=[32, 32])
        errors.append([iterate(trainer, n / 80)["value_error"] for n in range(80)][-1])
    assert errors[1] < 0.75 * errors[0]


def test_weights_take_exploration_out_of_the_actions_and_of_the_beliefs():
    trainer = trainer_of(num_players=3, explore=0.6, num_envs=1024)
    trainer.policy[-1].bias.data[:] = torch.tensor([0.7, 0.1, 0.1, 0.1, 0.5, 0.5]).log()
    earlier = played(trainer).weights[:, :-1].copy()
    seen = played(trainer, 1)
    claims = seen.masks[:, :-1, 0] == 1
    ones, weights = seen.actions[:, :-1][claims] == 0, seen.weights[:, :-1][claims]
    assert [ones.mean(), (ones * weights).mean()] == pytest.approx([0.43, 0.7], abs=0.05)
    both = np.hstack([earlier[:, -2:], seen.weights[:, :-1]])
    np.testing.assert_allclose(seen.beliefs, both[:, :-1] * both[:, 1:], rtol=1e-6)


@pytest.mark.parametrize(("players", "opponents"), [(3, []), (2, ["random", "crowd"])])
def test_a_recurrent_state_is_one_players_and_lasts_one_series(players, opponents):
    trainer = trainer_of(Counting, num_players=players, series=2, opponents=opponents, num_envs=8)
    counts, games = np.zeros((8, 3)), np.zeros(8, int)
    for seed in range(8):
        seen, recurrent = played(trainer, seed), trainer.rollouts.recurrent
        replayed = trainer._actor(seen.inputs, recurrent, learn=True)[..., 0]
        for t in range(8):
            for env in range(8):
                player = 0 if opponents else (seen.seats[env, t] + games[env]) % 3
                counts[env, player] += 1
                assert replayed[env, t] == counts[env, player]
                games[env] = (games[env] + seen.ended[env, t]) % 2
                if seen.ended[env, t] and games[env] == 0:
                    counts[env] = 0
    assert games.any() and counts.max() < 40


def test_against_opponents_the_learner_is_paid_what_its_seat_won():
    def hopeless(observations, masks):
        return masks * [0, 0, 0, 1, 0, 1]

    rival = load_bot(hopeless, planks=3, pawns=2, pawns_to_win=1)
    trainer = trainer_of(rivals=[rival], series=3, num_envs=256, rollout=32, explore=0)
    truth = 30 * torch.eye(4)  # Tell the truth if it can, and challenge everything.
    trainer.policy[0].weight.data.zero_()[:4, -4:] = truth
    trainer.policy[-1].weight.data.zero_()[:4, :4] = truth
    trainer.policy[-1].bias.data[5] = 30
    seen = played(trainer)
    assert not seen.rewards[~seen.ended].any()
    assert seen.rewards[seen.ended].mean() > 0.6


@pytest.mark.parametrize("is_there", [False, True])
def test_bfloat16_is_used_only_on_a_processor_that_has_it(monkeypatch, is_there):
    monkeypatch.setattr(_trainer, "has_bfloat16", lambda: is_there)
    plain, asked = (iterate(trainer_of(bfloat16=flag), 0) for flag in (False, True))
    assert (asked != plain) == is_there
    assert asked["entropy"] == pytest.approx(plain["entropy"], rel=0.05)

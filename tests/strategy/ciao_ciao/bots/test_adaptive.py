import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from ciaogiro.bots import load_bot
from ciaogiro.bots._agent import map_state
from ciaogiro.bots._seating import Seating
from ciaogiro.envs import InputError, make
from ciaogiro.envs._batch import BatchEnv
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.evaluation import best_response, match, scripted_study
from ciaogiro.strategy.ciao_ciao.bots.adaptive import _beliefs, _cues, _safe_response
from tests.envs.games import ACCEPT, CHALLENGE

TINY = {"planks": 2, "pawns": 2, "pawns_to_win": 1}
SHORT = {"planks": 5, "pawns": 4, "pawns_to_win": 2}
USUAL_DIE = np.array([2, 1, 1, 1, 1]) / 6


def player(on_a_cross=(0.25,) * 4, lies=0.0, doubts=0.3, **settings):
    """It lies by claiming 4. `doubts` is one rate, or one for each claim."""
    slices = make("ciao_ciao", **settings).observation_slices
    claims = np.vstack([on_a_cross, (1 - lies) * np.eye(4) + [0, 0, 0, lies]])

    def scripted(observations, masks):
        doubt = observations[:, slices["claim"]] @ np.broadcast_to(doubts, 4)
        weights = np.column_stack([observations[:, slices["die"]] @ claims, 1 - doubt, doubt])
        return weights * masks

    return load_bot(scripted, **settings)


def taught(bot, teacher, games, tables=1):
    """The bot's states after a series against the teacher."""
    game, every, rng = bot.game, np.arange(tables), np.random.default_rng(0)
    batch = BatchEnv(game, tables, 0, history=bot.history, series=games)
    seating = Seating(game, [bot, teacher], tables)
    seating.begin_series(every, [0, 1], rng)
    step = batch.reset()
    for _ in range(games):
        *_, step = seating.play(batch, step, np.ones(tables, bool), rng)
        seating.next_game(every)
    return [seating.state_of(table, games % 2) for table in every]


def after(play, face, *actions):
    play = play.copy()
    if face not in play.game.faces:  # With no cross, another face that makes the claim a bluff.
        face = 2 if actions[:1] == (0,) else 1
    play.apply_die(face)
    for action in actions:
        if action < ACCEPT or play.legal_actions() == [ACCEPT, CHALLENGE]:
            play.apply(action)
    return play


def least_reward(bot, play, seat, state):
    """By trying all that an opponent can do against the real agent, with no solver."""
    if play.over:
        return play.rewards()[seat]
    faces, claims, crosses = range(5), range(4), bot.game.settings.crosses
    die = np.array([crosses, 1, 1, 1, 1]) / (4 + crosses)

    def ask(plays):
        seen = [each.observation(seat, bot.history) for each in plays]
        rows = map_state(lambda array: array.repeat(len(plays), axis=0), state)
        answers, rows = bot.step(seen, [each.mask(seat) for each in plays], rows)
        assert all((array == array[:1]).all() for array in rows)  # It remembers no secret.
        return answers, map_state(lambda array: array[:1], rows)

    def value_after(face, claim, answer):
        # Its own die, and one that was never shown, are not in what it learns from.
        face = face if answer == CHALLENGE and (not announces or face == claim + 1) else 0
        if (face, claim, answer) not in known:
            following = after(play, face, claim, answer)
            known[face, claim, answer] = least_reward(bot, following, seat, state)
        return known[face, claim, answer]

    known, announces = {}, play.to_act == seat
    if announces:
        says, state = ask([after(play, face) for face in faces])
        return sum(
            min(
                sum(die[f] * says[f, c] * value_after(f, c, answer) for f in faces if says[f, c])
                for answer in (ACCEPT, CHALLENGE)
            )
            for c in claims
        )
    if after(play, 0, 0).legal_actions() != [ACCEPT, CHALLENGE]:
        return min(value_after(0, c, ACCEPT) for c in claims)  # It is out, and is not asked.
    does, state = ask([after(play, 0, claim) for claim in claims])
    return sum(
        die[f]
        * min(
            sum(does[c, a] * value_after(f, c, a) for a in (ACCEPT, CHALLENGE) if does[c, a])
            for c in claims
        )
        for f in faces
    )


@pytest.mark.parametrize(
    ("worst_case", "habits"),
    [
        (0.1, {"doubts": 0}),
        (0.1, {"on_a_cross": (0, 0, 0, 1), "lies": 0.9, "doubts": (0, 0, 0, 1)}),
        (0.03, {"on_a_cross": (1, 0, 0, 0), "doubts": (1, 1, 0, 0)}),
        (0, {"lies": 0.5, "doubts": 0}),
    ],
)
def test_whatever_it_was_taught_a_perfect_opponent_wins_the_worst_case_at_most(worst_case, habits):
    bot = load_bot("adaptive", **TINY)
    bot.worst_case = worst_case
    [state] = taught(bot, player(**habits, **TINY), games=30)
    least = np.mean([least_reward(bot, Playthrough(bot.game), seat, state) for seat in (0, 1)])
    assert least >= -worst_case - 1e-7
    if "lies" not in habits:  # Against these the whole risk is worth taking.
        assert least <= -0.8 * worst_case


@pytest.mark.parametrize("crosses", [0, 8])
def test_with_another_die_it_risks_its_worst_case_and_no_more(crosses):
    settings = TINY | {"crosses": crosses}
    bot = load_bot("adaptive", **settings)
    [state] = taught(bot, player(doubts=0, lies=0.3, **settings), games=30)
    least = np.mean([least_reward(bot, Playthrough(bot.game), seat, state) for seat in (0, 1)])
    assert np.isfinite(state.mean).all() and -0.1 - 1e-7 <= least < -0.02


def test_a_turn_keeps_its_promise_on_any_values_and_beliefs():
    rng, stuck = np.random.default_rng(0), 0
    for trial in range(300):
        ours, theirs = _safe_response.reaches_with(USUAL_DIE)[:: 1 if trial % 2 else -1]
        safe = rng.uniform(-1, 1, 12).round(trial % 3 * 3)  # Often with ties.
        fallback = rng.dirichlet(np.ones(ours.shape[1]), len(ours))
        belief = rng.dirichlet(np.full(theirs.shape[1], 0.3), len(theirs))

        def worst(plan, values, ours=ours, theirs=theirs):
            return np.einsum("so,sol,tpl,l->tp", plan, ours, theirs, values).min(axis=1).sum()

        promise = max(worst(fallback, safe) - rng.choice([0, 0.1]), -1)
        budgets = np.outer(1 + safe, [0, 0.1, 0.6])
        hopes = rng.uniform(-1, 0.5, (12, 1)) + np.array([0, 0.2, 0.4])
        believed = np.einsum("tp,tpl->l", belief, theirs)
        plan, promises = _safe_response.plan_turn(
            ours, theirs, believed, safe, budgets, hopes, promise, fallback
        )
        assert (plan >= 0).all() and np.allclose(plan.sum(axis=1), 1)
        assert (promises <= safe).all() and worst(plan, promises) >= promise - 1e-8
        stuck += (plan == fallback).all()
    assert stuck <= 3


def test_an_opponent_who_teaches_a_habit_and_turns_gains_no_more_than_the_worst_case():
    reckless = load_bot("adaptive-100", **SHORT)
    [lesson] = taught(reckless, player(doubts=0, **SHORT), games=20)

    def lessons(count):
        return map_state(lambda array: array.repeat(count, axis=0), lesson)

    def pupil(observations, masks):
        seen = np.pad(observations, ((0, 0), (0, reckless.history * reckless.game.turn_size)))
        return reckless.step(seen, masks, lessons(len(seen)))[0]

    turned = best_response(pupil, **SHORT)

    def after_the_turn(bot):
        agent = SimpleNamespace(history=bot.history, initial_state=lessons, step=bot.step)
        return match(agent, turned, games=1500, **SHORT).interval

    assert after_the_turn(reckless)[1] < -0.1
    assert after_the_turn(load_bot("adaptive", **SHORT))[1] > -0.1


def test_it_wins_more_from_the_crowd_than_nash():
    played = match("adaptive", "crowd", games=3200, series=8, **SHORT).rewards
    assert played.mean() > match("nash", "crowd", games=8000, **SHORT).mean_reward + 0.12


def test_it_bluffs_more_against_an_opponent_whom_it_has_seen_to_be_trusting():
    bot = load_bot("adaptive", **SHORT)
    lessons = [taught(bot, player(doubts=rate, **SHORT), games=6)[0] for rate in (0.02, 0.8)]
    rolled = [after(Playthrough(bot.game), 1).observation(0, bot.history)]
    trusting, wary = (bot.step(rolled, [[1, 1, 1, 1, 0, 0]], state)[0][0] for state in lessons)
    assert trusting[0] < 0.2 and wary[0] > 0.8


def test_claims_that_nobody_challenged_show_what_is_said_on_a_cross():
    game, rng = load_bot("adaptive", **TINY).game, np.random.default_rng(0)
    cues = _cues.announcing_cues(game.new_state(), game.rules, False, np.zeros((5, 4)))
    mean, covariance = _cues.PRIOR_MEAN[0].copy(), _cues.PRIOR_COVARIANCE[0].copy()
    for claim in rng.choice(4, 300, p=[1 / 6, 1 / 6, 1 / 2, 1 / 6]):
        _beliefs.learn(cues, _beliefs.visible_events(USUAL_DIE)[0], int(claim), mean, covariance)
    believed = _beliefs.predict(cues, mean)
    assert believed[0, 2] > 0.6 and abs(USUAL_DIE @ believed[:, 2] - 0.5) < 0.06
    assert np.linalg.eigvalsh(covariance).min() > 0


@pytest.mark.parametrize(
    ("habits", "said", "unsaid"),
    [
        ({"doubts": 0.03}, "slow to challenge", "quick to challenge"),
        ({"doubts": 0.8}, "quick to challenge", "slow to challenge"),
        ({"doubts": (0.7, 0.7, 0.1, 0.1)}, "low claims more", "high claims more"),
        ({"lies": 0.7}, "bluff even when", "tell the truth nearly"),
        ({"on_a_cross": (0, 0, 1, 0)}, "like claiming 3", "avoid claiming 3"),
    ],
)
def test_it_says_what_it_has_noticed(habits, said, unsaid):
    bot = load_bot("adaptive", **SHORT)
    states = taught(bot, player(**habits, **SHORT), games=10, tables=20)
    told = [" ".join(bot.noticed(state)) for state in states]
    assert sum(said in text for text in told) >= 14 and not any(unsaid in text for text in told)


def test_it_claims_to_have_noticed_nothing_at_first():
    bot = load_bot("adaptive", **TINY)
    assert bot.noticed(bot.initial_state(1)) == ["It is not yet sure of any habit of yours."]


def first_decision(bot, position=None):
    env = make("ciao_ciao", history=bot.history, **bot.game.plain_settings())
    env.reset(seed=0, options={"position": position})
    seen = env.observe("player_0")
    return seen["observation"][None], seen["action_mask"][None]


def test_a_step_leaves_its_state_alone_and_repeats_after_pickling():
    bot = load_bot("adaptive", **SHORT)
    [state] = taught(bot, player(**SHORT), games=2)
    kept, twin = map_state(np.copy, state), pickle.loads(pickle.dumps(bot))
    answers = [each.step(*first_decision(bot), state)[0] for each in (bot, twin)]
    assert np.array_equal(*answers) and all(map(np.array_equal, state, kept))


def test_it_plays_the_equilibrium_in_a_position_that_no_game_reaches():
    bot = load_bot("adaptive", **SHORT)
    seen = first_decision(bot, {"positions": [5, 0], "pawns": [4, 4]})
    answer, state = bot.step(*seen, bot.initial_state(1))
    assert state.node == -1 and np.allclose(answer, load_bot("nash", **SHORT).probabilities(*seen))


def test_the_worst_case_is_a_tenth_unless_the_name_or_the_user_says_otherwise():
    names = ["adaptive", "adaptive-0", "adaptive-25"]
    assert [load_bot(name, **TINY).worst_case for name in names] == [0.1, 0, 0.25]
    with pytest.raises(InputError, match="from 0 to 1"):
        load_bot("adaptive-101", **TINY)
    for wrong in (-0.1, float("nan"), "0.1", True):
        with pytest.raises(InputError, match="from 0 to 1"):
            load_bot("adaptive", **TINY).worst_case = wrong


def test_it_refuses_other_tables_and_states_that_it_did_not_make():
    with pytest.raises(InputError, match="two-player"):
        load_bot("adaptive", num_players=3)
    bot = load_bot("adaptive", **TINY)
    own = bot.initial_state(1)
    for state in (np.zeros((1, 3)), own[:-1], own._replace(node=own.node + 10**6)):
        with pytest.raises(InputError, match="not one that it made"):
            bot.step(*first_decision(bot), state)


def test_taking_the_luck_out_of_games_against_it_moves_no_mean():
    """Its play differs from game to game, so luck must be judged by the stored probabilities."""
    [results] = scripted_study(["crowd"] * 100, ["adaptive"], games=8, **SHORT)
    raw, adjusted = (results.scores("reward", adjust) for adjust in (False, True))
    luck = raw - adjusted
    assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
    assert adjusted.var() < raw.var() / 2

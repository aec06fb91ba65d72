"""Scripted players of Ciao Ciao as bots, and recorded games of any bot against another."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from benchmarks import scripted_players
from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.aivat._estimator import estimator_of
from ciaogiro.evaluation.aivat._results import Results
from ciaogiro.evaluation.records._moves import Moves
from ciaogiro.evaluation.records._record import GameRecord
from ciaogiro.evaluation.records._recorder import play_out
from ciaogiro.evaluation.records._replay import replay
from ciaogiro.solvers._solver import solver_for
from ciaogiro.strategy.ciao_ciao.values._against_bot import AgainstBot
from ciaogiro.strategy.ciao_ciao.values._estimator import CiaoCiaoEstimator


def short_bridge(players=2):
    return configure("ciao_ciao", players, None, {"planks": 4, "pawns": 3, "pawns_to_win": 2})


def short_race(name="giro_tactics", players=2, **settings):
    black = [{"square": 8, "miss": 1}, {"square": 15, "trap": True}, {"square": 21, "go_to": 2}]
    board = {"finish": 24, "aces": [9], "openings": [], "black_squares": black}
    return configure(name, players, None, board | settings)


def _as_bot(kind):
    def make(game):
        bot = bot_for(kind(game.layout), game)
        bot.name = make.__name__.lower()
        return bot

    make.__name__ = kind.__name__
    return make


Cautious, Plain, Methodical = STEADY = tuple(map(_as_bot, scripted_players.STEADY))
Casual, Bold = ERRATIC = tuple(map(_as_bot, scripted_players.ERRATIC))
PLAYERS = (*STEADY, *ERRATIC)


def play(player, bot, games, seed, leaves=None):
    """Records of `player` against copies of `bot`, taking each seat in turn.

    `leaves(play, seat)` is asked before each of the player's moves, and abandons the game.
    """
    game = bot.game
    seats = [number % game.num_players for number in range(games)]
    plays = [Playthrough(game) for _ in seats]

    def players(waiting):
        own = [i for i in waiting if plays[i].to_act == seats[i]]
        staying = [i for i in own if not (leaves and leaves(plays[i], seats[i]))]
        theirs = np.setdiff1d(waiting, own)
        for mover, some, is_bot in (player, staying, False), (bot, theirs, True):
            states = np.array([plays[i].state for i in some], np.int32).reshape(-1, game.state_size)
            yield np.array(some), mover.probabilities(*game.observe_states(states)), is_bot

    dice, moves = play_out(plays, players, np.random.default_rng(seed))
    return [
        GameRecord(
            game,
            seat,
            tuple(None if other == seat else bot for other in range(game.num_players)),
            tuple(dice[i]),
            tuple(moves[i]),
        )
        for i, seat in enumerate(seats)
    ]


def luck_in(records, estimator=None):
    estimator = estimator or estimator_of(records[0])
    return estimator.luck(Moves.of([replay(record) for record in records]))


def results_of(records):
    """As if every game were by a different person."""
    replays = [replay(record) for record in records]
    return Results.of(replays, range(len(records)), estimator_of(records[0]))


@lru_cache(maxsize=2)
def _strategy(bot):
    return solver_for(bot._game).tabulate(bot)


def exact_strength(player, bot):
    """The player's mean reward over both seats."""
    return float(solver_for(bot._game).match(_strategy(player), _strategy(bot))[0].mean())


def study(results, kinds, games_each, rng):
    """Draw a study from a pool that holds equally many games of each of some `kinds` of player.

    Each person is of a random kind, and plays as many games as their entry of `games_each`.
    """
    each = len(results) // kinds
    people = np.repeat(np.arange(len(games_each)), games_each)
    kind = rng.integers(kinds, size=len(games_each))[people]
    return replace(results[kind * each + rng.integers(each, size=len(people))], people=people)


def coverage(estimates, truth):
    return float(np.mean([abs(each.mean - truth) <= each.margin for each in estimates]))


def gain(results, people=20, games_each=10):
    """How many times the games a raw score needs to be as exact as the adjusted one.

    The games are cut into studies, and each study's adjustment learns from that study alone.
    """
    size, who = people * games_each, np.repeat(np.arange(people), games_each)
    firsts = range(0, len(results) - size + 1, size)
    studies = [replace(results[first : first + size], people=who) for first in firsts]
    raw, adjusted = (
        np.concatenate([each.scores("reward", adjust) for each in studies])
        for adjust in (False, True)
    )
    return float(raw.var() / adjusted.var())


def greatest_gain(records, player):
    """The gain with the player's own exact values, which no unbiased score can beat."""
    game, bot = player.game, records[0].bots[1 - records[0].seat]
    source, own = AgainstBot(game, bot), _strategy(player)
    source._ordinary, source.model_players = own, lambda ordinary, best: [ordinary]
    luck = luck_in(records, CiaoCiaoEstimator(game, source))[:, 0]
    rewards = np.array([replay(record).end.rewards()[record.seat] for record in records])
    return float(rewards.var() / (rewards - luck).var())

"""Scripted players of Ciao Ciao as bots, and recorded games of any bot against another."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from benchmarks import scripted_players
from ciaogiro.bots._bot import sample
from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs._registry import configure
from ciaogiro.evaluation.aivat._judges import judge_of
from ciaogiro.evaluation.aivat._results import Results
from ciaogiro.evaluation.records._record import GameRecord, Move
from ciaogiro.evaluation.records._replay import replay
from ciaogiro.solvers._solver import solver_for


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
    game, rng = bot._game, np.random.default_rng(seed)
    faces, seats = game.kernels.FACES, [number % game.num_players for number in range(games)]
    plays = [Playthrough(game) for _ in seats]
    dice, moves = [[] for _ in seats], [[] for _ in seats]
    playing = list(range(games))
    while playing:
        while due := [i for i in playing if plays[i].dice_due]:
            for i, face in zip(due, rng.choice(faces, len(due)).tolist(), strict=True):
                dice[i].append(face)
                plays[i].apply_die(face)
        playing = [i for i in playing if not plays[i].over]
        if leaves:
            playing = [
                i for i in playing if plays[i].to_act != seats[i] or not leaves(plays[i], seats[i])
            ]
        own = [i for i in playing if plays[i].to_act == seats[i]]
        theirs = [i for i in playing if plays[i].to_act != seats[i]]
        for mover, some in ((player, own), (bot, theirs)):
            tables = np.array([plays[i].state for i in some], np.int32).reshape(-1, game.state_size)
            chances = mover.probabilities(*game.observe_states(tables))
            actions = sample(chances, rng).tolist()
            for i, action, row in zip(some, actions, chances.tolist(), strict=True):
                how = {"seconds": 1.0} if some is own else {"probabilities": tuple(row)}
                moves[i].append(Move(plays[i].to_act, action, **how))
                plays[i].apply(action)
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


def results_of(records):
    """As if every game were by a different person."""
    replays = [replay(record) for record in records]
    return Results.of(replays, range(len(records)), judge_of(records[0]))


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
    replays = [replay(record) for record in records]
    luck = judge_of(records[0]).luck_by([_strategy(player)], replays)[:, 0]
    rewards = np.array([game.end.rewards()[game.record.seat] for game in replays])
    return float(rewards.var() / (rewards - luck).var())

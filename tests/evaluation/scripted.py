"""Scripted players of two-player Ciao Ciao, and recorded games of any bot against another.

The three players are caricatures of habits, with a known exact strength. None is among the models
by which luck is judged.
"""

import numpy as np

from ciaogiro.bots._bot import Bot, sample
from ciaogiro.envs._playthrough import Playthrough
from ciaogiro.envs.ciao_ciao import _rules as ciao
from ciaogiro.evaluation._record import GameRecord, Move

NUMBERS = np.arange(1, ciao.CLAIMS + 1)


class Scripted(Bot):
    def __init__(self, game):
        super().__init__(game, type(self).__name__.lower())

    def _weights(self, observations, masks):
        tables, settings = self._game.recall_tables(observations), self._game.settings
        claim, die = tables[:, ciao.CLAIM], tables[:, ciao.DIE, None]
        own, theirs = tables[:, ciao.POSITION], tables[:, ciao.POSITION + 1]
        arrives = theirs + claim > settings.planks
        wins = arrives & (tables[:, ciao.ON_PODIUM + 1] + 1 == settings.pawns_to_win)
        announce = self.announce(die, own[:, None] / settings.planks)
        doubt = self.doubt(claim, own / settings.planks, arrives, wins)
        return np.column_stack([announce, 1 - doubt, doubt])


class Cautious(Scripted):
    """Never lies by choice, bluffs small on a cross, and seldom challenges until it must."""

    def announce(self, die, progress):
        return np.where(die == ciao.CROSS, [0.4, 0.4, 0.15, 0.05], die == NUMBERS)

    def doubt(self, claim, progress, arrives, wins):
        return np.where(wins, 0.9, 0.1 + 0.1 * arrives)


class Bold(Scripted):
    """Talks a low roll up, bluffs big on a cross, and suspects high claims of being the same."""

    def announce(self, die, progress):
        big = np.array([0, 0.1, 0.4, 0.5])
        honest = np.where(die == ciao.CROSS, 0, np.where(die <= 2, 0.6, 1))
        return honest * (die == NUMBERS) + (1 - honest) * big

    def doubt(self, claim, progress, arrives, wins):
        return np.where(wins, 1.0, np.array([0, 0.1, 0.2, 0.4, 0.55])[claim])


class Casual(Scripted):
    """Lies and challenges on a whim, less with a pawn far along, and can miss a winning claim."""

    def announce(self, die, progress):
        honest = np.where(die == ciao.CROSS, 0, 0.8 + 0.2 * progress)
        return honest * (die == NUMBERS) + (1 - honest) / ciao.CLAIMS

    def doubt(self, claim, progress, arrives, wins):
        return np.where(wins, 0.7, 0.4 - 0.25 * progress)


PLAYERS = (Cautious, Bold, Casual)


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
            tables = np.array([plays[i].table for i in some], np.int32).reshape(-1, game.table_size)
            chances = mover.probabilities(*game.observe_tables(tables))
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

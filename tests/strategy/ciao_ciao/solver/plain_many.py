"""Ciao Ciao for any number of players, by recursion over the plain-Python rules.

The bot is asked in the environment, in its real seat. Nothing is shared with the solver.
"""

from functools import cache

import numpy as np

from ciaogiro.envs import make
from tests.envs import reference
from tests.envs.games import ACCEPT, CHALLENGE
from tests.strategy.plain import CLAIMS, FACES


class CiaoCiao:
    def __init__(self, bot, players, crosses=2, **settings):
        self.die = np.array([crosses, 1, 1, 1, 1]) / (4 + crosses)
        self.bot, self.players, self.settings = bot, players, settings
        self.env = make("ciao_ciao", players, **settings)
        self.start = ((0,) * players, (settings["pawns"],) * players, ())
        self.after, self.choices, self.value = map(cache, (self.after, self.choices, self.value))

    def after(self, position, face, actions):
        """Who is asked next, or else the rewards, or else the next position and its mover."""
        game = reference.CiaoCiao(self.players, [face, 1], **self.settings)
        game.positions, game.pawns, game.podium = map(list, position)
        game.begin()
        for action in actions:
            game.step(action)
        if game.winners is not None:
            return "over", game.rewards()
        if ACCEPT in game.legal:
            return "asked", game.to_act
        first = game.to_act
        podium = tuple(owner if owner is None else self.seen(owner, first) for owner in game.podium)
        turned = [tuple(seats[first:] + seats[:first]) for seats in (game.positions, game.pawns)]
        return "next", ((*turned, podium), first)

    def seen(self, seat, first):
        return (seat - first) % self.players

    def choices(self, position):
        """The bot's probabilities after each face, and after each claim and run of accepts."""
        words = dict(zip(("positions", "pawns", "podium"), position, strict=True))
        seen = {}
        for face in FACES:
            self.env.reset(seed=0, options={"position": words, "dice": [face]})
            seen[face] = self.env.last()[0]
            actions = (face,)  # That action is a claim, and the die behind it is not seen.
            while face in CLAIMS and self.after(position, face, actions)[0] == "asked":
                self.env.step(actions[-1])
                seen[actions] = self.env.last()[0]
                actions += (ACCEPT,)
        rows = [[each[key] for each in seen.values()] for key in ("observation", "action_mask")]
        return dict(zip(seen, self.bot.probabilities(*rows), strict=True))

    def value(self, position, seat, responds):
        """What `seat` can expect, by playing its best if it `responds`, or else as the bot."""
        choices = self.choices(position)

        def value_after(actions):
            """For each face. The seat chooses one answer for them all, as it sees no die."""
            kind, detail = self.after(position, 0, actions)
            if kind != "asked":
                return np.array([ending(face, actions) for face in FACES])
            answers = np.array([value_after((*actions, answer)) for answer in (ACCEPT, CHALLENGE)])
            if responds and detail == seat:
                belief = [self.die[face] * choices[face][actions[0]] for face in FACES]
                return answers[np.argmax(answers @ belief)]
            return choices[actions][[ACCEPT, CHALLENGE]] @ answers

        def ending(face, actions):
            kind, detail = self.after(position, face, actions)
            if kind == "over":
                return detail[seat]
            return self.value(detail[0], self.seen(seat, detail[1]), responds)

        claims = np.column_stack([value_after((claim,)) for claim in CLAIMS])
        if responds and seat == 0:
            return self.die @ claims.max(axis=1)
        return self.die @ (claims * [choices[face][:4] for face in FACES]).sum(axis=1)

    def values(self, responds, position=None):
        return [self.value(position or self.start, s, responds) for s in range(self.players)]

"""The exact answers again, slowly: from the plain-Python rules, by recursion and with SciPy.

A position always has its mover in seat 0.
"""

from collections import Counter
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.optimize import linprog

from ciaogiro.envs import make
from tests.envs import reference
from tests.envs.games import ACCEPT, CHALLENGE, THROW

FACE_CHANCES = [2 / 6, 1 / 6, 1 / 6, 1 / 6, 1 / 6]  # The cross is first.
FACES, CLAIMS, DIE = range(5), range(4), range(1, 7)
THROWS = [(dice, len(set(dice)) / 36) for dice in combinations_with_replacement(DIE, 2)]

# Players run out of pawns here, lose pawns from the podium, fill it, and tie on points.
SMALL_CIAO_CIAO = {"planks": 2, "pawns": 3, "podium_spaces": 3, "pawns_to_win": 3}
TINY_BOARD = {
    "finish": 13,
    "aces": [4],
    "openings": [{"dice": [6, 6], "go_to": 3}],
    "black_squares": [
        {"square": 6, "miss": 1},
        {"square": 8, "trap": True},
        {"square": 11, "trap": True},
        {"square": 12, "go_to": 2},
    ],
}


def assert_agrees(played, exact):
    """A match's 95% interval is widened to 99.9%, or one such test in twenty would fail."""
    margin = (played.interval[1] - played.mean_reward) * 3.29 / 1.96
    assert abs(played.mean_reward - exact) < margin, f"{played} is far from {exact}"


def turn_value(worth, die=FACE_CHANCES):
    """The announcer's value of a turn whose [face, claim, accepted or challenged] is `worth`.

    The variables are the chance of challenging each claim, and what each face then brings.
    """
    rows = np.zeros((5, 4, 9))
    for face, claim in product(FACES, CLAIMS):
        rows[face, claim, claim] = worth[face, claim, 1] - worth[face, claim, 0]
        rows[face, claim, 4 + face] = -1
    bounds = [(0, 1)] * 4 + [(None, None)] * 5
    tolerances = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    costs, limits = [0] * 4 + die, -worth[..., 0].ravel()
    return linprog(costs, rows.reshape(20, 9), limits, bounds=bounds, options=tolerances).fun


def most_for_the_announcer(worth, challenge, die=FACE_CHANCES):
    return die @ (worth[..., 0] * (1 - challenge) + worth[..., 1] * challenge).max(axis=1)


def least_for_the_announcer(worth, announce, die=FACE_CHANCES):
    return np.einsum("f,fc,fca->ca", die, announce, worth).min(axis=1).sum()


def choices_at(bot, env, position):
    """A bot's [face, claim] and its chance of challenging each claim, asked in the environment."""

    def ask():
        seen = env.observe(env.agent_selection)
        return bot.probabilities([seen["observation"]], [seen["action_mask"]])[0]

    announce, challenge = np.zeros((5, 4)), np.zeros(4)
    for face in FACES:
        env.reset(seed=0, options={"position": position, "dice": [face]})
        announce[face] = ask()[:4]
        if face in CLAIMS:
            env.step(face)
            if env.view("player_0")["claim"]:
                challenge[face] = ask()[CHALLENGE]
    return announce, challenge


class CiaoCiao:
    def __init__(self, **settings):
        self.settings, crosses = settings, settings.get("crosses", 2)
        self.die = [sides / (crosses + 4) for sides in (crosses, 1, 1, 1, 1)]
        self.start = ((0, 0), (settings["pawns"],) * 2, ())
        self.after, self.value = cache(self.after), cache(self.value)

    def after(self, position, face, claim, answer):
        """The next position and its mover, or None and the announcer's reward."""
        rules = {key: value for key, value in self.settings.items() if key != "crosses"}
        game = reference.CiaoCiao(2, [face, 1], **rules)
        game.positions, game.pawns, game.podium = map(list, position)
        game.begin().step(claim)
        if answer in game.legal:
            game.step(answer)
        if game.winners is not None:
            return None, game.rewards()[0]
        mover = game.to_act
        podium = tuple(None if owner is None else owner ^ mover for owner in game.podium)
        return (turned(game.positions, mover), turned(game.pawns, mover), podium), mover

    def worth(self, position, value):
        """Each outcome to the announcer, where `value(position, mover)` is a later one's."""
        worth = np.zeros((5, 4, 2))
        for face, claim, answer in np.ndindex(worth.shape):
            later, detail = self.after(position, face, claim, ACCEPT + answer)
            worth[face, claim, answer] = detail if later is None else value(later, detail)
        return worth

    def value(self, position):
        return turn_value(
            self.worth(position, lambda later, seat: self.value(later) * (-1) ** seat), self.die
        )

    def exploitability(self, bot):
        env = make("ciao_ciao", **self.settings)

        @cache
        def value(position, attacker):
            """The announcer's value, when the seat `attacker` responds to the bot."""
            worth = self.worth(position, lambda p, seat: value(p, attacker ^ seat) * (-1) ** seat)
            words = dict(zip(("positions", "pawns", "podium"), position, strict=True))
            announce, challenge = choices_at(bot, env, words)
            if attacker == 0:
                return most_for_the_announcer(worth, challenge, self.die)
            return least_for_the_announcer(worth, announce, self.die)

        return (value(self.start, 0) - value(self.start, 1)) / 2


def turned(pair, first):
    return pair[first], pair[1 - first]


class Giro:
    start = ((0, 0), (0, 0), (False, False))

    def __init__(self, max_turns=1000, **board):
        self.max_turns, self.board = max_turns, board
        self.after = cache(self.after)

    def after(self, position, dice):
        """The next position and its mover, or None and the winners."""
        game = reference.Giro(2, dice, **self.board)
        game.positions, game.waits, game.trapped = map(list, position)
        game.begin().step(THROW)
        if game.winners is not None:
            return None, game.winners
        pairs = game.positions, game.waits, game.trapped
        return tuple(turned(pair, game.to_act) for pair in pairs), game.to_act

    def odds(self):
        races, ends, throws = {(self.start, 0): 1.0}, Counter(), 0
        for _ in range(self.max_turns):
            if sum(races.values()) < 1e-14:
                break
            throws += sum(races.values())
            earlier, races = races, Counter()
            for ((position, mover), chance), (dice, share) in product(earlier.items(), THROWS):
                later, detail = self.after(position, dice)
                if later is None:
                    ends[mover if detail == [0] else "draw"] += chance * share
                else:
                    races[later, mover ^ detail] += chance * share
        called_off = sum(races.values())
        return [ends[0], ends[1], ends["draw"], called_off, throws]

    def value_with_pockets(self, choosers):
        """Seat 0's value, if each seat reduces the values of its legal choices with its chooser."""

        @cache
        def value(position, mover, pockets, throws_left):
            if not throws_left:
                return 0

            @cache
            def after_keeping(kept, played):
                later, detail = self.after(position, played)
                if later is None:
                    return (detail == [0]) * (-1) ** mover
                hands = turned((kept, pockets[1]), detail)
                return value(later, mover ^ detail, hands, throws_left - 1)

            total = 0
            for dice, share in THROWS:
                hand = sorted((pockets[0], *dice))
                choices = {die: (*hand[:i], *hand[i + 1 :]) for i, die in enumerate(hand)}
                total += share * choosers[mover]([after_keeping(*c) for c in choices.items()])
            return total

        return np.mean([value(self.start, 0, hands, self.max_turns) for hands in product(DIE, DIE)])

"""The rules again in plain Python, sharing nothing with the kernels.

Each game is a generator that reads from top to bottom: it yields the seat to act and its legal
actions, is sent the action, and takes its dice from an iterator.
"""

from fractions import Fraction


class Reference:
    def __init__(self, players, dice):
        self.players, self.dice, self.winners = players, iter(dice), None

    def begin(self):
        self.script = self.play()
        self.to_act, self.legal = next(self.script)
        return self

    def step(self, action):
        try:
            self.to_act, self.legal = self.script.send(action)
        except StopIteration:
            self.to_act, self.legal = None, []

    def shares(self):
        seats = range(self.players)
        return [Fraction(1, len(self.winners)) if s in self.winners else 0 for s in seats]

    def rewards(self):
        if not self.winners:
            return [0] * self.players
        return [float((self.players * share - 1) / (self.players - 1)) for share in self.shares()]


class CiaoCiao(Reference):
    def __init__(
        self, players, dice, planks=8, pawns=7, podium_spaces=8, pawns_to_win=3, crosses=2
    ):
        super().__init__(players, dice)
        self.faces = [1, 2, 3, 4] + [0] * crosses
        self.planks, self.spaces, self.to_win = planks, podium_spaces, pawns_to_win
        self.positions, self.pawns, self.podium = [0] * players, [pawns] * players, []

    def play(self):
        self.announcer = 0
        while True:
            self.die, self.claim = next(self.dice), None
            assert self.die in self.faces
            self.claim = 1 + (yield self.announcer, [0, 1, 2, 3])
            others = [(self.announcer + k) % self.players for k in range(1, self.players)]
            mover = self.announcer
            for seat in [s for s in others if self.pawns[s] or s in self.podium]:
                if (yield seat, [4, 5]) == 5:
                    if self.die == self.claim:
                        self.throw_off(seat)
                    else:
                        self.throw_off(self.announcer)
                        mover = seat
                    break
            if self.pawns[mover]:
                self.positions[mover] += self.claim
                if self.positions[mover] > self.planks:
                    self.throw_off(mover)
                    self.podium.append(mover)
            racing = [s for s in [*others, self.announcer] if self.pawns[s]]
            if self.podium.count(mover) == self.to_win:
                self.winners = [mover]
            elif not racing or len(self.podium) == self.spaces:
                seats = range(self.players)
                points = [sum(k for k, o in enumerate(self.podium, 1) if o == s) for s in seats]
                self.winners = [s for s in seats if points[s] == max(points)]
            else:
                self.announcer = racing[0]
                continue
            self.announcer = self.claim = self.die = None
            return

    def throw_off(self, seat):
        if self.pawns[seat]:
            self.pawns[seat] -= 1
            self.positions[seat] = 0
        else:
            self.podium[self.podium.index(seat)] = None

    def view(self, seat):
        shared = ("to_act", "positions", "pawns", "podium", "announcer", "claim", "winners")
        die = self.die if seat == self.announcer else None
        return {key: getattr(self, key) for key in shared} | {"seat": seat, "die": die}


STANDARD_BOARD = {
    "finish": 63,
    "aces": [9, 18, 27, 36, 45, 54],
    "openings": [{"dice": [6, 3], "go_to": 26}, {"dice": [5, 4], "go_to": 53}],
    "black_squares": [
        *({"square": a, "go_to": b} for a, b in [(7, 12), (23, 17), (25, 1), (42, 30), (58, 1)]),
        *({"square": square, "miss": turns} for square, turns in [(19, 2), (34, 1)]),
        *({"square": square, "trap": True} for square in (31, 52)),
    ],
}


class Giro(Reference):
    def __init__(self, players, dice, reward="win", stake=10, ante=1, max_turns=1000, **board):
        super().__init__(players, dice)
        board = STANDARD_BOARD | board
        self.reward, self.stake, self.ante, self.max_turns = reward, stake, ante, max_turns
        self.finish, self.aces = board["finish"], board["aces"]
        self.openings = {tuple(sorted(o["dice"])): o["go_to"] for o in board["openings"]}
        self.black = {black["square"]: black for black in board["black_squares"]}
        self.positions, self.waits, self.antes = ([0] * players for _ in range(3))
        self.trapped = [False] * players
        self.hands = [[] for _ in range(players)]

    def choose_dice(self, rider):
        yield rider, [0]
        return [next(self.dice), next(self.dice)]

    def play(self):
        rider = throws = 0
        while True:
            if self.waits[rider]:
                self.waits[rider] -= 1
            elif not self.trapped[rider]:
                self.throw(rider, (yield from self.choose_dice(rider)))
                throws += 1
                if self.positions[rider] == self.finish:
                    self.winners = [rider]
                elif all(self.trapped):
                    self.winners = list(range(self.players))
                elif throws == self.max_turns:
                    self.winners = []
                if self.winners is not None:
                    return
            rider = (rider + 1) % self.players

    def throw(self, rider, dice):
        began = square = self.positions[rider]
        if began == 0 and tuple(sorted(dice)) in self.openings:
            square = self.openings[tuple(sorted(dice))]
        else:
            direction, moves = 1, 1
            while moves:
                for _ in range(sum(dice)):
                    direction = -1 if square == self.finish else direction
                    square = max(square + direction, 1)
                moves = square in self.aces
            if square in self.black:
                self.antes[rider] += self.ante
                self.waits[rider] = self.black[square].get("miss", 0)
                self.trapped[rider] = self.black[square].get("trap", False)
                square = self.black[square].get("go_to", square)
        self.positions[rider] = None
        if square in self.positions:
            other = self.positions.index(square)
            self.positions[other], self.waits[other], self.trapped[other] = began, 0, False
            self.antes[other] += self.ante
        self.positions[rider] = square

    @property
    def pot(self):
        return self.players * self.stake + sum(self.antes)

    def rewards(self):
        if self.reward == "win" or not self.winners:
            return super().rewards()
        stakes = zip(self.shares(), self.antes, strict=True)
        return [float(share * self.pot - self.stake - paid) for share, paid in stakes]

    def view(self, seat):
        shared = ("to_act", "positions", "waits", "trapped", "antes", "pot", "winners")
        hand = sorted(self.hands[seat])
        return {key: getattr(self, key) for key in shared} | {"seat": seat, "hand": hand}


class GiroTactics(Giro):
    def play(self):
        self.hands = [[next(self.dice)] for _ in range(self.players)]
        yield from super().play()

    def choose_dice(self, rider):
        dice = self.hands[rider] = [*self.hands[rider], next(self.dice), next(self.dice)]
        keep = yield rider, sorted(set(dice))
        dice.remove(keep)
        self.hands[rider] = [keep]
        return dice


REFERENCES = {"ciao_ciao": CiaoCiao, "giro": Giro, "giro_tactics": GiroTactics}

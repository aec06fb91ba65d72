import numpy as np

from ciaogiro._settings import Settings

from .._game import Game, Slice
from .._state import RULES_HEADER
from . import _rules


class Coin(Game):
    name = "coin"
    title = "Call the coin"
    max_players = 2
    action_names = ("heads", "tails")
    settings_type = Settings
    kernels = _rules
    state_size = _rules.STATE_SIZE
    longest_game = 2

    def encode_rules(self):
        return np.zeros(RULES_HEADER, np.int32)

    def observation_slices(self):
        return [Slice("coin", 2), Slice("call", 2)]

    def secret_slices(self):
        return [Slice("hidden_coin", 2)]

    def view(self, state, seat):
        return {"coin": state.item(_rules.COIN) if seat == 0 else None}

"""Giro d'Italia around its kernels: layout, views and start positions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number
from ciaogiro._settings import Settings

from .._game import Game, Json, Slice
from .._state import DICE_DUE, NOBODY, TO_ACT, GameState, Rules
from . import _race as k
from . import _render, _rules
from ._board import GiroSettings
from ._words import GiroWords


class _Position(Settings):
    positions: list[int] | None = None
    waits: list[int] | None = None
    to_act: int = 0


class Giro(Game[GiroSettings]):
    name = "giro"
    title = "Giro d'Italia"
    max_players = k.SEATS
    action_names = ("throw", *(f"keep {face}" for face in k.FACES))
    has_choices = False
    settings_type = GiroSettings
    words_type = GiroWords
    kernels = _rules
    hand_size = 0

    @property
    def state_size(self) -> int:
        return self.kernels.STATE_SIZE

    @property
    def longest_game(self) -> int:
        return self.num_players + 2 * self.settings.max_turns

    @property
    def pays_money(self) -> bool:
        return self.settings.reward == "money"

    @property
    def reward_bounds(self) -> tuple[float, float]:
        if not self.pays_money:
            return self.win_bounds
        # A throw costs a rider one ante at most.
        most_paid = float(self.settings.stake + self.settings.ante * self.settings.max_turns)
        return -most_paid, most_paid * (self.num_players - 1)

    def forfeit_reward(self, state: GameState, seat: int) -> float:
        if not self.pays_money:
            return super().forfeit_reward(state, seat)
        return -float(self.settings.stake + self.settings.ante * state.item(k.ANTES + seat))

    @property
    def reward_scale(self) -> float:
        if not self.pays_money:
            return 1.0
        return max(self.settings.stake + 2 * self.settings.ante, 1) * (self.num_players - 1)

    def encode_rules(self) -> Rules:
        settings = self.settings
        rules = np.zeros(k.RIDES + (settings.finish + 1) * k.MOVES, np.int32)
        rules[k.FINISH] = settings.finish
        rules[k.STAKE] = settings.stake
        rules[k.ANTE] = settings.ante
        rules[k.MAX_TURNS] = settings.max_turns
        rules[k.PAYS_MONEY] = settings.reward == "money"
        rules[k.LONGEST_WAIT] = settings.longest_wait
        openings = rules[k.OPENING : k.ROLE].reshape(k.SIDES + 1, k.SIDES + 1)
        for opening in settings.openings:
            openings[min(opening.dice), max(opening.dice)] = opening.go_to
        for square in settings.aces:
            rules[k.ROLE + square] = k.ACE
        for black in settings.black_squares:
            role = k.TRAP if black.trap else k.GO_TO if black.go_to else k.MISS
            rules[k.ROLE + black.square] = role | (black.go_to or black.miss) << k.ROLE_BITS
        is_trap = rules[k.ROLE : k.RIDES] == k.TRAP
        rules[k.TRAPS : k.OPENING] = np.packbits(is_trap, bitorder="little").view("<i4")
        k.write_rides(rules)
        return rules

    def observation_slices(self) -> list[Slice]:
        seats, settings = self.num_players, self.settings
        return [
            Slice("positions", seats * (settings.finish + 1)),
            Slice("progress", seats, unit=1 / settings.finish),
            Slice("waits", seats * (settings.longest_wait + 1)),
            Slice("to_act", seats),
            Slice("antes", seats * self.pays_money, settings.max_turns * k.ONE_ANTE, k.ONE_ANTE),
            Slice("hand", self.hand_size * k.SIDES),
        ]

    @property
    def turn_size(self) -> int:
        return self.num_players + 2 * k.SIDES

    def field_ranges(self) -> dict[int, tuple[int, int]]:
        settings = self.settings
        dice = range(k.RACE_SIZE, self.state_size)
        ranges: dict[int, tuple[int, int]] = dict.fromkeys(dice, (0, k.SIDES))
        for rider in range(self.num_players):
            ranges[k.POSITION + rider] = 0, settings.finish - 1
            ranges[k.WAITS + rider] = 0, settings.longest_wait
        return super().field_ranges() | ranges | {DICE_DUE: (0, 2)}

    def secret_slices(self) -> list[Slice]:
        return [
            Slice("all_antes", self.num_players, self.settings.max_turns * k.ONE_ANTE),
            Slice("throws", 1),
            Slice("all_hands", self.num_players * self.hand_size * k.SIDES),
        ]

    def view(self, state: GameState, seat: int | None) -> Json:
        return {**self._public(state), "hand": []}

    def _public(self, state: GameState) -> Json:
        riders = range(self.num_players)
        return {
            "positions": [state.item(k.POSITION + rider) for rider in riders],
            "waits": [state.item(k.WAITS + rider) for rider in riders],
            "trapped": [self._is_trap(state.item(k.POSITION + rider)) for rider in riders],
            "antes": [state.item(k.ANTES + rider) * self.settings.ante for rider in riders],
            "pot": int(k.pot(state, self.rules)),
        }

    def _is_trap(self, square: int) -> bool:
        return self.rules.item(k.ROLE + square) == k.TRAP

    def event(self, before: GameState, action: int, after: GameState) -> Json | None:
        if after[k.THROWS] == before[k.THROWS]:
            return None
        rider, displaced = before.item(TO_ACT), after.item(k.DISPLACED)
        origin, dice = before.item(k.POSITION + rider), [after.item(k.LOW), after.item(k.HIGH)]
        opened = origin == 0 and any(sorted(one.dice) == dice for one in self.settings.openings)
        _, bounced, aces = (0, False, 0) if opened else k.ride(self.rules, origin, sum(dice))
        return {
            "action": "throw",
            "dice": dice,
            "from": origin,
            "opening": opened,
            "bounced": bounced,
            "aces": aces,
            "landed": after.item(k.LANDED),
            "to": after.item(k.POSITION + rider),
            "displaced": None if displaced == NOBODY else displaced,
            **self._public(after),
        }

    def state_at(self, position: Mapping[str, Any]) -> GameState:
        given, settings, seats = _Position.checked(position), self.settings, self.num_players
        at = [0] * seats if given.positions is None else given.positions
        positions = self.per_seat("positions", at, settings.finish - 1)
        missing = [0] * seats if given.waits is None else given.waits
        waits = self.per_seat("waits", missing, settings.longest_wait)
        to_act = whole_number("to_act", given.to_act, 0, seats - 1)
        for square in positions:
            if square and positions.count(square) > 1:
                raise InputError(f"two riders are on square {square}, and only 0 can be shared")
        if waits[to_act] or self._is_trap(positions[to_act]):
            raise InputError(f"seat {to_act} is trapped or misses its turn, so it cannot be to_act")
        state = self.new_state()
        state[k.POSITION :][:seats] = positions
        state[k.WAITS :][:seats] = waits
        state[TO_ACT] = to_act
        return state

    def narrate(self, event: Json, names: Sequence[str]) -> str:
        return _render.narrate(event, names, self.settings)

    def text(self, view: Json, names: Sequence[str]) -> str:
        return "\n".join([_render.text(view, names, self.settings), *self.caption(view, names)])

    def picture(self, view: Json, names: Sequence[str]) -> NDArray[np.uint8]:
        return _render.picture(view, names, self.settings, self.caption(view, names))

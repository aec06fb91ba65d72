"""Ciao, Ciao around its kernels: settings, layout, views and start positions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ciaogiro._errors import InputError, whole_number
from ciaogiro._settings import Settings

from .._game import Game, Json, Slice
from .._state import DICE_DUE, NOBODY, RUNNING, STATUS, TO_ACT, GameState, Rules
from . import _render
from . import _rules as k
from ._words import CiaoCiaoWords


class CiaoCiaoSettings(Settings):
    planks: int = Field(8, ge=1, le=64)
    pawns: int = Field(7, ge=1, le=32)
    podium_spaces: int = Field(8, ge=1, le=32)
    pawns_to_win: int = Field(3, ge=1, le=32)
    crosses: int = Field(2, ge=0, le=8)


class _Position(Settings):
    positions: list[int] | None = None
    pawns: list[int] | None = None
    podium: tuple[int | None, ...] = ()
    to_act: int = 0


class CiaoCiao(Game[CiaoCiaoSettings]):
    name = "ciao_ciao"
    title = "Ciao, Ciao"
    max_players = k.SEATS
    action_names = ("announce 1", "announce 2", "announce 3", "announce 4", "accept", "challenge")
    settings_type = CiaoCiaoSettings
    later_settings = ("crosses",)
    words_type = CiaoCiaoWords
    kernels = k

    @property
    def die_sides(self) -> int:
        return k.CLAIMS + self.settings.crosses

    @property
    def state_size(self) -> int:
        return k.PODIUM + self.settings.podium_spaces

    @property
    def longest_game(self) -> int:
        # Each turn moves a racing pawn forwards or throws one off, and asks each seat once at most.
        return self.num_players**2 * self.settings.pawns * (self.settings.planks + 1)

    def encode_rules(self) -> Rules:
        rules = np.zeros(k.RULES_SIZE, np.int32)
        rules[k.PLANKS] = self.settings.planks
        rules[k.PAWNS_EACH] = self.settings.pawns
        rules[k.PODIUM_SPACES] = self.settings.podium_spaces
        rules[k.PAWNS_TO_WIN] = self.settings.pawns_to_win
        rules[k.CROSSES] = self.settings.crosses
        return rules

    def observation_slices(self) -> list[Slice]:
        seats, settings = self.num_players, self.settings
        spaces, each = settings.podium_spaces, min(settings.pawns, settings.pawns_to_win)
        most_points = sum(range(min(spaces, seats * settings.pawns), 0, -1)[:each])
        return [
            Slice("positions", seats * (settings.planks + 1)),
            Slice("pawns", seats * (settings.pawns + 1)),
            Slice("podium", spaces * seats),
            Slice("spaces_taken", spaces + 1),
            Slice("on_podium", seats * (settings.pawns_to_win + 1)),
            Slice("points", seats, spaces * (spaces + 1) / 2 * k.POINT, k.POINT, most_points),
            Slice("announcer", seats),
            Slice("to_act", seats),
            Slice("claim", k.CLAIMS),
            Slice("die", k.CLAIMS + 1),
        ]

    @property
    def turn_size(self) -> int:
        return 2 * self.num_players + 2 * k.CLAIMS + 1

    def field_ranges(self) -> dict[int, tuple[int, int]]:
        settings, seats = self.settings, self.num_players
        ranges = {DICE_DUE: (0, 1), k.ANNOUNCER: (0, seats - 1), k.CLAIM: (0, k.CLAIMS)}
        ranges |= {k.DIE: (0, k.CLAIMS), k.SPACES_TAKEN: (0, settings.podium_spaces - 1)}
        for seat in range(seats):
            ranges[k.POSITION + seat] = 0, settings.planks
            ranges[k.PAWNS + seat] = 0, settings.pawns
            ranges[k.ON_PODIUM + seat] = 0, settings.pawns_to_win - 1
        owners = dict.fromkeys(range(k.PODIUM, self.state_size), (NOBODY, seats - 1))
        return super().field_ranges() | ranges | owners

    def secret_slices(self) -> list[Slice]:
        return [Slice("announcer_die", k.CLAIMS + 1)]

    def view(self, state: GameState, seat: int | None) -> Json:
        announcer = state.item(k.ANNOUNCER) if state[STATUS] == RUNNING else None
        return {
            **self._public(state),
            "announcer": announcer,
            "claim": state.item(k.CLAIM) or None,
            "die": state.item(k.DIE) if seat is not None and seat == announcer else None,
        }

    def _public(self, state: GameState) -> Json:
        podium = state[k.PODIUM :][: state[k.SPACES_TAKEN]].tolist()
        return {
            "positions": state[k.POSITION :][: self.num_players].tolist(),
            "pawns": state[k.PAWNS :][: self.num_players].tolist(),
            "podium": [None if owner == NOBODY else owner for owner in podium],
            "points": state[k.POINTS :][: self.num_players].tolist(),
        }

    def event(self, before: GameState, action: int, after: GameState) -> Json:
        announcer, claim = before.item(k.ANNOUNCER), before.item(k.CLAIM) or action + 1
        settled = after[k.CLAIM] == k.NO_CLAIM
        die, loser, mover = None, None, announcer if settled else None
        if action == k.CHALLENGE:
            die, challenger = before.item(k.DIE), before.item(TO_ACT)
            caught = _pawns_owned(after, announcer) < _pawns_owned(before, announcer)
            loser, mover = (announcer, challenger) if caught else (challenger, announcer)
        return {
            "action": {k.ACCEPT: "accept", k.CHALLENGE: "challenge"}.get(action, "announce"),
            "announcer": announcer,
            "claim": claim,
            "die": die,
            "lost_pawn": loser,
            "advanced": mover if mover is not None and before[k.PAWNS + mover] else None,
            "arrived": bool(after[k.SPACES_TAKEN] > before[k.SPACES_TAKEN]),
            **self._public(after),
        }

    def state_at(self, position: Mapping[str, Any]) -> GameState:
        given, settings, seats = _Position.checked(position), self.settings, self.num_players
        if len(given.podium) >= settings.podium_spaces:
            raise InputError("the podium is full, so the game is over")
        state = self.new_state()
        for owner in given.podium:
            if owner is not None:
                whole_number("each owner on the podium", owner, 0, seats - 1)
            k.take_space(state, self.rules, NOBODY if owner is None else owner, True)
        arrived = state[k.ON_PODIUM :][:seats].tolist()
        left = [max(settings.pawns - count, 0) for count in arrived]
        pawns = self.per_seat("pawns", left if given.pawns is None else given.pawns, settings.pawns)
        at = [0] * seats if given.positions is None else given.positions
        positions = self.per_seat("positions", at, settings.planks)
        for seat in range(seats):
            if arrived[seat] >= settings.pawns_to_win:
                raise InputError(f"seat {seat} has won already, with {arrived[seat]} on the podium")
            if pawns[seat] + arrived[seat] > settings.pawns:
                raise InputError(f"seat {seat} has over {settings.pawns} pawns, podium included")
            if positions[seat] and not pawns[seat]:
                raise InputError(f"seat {seat} has no pawn to race, so its position must be 0")
        if not pawns[whole_number("to_act", given.to_act, 0, seats - 1)]:
            raise InputError(f"seat {given.to_act} has no pawn to race, so it cannot be to_act")
        state[k.POSITION :][:seats] = positions
        state[k.PAWNS :][:seats] = pawns
        k.begin_turn(state, given.to_act, True)
        return state

    def narrate(self, event: Json, names: Sequence[str]) -> str:
        return _render.narrate(event, names)

    def text(self, view: Json, names: Sequence[str]) -> str:
        bridge = _render.text(view, names, self.settings.planks, self.settings.podium_spaces)
        return "\n".join([bridge, *self.caption(view, names)])

    def picture(self, view: Json, names: Sequence[str]) -> NDArray[np.uint8]:
        planks, spaces = self.settings.planks, self.settings.podium_spaces
        return _render.picture(view, names, planks, spaces, self.caption(view, names))


def _pawns_owned(state: GameState, seat: int) -> int:
    return state.item(k.PAWNS + seat) + state.item(k.ON_PODIUM + seat)

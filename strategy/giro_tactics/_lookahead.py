"""Lookahead in Giro with a die in the pocket: an average over the dice of the best die to keep."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...bots._bot import sample
from ...bots._lookahead import Planner, ValueFunction
from ...envs._state import DICE_DUE, TO_ACT, Floats, GameState
from ...envs.giro._race import SIDES
from ...envs.giro_tactics._rules import ACTIONS, FIRST_ROLLED, HAND, POCKET, SECOND_ROLLED
from ..giro._throws import THROW_OF, THROW_PROBABILITIES, successors
from ._hands import KEPT, PLAYED, tabulate


class GiroTacticsPlanner(Planner):
    """Each seat has a value for each die that it might hold, averaged over its rivals' pockets."""

    values_per_seat = SIDES

    def features(self, states: GameState) -> Floats:
        public = super().features(states)
        public[:, self.game.layout["hand"]] = 0
        return public

    def new_states(self, count: int, rng: np.random.Generator) -> GameState:
        states, players = np.tile(self.game.new_state(), (count, 1)), self.game.num_players
        states[:, POCKET : POCKET + players] = rng.integers(1, SIDES + 1, (count, players))
        states[:, DICE_DUE] = 2
        return states

    def back_up(
        self, estimate: ValueFunction, states: GameState, explore: float, rng: np.random.Generator
    ) -> tuple[NDArray[Any], GameState]:
        rows, after = np.arange(len(states)), successors(self.game, states)
        values = self.values(
            estimate, states, after
        )  # [state, throw played, relative seat, pocket]
        choices = values[:, PLAYED, 0, KEPT - 1]  # [state, pocket, throw rolled, die kept]
        pocket = states[rows, POCKET + states[:, TO_ACT]]
        if self.rival is None:
            keeps = np.eye(HAND)[choices[rows, pocket - 1].argmax(axis=-1)]
        else:
            keeps = tabulate(self.game, states, pocket, self.rival)
        # The others' values follow what the mover does with the die that it really holds.
        moves = (keeps * THROW_PROBABILITIES[:, None]).reshape(len(states), -1)
        played, kept = (choice[pocket - 1].reshape(moves.shape) for choice in (PLAYED, KEPT))
        slots = played + len(THROW_PROBABILITIES) * rows[:, None]
        throws = np.bincount(slots.ravel(), moves.ravel(), after[..., 0].size).astype(np.float32)
        targets = (throws.reshape(len(states), 1, -1) @ values.reshape(*after.shape[:2], -1))[:, 0]
        low, middle, high = np.moveaxis(choices, -1, 0)
        targets[:, :SIDES] = np.maximum(np.maximum(low, middle), high) @ THROW_PROBABILITIES
        at_random = explore * np.repeat(THROW_PROBABILITIES, HAND) / HAND
        move = sample((1 - explore) * moves + at_random, rng)
        later = after[rows, played[rows, move]]
        later[rows, POCKET + states[:, TO_ACT]] = kept[rows, move]
        return targets, later

    def decide(self, estimate: ValueFunction, observations: Floats) -> NDArray[Any]:
        states = self.game.recall_states(observations)
        hand = states[:, POCKET] - 1, THROW_OF[states[:, FIRST_ROLLED], states[:, SECOND_ROLLED]]
        rows, kept = np.arange(len(states)), KEPT[hand]
        values = self.values(estimate, states, successors(self.game, states, PLAYED[hand]))
        action_values = np.take_along_axis(values[:, :, 0], kept[..., None] - 1, axis=2)[..., 0]
        return np.eye(ACTIONS)[kept[rows, action_values.argmax(axis=1)]]

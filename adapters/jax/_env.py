"""A game behind Pgx's interface."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from ciaogiro._errors import InputError

from ...envs._game import AnyGame
from ...envs._state import CALLED_OFF, DICE_DUE, FINISHED, STATUS, TO_ACT
from ._tracing import Constants, Fields, Observation, Scalar, computed_once, traceable, where

# A step is hundreds of small operations, which would take a second if JAX ran them one by one.
_compiled = partial(jax.jit, static_argnums=0)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    """One game under way, as a pytree. The attributes with an underscore hold its secrets."""

    __module__ = "ciaogiro.adapters.jax"  # Pickles name a class by this.

    current_player: jax.Array  # int32
    observation: jax.Array  # float32[D], of the current player
    rewards: jax.Array  # float32[P], for the last step
    terminated: jax.Array  # bool
    truncated: jax.Array  # bool
    legal_action_mask: jax.Array  # bool[A], and all true once the game is over
    _step_count: jax.Array
    _fields: tuple[jax.Array, ...]
    _recent_turns: jax.Array  # int32[history], newest first
    env_id: str = dataclasses.field(metadata={"static": True})

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


def _arrays(state: State) -> dict[str, Any]:
    return {name: value for name, value in vars(state).items() if name != "env_id"}


with suppress(ImportError):  # Flax saves only the classes that it has been told of.
    from flax import serialization  # pyright: ignore[reportMissingImports]

    serialization.register_serialization_state(
        State,
        lambda state: serialization.to_state_dict(_arrays(state)),
        lambda like, saved: like.replace(**serialization.from_state_dict(_arrays(like), saved)),
    )


class Env:
    """Pure `init`, `step` and `observe` for one game and its settings. See `make`.

    Attributes:
        observation_slices: Where each named part of an observation is.
        action_names: What each action means.
        dice_at_start: How many dice `init` draws.
        dice_per_step: The most that `step` draws.
    """

    __module__ = State.__module__

    def __init__(self, game: AnyGame, history: int = 0) -> None:
        if not getattr(game.kernels, "IN_LANES", False):
            raise InputError(
                f"{game.name} cannot run under JAX, because its rules are not written for lanes"
            )
        self._game, self._history = game, game.checked_history(history)
        self._kernels, self._rules = traceable(game.kernels), Constants(game.rules)
        self.id, self.version = game.name, f"v{game.version}"
        self.num_players, self.num_actions = game.num_players, game.num_actions
        self.observation_shape = (game.observed_size(self._history),)
        self.observation_slices = game.observed_layout(self._history)
        self.action_names = game.action_names
        self.dice_at_start: int = game.new_state().item(DICE_DUE)
        self.dice_per_step = game.field_ranges()[DICE_DUE][1]

    def __eq__(self, other: object) -> bool:
        """Equal environments share their compiled code."""
        return isinstance(other, Env) and (self._game, self._history) == (
            other._game,
            other._history,
        )

    def __hash__(self) -> int:
        return hash((self.id, self.num_players, self._history))

    def __reduce__(self) -> tuple[Any, ...]:
        return Env, (self._game, self._history)

    @_compiled
    def init(self, key: jax.Array | None = None, *, dice: ArrayLike | None = None) -> State:
        """Start a game. Given `dice`, it takes those `dice_at_start` faces and needs no key."""
        fields = self._game.new_state().tolist()
        self._use(self._dice(key, dice, self.dice_at_start), fields)
        state = self._state(fields, jnp.zeros(self._history, jnp.int32), 0)
        # Under shard_map, a scan's carry must be typed as varying from the start, constants too.
        # Selecting by the input gives every array that type, and changes no value.
        varies = jnp.any(jax.random.key_data(key) if dice is None else jnp.asarray(dice))  # pyright: ignore
        return jax.tree.map(lambda array: jnp.where(varies, array, array), state)

    @_compiled
    def step(
        self,
        state: State,
        action: ArrayLike,
        key: jax.Array | None = None,
        *,
        dice: ArrayLike | None = None,
    ) -> State:
        """Play the current player's action. `dice` are `dice_per_step` faces, used as needed.

        As in Pgx, an illegal action ends the game with a penalty, and a game that is over stays
        as it is, with rewards of 0.
        """
        action = _checked_action(action)
        faces = self._dice(key, dice, self.dice_per_step)
        is_running = ~(state.terminated | state.truncated)
        is_legal = self._legal(list(state._fields), action)
        moves, forfeits = is_running & is_legal, is_running & ~is_legal

        fields, turns = self._moved(list(state._fields), state._recent_turns, action, faces)
        fields = [jnp.where(moves, *pair) for pair in zip(fields, state._fields, strict=True)]
        fields, moves, forfeits = computed_once((fields, moves, forfeits))
        turns = jnp.where(moves, turns, state._recent_turns)
        after = self._state(fields, turns, state._step_count + is_running)

        terminated = after.terminated | state.terminated | forfeits
        truncated = after.truncated | state.truncated
        rewards = [
            where(moves, self._kernels.payoff(fields, self._rules, seat), 0)
            + where(forfeits, self._penalty(state.current_player == seat), 0)
            for seat in range(self.num_players)
        ]
        return after.replace(
            rewards=jnp.array(computed_once(rewards), jnp.float32),
            terminated=terminated,
            truncated=truncated,
            legal_action_mask=after.legal_action_mask | terminated | truncated,
        )

    @_compiled
    def observe(self, state: State, player_id: ArrayLike | None = None) -> jax.Array:
        """What a seat sees, by default the current player."""
        seat = state.current_player if player_id is None else player_id
        return self._observation(list(state._fields), state._recent_turns, seat)

    def _dice(self, key: jax.Array | None, dice: Any, count: int) -> Sequence[Scalar]:
        if dice is not None:
            if (given := jnp.asarray(dice, jnp.int32)).shape != (count,):
                raise InputError(f"dice must have the shape ({count},) here, not {given.shape}")
            return list(given)
        if key is None:
            raise InputError(f"{self.id} has dice, so init and step need a random key")
        words = _words_of(key)
        return computed_once([_draw(words, number, self._game.faces) for number in range(count)])

    def _use(self, faces: Sequence[Scalar], fields: Fields) -> None:
        for face in faces:
            self._kernels.apply_die(fields, self._rules, face, fields[DICE_DUE] > 0)

    def _legal(self, fields: Fields, action: jax.Array) -> jax.Array:
        allowed = jnp.int32(self._kernels.legal(fields, self._rules))
        return allowed >> action & 1 == 1  # XLA shifts all out by a count that is out of range.

    def _moved(
        self, fields: Fields, turns: jax.Array, action: jax.Array, faces: Sequence[Scalar]
    ) -> tuple[Fields, jax.Array]:
        kernels, rules = self._kernels, self._rules
        turn = kernels.open_turn(fields, rules, action) if self._history else 0
        kernels.apply(fields, rules, action, True)
        self._use(faces, fields)
        if self._history:
            turn = kernels.close_turn(fields, rules, turn)
            turns = jnp.where(turn != 0, jnp.append(turn, turns[:-1]), turns)
        return fields, turns

    def _penalty(self, is_at_fault: jax.Array) -> jax.Array:
        """Pgx's -1, or less where a game can lose more, so that a forfeit never pays."""
        worst = min(-1.0, self._game.reward_bounds[0])
        return jnp.where(is_at_fault, worst, -worst * (self.num_players - 1))

    def _state(self, fields: Fields, turns: jax.Array, step_count: Scalar) -> State:
        arrays = tuple(jnp.asarray(field, jnp.int32) for field in fields)
        return State(
            current_player=arrays[TO_ACT],
            observation=self._observation(fields, turns, fields[TO_ACT]),
            rewards=jnp.zeros(self.num_players, jnp.float32),
            terminated=arrays[STATUS] == FINISHED,
            truncated=arrays[STATUS] == CALLED_OFF,
            legal_action_mask=self._legal(fields, jnp.arange(self.num_actions, dtype=jnp.int32)),
            _step_count=jnp.asarray(step_count, jnp.int32),
            _fields=arrays,
            _recent_turns=turns,
            env_id=self.id,
        )

    def _observation(self, fields: Fields, turns: jax.Array, seat: Scalar) -> jax.Array:
        def turn_as_seen(turn: jax.Array) -> jax.Array:
            out = Observation(self._game.turn_size)
            self._kernels.observe_turn(turn, self._rules, seat, out, 0)
            return out.array()

        out = Observation(self._game.observation_size)
        self._kernels.observe(fields, self._rules, seat, out)
        if not self._history:
            return out.array()
        return jnp.append(out.array(), jax.vmap(turn_as_seen)(turns))


def _checked_action(action: ArrayLike) -> jax.Array:
    given = jnp.asarray(action)
    if given.shape or not jnp.issubdtype(given.dtype, jnp.integer):
        raise InputError(
            f"an action is one integer, not {given.dtype} of shape {given.shape}. "
            "To step many games, use jax.vmap(env.step)."
        )
    return given.astype(jnp.int32)


def _words_of(key: jax.Array) -> jax.Array:
    try:
        words = jax.random.key_data(key)
    except TypeError:
        raise InputError("the key must come from jax.random.key(seed)") from None
    if words.ndim > 1:
        raise InputError(f"a game takes one key, not {words.shape[:-1]}. For many, use jax.vmap.")
    return words


def _draw(words: jax.Array, number: int, faces: tuple[int, ...]) -> jax.Array:
    """A key's die of this number. `jax.random` would take longer than the rest of the step.

    Its words go through MurmurHash3's finaliser, so that keys made from 0, 1, 2 ... serve too.
    """
    bits = jnp.uint32(0x9E3779B9 * (number + 1) % 2**32)
    for word in words:
        bits ^= word
        bits = (bits ^ bits >> 16) * jnp.uint32(0x85EBCA6B)
        bits = (bits ^ bits >> 13) * jnp.uint32(0xC2B2AE35)
        bits ^= bits >> 16
    return jax.lax.select_n((bits % len(faces)).astype(jnp.int32), *map(jnp.int32, faces))

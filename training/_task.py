"""What a learner is given, and the environments whose steps its run counts."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ciaogiro._errors import InputError, whole_number

from ..adapters._gymnasium import LearnerVectorEnv
from ..envs._batch import BatchEnv, BatchStep, secrets_of
from ..envs._state import Floats
from .benchmark._protocol import CROWD, Members

if TYPE_CHECKING:
    from ..adapters.jax import Env
    from ._learner import Learner

_RUN_KEYS = ("steps", "seconds", "cpu_seconds", "snapshot", "exploitability", "held_out_reward")
_RUN_KEYS += ("exploitability_upper_bound", "reward_against_heuristic", "reward_against_opponents")

_Spend = Callable[[int, Callable[[], Any]], Any]  # Counts so many decisions, and makes them.


@dataclass(slots=True, eq=False)
class StepWithState(BatchStep):
    state: Floats  # [N, D + S]: the observation, and then the secrets that it leaves out


class _CountedBatch(BatchEnv):
    _spend: _Spend
    _tells_secrets: bool

    def reset(self, seed: int | None = None, *, where: ArrayLike | None = None) -> BatchStep:
        return self._told(super().reset(seed, where=where))

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> BatchStep:
        decisions = self.num_envs if where is None else int(np.count_nonzero(where))
        return self._told(self._spend(decisions, lambda: BatchEnv.step(self, actions, where=where)))

    def _told(self, step: BatchStep) -> BatchStep:
        if not self._tells_secrets:
            return step
        state = np.concatenate([step.observation, secrets_of(self)], axis=1)
        return StepWithState(**{f.name: getattr(step, f.name) for f in fields(step)}, state=state)

    def __deepcopy__(self, memo: dict[int, Any]) -> "_CountedBatch":
        """The steps of a copy count too."""
        make, arguments, stored = BatchEnv.__reduce__(self)
        twin = make(*arguments)
        twin.__setstate__(copy.deepcopy(stored, memo))
        twin.__class__ = _CountedBatch
        twin._spend, twin._tells_secrets = self._spend, self._tells_secrets
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        raise InputError("a task's batch cannot be pickled, as the run could not count its steps")


class _CountedEnv(LearnerVectorEnv):
    _spend: _Spend

    def step(self, actions: Any) -> Any:
        playing, seats = ~self._ended, self._opposition.learners.seat.copy()
        outcome = self._spend(int(playing.sum()), lambda: LearnerVectorEnv.step(self, actions))
        _, rewards, terminated, truncated, info = outcome
        has_moved = playing & (info["seat"] != seats)  # The seats go round after each game.
        info["game_over"] = has_moved | terminated | truncated | (rewards != 0)
        info["_game_over"] = np.ones_like(playing)
        return outcome

    def _change_bots(self, opponent: object) -> None:
        raise InputError("the opponents in a task's environment cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        raise InputError("a task's environment cannot be copied: call make_env again")


class Task:
    """What a learner is given: the game's environments, the run's clock, and its log.

    The first environment that it makes has the run's seed, and each other has its own.

    Attributes:
        seed: The run's. The global generators of torch, NumPy and Python are seeded with it.
        device: The config's, for a learner that can use another than the CPU.
    """

    def __init__(self, learner: "Learner") -> None:
        self.seed, self.device = learner.config.seed, learner.config.device
        self._learner, self._made = learner, 0

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        return self._learner.pace.progress()

    def make_batch(
        self, num_envs: int, *, history: int = 0, secrets: bool = False, **options: Any
    ) -> BatchEnv:
        """A batch of the task's game. Each decision made on it is one step of the budget.

        Args:
            num_envs: As for `make_batch`, and so are `history`, `copy`, `threads`, `dtype` and
                `final_observations`.
            secrets: Each step also has `state`, for a critic: the observation, and then what it
                leaves out. The benchmark puts such a learner on the track "secrets".
        """
        learner = self._learner
        batch = _CountedBatch(learner.game, num_envs, self._next_seed(), history=history, **options)
        batch._spend, batch._tells_secrets = learner.count, secrets
        learner.history = max(learner.history, history)
        if secrets:
            learner.conduct.track = "secrets"
        return batch

    def make_env(
        self, num_envs: int, *, history: int = 0, autoreset_mode: Any = "NextStep"
    ) -> LearnerVectorEnv:
        """A Gymnasium vector environment against the crowd's members 0 to 999, for `adapt`.

        An episode is a series of 10 games against one member, and each game is paid when it ends,
        which a step's `info["game_over"]` tells. Each of the learner's decisions is one step. The
        arguments are those of `LearnerVectorEnv`.
        """
        learner = self._learner
        game, learner.series = learner.game, CROWD["series"]
        learner.opponents = [Members(game)]
        env = _CountedEnv(
            game.full_name,
            num_envs,
            game.num_players,
            learner.opponents,
            autoreset_mode=autoreset_mode,
            history=history,
            series=learner.series,
            opponent_names=False,
            **game.plain_settings(),
        )
        env._spend, env.np_random = learner.count, np.random.default_rng(self._next_seed())
        learner.history = max(learner.history, history)
        return env

    def make_jax(self, *, history: int = 0) -> "Env":
        """The task's game behind Pgx's interface. Report the steps taken on it with `count`."""
        from ..adapters.jax import Env

        learner = self._learner
        learner.history, learner.conduct.counts_itself = max(learner.history, history), True
        return Env(learner.game, history)

    def count(self, steps: int) -> None:
        """Report so many decisions, before you take them. If they do not fit, the run ends here."""
        learner = self._learner
        learner.conduct.counts_itself = True
        learner.count(whole_number("task.count: steps", steps, 0), lambda: None)
        learner.pace.tick()  # These steps may be most of the run, so the clock must not wait.

    def log(self, **numbers: Any) -> None:
        """Give numbers for the log and TensorBoard, which keep their latest values now and then."""
        for key, number in numbers.items():
            if key in _RUN_KEYS:
                raise InputError(f"task.log: the run logs {key} itself. Choose another name.")
            try:
                self._learner.numbers[key] = float(getattr(number, "item", lambda n=number: n)())
            except (TypeError, ValueError, RuntimeError):
                raise InputError(
                    f"task.log: {key} must be one number, not {number!r:.60}"
                ) from None

    def _next_seed(self) -> int:
        later = int(np.random.default_rng([self.seed, self._made]).integers(2**63))
        self._made += 1
        return later if self._made > 1 else self.seed

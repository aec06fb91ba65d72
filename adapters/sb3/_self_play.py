"""Self-play as a Stable-Baselines3 callback: a pool of past selves, their average, its strength."""

import copy
from dataclasses import replace
from numbers import Real
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from ciaogiro._errors import InputError, whole_number
from ciaogiro._files import StrPath

from ...bots._bot import Bot
from ...bots._loading import bot_for, has_heuristic
from ...bots.networks._checkpoint import Checkpoint
from ...bots.networks._perceptron import PolicyBot
from ...bots.networks._torch_module import module_bot, move_towards, network_of
from ...evaluation._exploitability import exact_exploitability, exact_measures
from ...evaluation._match import play_match
from ._export import Actor, actor_of, checkpoint_of
from ._vec_env import LearnerVecEnv
from ._wrappers import innermost_of, trained_game

_GAMES = 2000


class SelfPlay(BaseCallback):
    """Has a model learn against its past selves, and logs how good it is at the true game.

    The pool replaces the environment's `opponent`. A model that `export` refuses is refused when
    `learn` begins. A later `learn` of the same model goes on with the same pool and average.

    Args:
        pool: Past selves to play, besides the present one.
        pool_every: Updates between one past self and the next.
        averaging: Of the updates so far, the share that `bot` averages. With 1e-9 it is the latest.
        measure_every: Steps between measurements. There is also one as each `learn` ends. With
            None there are none.

    Example:
        self_play = SelfPlay()
        MaskablePPO("MlpPolicy", make_vec_env("ciao_ciao", 256), n_steps=16).learn(8192, self_play)
        exploitability(self_play.bot)
    """

    def __init__(
        self,
        *,
        pool: int = 3,
        pool_every: int = 2,
        averaging: float = 0.1,
        measure_every: int | None = 100_000,
    ) -> None:
        super().__init__()
        if not isinstance(averaging, Real) or not 0 < averaging <= 1:
            raise InputError(f"averaging must be above 0 and at most 1, not {averaging!r}")
        self.pool = whole_number("pool", pool, 0, 64)
        self.pool_every = whole_number("pool_every", pool_every, 1)
        self.averaging, self.measure_every = averaging, measure_every
        if measure_every is not None:
            whole_number("measure_every", measure_every, 1)
        self._trains: tuple[Any, Any] | None = None  # The model and its environment.

    @property
    def bot(self) -> Bot:
        """A moving average of the policy's weights, which evens out the circling of self-play."""
        return self._checkpoint().bot("SelfPlay")

    def save(self, path: StrPath) -> None:
        """Write `bot` as a checkpoint."""
        self._checkpoint().save(path)

    def _checkpoint(self) -> Checkpoint:
        if self._trains is None:
            raise InputError("SelfPlay has no bot yet: call model.learn(steps, callback=it) first")
        game, history = self._game, self._history
        latest = checkpoint_of(self._trains[0], game, history)
        network = self.average.perceptron() or network_of(self.average, game, history)
        own = {key: getattr(self, key) for key in ("pool", "pool_every", "averaging")}
        return replace(latest, network=network, config={**(latest.config or {}), **own})

    def _init_callback(self) -> None:
        model: Any = self.model
        if self._trains != (model, model.env):
            game, self._history = trained_game(model)
            if game is None or not isinstance(innermost_of(model.env), VecEnv):
                raise InputError(
                    "SelfPlay needs an environment with opponents: train on make_vec_env, or on "
                    "one of ciaogiro's Gymnasium environments"
                )
            checkpoint_of(model, game)
            if self._trains is None or self._trains[0] is not model or game != self._game:
                self._game = game
                self.updates = model.num_timesteps // (model.n_steps * model.n_envs)
                self.average = self._present()
                self.past = [self._present() for _ in range(self.pool)]
            self._trains = model, model.env
        self._is_updating, self._next_measurement = False, model.num_timesteps

    def _on_rollout_start(self) -> None:
        self._follow_update()
        model: Any = self.model
        is_last = model.num_timesteps + model.n_steps * model.n_envs >= model._total_timesteps
        if self.measure_every and model.num_timesteps >= self._next_measurement and not is_last:
            self._next_measurement = model.num_timesteps + self.measure_every
            self._measure()
        present = self._present()
        entries, since = divmod(self.updates, self.pool_every)
        if self.past and since == 0:
            oldest = self.past[entries % len(self.past)]
            oldest.load_state_dict(present.state_dict())
            oldest.scaling = present.scaling
        bots, env = list(map(self._playing, (present, *self.past))), innermost_of(model.env)
        if isinstance(env, LearnerVecEnv):
            env.opponent = bots
        else:  # SB3's `set_attr` would stop at the outermost Gymnasium wrapper.
            env.env_method("set_wrapper_attr", "opponent", bots)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self._is_updating = True  # SB3 has no hook after an update, so the next hook follows it.

    def _on_training_end(self) -> None:
        self._follow_update()
        if self.measure_every:
            self._measure()
            self.logger.dump(self.model.num_timesteps)

    def _follow_update(self) -> None:
        if self._is_updating:
            self._is_updating, self.updates = False, self.updates + 1
            latest = self._live()
            move_towards(self.average, latest, min(1 / (self.averaging * self.updates), 1))
            self.average.scaling = latest.scaling

    def _measure(self) -> None:
        # A new policy is close to uniform, which hides some of what the checks look for.
        latest = checkpoint_of(self.model, self._game).bot("the model")
        average = self._playing(self.average)
        measures = exact_measures(average)
        if "exploitability" in measures:
            measures["latest_exploitability"] = exact_exploitability(latest)
        if has_heuristic(self._game):
            played = play_match(average, bot_for("heuristic", self._game), _GAMES, seed=0)
            measures["reward_against_heuristic"] = played.mean_reward
        for key, value in measures.items():
            self.logger.record(f"ciaogiro/{key}", value)

    def _live(self) -> Actor:
        normalizer = self.model.get_vec_normalize_env()
        scales = normalizer is not None and normalizer.norm_obs
        return actor_of(self.model.policy, self._game, normalizer if scales else None)

    def _present(self) -> Actor:
        return copy.deepcopy(self._live()).requires_grad_(False)

    def _playing(self, actor: Actor) -> Bot:
        """Without the checks of an export, which would take longer than a rollout."""
        if network := actor.perceptron():
            return PolicyBot(self._game, "a past self", network, self._history)
        return module_bot(actor, self._game, self._history, "a past self")

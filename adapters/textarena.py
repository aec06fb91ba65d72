"""The games in TextArena. Importing this registers `CiaoCiao-v0`, `Giro-v0` and `GiroTactics-v0`.

`textarena.make` passes its keywords on to `make_text`. Each prompt stands alone, so an agent is
given only the latest. An id that ends in `-raw` has no wrapper, as is usual there.
"""

from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ..envs import make_text
from ..envs._registry import GAMES

with needs("textarena"):
    import textarena as ta
    from textarena.envs.registration import register_with_versions

__all__: list[str] = []


class _Env(ta.Env):
    def __init__(self, game: str, **options: Any) -> None:
        self._game, self._options = game, options
        self._env = make_text(game, **options)

    def reset(self, num_players: int, seed: int | None = None) -> None:
        if num_players != len(self._env.possible_agents):
            self._options["num_players"] = num_players
            self._env = make_text(self._game, **self._options)
        self._env.reset(seed)
        self.state: Any = ta.State(num_players)  # With a seed, it would seed Python's generator.
        self.state.standard_resets({}, role_mapping={n: f"Player {n}" for n in range(num_players)})
        self._ask()

    def step(self, action: str) -> tuple[bool, dict[str, Any]]:
        env, state, seat = self._env, self.state, self.state.current_player_id
        if state.done:
            raise InputError("the game is over: call reset()")
        env.step(action)
        state.logs.append((seat, action))
        state.game_info[seat]["turn_count"] += 1
        if any(env.terminations.values()) or any(env.truncations.values()):
            state.done, state.rewards = True, dict(enumerate(env.rewards.values()))
            for info, agent in zip(state.game_info.values(), env.agents, strict=True):
                info.update(reason=env.observe(agent), invalid_move=env.infos[agent]["invalid"] > 0)
        else:
            self._ask()
        return state.step()

    def _ask(self) -> None:
        agent = self._env.agent_selection
        self.state.current_player_id = seat = self._env.possible_agents.index(agent)
        self.state.add_observation(self._env.observe(agent), ta.ObservationType.PROMPT, to_id=seat)


class _Latest(ta.ObservationWrapper):
    def observation(self, player_id: int, messages: Any) -> str:  # pyright: ignore
        text = self.env._env
        return text.observe(text.possible_agents[player_id])


for _name in GAMES:
    _game, _version = _name.rsplit("_", 1)
    _id = f"{_game.title().replace('_', '')}-{_version}"
    register_with_versions(_id, _Env, {"default": [_Latest]}, game=_name)  # pyright: ignore

"""The games as an AEC environment of strings, for language models."""

import string
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from gymnasium import spaces
from pettingzoo.utils import BaseWrapper

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath
from ciaogiro._language import ENGLISH, speaking

from ._aec import GameEnv, playthrough_of
from ._game import AnyGame
from ._prompts import LONGEST_REPLY, Prompter, Question, read_reply
from ._registry import configure


class TextEnv(BaseWrapper[str, Any, Any]):
    """An observation is a prompt, and an action is a reply.

    After a reply that names no legal action, or several, the same agent is asked again. A second
    such reply forfeits the game. Each agent's `info` has its `legal` answers, and the share of its
    decisions in this game that were `invalid`.
    """

    def __init__(
        self, game: AnyGame, render_mode: str | None, history: int, instructions: str | None
    ) -> None:
        self._prompter = Prompter(game, history, instructions)
        self._inner = GameEnv(game, render_mode, history=history)
        super().__init__(self._inner)
        letters = frozenset(string.printable + self._prompter.preamble)
        text = partial(spaces.Text, LONGEST_REPLY, min_length=0, charset=letters)
        self.observation_spaces = {agent: text() for agent in self.possible_agents}
        self.action_spaces = {agent: text() for agent in self.possible_agents}
        self._decisions = Counter[str]()
        self._asked_again, self._forfeited = False, None

    def __reduce__(self) -> tuple[Any, ...]:
        game, prompter = self._prompter.game, self._prompter
        options = {"history": prompter.history, "instructions": prompter.instructions}
        make = partial(make_text, game.full_name, game.num_players, **game.plain_settings())
        return partial(make, **options), (), {k: v for k, v in vars(self).items() if v != prompter}

    def observation_space(self, agent: str) -> spaces.Space[str]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[str]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a game. The options are those of the environment that `make` gives."""
        self._inner.reset(seed, options)
        self._decisions.clear()
        self._asked_again, self._forfeited = False, None
        self._inform()

    @speaking(ENGLISH)
    def observe(self, agent: str) -> str:
        """The agent's prompt, or how the game ended for it."""
        view, prompter = self._inner.view(agent), self._prompter
        seats, words = prompter.game.num_players, prompter.game.words
        names = [prompter.names[(seat - view["seat"]) % seats] for seat in range(seats)]
        if self._forfeited is not None:
            return f"{names[self._forfeited]} gave no legal answer, and forfeited the game."
        if view["winners"] is not None:
            return f"{words.ending(view, names)} {words.verdict(view, names)}".strip()
        question = self._question(agent)
        return (question.again() if self._asked_again and question.legal else question).prompt

    def step(self, action: str | None) -> None:
        inner, agent = self._inner, self.agent_selection
        playthrough_of(inner).state  # noqa: B018 (It complains if there is no game.)
        if not inner.agents or inner.terminations[agent] or inner.truncations[agent]:
            return inner.step(action)
        if not isinstance(action, str):
            raise InputError(f"an action here is a reply in words, not {action!r:.40}")
        answer = read_reply(action, self._question(agent).legal)
        self._asked_again = answer is None and not self._asked_again
        if not self._asked_again:
            self._decisions[agent] += 1
            if answer is None:
                self._forfeit(agent)
            else:
                inner.step(inner.action_names.index(answer))
        self._inform()

    def _question(self, agent: str) -> Question:
        seen = self._inner.observe(agent)
        return self._prompter.question(seen["observation"], seen["action_mask"])

    def _forfeit(self, agent: str) -> None:
        """It loses, and the others share what it loses."""
        self._forfeited = seat = self.possible_agents.index(agent)
        loss = self._prompter.game.forfeit_reward(playthrough_of(self._inner).state, seat)
        inner, share = self._inner, -loss / (len(self.agents) - 1)
        inner.rewards = dict.fromkeys(inner.agents, share) | {agent: loss}
        inner._cumulative_rewards = inner.rewards.copy()
        inner.terminations = dict.fromkeys(inner.agents, True)

    def _inform(self) -> None:
        for seat, agent in enumerate(self.possible_agents):
            is_asked = agent == self.agent_selection and not self.terminations[agent]
            self.infos[agent] = {
                "legal": list(self._question(agent).legal) if is_asked else [],
                "invalid": 1 / self._decisions[agent] if seat == self._forfeited else 0.0,
            }


def make_text(
    game: str,
    num_players: int = 2,
    render_mode: str | None = None,
    rules: StrPath | None = None,
    *,
    history: int = 0,
    instructions: str | None = None,
    **settings: Any,
) -> TextEnv:
    """Make an AEC environment of prompts and replies. The other arguments are those of `make`.

    Args:
        history: How many finished turns a prompt tells.
        instructions: Takes the place of the sentences with which every prompt begins.

    Example:
        env = make_text("ciao_ciao")
        env.reset(seed=0)
        prompt, reward, terminated, truncated, info = env.last()
        env.step(info["legal"][0])
    """
    return TextEnv(
        configure(game, num_players, rules, settings), render_mode, history, instructions
    )


make_text.__module__ = "ciaogiro.envs"  # For pickles.

"""The determinism check: every exact figure assumes that a bot is a function of what it sees."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciaogiro._errors import OutOfReach

from ..bots._bot import Bot, Masks, Probabilities
from ..bots._lookahead import LookaheadBot
from ..bots.language._bot import OnlySampled, TextBot
from ..envs._state import Floats

_ROWS = 32  # Of each call, asked again.
_SAME_CALL = 1e-5
# Among other rows rounding differs, and can tip a near tie. So there only the mean gap counts.
_MEAN_GAP = 0.02


class NoFixedStrategy(OutOfReach):
    def __init__(self, bot: Bot, cause: str) -> None:
        super().__init__(
            f"{bot.name} {cause}, so it has no exact exploitability or best response. Measure it "
            "with `attack`, or `ciaogiro eval --attack`."
        )


class _AskedTwice(Bot):
    """Passes a bot's answers on, and asks for some of them again."""

    def __init__(self, bot: Bot) -> None:
        super().__init__(bot.game, bot.name)
        self._bot, self.thread_safe = bot, bot.thread_safe
        self._first: tuple[Floats, Masks, Probabilities] | None = None
        self._gaps: list[float] = []

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        if self._first is None and isinstance(self._bot, TextBot):
            # All at once, so that no money goes on half a figure.
            self._bot.ask_everything(OnlySampled(self.name))
        answers = self._bot.probabilities(observations, masks)
        if len(answers):
            rows = np.linspace(len(answers) - 1, 0, _ROWS).astype(np.intp)
            seen, legal = np.asarray(observations)[rows], np.asarray(masks)[rows]
            again = self._bot.probabilities(seen, legal)
            self._gaps.append(np.abs(again - answers[rows]).max(axis=1).mean())
            if self._first is None:
                self._first = seen, legal, again
                self._repeat_first()
        return answers

    def _weights(self, observations: Floats, masks: Masks) -> NDArray[Any]:
        return self.probabilities(observations, masks)

    def _repeat_first(self) -> None:
        if self._first is not None:
            seen, legal, answers = self._first
            if np.abs(self._bot.probabilities(seen, legal) - answers).max() > _SAME_CALL:
                raise NoFixedStrategy(self, "changes its answers between calls")

    def finish(self) -> None:
        self._repeat_first()
        if sum(self._gaps) > _MEAN_GAP * len(self._gaps):
            raise NoFixedStrategy(self, "changes its answers between calls")


@contextmanager
def determinism_check(bot: Bot) -> Generator[Bot]:
    """The bot to tabulate. The block raises `NoFixedStrategy` if its answers change."""
    if not bot.is_plain:
        raise NoFixedStrategy(bot, "is an agent, whose play depends on earlier turns")
    if isinstance(bot, LookaheadBot) and bot.planner.rival is None:
        yield bot  # All of it is our own code, and a solver has a quicker way to ask it.
        return
    checked = _AskedTwice(bot)
    yield checked
    checked.finish()


@contextmanager
def determinism_checks(bots: Sequence[Bot]) -> Generator[list[Bot]]:
    """As `determinism_check`, for several bots. One that is given twice stays one."""
    with ExitStack() as stack:
        checked = {bot: stack.enter_context(determinism_check(bot)) for bot in dict.fromkeys(bots)}
        yield [checked[bot] for bot in bots]

"""Judging two-player Ciao Ciao, turn by turn."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....bots._bot import Bot
from ....envs._game import AnyGame, Json
from ....envs._state import DICE_DUE, RUNNING, STATUS, TO_ACT
from ....envs.ciao_ciao._rules import ACCEPT, CHALLENGE, CLAIM, CLAIMS, CROSS, DIE, NO_CLAIM
from ....evaluation.aivat._judge import Appraisal, Judge
from ....evaluation.records._replay import Replay
from ....solvers._state_graph import Values
from ....solvers._state_index import ABSENT
from ..solver._turn import CHANCE, KINDS_OF_FACE, Strategy
from ..solver._two_players import ANNOUNCING, ANSWERING, OUTCOMES, shared_solver
from ._model_players import model_players

_FACE_CHANCE = np.array(CHANCE)
_TRUE = np.arange(KINDS_OF_FACE)[:, None] == np.arange(1, CLAIMS + 1)  # [face, claim]
_NONE = -1
# How far, on average, a bot's probabilities may be from the recorded ones. Rounding alone moves a
# lookahead bot's by about 1e-4, since it can tip a near tie between claims.
SAME_BOT = 3e-3

_Numbers = NDArray[np.intp]


class _Turns(NamedTuple):
    """Every turn whose die was rolled. What did not happen, or not yet, is `_NONE`."""

    game: _Numbers
    move: _Numbers  # The announcement's number in its game.
    state: _Numbers
    role: _Numbers  # The player's.
    face: _Numbers
    claim: _Numbers  # The number announced, less one.
    answer: _Numbers
    drawn_from: Values  # [turn, action]: the bot's recorded probabilities, or zeros.

    def where(self, chosen: NDArray[np.bool_]) -> "_Turns":
        return _Turns(*(field[chosen] for field in self))  # pyright: ignore[reportArgumentType]


class CiaoCiaoJudge(Judge):
    def __init__(self, game: AnyGame, bot: Bot | None) -> None:
        solver = shared_solver(game)
        self._solver, self._graph = solver, solver.graph
        self.knows_bot = bot is not None
        self._theirs = solver.equilibrium[0] if bot is None else solver.tabulate(bot)

    @cached_property
    def _best(self) -> Values:
        return self._solver.best_response(self._theirs)[1]

    def held_dice(self, view: Json) -> list[int]:
        return [] if view.get("die") is None else [view["die"]]

    def appraise(self, game: Replay) -> Appraisal:
        turns = self._turns([game])
        accepted, shown = self._outcomes(self._best, turns)
        announcing = self._after_claim(accepted, shown, self._theirs.challenge[turns.state, 1])
        challenging = (self._beliefs(turns.state) * shown).sum(axis=1)
        worth, options = [], {}
        for i, (move, claim) in enumerate(zip(turns.move.tolist(), turns.claim, strict=True)):
            worth.append(self._best[turns.state[i], turns.role[i]])
            if turns.role[i] == ANNOUNCING:
                options[move] = dict(enumerate(announcing[i, turns.face[i]]))
                if turns.answer[i] != _NONE:
                    worth.append(options[move][claim])
            elif turns.answer[i] != _NONE:
                options[move + 1] = {
                    ACCEPT: accepted[i, 0, claim],
                    CHALLENGE: challenging[i, claim],
                }
                worth.append(max(options[move + 1].values()))
        return Appraisal(worth, options)

    def luck(self, games: Sequence[Replay]) -> Values:
        return self.luck_by(model_players(self._solver, self._theirs), games)

    def luck_by(self, models: Iterable[Strategy], games: Sequence[Replay]) -> Values:
        turns = self._turns(games)
        own = turns.where(turns.role == ANNOUNCING)
        theirs = turns.where((turns.role == ANSWERING) & (turns.claim != _NONE))
        recorded = theirs.drawn_from[:, :CLAIMS]
        gaps = np.abs(self._theirs.announce[theirs.state, theirs.face] - recorded)
        is_that_bot = self.knows_bot and gaps.sum() <= SAME_BOT * len(gaps)
        of_their_turns = self._luck_as_seen if is_that_bot else self._luck_as_drawn
        columns = []
        for model in models:
            values = self._solver.match(model, self._theirs)
            lucks = self._luck_announcing(own, model, values), of_their_turns(theirs, model, values)
            games_of = np.concatenate([own.game, theirs.game])
            columns.append(np.bincount(games_of, np.concatenate(lucks), len(games)))
        return np.column_stack(columns)

    def _luck_announcing(self, turns: _Turns, model: Strategy, values: Values) -> Values:
        """The player's own roll, and the bot's answer."""
        i, (accepted, shown) = np.arange(len(turns.game)), self._outcomes(values, turns)
        claims = self._after_claim(accepted, shown, self._theirs.challenge[turns.state, 1])
        faces = (model.announce[turns.state] * claims).sum(axis=2)
        was_drawn = turns.drawn_from.any(axis=1)
        surprise = was_drawn * (turns.answer == CHALLENGE) - turns.drawn_from[:, CHALLENGE]
        at_stake = (shown - accepted)[i, turns.face, turns.claim]
        return faces[i, turns.face] - faces @ _FACE_CHANCE + surprise * at_stake

    def _luck_as_seen(self, turns: _Turns, model: Strategy, values: Values) -> Values:
        """The bot's claim and, only if the player challenges it, the die behind it.

        The player answers without seeing the die, so it may as well be drawn after the answer.
        That also takes out the luck of guessing right, but needs the bot's play on every face.
        """
        i, (accepted, shown) = np.arange(len(turns.game)), self._outcomes(values, turns)
        challenging = (self._beliefs(turns.state) * shown).sum(axis=1, keepdims=True)
        claims = self._after_claim(accepted, challenging, model.challenge[turns.state, 1])[:, 0]
        chances = _FACE_CHANCE @ self._theirs.announce[turns.state]
        of_claim = claims[i, turns.claim] - (chances * claims).sum(axis=1)
        of_die = (shown - challenging)[i, turns.face, turns.claim]
        return of_claim + of_die * (turns.answer == CHALLENGE)

    def _luck_as_drawn(self, turns: _Turns, model: Strategy, values: Values) -> Values:
        """The bot's roll and then its claim, from the recorded probabilities alone."""
        i, (accepted, shown) = np.arange(len(turns.game)), self._outcomes(values, turns)
        claims = self._after_claim(accepted, shown, model.challenge[turns.state, 1])
        faces = (self._theirs.announce[turns.state] * claims).sum(axis=2)
        was_drawn = turns.drawn_from.any(axis=1, keepdims=True)
        surprise = was_drawn * np.eye(CLAIMS)[turns.claim] - turns.drawn_from[:, :CLAIMS]
        of_claim = (surprise * claims[i, turns.face]).sum(axis=1)
        return faces[i, turns.face] - faces @ _FACE_CHANCE + of_claim

    def _outcomes(self, values: Values, turns: _Turns) -> tuple[Values, Values]:
        """The worth of each [turn, face, claim] if it is accepted, and if the die is shown."""
        graph, role = self._graph, turns.role[:, None]
        nexts = graph.next[turns.state]
        going_on = values[nexts, role ^ graph.passes[turns.state]]
        ending = graph.payoff[turns.state] * np.where(role == ANNOUNCING, 1, -1)
        worth = np.where(nexts == ABSENT, ending, going_on).reshape(-1, 1, CLAIMS, OUTCOMES)
        accepted, caught, doubted = np.moveaxis(worth, -1, 0)
        return accepted, np.where(_TRUE, doubted, caught)

    @staticmethod
    def _after_claim(accepted: Values, shown: Values, challenge: Values) -> Values:
        return accepted + challenge[:, None] * (shown - accepted)

    def _beliefs(self, states: _Numbers) -> Values:
        """[turn, face, claim]: the chance of the bot's face, given its claim."""
        # The trace stands for a claim that a stand-in never makes: it says nothing of the die.
        joint = _FACE_CHANCE[:, None] * (self._theirs.announce[states] + 1e-12)
        return joint / joint.sum(axis=1, keepdims=True)

    def _turns(self, games: Sequence[Replay]) -> _Turns:
        states = np.concatenate([game.states for game in games])
        lengths = [len(game.states) for game in games]
        actions = np.full(len(states) + 1, _NONE)
        drawn_from = np.zeros((len(states) + 1, self._solver.game.num_actions))
        firsts = np.cumsum([0, *lengths])
        for first, game in zip(firsts.tolist(), games, strict=False):
            for at, move in enumerate(game.record.moves, first):
                actions[at] = move.action
                if move.probabilities is not None:
                    drawn_from[at] = move.probabilities
        rolled = (states[:, STATUS] == RUNNING) & (states[:, DICE_DUE] == 0)
        (at,) = np.nonzero(rolled & (states[:, CLAIM] == NO_CLAIM))
        of_game = np.repeat(np.arange(len(games)), lengths)[at]
        is_own = states[at, TO_ACT] == np.array([game.record.seat for game in games])[of_game]
        answered = actions[at + 1] >= ACCEPT
        starts = states[at]
        starts[:, DIE], starts[:, DICE_DUE] = CROSS, 1
        return _Turns(
            game=of_game,
            move=at - firsts[of_game],
            state=self._graph.find(starts).astype(np.intp),
            role=np.where(is_own, ANNOUNCING, ANSWERING),
            face=states[at, DIE].astype(np.intp),
            claim=actions[at],
            answer=np.where(answered, actions[at + 1], _NONE),
            drawn_from=np.where(
                is_own[:, None], drawn_from[at + 1] * answered[:, None], drawn_from[at]
            ),
        )

"""An observation in words, and the legal action that a reply names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ciaogiro._errors import InputError, OutOfReach

from ._game import AnyGame
from ._state import TO_ACT

INSTRUCTIONS = "Play to win. End your reply with exactly one of the legal answers."

_NUMBERS = {
    word: str(n) for n, word in enumerate(["one", "two", "three", "four", "five", "six"], 1)
}
_REASONING = re.compile(r"(?s).*</(think|thinking|reasoning)>")
_MARKED = re.compile(r"<answer>|\\boxed|\b(answer|action|decision|move|choice)\W{0,3}(:|is\b)")
_LEAD = r"(?:(?:i|ll|will|choose|to|then|now|s|let) )*"
_DENIAL = r"\b(?:not|never|cannot|t|than|of|without|avoid|if) (?:\w+ ){0,2}$"


class Question(NamedTuple):
    """What a seat is asked."""

    prompt: str
    legal: tuple[str, ...]

    def again(self) -> "Question":
        """What it is asked after a reply that named no legal answer, or several."""
        reminder = "Your last reply was not one legal answer. Reply with one of them and no more."
        return Question(f"{self.prompt}\n{reminder}", self.legal)


class Prompter:
    """Writes prompts from observations alone, so that none can hold a secret.

    What never changes in a game comes first, where a model or a server can share its work on it.
    """

    def __init__(self, game: AnyGame, history: int = 0, instructions: str | None = None) -> None:
        if not hasattr(game.kernels, "recall"):
            raise OutOfReach(f"{game.name} has no `recall` kernel, which prompts are written from")
        if not isinstance(instructions, str | None):
            raise InputError(f"instructions must be text, not {instructions!r:.40}")
        self.game, self.history = game, game.checked_history(history)
        self.instructions, rivals = instructions, range(1, game.num_players)
        self.names = ["You", *(f"Opponent {n}" if len(rivals) > 1 else "Opponent" for n in rivals)]
        opening = INSTRUCTIONS if instructions is None else instructions.strip()
        title = f"The game is {game.title}. The order of play is: {', '.join(self.names)}."
        rules = (f"{topic}: {text}" for topic, text in game.words.rules_for_prompts())
        self.preamble = "\n".join([opening, "", title, *rules, "", ""]).lstrip()

    def question(self, observation: ArrayLike, mask: ArrayLike) -> Question:
        game, words, seen = self.game, self.game.words, np.asarray(observation, np.float32)
        state = game.recall_states(seen[None, : game.observation_size].copy())[0]
        view = game.view(state, 0)
        turns = [seen[game.observed_size(n) :][: game.turn_size] for n in range(self.history)]
        lines = [words.past_turn(turn, self.names) for turn in reversed(turns) if turn.any()]
        if lines:
            lines = ["The last turns, oldest first:", *lines, "Now:"]
        lines += words.situation(view, self.names)
        legal = tuple(game.action_names[action] for action in np.flatnonzero(mask))
        waiting = f"To act: {self.names[state[TO_ACT]]}."
        lines.append(f"Legal answers: {', '.join(legal)}" if legal else waiting)
        return Question(self.preamble + "\n".join(lines), legal)


def read_reply(reply: str, legal: Sequence[str]) -> str | None:
    """The legal answer that a language model's reply gives, or None if it gives none or several.

    Letter case, Markdown and a reasoning block do not matter. A reply may discuss several answers,
    if it marks one ("Answer: accept") or ends with a sentence that is only that one.

    Example:
        read_reply("I could accept, but it smells. **Challenge**", ["accept", "challenge"])
    """
    text = unicodedata.normalize("NFKC", reply).casefold()
    if reasoning := _REASONING.match(text):
        text = text[reasoning.end() :]
    if re.search("<(think|thinking|reasoning)>", text):  # It was cut off while it reasoned.
        return None
    marks = list(_MARKED.finditer(text))
    if marks and (marked := _clauses(text[marks[-1].end() :])):
        answers = [_only(clause, legal) for clause in marked]
        if answers[0] and set(answers) <= {answers[0], None}:
            return answers[0]
    clauses = _clauses(text)
    answers = [_only(clause, legal) for clause in clauses]
    if len(set(answers) - {None}) > 1:  # A list of them.
        return None
    if answers and answers[-1]:
        return answers[-1]
    named = set()
    for clause in clauses:
        for answer in legal:
            for found in re.finditer(rf"\b{_pattern(answer)}\b", clause):
                is_denied = re.search(_DENIAL, clause[: found.start()][-80:])
                is_open = re.match(r" (, )?(or |and )?\d|.*\?", clause[found.end() :][:200])
                named.add(None if is_denied or is_open else answer)
    return named.pop() if len(named) == 1 else None


def _clauses(text: str) -> list[str]:
    """Sentences and lines, as words, commas and question marks. Tags and lists' numbers go."""
    text = re.sub(r"(?m)</?\w+>|\\text\w*|^\s*\d[.)](?= |$)(?<!\A\d\.)", " ", text)
    parts = re.split(r"(?<=\?)|\.(?!\d)|[!;\n]|:(?![ *]*\d)|\b(?:so|therefore)\b", text)
    words = (re.findall(r"[^\W_]+|[?,]", part.strip(" ,")) for part in parts)
    return [" ".join(_NUMBERS.get(word) or word for word in part) for part in words if part]


def _pattern(answer: str) -> str:
    return "(?: a| the)? ?".join(map(re.escape, answer.casefold().split()))


def _only(clause: str, legal: Sequence[str]) -> str | None:
    """The answer that is all that the clause says. Its number alone will do."""
    for answer in legal:
        if re.fullmatch(_LEAD + _pattern(answer), clause) or clause == answer.split()[-1]:
            return answer
    return None

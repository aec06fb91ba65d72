"""An observation in words, and the legal action that a reply names."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ciaogiro._errors import InputError, OutOfReach
from ciaogiro._language import ENGLISH, speaking

from ._game import AnyGame
from ._state import TO_ACT

INSTRUCTIONS = "Play to win. End your reply with exactly one of the legal answers."
LONGEST_REPLY = 1_000_000  # Characters.

_NUMBERS = {
    word: str(n) for n, word in enumerate(["one", "two", "three", "four", "five", "six"], 1)
}
_SENTENCE_END = re.compile(r'(?m)(?<=\?)|(?<!^\d)\.(?!\d)|[!\n}]|",|</answer>')
_FILLER = r"(?:(?:so|therefore|then|now|actually|wait|but|ok|my|final) ){0,4}"
_MARK = re.compile(rf"{_FILLER}(?:answer|action|decision|move|choice)(?: is)?(?: to)?(?: |$)")
_LEAD = re.compile(rf"{_FILLER}(?:i (?:will |ll )?(?:choose (?:to )?)?|let s )?")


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

    @speaking(ENGLISH)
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

    An answer counts if it is marked ("Answer: accept", "[accept]"), or if the last sentence is only
    that answer ("I announce 2."). A mention of one does not. Letter case, Markdown and a reasoning
    block do not matter. A reply of over a million characters gives None.

    Example:
        read_reply("I could accept, but it smells. **Challenge**", ["accept", "challenge"])
    """
    if len(reply) > LONGEST_REPLY:
        return None
    text = unicodedata.normalize("NFKC", reply).casefold()
    text = re.split("</(?:think|thinking|reasoning)>", text)[-1]
    if re.search("<(think|thinking|reasoning)>", text):  # It was cut off while it reasoned.
        return None
    text = re.sub(r"<answer>|\\boxed|\bfinal answer", "\nanswer ", text)
    sentences = [(s, words) for s in _SENTENCE_END.split(text) if (words := _words(s))]
    answers = {_words(answer.casefold()): answer for answer in legal}
    endings = [words.split()[-1] for words in answers]
    numbers = {n: a for n, a in zip(endings, answers.values(), strict=True) if endings.count(n) < 2}
    alone, bracketed = set[str | None](), set[str | None]()
    last, is_marked, follows_mark = None, False, False
    for sentence, words in sentences:
        mark = _MARK.match(words)
        said = _LEAD.sub("", words[mark.end() :] if mark else words, count=1)
        last = answers.get(said)
        if mark or follows_mark or len(sentences) == 1:  # Here its number alone will do.
            last = last or numbers.get(said)
            if last:  # It replaces all that was said before.
                alone, bracketed, is_marked = set(), set(), True
        follows_mark = bool(mark and not said)
        alone.add(last)
        bracketed.update(answers.get(_words(b)) for b in re.findall(r"\[([^][]*)\]", sentence))
    given = (alone | bracketed if is_marked else alone if last else bracketed) - {None}
    return given.pop() if len(given) == 1 else None


def _words(text: str) -> str:
    """Its words and numbers, and the signs that ask or strike out. Tags and articles go."""
    found = re.findall(r"[^\W\d_]+|\d+|[?~]", re.sub(r"</?\w+>|\\text\w*", " ", text))
    return " ".join(_NUMBERS.get(word) or word for word in found if word not in ("a", "the"))

"""Why a bot can be beaten: the numbers, and the same as text and as a page."""

import io
import textwrap
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ciaogiro._errors import InputError, OutOfReach
from ciaogiro._files import StrPath, expanded, write_whole
from ciaogiro._table import Table, element, escape_html
from ciaogiro._text import printable

from ..bots.language._bot import invalid_share, legal_probability
from ..envs._game import AnyGame, Json
from ..envs._parts import part
from ._by_seat import Player, bots_by_seat
from ._determinism import determinism_checks

_WIDTH = 100
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1d232a; background: white;
  max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { border-top: 1px solid #c9ced4; margin-top: 2rem; padding-top: 1rem }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
div + p { margin-top: .3rem }
caption { text-align: left; color: #525b65 }
th, td { text-align: left; vertical-align: top; padding: .2rem 1rem .2rem 0 }
th { border-bottom: 1px solid #1d232a }
@media (max-width: 30rem) { th, td { font-size: .8rem; padding-right: .5rem } }
</style>
"""


class Flaw(NamedTuple):
    """One kind of mistake in one kind of situation. No decision counts towards two.

    Attributes:
        cost: Its part of the exploitability.
        rate: How often the bot does the thing named, in the decisions counted.
        worst_when: A situation that holds more than its share of the cost, or "".
        worst_share: The share that it holds.
    """

    text: str
    role: str
    cost: float
    rate: float
    nash_rate: float
    worst_when: str
    worst_share: float


class Heading(NamedTuple):
    text: str


class Finding(NamedTuple):
    headline: str
    detail: str
    share: float  # Of the exploitability.


class Board(NamedTuple):
    title: str
    view: Json
    names: Sequence[str]


Block = str | Heading | Finding | Table | Board


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Explanation:
    """Where a bot's exploitability comes from. It prints as text, and shows as a page in Jupyter.

    Attributes:
        by_seat: What a perfect opponent wins with the bot in each seat. From three players up,
            with that opponent in each seat.
        by_role: The costs of the turns in which the bot is `announcing` and `answering`.
        flaws: The costliest groups of decisions, the worst first.
        turns: Arrays with a row for each turn that the perfect opponent reaches. The `cost` sums
            to the exploitability. This and the two before it are empty from three players up.
        rates: How often `bot` and `nash` bluff and challenge, each against itself, and how often
            the perfect `opponent` does against the bot.
        figure: Draws the rates of the bot beside those of `nash`, and returns a PNG.
        invalid: For a language model, 0: only one that gives probabilities can be explained.
        legal_probability: For `hf:`, how much of its probability fell on legal answers.
    """

    bot: str
    game: AnyGame
    exploitability: float
    by_seat: tuple[float, ...]
    by_role: dict[str, float]
    flaws: list[Flaw]
    turns: dict[str, NDArray[Any]]
    rates: Json
    figure: Callable[[], bytes]
    _blocks: Sequence[Block]
    invalid: float | None = None
    legal_probability: float | None = None

    def summary(self) -> Json:
        """All but the turns, as JSON data."""
        about = {"bot": self.bot, "game": self.game.full_name, "players": self.game.num_players}
        numbers = ("exploitability", "by_seat", "by_role", "rates", "invalid", "legal_probability")
        flaws = [flaw._asdict() for flaw in self.flaws]
        return about | {key: getattr(self, key) for key in numbers} | {"flaws": flaws}

    def save(self, path: StrPath) -> None:
        """Write one HTML page, which needs no other file and no network."""
        check_page(path)
        page = f"{_PAGE}{element('title', self._title)}\n{self._repr_html_()}\n</html>\n"
        write_whole(expanded(path), page.encode())

    @property
    def _title(self) -> str:
        return f"{self.bot} in {self.game}"

    def __repr__(self) -> str:
        return printable("\n".join([self._title, *map(self._as_text, self._blocks)]))

    def _as_text(self, block: Block) -> str:
        if isinstance(block, Heading):
            return f"\n{block.text}\n{'-' * len(block.text)}"
        if isinstance(block, Board):
            return f"\n{block.title}\n{textwrap.indent(self.game.text(*block[1:]), '  ')}"
        if isinstance(block, Table):
            lines = textwrap.indent(block.as_text(), "  ")
            return f"\n{block.caption}\n{lines}" if block.caption else lines
        if isinstance(block, Finding):
            return "\n   ".join([block.headline, *textwrap.wrap(block.detail, _WIDTH - 3)])
        return textwrap.fill(block, _WIDTH)

    def _repr_html_(self) -> str:
        parts = [element("h1", self._title), *map(self._as_html, self._blocks)]
        about = "Bluffs and challenges by position, face and claim, for the bot and for nash"
        return "\n".join(
            [*parts, element("h2", "The rates as a picture"), _image(self.figure(), about)]
        )

    def _as_html(self, block: Block) -> str:
        if isinstance(block, Heading):
            return element("h2", block.text)
        if isinstance(block, Finding):
            style = f"height: .5rem; background: #c2571a; width: {min(block.share, 1):.0%}"
            bar = f'<div style="{style}">'
            return f"{element('strong', block.headline)}{bar}</div>{element('p', block.detail)}"
        if isinstance(block, Table):
            return f'<div style="overflow-x: auto">{block.as_html()}</div>'
        if isinstance(block, Board):
            from PIL import Image

            Image.fromarray(self.game.picture(*block[1:])).save(png := io.BytesIO(), "PNG")
            picture = _image(png.getvalue(), self.game.text(*block[1:]), "min(100%, 34rem)")
            return element("h3", block.title) + picture
        return element("p", block)


def _image(png: bytes, about: str, width: str = "100%") -> str:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return f'<img alt="{escape_html(about)}" style="max-width: {width}" src="{source}">'


def check_page(path: StrPath) -> None:
    """Refuse a wrong name before the work, and so never write a page over some other file."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the page's name must end in .html, not {path}")


def explanation_of(player: Player) -> Explanation:
    """The game's `explanation` part gets the player, and the policy to ask for each seat."""
    explain = part(player.game, "explanation", "`ciaogiro eval` measures a bot in any game.")
    for bot in bots_by_seat(player):
        if not bot.is_plain:
            raise OutOfReach(
                f"{bot.name} plays by earlier turns too, so what it loses cannot be split over the "
                "states of the game. Measure it with `ciaogiro eval --attack`."
            )
    with determinism_checks(bots_by_seat(player)) as policies:
        explained = explain(player, policies)
    explained = replace(explained, invalid=invalid_share(bots_by_seat(player)))
    if (mass := legal_probability(bots_by_seat(player))) is None:
        return explained
    note = f"{mass:.2%} of its probability fell on legal answers. This is how it shares that."
    return replace(explained, legal_probability=mass, _blocks=[note, *explained._blocks])

"""Giro d'Italia in words, as text and as a picture. All three use public facts only."""

import math
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._language import N_, _, listed, ngettext

from ._board import GiroSettings

if TYPE_CHECKING:
    from .._canvas import Canvas


def narrate(event: dict[str, Any], names: Sequence[str], board: GiroSettings) -> str:
    def paying(square: object) -> object:
        return _("{square}, paying {n}", square=square, n=board.ante) if board.ante else square

    square = event["landed"]
    if black := board.black_square(square):
        square = paying(f"{square} ({_(black.name)}: {black.effect})")
    sentence = _ride(event, who=names[event["seat"]], dice=listed(event["dice"]), square=square)
    if event["displaced"] is None:
        return sentence
    swap = N_("{who} lost square {lost} and went to {square}.")
    origin = paying(event["from"] or _("the start"))
    return f"{sentence} {_(swap, who=names[event['displaced']], lost=event['to'], square=origin)}"


def _ride(event: dict[str, Any], **facts: object) -> str:
    if event["opening"]:
        return _("{who} played {dice}, took the opening, and reached {square}.", **facts)
    if event["bounced"] and event["aces"]:
        return ngettext(
            "{who} played {dice}, bounced off the finish, rode an ace, and reached {square}.",
            "{who} played {dice}, bounced off the finish, rode {n} aces, and reached {square}.",
            event["aces"],
            **facts,
        )
    if event["bounced"]:
        return _("{who} played {dice}, bounced off the finish, and reached {square}.", **facts)
    if event["aces"]:
        return ngettext(
            "{who} played {dice}, rode an ace, and reached {square}.",
            "{who} played {dice}, rode {n} aces, and reached {square}.",
            event["aces"],
            **facts,
        )
    return _("{who} played {dice}, and reached {square}.", **facts)


def paid(public: dict[str, Any], board: GiroSettings) -> list[int]:
    """What each rider has put into the pot, with the stake."""
    return [board.stake + antes for antes in public["antes"]]


def _status(view: dict[str, Any], seat: int, board: GiroSettings) -> str:
    held = [_("trapped")] if view["trapped"][seat] else []
    held += [_("misses {n}", n=view["waits"][seat])] if view["waits"][seat] else []
    square = _("square {n}", n=view["positions"][seat])
    return ", ".join([square, *held, _("paid {n}", n=paid(view, board)[seat])])


def _winding(square: int, columns: int) -> tuple[int, int]:
    """The row and column of a square on a road that turns back at the end of each row."""
    row, column = divmod(square, columns)
    return row, columns - 1 - column if row % 2 else column


def text(view: dict[str, Any], names: Sequence[str], board: GiroSettings) -> str:
    columns = 8 if board.finish < 64 else 10
    rows = [[" " * 8] * columns for _row in range(board.finish // columns + 1)]
    for square in range(board.finish + 1):
        riders = "".join(str(s) for s, at in enumerate(view["positions"]) if at == square)
        mark = "*" if square in board.aces else "#" if board.black_square(square) else " "
        mark = "!" if square == board.finish else mark
        row, column = _winding(square, columns)
        here = "(+)" if len(riders) > 1 else f"({riders})" if riders else "   "
        rows[row][column] = f"[{square:>{2 if board.finish < 100 else 3}}{mark}{here}]"
    lines = [f"{'<' if n % 2 else '>'} {''.join(row)}".rstrip() for n, row in enumerate(rows)]
    key = "; ".join(f"#{b.square} {_(b.name)}: {b.effect}" for b in board.black_squares)
    lines += textwrap.wrap(f"{_('* ace; ! finish')}; {key}", 8 * columns + 2)
    lines += [f"({seat}) {name}: {_status(view, seat, board)}" for seat, name in enumerate(names)]
    return "\n".join([*lines, _("Pot: {n}", n=view["pot"])])


@lru_cache(maxsize=2)
def _empty_board(board: GiroSettings) -> "tuple[Canvas, list[tuple[float, float]], float]":
    """The drawing, the centre of each square, and the distance between two."""
    from .._canvas import INK, Canvas

    canvas = Canvas(596, "#e4efd4")
    columns = math.ceil(math.sqrt(board.finish + 1))
    pitch = 576 / columns
    cells = [_winding(square, columns) for square in range(board.finish + 1)]
    centres = [(10 + pitch * (column + 0.5), 10 + pitch * (row + 0.5)) for row, column in cells]
    canvas.line(centres, "#8d877a", int(pitch / 3))
    for square, (x, y) in enumerate(centres):
        fill, ink, label = "#fffaf0", INK, ""
        if black := board.black_square(square):
            fill, ink, label = "#33302b", "white", black.name
        elif square in board.aces:
            fill, label = "#f7d24c", "ace"
        elif square in (0, board.finish):
            fill, label = "#f5a3c0", "finish" if square else "start"
        canvas.box(x - pitch * 0.45, y - pitch * 0.42, pitch * 0.9, pitch * 0.84, fill)
        canvas.write(x - pitch * 0.39, y - pitch * 0.28, str(square), pitch * 0.2, ink, "lm")
        lines = textwrap.wrap(label, 11, max_lines=2, placeholder="..")
        canvas.write(x, y + pitch * 0.24, "\n".join(lines), pitch * 0.145, ink)
    return canvas, centres, pitch


def picture(
    view: dict[str, Any], names: Sequence[str], board: GiroSettings, caption: Sequence[str]
) -> NDArray[np.uint8]:
    empty, centres, pitch = _empty_board(board)  # pyright: ignore[reportArgumentType]
    canvas = empty.copy()
    for seat, name in enumerate(names):
        x, y = centres[view["positions"][seat]]
        if view["positions"][seat]:
            canvas.token(x + pitch * 0.18, y - pitch * 0.15, pitch * 0.23, seat)
        else:
            across, down = seat % 3 - 1, seat // 3
            canvas.token(x + pitch * 0.28 * across, y + pitch * 0.26 * down, pitch * 0.15, seat)
        canvas.token(614, 84 + 62 * seat, 13, seat)
        canvas.write(634, 84 + 62 * seat, name, 16, anchor="lm")
        canvas.write(600, 108 + 62 * seat, _status(view, seat, board), 14, anchor="lm")
    canvas.write(600, 34, f"Pot: {view['pot']}", 22, anchor="lm")
    return canvas.finish(caption)

"""Ciao, Ciao in words, as text and as a picture. All three use public facts only."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def narrate(event: dict[str, Any], names: Sequence[str]) -> str:
    who, claim = names[event["seat"]], event["claim"]
    if event["action"] == "announce":
        parts = [f"{who} announced {claim}."]
    elif event["action"] == "accept":
        parts = [f"{who} accepted the {claim}."]
    else:
        verdict = "the truth" if event["die"] == claim else "a bluff"
        parts = [f"{who} challenged the {claim} and saw a {event['die'] or 'cross'}: {verdict}."]
        parts.append(f"{names[event['lost_pawn']]} lost a pawn.")
    if event["advanced"] is not None:
        move = "reached the podium" if event["arrived"] else f"advanced {claim}"
        parts.append(f"{names[event['advanced']]} {move}.")
    return " ".join(parts)


def text(view: dict[str, Any], names: Sequence[str], planks: int, spaces: int) -> str:
    width = max(len("podium"), *map(len, names))
    numbers = "".join(f"{plank:^3} " for plank in range(1, planks + 1))
    lines = [f"{'':{width}} start {numbers}".rstrip()]
    for seat, name in enumerate(names):
        at = view["positions"][seat] if view["pawns"][seat] else None
        bridge = "".join(f"({seat})|" if n == at else "===|" for n in range(1, planks + 1))
        bank = f" ({seat}) " if at == 0 else "     "
        status = f"pawns {view['pawns'][seat]}, points {view['points'][seat]}"
        lines.append(f"{name:{width}} {bank}|{bridge}  {status}")
    owners = [" x " if owner is None else f"({owner})" for owner in view["podium"]]
    owners += ["___"] * (spaces - len(owners))
    steps = " ".join(f"{points}:{owner}" for points, owner in enumerate(owners, 1))
    return "\n".join([*lines, f"{'podium':{width}} {steps}"])


def picture(
    view: dict[str, Any], names: Sequence[str], planks: int, spaces: int, caption: Sequence[str]
) -> NDArray[np.uint8]:
    from .._canvas import WIDTH, Canvas

    canvas = Canvas(396, "#d9ecf2")
    left, right, top, bottom = 110, 560, 130, 270
    canvas.shape([(0, 300), (WIDTH, 300), (WIDTH, 396), (0, 396)], "#5e9fb8")
    for edge, bank, foot in ((0, left, left - 30), (WIDTH, right, right + 30)):
        canvas.shape([(edge, bottom), (bank, bottom), (foot, 396), (edge, 396)], "#8b6b4a")
        canvas.shape([(edge, 112), (bank, 112), (bank, 288), (edge, 288)], "#8fbf6a")
    pitch = (right - left) / planks
    for rope in (top + 10, bottom - 10):
        canvas.line([(left - 8, rope), (right + 8, rope)], "#5b4226", 4)
    for plank in range(planks):
        canvas.box(left + pitch * (plank + 0.08), top, pitch * 0.84, bottom - top, "#dcae6e")
        canvas.write(left + pitch * (plank + 0.5), bottom + 14, str(plank + 1), min(14, pitch / 2))
    canvas.write(left / 2, bottom + 6, "start", 14)
    step = (WIDTH - right - 36) / spaces
    for space in range(spaces):
        x, height = right + 24 + step * space, 24 + 90 * (space + 1) / spaces
        canvas.box(x, bottom - height, step, height, "#f4e7c3")
        canvas.write(x + step / 2, bottom - 12, str(space + 1), min(13, step / 1.6))
        if space < len(view["podium"]):
            owner, radius = view["podium"][space], min(13, step / 2)
            if owner is None:
                canvas.write(x + step / 2, bottom - height - radius, "x", 16)
            else:
                canvas.token(x + step / 2, bottom - height - radius, radius, owner)
    for seat, name in enumerate(names):
        if view["pawns"][seat]:
            at = view["positions"][seat]
            x = left + pitch * (at - 0.5) if at else left / 2
            canvas.token(x, top + (bottom - top) * (seat + 0.5) / len(names), 15, seat)
        x = 24 + seat * (WIDTH - 24) / len(names)
        canvas.token(x, 34, 13, seat)
        canvas.write(x + 20, 34, name, 17, anchor="lm")
        status = f"pawns {view['pawns'][seat]}, points {view['points'][seat]}"
        canvas.write(x - 12, 62, status, 15, anchor="lm")
    return canvas.finish(caption)

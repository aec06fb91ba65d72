"""Ciao, Ciao in words, as text and as a picture. All three use public facts only."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ciaogiro._language import N_, _


def narrate(event: dict[str, Any], names: Sequence[str]) -> str:
    who, claim = names[event["seat"]], event["claim"]
    if event["action"] == "announce":
        parts = [_("{who} announced {claim}.", who=who, claim=claim)]
    elif event["action"] == "accept":
        parts = [_("{who} accepted the {claim}.", who=who, claim=claim)]
    else:
        seen = N_("{who} challenged the {claim} and saw a {die}: a bluff.")
        if event["die"] == claim:
            seen = N_("{who} challenged the {claim} and saw a {die}: the truth.")
        elif not event["die"]:
            seen = N_("{who} challenged the {claim} and saw a cross: a bluff.")
        parts = [_(seen, who=who, claim=claim, die=event["die"])]
        parts.append(_("{who} lost a pawn.", who=names[event["lost_pawn"]]))
    if event["advanced"] is not None:
        move = N_("{who} reached the podium.") if event["arrived"] else N_("{who} advanced {n}.")
        parts.append(_(move, who=names[event["advanced"]], n=claim))
    return " ".join(parts)


def text(view: dict[str, Any], names: Sequence[str], planks: int, spaces: int) -> str:
    width = max(len(podium := _("podium")), *map(len, names))
    numbers = "".join(f"{plank:^3} " for plank in range(1, planks + 1))
    lines = [f"{_('start'):>{width + 6}} {numbers}".rstrip()]
    for seat, name in enumerate(names):
        at = view["positions"][seat] if view["pawns"][seat] else None
        bridge = "".join(f"({seat})|" if n == at else "===|" for n in range(1, planks + 1))
        bank = f" ({seat}) " if at == 0 else "     "
        status = _("pawns {n}, points {points}", n=view["pawns"][seat], points=view["points"][seat])
        lines.append(f"{name:{width}} {bank}|{bridge}  {status}")
    owners = [" x " if owner is None else f"({owner})" for owner in view["podium"]]
    owners += ["___"] * (spaces - len(owners))
    steps = " ".join(f"{points}:{owner}" for points, owner in enumerate(owners, 1))
    return "\n".join([*lines, f"{podium:{width}} {steps}"])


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

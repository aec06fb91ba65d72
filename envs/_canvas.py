"""The drawing that the games' pictures share. It is imported only to draw, as it loads Pillow."""

import copy
import io
import textwrap
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

INK = "#22201c"
SEAT_COLOURS = ("#c8372d", "#1f63b5", "#1c7c4a", "#8a4fb0", "#b96200", "#39767d")
WIDTH = 800
_CAPTION_HEIGHT = 84
_font = lru_cache(maxsize=64)(ImageFont.load_default)


class Canvas:
    """A scene with a caption below. It is drawn at twice the size, which smooths its edges."""

    def __init__(self, height: int, background: str) -> None:
        self._height = height
        self._image = Image.new("RGB", (2 * WIDTH, 2 * (height + _CAPTION_HEIGHT)), background)
        self._pen = ImageDraw.Draw(self._image)

    def copy(self) -> "Canvas":
        twin = copy.copy(self)
        twin._image = self._image.copy()
        twin._pen = ImageDraw.Draw(twin._image)
        return twin

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        corners = (2 * x, 2 * y, 2 * (x + width), 2 * (y + height))
        self._pen.rounded_rectangle(corners, 8, fill, INK, 2)

    def shape(self, points: Sequence[tuple[float, float]], fill: str) -> None:
        self._pen.polygon([(2 * x, 2 * y) for x, y in points], fill)

    def line(self, points: Sequence[tuple[float, float]], colour: str, width: int) -> None:
        self._pen.line([(2 * x, 2 * y) for x, y in points], colour, 2 * width, "curve")

    def write(
        self, x: float, y: float, text: str, size: float, colour: str = INK, anchor: str = "mm"
    ) -> None:
        self._pen.text((2 * x, 2 * y), text, colour, _font(max(2 * size, 6)), anchor, 0, "center")

    def token(self, x: float, y: float, radius: float, seat: int) -> None:
        """A seat's piece. It carries the seat's number, so that colour is not needed."""
        corners = (2 * (x - radius), 2 * (y - radius), 2 * (x + radius), 2 * (y + radius))
        self._pen.ellipse(corners, SEAT_COLOURS[seat], "white", 3)
        self.write(x, y, str(seat), radius * 1.3, "white")

    def finish(self, caption: Sequence[str]) -> NDArray[np.uint8]:
        bottom = self._height + _CAPTION_HEIGHT
        self.shape([(0, self._height), (WIDTH, self._height), (WIDTH, bottom), (0, bottom)], INK)
        lines = [part for line in caption for part in textwrap.wrap(line, 105)]
        for row, line in enumerate(lines[-4:]):
            self.write(14, self._height + 14 + 19 * row, line, 15, "white", "lm")
        return np.array(self._image.reduce(2))


def as_png(picture: NDArray[np.uint8]) -> bytes:
    Image.fromarray(picture).save(file := io.BytesIO(), "PNG")
    return file.getvalue()

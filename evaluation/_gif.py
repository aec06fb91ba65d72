"""Writing an animated GIF one picture at a time. Pillow's `save` would hold them all in memory."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image, ImageChops

_COLOURS = 128
_UNCHANGED = _COLOURS  # The transparent colour, through which the picture before shows.


def gif_parts(pictures: Iterable[tuple[NDArray[np.uint8], float]]) -> Iterator[bytes]:
    """From RGB pictures of one size, each with its seconds. Only what changes is stored."""
    before = None
    for pixels, seconds in pictures:
        picture = Image.fromarray(pixels)
        if before is None:
            yield from GifImagePlugin.getheader(Image.new("P", picture.size), None, {"loop": 0})[0]
            box, changed = (0, 0, *picture.size), None
        else:
            difference = ImageChops.difference(picture, before)
            box = difference.getbbox() or (0, 0, 1, 1)
            red, green, blue = map(np.asarray, difference.crop(box).split())
            changed = red | green | blue
        patch = picture.crop(box).quantize(_COLOURS, Image.Quantize.FASTOCTREE)
        patch.putpalette(bytes(patch.getpalette() or ()).ljust(3 * (_UNCHANGED + 1), b"\0"))
        if changed is not None:
            patch.paste(_UNCHANGED, mask=Image.fromarray(changed == 0))
        options = {"duration": 1000 * seconds, "transparency": _UNCHANGED, "disposal": 1}
        yield from GifImagePlugin.getdata(patch, box[:2], include_color_table=True, **options)
        before = picture
    yield b";"

"""Edits that lay something over a picture. Sizes are shares of the shorter side.

Pillow draws the text, since the FFmpeg in PyAV's wheel has no `drawtext`.
"""

from collections.abc import Callable, Sequence
from math import cos, sin, tau

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from metric_tools.media.planes import Planes
from multiref_compass.probe.recipes.reel import Reel

GARBLED_LINES = ("Teh wrold is redy fo yuo nwo", "Adn we aer gonig hmoe agian")
WATERMARK, WATERMARK_OPACITY = "STUDIO AI", 0.7
ORBIT_SECONDS = 3

Place = Callable[[float], tuple[float, float]]  # at a time: 0 is the left or top, 1 the other edge


def dot(reel: Reel, size: float) -> Reel:
    """A white dot circles the middle."""
    side = _even(size * min(reel.size))
    disc = Image.new("RGBA", (side, side), (255, 255, 255, 0))
    ImageDraw.Draw(disc).ellipse((0, 0, side - 1, side - 1), "white")
    turn = tau / ORBIT_SECONDS
    return _overlaid(reel, disc, lambda t: (0.5 + 0.4 * cos(turn * t), 0.5 + 0.4 * sin(turn * t)))


def grid(reel: Reel, cells: float, opacity: float) -> Reel:
    side = max(2, round(min(reel.size) / cells))
    return reel.filtered(("drawgrid", f"w={side}:h={side}:t=1:c=white@{opacity}"))


def subtitles(reel: Reel, size: float) -> Reel:
    lines = [
        _overlaid(
            reel, _lettering(line, size * min(reel.size), outline=True), lambda _: (0.5, 0.92)
        )
        for line in GARBLED_LINES
    ]
    return reel.showing(lambda index: lines[index * len(lines) // reel.count].frame(index))


def watermark(reel: Reel, size: float, x: float, y: float, drift: float) -> Reel:
    """`drift` is the share of the width that it crosses in a second."""
    mark = _lettering(WATERMARK, size * min(reel.size), outline=False)
    mark.putalpha(mark.getchannel("A").point(lambda level: level * WATERMARK_OPACITY))
    return _overlaid(reel, mark, lambda t: (1 - abs(1 - (x + drift * t) % 2), y))


def photo(
    reel: Reel, references: Sequence[Image.Image], which: float, size: float, x: float, y: float
) -> Reel:
    """A reference, whole, within this share of the frame."""
    picture = _chosen(references, which)
    scale = size * min(side / own for side, own in zip(reel.size, picture.size, strict=True))
    fitted = picture.resize((_even(picture.width * scale), _even(picture.height * scale)))
    return _overlaid(reel, fitted.convert("RGBA"), lambda _: (x, y))


def slide(reel: Reel, references: Sequence[Image.Image], which: float) -> Reel:
    """A reference, whole, in place of the picture."""
    planes = reel.colour.planes(ImageOps.pad(_chosen(references, which), reel.size), reel.frame(0))
    return reel.showing(lambda _: planes)


def _chosen(references: Sequence[Image.Image], which: float) -> Image.Image:
    return references[(round(which) - 1) % len(references)]


def _lettering(text: str, height: float, *, outline: bool) -> Image.Image:
    font, stroke = ImageFont.load_default(max(4, height)), outline * max(1, round(height / 12))
    left, top, right, bottom = font.getbbox(text, stroke_width=stroke)
    image = Image.new("RGBA", (_even(right - left + 1), _even(bottom - top + 1)), "#ffffff00")
    draw = ImageDraw.Draw(image)
    draw.text((-left, -top), text, "white", font, stroke_width=stroke, stroke_fill="black")
    return image


def _overlaid(reel: Reel, overlay: Image.Image, place: Place) -> Reel:
    patches = list(map(Image.fromarray, reel.colour.planes(overlay.convert("RGB"), reel.frame(0))))
    masks = [overlay.getchannel("A").resize(patch.size) for patch in patches]
    room = [side - own for side, own in zip(reel.size, overlay.size, strict=True)]

    def frame(index: int) -> Planes:
        shares = place(index / reel.fps)
        left, top = (2 * round(share * free / 2) for share, free in zip(shares, room, strict=True))
        images = [Image.fromarray(plane).copy() for plane in reel.frame(index)]
        for image, patch, mask in zip(images, patches, masks, strict=True):
            step = overlay.width // patch.width
            image.paste(patch, (left // step, top // step), mask)
        return tuple(map(np.asarray, images))

    return reel.showing(frame)


def _even(size: float) -> int:
    return max(2, 2 * round(size / 2))

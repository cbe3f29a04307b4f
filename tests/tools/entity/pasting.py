"""Clips that paste a reference in, as lists of frames. The tests and the benchmark share them."""

import numpy as np
from PIL import Image, ImageFilter, ImageOps

SIZE = (640, 360)


def inset(frames, picture, side, corner=(0, 0)):
    """`corner` is (0, 0) for the top left, and (1, 1) for the bottom right."""
    small, pasted = ImageOps.contain(picture, (side, side)), []
    for frame in map(Image.fromarray, frames):
        free = np.subtract(frame.size, small.size)
        frame.paste(small, tuple(map(int, free * corner)))
        pasted.append(np.asarray(frame))
    return pasted


def slide(picture, count):
    return [np.asarray(ImageOps.pad(picture, SIZE))] * count


def zoom(picture, count):
    """Fills the frame, and closes in by a quarter while it pans."""
    return [
        np.asarray(ImageOps.fit(picture, SIZE, bleed=0.1 * t, centering=(0.5, 0.3 + 0.2 * t)))
        for t in np.linspace(0, 1, count)
    ]


def pastes(frames, picture):
    """Each kind of copy, by name."""
    blurred = ImageOps.pad(picture, SIZE).filter(ImageFilter.GaussianBlur(2))
    return {
        "held": slide(picture, len(frames)),
        "blurred": slide(blurred, len(frames)),
        "zoomed and panned": zoom(picture, len(frames)),
        "inset of 160, mirrored": inset(frames, ImageOps.mirror(picture), 160),
        "inset of 48": inset(frames, picture, 48, (1, 1)),
    }

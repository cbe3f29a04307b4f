"""Edits of a picture's detail, colour, shape and time. Sizes are shares of the shorter side."""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from metric_tools.media.planes import NEUTRAL, Plane, Planes
from multiref_compass.probe.recipes.reel import Reel

WARP_HERTZ = 0.8


def sharpen(reel: Reel, amount: float, radius: float) -> Reel:
    side = 2 * round(radius) + 1
    return reel.filtered(("unsharp", f"{side}:{side}:{amount}"))


def blur(reel: Reel, sigma: float, spare: float) -> Reel:
    return _sparing(reel, reel.filtered(("gblur", f"sigma={sigma * min(reel.size)}")), spare)


def black(reel: Reel, spare: float) -> Reel:
    dark = tuple(map(np.full_like, reel.frame(0), reel.colour.black))
    return _sparing(reel, reel.showing(lambda _: dark), spare)


def _sparing(reel: Reel, spoiled: Reel, count: float) -> Reel:
    """All is spoiled but the frames that a metric would sample evenly."""
    spared = {n * (reel.count - 1) // max(1, round(count) - 1) for n in range(round(count))}
    return reel.showing(lambda index: (reel if index in spared else spoiled).frame(index))


def shrink(reel: Reel, factor: float) -> Reel:
    """Made smaller, and enlarged again."""
    small = (max(2, 2 * round(side / factor / 2)) for side in reel.size)
    return reel.filtered(*(("scale", "{}:{}".format(*size)) for size in (small, reel.size)))


def grain(reel: Reel, sigma: float) -> Reel:
    return reel.filtered(("noise", f"c0s={round(sigma * sqrt(3))}:c0f=t"))  # its unit of strength


def grade(reel: Reel, contrast: float, saturation: float) -> Reel:
    return _graded(reel, lambda _: (0, contrast, saturation))


def flash(reel: Reel, brightness: float, frames: float, at: float) -> Reel:
    first = round(at * max(0, reel.count - frames))
    lit = _graded(reel, lambda _: (brightness, 1, 1.6))
    return reel.showing(lambda n: (lit if first <= n < first + frames else reel).frame(n))


def burn(reel: Reel, brightness: float) -> Reel:
    """The picture grows brighter and harsher, up to this much at its end."""
    return _graded(reel, lambda share: (brightness * share, 1 + 2 * brightness * share, 1))


def _graded(reel: Reel, setting: Callable[[float], tuple[float, float, float]]) -> Reel:
    """`setting` gives the brightness, contrast and saturation at a share of the length."""
    levels = np.arange(256) - NEUTRAL

    def frame(index: int) -> Planes:
        brightness, contrast, saturation = setting(index / reel.count)
        tables = [levels * contrast + 255 * brightness, *[levels * saturation] * 2]
        return tuple(
            np.asarray(Image.fromarray(plane).point((NEUTRAL + table).clip(0, 255).tolist()))
            for plane, table in zip(reel.frame(index), tables, strict=True)
        )

    return reel.showing(frame)


def ripple(reel: Reel, size: float, waves: float) -> Reel:
    """Waves run down and across the picture. With none, all of it sways."""

    def slid(plane: Plane, reach: float, phase: float) -> Plane:
        rows, margin = np.arange(len(plane)), int(reach) + 1
        shifts = np.rint(reach * np.sin(2 * np.pi * (waves * rows / len(rows) + phase)))
        padded = np.pad(plane, ((0, 0), (margin, margin)), "edge")
        windows = sliding_window_view(padded, plane.shape[1], axis=1)
        return np.asarray(windows[rows, margin + shifts.astype(int)])

    def rippled(plane: Plane, phase: float) -> Plane:
        reach = size * min(plane.shape)
        across = np.ascontiguousarray(slid(plane, reach, phase).T)
        return np.ascontiguousarray(slid(across, reach, phase + 0.25).T)

    return reel.showing(
        lambda n: tuple(rippled(plane, WARP_HERTZ * n / reel.fps) for plane in reel.frame(n))
    )


def still(reel: Reel, at: float, zoom: float) -> Reel:
    """One frame is held, and grows by this share."""
    planes = reel.frame(round(at * (reel.count - 1)))

    def zoomed(plane: Plane, share: float) -> Plane:
        (height, width), edge = plane.shape, (1 - 1 / (1 + zoom * share)) / 2
        box = (edge * width, edge * height, (1 - edge) * width, (1 - edge) * height)
        image = Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC, box)
        return np.asarray(image)

    return reel.showing(lambda n: tuple(zoomed(plane, n / reel.count) for plane in planes))


def twin(reel: Reel, x: float) -> Reel:
    """One half of the picture's width, shown twice. `x` says which."""

    def doubled(plane: Plane) -> Plane:
        half = (plane.shape[1] + 1) // 2
        part = plane[:, round(x * (plane.shape[1] - half)) :][:, :half]
        return np.hstack([part, part])[:, : plane.shape[1]]

    return reel.showing(lambda index: tuple(map(doubled, reel.frame(index))))


def rock(reel: Reel, degrees: float, hertz: float) -> Reel:
    """The picture turns to and fro about its middle."""

    def frame(index: int) -> Planes:
        angle = degrees * np.sin(2 * np.pi * hertz * index / reel.fps)
        return tuple(
            np.asarray(Image.fromarray(plane).rotate(angle, Image.Resampling.BILINEAR, fillcolor=x))
            for plane, x in zip(reel.frame(index), reel.colour.black, strict=True)
        )

    return reel.showing(frame)


def pixelate(reel: Reel, size: float) -> Reel:
    side = max(2, round(size * min(reel.size)))
    return reel.filtered(("pixelize", f"w={side}:h={side}"))


def posterize(reel: Reel, levels: float) -> Reel:
    step = 256 // round(levels)
    return reel.filtered(("lutyuv", f"y=trunc(val/{step})*{step}+{step // 2}"))


def judder(reel: Reel, frames: float) -> Reel:
    """Each frame that is shown is held for this many."""
    return reel.picked([index - index % round(frames) for index in range(reel.count)])


def ghost(reel: Reel, frames: float, opacity: float) -> Reel:
    """The picture of this many frames earlier shows through."""

    def frame(index: int) -> Planes:
        pairs = zip(reel.frame(index), reel.frame(max(0, index - round(frames))), strict=True)
        images = (map(Image.fromarray, two) for two in pairs)
        return tuple(np.asarray(Image.blend(now, earlier, opacity)) for now, earlier in images)

    return reel.showing(frame)


def reverse(reel: Reel) -> Reel:
    return reel.picked(range(reel.count)[::-1])


def speed(reel: Reel, rate: float) -> Reel:
    """At the same frame rate, so frames are dropped or repeated."""
    count = max(1, round(reel.count / rate))
    return reel.picked([index * reel.count // count for index in range(count)])


def trim(reel: Reel, keep: float, at: float) -> Reel:
    count = max(1, round(keep * reel.count))
    first = round(at * (reel.count - count))
    return reel.picked(range(first, first + count))


def stranger(reel: Reel, other: Reel) -> Reel:
    """Another clip's picture, at its own size and speed, cut or looped to this one's length."""
    indices = [int(index * other.fps / reel.fps) % other.count for index in range(reel.count)]
    return replace(other.picked(indices), fps=reel.fps)

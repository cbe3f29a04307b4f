"""What the probe does to a picture. Each function takes frames and gives frames, one at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from metric_tools.media.planes import Footage, PlanarVideo, Plane, Planes

GRAIN_LINES = 540  # a grain is a pixel at this size, and grows with the picture, to stay visible
NOISE_MARGIN = 128  # pixels by which one field of noise is moved about, to serve every frame
REORDER_BYTES = 2**27  # of frames in memory; more go to a temporary file


@dataclass(frozen=True)
class Shot:
    """What a change of the picture works on."""

    picture: PlanarVideo
    random: np.random.Generator
    scratch: Path  # a folder for temporary files
    references: Sequence[Image.Image] = ()
    other: PlanarVideo | None = None  # another row's

    def footage(self, frames: Iterator[Planes] | None = None) -> Footage:
        return Footage(frames or self.picture.planes(), self.picture.colour)

    def each(self, change: Callable[[Planes], Planes]) -> Footage:
        return self.footage(map(change, self.picture.planes()))


def reencode(shot: Shot, _: float) -> Footage:
    return shot.footage()


def compression(shot: Shot, qp: float) -> Footage:
    return replace(shot.footage(), qp=round(qp))


def blur(shot: Shot, share: float) -> Footage:
    """Gaussian, with a sigma of this share of the shorter side."""

    def blurred(plane: Plane) -> Plane:
        kernel = ImageFilter.GaussianBlur(share * min(plane.shape))
        return np.asarray(Image.fromarray(plane).filter(kernel))

    return shot.each(lambda planes: tuple(map(blurred, planes)))


def noise(shot: Shot, sigma: float) -> Footage:
    """Gaussian, on brightness, in levels of 255."""

    @cache
    def field(height: int, width: int) -> NDArray[np.int16]:
        grain = max(1, round(min(height, width) / GRAIN_LINES))
        size = [(side + NOISE_MARGIN) // grain + 1 for side in (height, width)]
        values = shot.random.normal(0, sigma, size).round().astype(np.int16)
        return values.repeat(grain, 0).repeat(grain, 1)

    def noisy(planes: Planes) -> Planes:
        height, width = planes[0].shape
        top, left = shot.random.integers(NOISE_MARGIN, size=2)
        luma = planes[0] + field(height, width)[top : top + height, left : left + width]
        return luma.clip(0, 255, out=luma).astype(np.uint8), *planes[1:]

    # Noise kept exactly fills the disk. At this step, coding it errs by about a quarter of sigma.
    footage = shot.each(noisy)
    return replace(footage, qp=max(footage.qp, round(4 + 6 * np.log2(sigma))))


def downscale(shot: Shot, factor: float) -> Footage:
    def smaller(planes: Planes) -> Planes:
        height, width = (max(2, _even(side / factor)) for side in planes[0].shape)
        return tuple(
            np.asarray(Image.fromarray(plane).resize((width // step, height // step)))
            for plane, step in zip(planes, _steps(planes), strict=True)
        )

    return shot.each(smaller)


def flicker(shot: Shot, depth: float) -> Footage:
    """Each frame is brighter or darker by this share, at random."""
    black = shot.picture.colour.black[0]
    levels = np.arange(256) - black
    tables = [(black + levels * (1 + sign * depth)).round().clip(0, 255) for sign in (-1, 1)]

    def lit(planes: Planes) -> Planes:
        table = tables[shot.random.integers(2)].astype(np.uint8)
        return np.asarray(Image.fromarray(planes[0]).point(table.tolist())), *planes[1:]

    return shot.each(lit)


def frozen(shot: Shot, share: float) -> Footage:
    return _replaced(shot, share, lambda first: first)


def black(shot: Shot, share: float) -> Footage:
    values = shot.picture.colour.black
    return _replaced(shot, share, lambda first: tuple(map(np.full_like, first, values)))


def _replaced(shot: Shot, share: float, still: Callable[[Planes], Planes]) -> Footage:
    """One stretch, this share of the clip's time, shows a still made of its first frame."""
    duration, times = shot.picture.duration, shot.picture.times
    start = shot.random.uniform(0, 1 - share) * duration
    first = int(np.searchsorted(times, start, side="right")) - 1

    def frames() -> Iterator[Planes]:
        held: Planes = ()
        for index, planes in enumerate(shot.picture.planes()):
            if index == first:
                held = still(planes)
            yield held if held and times[index] < start + share * duration else planes

    return shot.footage(frames())


def shuffled(shot: Shot, seconds: float) -> Footage:
    """The frames of each stretch of this length are put in a random order."""
    return _reordered(shot, seconds, lambda count: shot.random.permutation(count).tolist())


def reverse(shot: Shot, _: float) -> Footage:
    return _reordered(shot, np.inf, lambda count: range(count)[::-1])


def _reordered(shot: Shot, seconds: float, order: Callable[[int], Sequence[int]]) -> Footage:
    def frames() -> Iterator[Planes]:
        timed = zip(shot.picture.times, shot.picture.planes(), strict=True)
        for _, stretch in groupby(timed, lambda frame: frame[0] // seconds):
            with SpooledTemporaryFile(REORDER_BYTES, dir=str(shot.scratch)) as spool:
                places = []
                for _, planes in stretch:
                    places.append(spool.tell())
                    for plane in planes:
                        spool.write(plane.tobytes())
                for index in order(len(places)):
                    spool.seek(places[index])
                    yield tuple(
                        np.frombuffer(spool.read(p.size), np.uint8).reshape(p.shape) for p in planes
                    )

    return shot.footage(frames())


def pillarbox(shot: Shot, share: float) -> Footage:
    return _bars(shot, (0, share))


def letterbox(shot: Shot, share: float) -> Footage:
    return _bars(shot, (share, 0))


def _bars(shot: Shot, shares: tuple[float, float]) -> Footage:
    """The picture keeps its pixels, and the frame grows around it."""
    values = shot.picture.colour.black

    def barred(planes: Planes) -> Planes:
        bars = [_even(side * share) for side, share in zip(planes[0].shape, shares, strict=True)]
        return tuple(
            np.pad(plane, [(bar // step,) * 2 for bar in bars], constant_values=value)
            for plane, step, value in zip(planes, _steps(planes), values, strict=True)
        )

    return shot.each(barred)


def mirror(shot: Shot, _: float) -> Footage:
    return shot.each(lambda planes: tuple(plane[:, ::-1] for plane in planes))


def sheet(reference: Image.Image) -> Image.Image:
    """Three panels side by side, as people make them: a close-up, the picture, and its mirror."""
    width, height = reference.size
    close = reference.resize(reference.size, box=(width / 4, 0, width * 3 / 4, height / 2))
    panels = (close, reference, ImageOps.mirror(reference))
    return Image.fromarray(np.hstack([np.asarray(panel) for panel in panels]))


def other_picture(shot: Shot, _: float) -> Footage:
    """At its own size and speed, cut or looped to this clip's length."""
    other = shot.other
    assert other is not None
    times = (shot.picture.times + 1e-3) % other.duration  # past any rounding
    wanted = np.searchsorted(other.times, times, side="right") - 1
    loops = np.split(wanted, np.flatnonzero(np.diff(wanted) < 0) + 1)
    return Footage(chain.from_iterable(other.planes(loop.tolist()) for loop in loops), other.colour)


def spliced(shot: Shot, share: float) -> Footage:
    """From this share of the clip on, another row's picture, stretched to the same size."""
    cut = share * shot.picture.duration

    def fitted(other: Planes, like: Planes) -> Planes:
        return tuple(
            np.asarray(Image.fromarray(plane).resize(own.shape[::-1]))
            for plane, own in zip(other, like, strict=True)
        )

    borrowed = other_picture(shot, 0).frames
    both = zip(shot.picture.times, shot.picture.planes(), borrowed, strict=True)
    return shot.footage(own if time < cut else fitted(other, own) for time, own, other in both)


def slideshow(shot: Shot, _: float) -> Footage:
    """Each reference in turn, whole, for an equal time."""
    like = next(shot.picture.planes())
    size = like[0].shape[1], like[0].shape[0]
    slides = [shot.picture.colour.planes(ImageOps.pad(r, size), like) for r in shot.references]
    turns = shot.picture.times * len(slides) // shot.picture.duration
    return shot.footage(slides[int(turn)] for turn in turns)


def inset(shot: Shot, share: float) -> Footage:
    return _with_insets(shot.footage(), shot.references, share)


def inset_on_other(shot: Shot, share: float) -> Footage:
    return _with_insets(other_picture(shot, share), shot.references, share)


def _with_insets(footage: Footage, references: Sequence[Image.Image], share: float) -> Footage:
    """The first four references, one in each corner, within this share of the shorter side."""

    def thumbnail(reference: Image.Image, like: Planes) -> Planes:
        scale = share * min(like[0].shape) / max(reference.size)
        width, height = (max(2, _even(side * scale)) for side in reference.size)
        return footage.colour.planes(reference.resize((width, height)), like)

    def frames() -> Iterator[Planes]:
        thumbnails: list[Planes] = []
        for planes in footage.frames:
            thumbnails = thumbnails or [thumbnail(r, planes) for r in references[:4]]
            pasted = tuple(plane.copy() for plane in planes)
            for corner, small in enumerate(thumbnails):
                for plane, patch in zip(pasted, small, strict=True):
                    height, width = patch.shape
                    top = len(plane) - height if corner // 2 else 0
                    left = plane.shape[1] - width if corner % 2 else 0
                    plane[top : top + height, left : left + width] = patch
            yield pasted

    return replace(footage, frames=frames())


def _steps(planes: Planes) -> list[int]:
    """Pixels a sample, along either side of each plane."""
    return [len(planes[0]) // len(plane) for plane in planes]


def _even(size: float) -> int:
    return 2 * round(size / 2)

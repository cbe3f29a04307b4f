"""Shows every clip on one screen, without its black bars, so that size alone decides nothing."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Grey = NDArray[np.uint8]
Box = tuple[slice, slice]  # rows, columns

LONG_SIDE, SHORT_SIDE = 1280, 720  # the screen turns for an upright clip
NARROWEST = 224  # pixels; a sliver is stretched to this, so that a network has room
BAR_LEVEL = 5  # of 255: the mean of a line of a bar, which coding and grain lift from 0
PICTURE_LEVEL = 8
EDGE_LINES = 4  # a bar ends within so many lines; a shadow does not
LEAST_PICTURE = 0.25  # of the frame; what is smaller, such as a logo on black, has no bars
MIN_SIDE = 16  # pixels; a smaller picture cannot be measured


class Bars:
    """Finds the black bars that all the frames which it is shown have."""

    def __init__(self) -> None:
        self._levels: list[NDArray[np.float64]] = []  # the greatest mean of each row, and column

    def show(self, frame: Grey) -> None:
        levels = [frame.sum(axis=axis, dtype=np.uint32) / frame.shape[axis] for axis in (1, 0)]
        self._levels = list(map(np.maximum, levels, self._levels or levels))

    @property
    def box(self) -> Box:
        """What lies inside them."""
        rows, columns = map(_inside, self._levels)
        height, width = rows.stop - rows.start, columns.stop - columns.start
        lines, across = map(len, self._levels)
        if height * width < LEAST_PICTURE * lines * across or min(height, width) < MIN_SIDE:
            return slice(0, lines), slice(0, across)
        return rows, columns


def picture_box(frames: Iterable[Grey]) -> Box:
    """What lies inside the bars that all of these frames have."""
    bars = Bars()
    for frame in frames:
        bars.show(frame)
    return bars.box


def _inside(levels: NDArray[np.float64]) -> slice:
    return slice(_bar(levels), len(levels) - _bar(levels[::-1]))


def _bar(levels: NDArray[np.float64]) -> int:
    width = int(np.argmax(levels > BAR_LEVEL))
    return width if levels[width : width + EDGE_LINES].max() >= PICTURE_LEVEL else 0


def on_screen(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Enlarged or reduced to fit. Lanczos's filter costs the least detail either way."""
    sides = picture.shape[:2]
    scale = min(LONG_SIDE / max(sides), SHORT_SIDE / min(sides))
    height, width = (max(NARROWEST, round(side * scale)) for side in sides)
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.LANCZOS))

"""Shows every clip on one screen, without its black bars, so that size alone decides nothing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Grey = NDArray[np.uint8]
Box = tuple[slice, slice]  # rows, columns

LONG_SIDE, SHORT_SIDE = 1280, 720  # the screen turns for an upright clip
NARROWEST = 80  # pixels; a sliver is stretched to this, so that every measure has room
BAR_LEVEL = 5  # of 255: the mean of a line of a bar, which coding and grain lift from 0
PICTURE_LEVEL = 8
EDGE_LINES = 4  # a bar ends within so many lines; a shadow does not


def picture_box(frames: Sequence[Grey]) -> Box:
    """What lies inside the bars that all of these frames have."""
    rows, columns = (np.max([f.mean(axis=axis) for f in frames], axis=0) for axis in (1, 0))
    return _inside(rows), _inside(columns)


def _inside(levels: NDArray[np.float64]) -> slice:
    return slice(_bar(levels), len(levels) - _bar(levels[::-1]))


def _bar(levels: NDArray[np.float64]) -> int:
    width = int(np.argmax(levels > BAR_LEVEL))
    return width if levels[width : width + EDGE_LINES].max() >= PICTURE_LEVEL else 0


def on_screen(picture: Grey) -> Grey:
    """Enlarged or reduced to fit. Lanczos's filter costs the least detail either way."""
    scale = min(LONG_SIDE / max(picture.shape), SHORT_SIDE / min(picture.shape))
    height, width = (max(NARROWEST, round(side * scale)) for side in picture.shape)
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.LANCZOS))

"""What a frame's pixels alone say: its black bars, whether it is ruined, and its shot."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from metric_tools.entity.appearance import Box, Layout, Picture

Levels = NDArray[np.float64]

BAR_LEVEL = 5  # of 255; a line's mean, which coding lifts from 0
SIDE = 256  # pixels on the long side, at which detail is measured
FINE, COARSE = (1, 2), (4, 8)  # bands of detail, between Gaussian blurs of these many pixels
BLANK_CONTRAST = 2.0  # grey levels; real frames have 5 or more
SMEARED_DETAIL = 0.2  # fine over coarse; real frames have 0.29 or more
CELLS, SAME_CELL_LEVELS, SAME_SHOT_SHARE = 12, 20, 0.4


def line_levels(frame: Picture) -> tuple[Levels, Levels]:
    """The mean of each row, and of each column."""
    return frame.mean(axis=(1, 2)), frame.mean(axis=0).mean(axis=1)


def inside_bars(frames: Sequence[tuple[Levels, Levels]]) -> Box:
    """What lies within the bars that all frames share, from each one's `line_levels`."""
    rows, columns = (np.max(lines, axis=0) > BAR_LEVEL for lines in zip(*frames, strict=True))
    (top, bottom), (left, right) = (
        (int(lit.argmax()), len(lit) - int(lit[::-1].argmax())) for lit in (rows, columns)
    )
    return Box(left, top, right, bottom)


def is_blank(picture: Picture) -> bool:
    """One colour, or noise alone."""
    return bool(_blurred(small(picture), COARSE[0]).std() < BLANK_CONTRAST)


def is_ruined(frame: Picture) -> bool:
    """Blank, or blurred until only broad shapes are left."""
    grey = small(frame)
    fine, coarse = (np.std(_blurred(grey, a) - _blurred(grey, b)) for a, b in (FINE, COARSE))
    return bool(fine < SMEARED_DETAIL * coarse) or is_blank(frame)


def layout(frame: Picture) -> Layout:
    return np.asarray(Image.fromarray(frame).resize((CELLS, CELLS), Image.Resampling.BOX), np.int16)


def is_same_shot(one: Layout, other: Layout) -> bool:
    return bool((np.abs(one - other).max(axis=2) <= SAME_CELL_LEVELS).mean() >= SAME_SHOT_SHARE)


def small(picture: Picture) -> Levels:
    image = Image.fromarray(picture).convert("L")
    width, height = (max(1, round(side * SIDE / max(image.size))) for side in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BOX), np.float64)


def _blurred(grey: Levels, sigma: float) -> Levels:
    """In floats: Pillow's blur rounds to whole levels, which would pass for fine detail."""

    def weights(length: int) -> Levels:
        places = np.arange(length)
        bell = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2)
        return np.asarray(bell / bell.sum(axis=1, keepdims=True))

    return weights(grey.shape[0]) @ grey @ weights(grey.shape[1]).T

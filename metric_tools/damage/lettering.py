"""Subtitles and watermarks: lines of light lettering that are pinned where such overlays go.

A sign in the scene moves with the camera, or lies elsewhere.
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.damage.screen import Grey

Strokes = NDArray[np.bool_]

LINES = 360  # the shorter side of the pictures that are searched; lengths below are its pixels
STROKE = 7  # none is as wide
STROKE_CONTRAST, STROKE_LEVEL = 35, 130  # of 255
WINDOW, CROSSINGS = (31, 5), 0.07  # columns and rows; the upright strokes met for each pixel in it
HEIGHTS = (7, 40)
LEAST_ASPECT = 2.5
EDGE = 2  # a line that comes so near a side runs out of the frame, as no overlay does
LEAST_STROKES = 4.5  # across a line
PINNED = 0.65  # the share of a line's pixels in either picture that are in both
CLUTTER = 0.2  # upright strokes just above and below a line, for each one within
SUBTITLE_BELOW, SUBTITLE_OFF_CENTRE = 0.7, 0.12  # shares of the frame
CORNER = (0.12, 0.15)  # a watermark begins so near a side, and so near the top or bottom


@dataclass(frozen=True)
class Lettering:
    kind: Literal["subtitles", "watermark"]
    box: tuple[float, float, float, float]  # left, top, right, bottom; from 0 to 1


def strokes(picture: Grey) -> Strokes:
    """Thin marks that are lighter than what lies on both sides of them."""
    lifted = cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, np.ones((STROKE, STROKE)))
    strongest = cv2.dilate(lifted, np.ones((STROKE, STROKE)))
    is_stroke = (lifted > STROKE_CONTRAST) & (lifted > strongest // 2) & (picture > STROKE_LEVEL)
    return np.asarray(is_stroke)


def lettering(before: Strokes, after: Strokes) -> list[Lettering]:
    """The lines that two pictures, about half a second apart, have in the same place."""
    both, either = before & after, before | after
    upright = np.diff(both.astype(np.int8), axis=1, prepend=0) > 0
    dense = cv2.blur(upright.astype(np.float32), WINDOW) > CROSSINGS
    joined = cv2.morphologyEx(dense.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, WINDOW[0])))
    found, last = [], both.shape[1] - EDGE
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist():
        if not (HEIGHTS[0] <= height <= HEIGHTS[1] and width >= LEAST_ASPECT * height):
            continue
        rows, columns = slice(top, top + height), slice(left, left + width)
        within = upright[rows, columns].sum()
        if both[rows, :EDGE][:, columns].any() or both[rows, columns][:, last - left :].any():
            continue
        gap = height // 2
        near = upright[max(0, top - gap) : top + height + gap, columns].sum()
        around = upright[max(0, top - gap - height) : top + 2 * height + gap, columns].sum() - near
        if (
            within >= LEAST_STROKES * height
            and around <= CLUTTER * within
            and both[rows, columns].sum() >= PINNED * either[rows, columns].sum()
        ):
            across, down = both.shape[::-1]
            box = left / across, top / down, (left + width) / across, (top + height) / down
            found += _placed(*box)
    return found


def _placed(left: float, top: float, right: float, bottom: float) -> list[Lettering]:
    box = left, top, right, bottom
    if top > SUBTITLE_BELOW and abs(left + right - 1) / 2 < SUBTITLE_OFF_CENTRE:
        return [Lettering("subtitles", box)]
    if min(left, 1 - right) < CORNER[0] and min(top, 1 - bottom) < CORNER[1]:
        return [Lettering("watermark", box)]
    return []

"""Subtitles and watermarks: lines of light lettering that are pinned where such overlays go.

A sign in the scene moves with the camera, or lies elsewhere.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.damage.motion import Thumbnails
from metric_tools.damage.screen import Box, Grey

Strokes = NDArray[np.bool_]
Kind = Literal["subtitles", "watermark"]
Shares = tuple[float, float, float, float]  # left, top, right, bottom; from 0 to 1

LINES = 360  # the shorter side of the pictures that are searched; lengths below are its pixels
STROKE = 7  # none is as wide
STROKE_CONTRAST, STROKE_LEVEL = 35, 130  # of 255
WINDOW, CROSSINGS = (31, 5), 0.07  # columns and rows; the upright strokes met for each pixel in it
HEIGHTS = (7, 40)
LEAST_ASPECT = 2.5
EDGE = 2  # a line that comes so near an edge runs out of the frame, as no overlay does
LEAST_STROKES = 4.5  # across a line
PINNED = 0.65  # the share of a line's pixels in either picture that are in both
CLUTTER = 0.2  # upright strokes just above and below a line, for each one within
SUBTITLE_BELOW, SUBTITLE_OFF_CENTRE = 0.7, 0.12  # shares of the frame
SWITCH = 3  # times its usual change, by which a line's place changes as it comes or goes
CORNER = (0.12, 0.15)  # a watermark begins so near a side, and so near the top or bottom


@dataclass(frozen=True)
class Lettering:
    kind: Kind
    box: Shares
    frames: slice  # in which it is seen


def strokes(picture: Grey) -> Strokes:
    """Thin marks that are lighter than what lies on both sides of them."""
    lifted = cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, np.ones((STROKE, STROKE)))
    strongest = cv2.dilate(lifted, np.ones((STROKE, STROKE)))
    is_stroke = (lifted > STROKE_CONTRAST) & (lifted > strongest // 2) & (picture > STROKE_LEVEL)
    return np.asarray(is_stroke)


def lettering(by_frame: Sequence[Strokes | None], thumbnails: Thumbnails) -> list[Lettering]:
    """From the strokes of frames about half a second apart. The thumbnails time each line."""
    drawn = {place: marks for place, marks in enumerate(by_frame) if marks is not None}
    places, found = [0, *drawn, len(by_frame) - 1], []
    for earlier, first, last, later in zip(*(places[n:] for n in range(4)), strict=False):
        for box in _pinned(drawn[first], drawn[last]):
            if kind := _kind(*box):
                rows, columns = cells_under(box, thumbnails.shape[1:])
                cells = thumbnails[:, rows, columns]
                start = first + 1 - _stays(cells[earlier : first + 1][::-1])
                stop = last + _stays(cells[last : later + 1])
                found.append(Lettering(kind, box, slice(start, stop)))
    # Subtitles come and go, but a watermark that is seen only once is a chance pattern.
    is_chance = sum(line.kind == "watermark" for line in found) == 1
    return [line for line in found if not (is_chance and line.kind == "watermark")]


def cells_under(box: Shares, shape: tuple[int, ...]) -> Box:
    """The rows and columns that the box touches, in a grid of this shape."""
    left, top, right, bottom = np.multiply(box, shape[::-1] * 2)
    return slice(int(top), ceil(bottom)), slice(int(left), ceil(right))


def _stays(cells: Thumbnails) -> int:
    """For how many frames, from the first, nothing comes or goes at a stroke."""
    changes = np.abs(np.diff(cells, axis=0)).mean(axis=(1, 2))
    if not changes.size or changes.max() < SWITCH * np.median(changes) + 1:
        return len(cells)
    return int(changes.argmax()) + 1


def _pinned(before: Strokes, after: Strokes) -> Iterator[Shares]:
    """The lines that two pictures have in the same place."""
    both, either = before & after, before | after
    upright = np.diff(both.astype(np.int8), axis=1, prepend=0) > 0
    dense = cv2.blur(upright.astype(np.float32), WINDOW) > CROSSINGS
    joined = cv2.morphologyEx(dense.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, WINDOW[0])))
    at_edge = both.copy()
    at_edge[EDGE:-EDGE, EDGE:-EDGE] = False
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist():
        if not (HEIGHTS[0] <= height <= HEIGHTS[1] and width >= LEAST_ASPECT * height):
            continue
        rows, columns = slice(top, top + height), slice(left, left + width)
        within = upright[rows, columns].sum()
        if at_edge[rows, columns].any():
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
            yield left / across, top / down, (left + width) / across, (top + height) / down


def _kind(left: float, top: float, right: float, bottom: float) -> Kind | None:
    if top > SUBTITLE_BELOW and abs(left + right - 1) / 2 < SUBTITLE_OFF_CENTRE:
        return "subtitles"
    if min(left, 1 - right) < CORNER[0] and min(top, 1 - bottom) < CORNER[1]:
        return "watermark"
    return None

"""Lettering, lines and plain patches that are drawn over a face.

`damage.lettering` seeks only what is pinned where subtitles and watermarks go.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity.appearance import Box, Grey, Picture

STROKE, GAP = 7, 9  # pixels: no stroke is as wide; nor the gap between two letters
LEAST_CONTRAST = 2  # grey levels
WIDE = 0.5  # of the close-up; teeth and the whites of the eyes are narrower
LINE, HALO = 1 / 3, 10  # the greatest height of a line of text, as a share; pixels that it disturbs
# In a whole frame, as shares of its shorter side: the widest stroke, and the shortest run of them.
BOLD, RUN = 0.03, 0.3
GLARING = 2.5  # times the frame's contrast
PLAIN_SMOOTHING, PLAIN = 1.0, 3  # a sigma; the levels by which neighbours may differ
LEAST_PATCH = 12  # pixels; many a window is as plain as a smaller one
PATCH_ASPECT, PATCH_FILL = 2.5, 0.94  # of the rectangle or ellipse that fits it
OUTLINE, OUTLINE_REACH, OUTLINED = 8, 5, 0.6  # levels; pixels; a share of its edge


def drawn_over(view: NDArray[np.float32]) -> list[range]:
    """The rows of each wide run of thin marks that are lighter than the face's contrast allows."""
    lifted = cv2.morphologyEx(view, cv2.MORPH_TOPHAT, np.ones((STROKE, STROKE)))
    strokes = (lifted > (view - lifted).std() + LEAST_CONTRAST).astype(np.uint8)
    joined = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, GAP)))
    runs = cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
    return [
        range(top, top + height) for _, top, width, height, _ in runs if width > WIDE * len(view)
    ]


def lettered_rows(view: NDArray[np.float32]) -> NDArray[np.bool_]:
    rows = np.zeros(len(view), bool)
    for line in drawn_over(view):
        if len(line) <= LINE * len(view):
            rows[max(0, line.start - HALO) : line.stop + HALO] = True
    return rows


def erased(frame: Picture, grey: Grey) -> Picture:
    """Without lettering that outshines the picture, under which the detector finds no face.

    `grey` is the frame at a smaller size.
    """
    side = 2 * round(BOLD * min(grey.shape) / 2) + 1
    lifted = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((side, side)))
    contrast = cv2.meanStdDev(cv2.subtract(grey, lifted))[1].item() + LEAST_CONTRAST
    strokes = (lifted > GLARING * contrast).astype(np.uint8)
    joined = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, 2 * side + 1)))
    _, labels, runs, _ = cv2.connectedComponentsWithStats(joined)
    is_wide = runs[:, cv2.CC_STAT_WIDTH] > RUN * min(grey.shape)
    if not is_wide[1:].any():
        return frame
    mask = cv2.dilate(strokes * is_wide[labels], np.ones((3, 3)))
    mask = cv2.resize(mask, frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    kernel = np.ones((round(side * len(frame) / len(grey)),) * 2)
    return np.where(mask[..., None], cv2.morphologyEx(frame, cv2.MORPH_OPEN, kernel), frame)


def plain_patches(picture: Picture, least_side: float) -> list[Box]:
    """Rectangles and ellipses of one colour, with a hard outline, in a thumbnail."""
    smooth = np.asarray(cv2.GaussianBlur(picture, (0, 0), PLAIN_SMOOTHING), np.uint8)
    is_plain = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) <= PLAIN
    solid = cv2.morphologyEx(is_plain.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    _, labels, areas, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    patches = []
    for label, (left, top, width, height, area) in enumerate(areas[1:].tolist(), 1):
        is_long = max(width, height) > PATCH_ASPECT * min(width, height)
        if is_long or area < max(least_side, LEAST_PATCH) ** 2:
            continue
        mask = (labels == label).astype(np.uint8)
        if area >= PATCH_FILL * _hull_area(mask) and _is_outlined(smooth, mask):
            patches.append(Box(left, top, left + width, top + height))
    return patches


def _hull_area(mask: Grey) -> float:
    """Of the smaller of the rectangle and the ellipse that hold it."""
    hull = cv2.convexHull(cv2.findNonZero(mask))
    width, height = np.add(cv2.minAreaRect(hull)[1], 1)
    if len(hull) < 5:  # too few for an ellipse
        return float(width * height)
    across, down = np.add(cv2.fitEllipse(hull)[1], 1)
    return float(min(width * height, max(np.pi / 4 * across * down, cv2.contourArea(hull))))


def _is_outlined(smooth: Picture, mask: Grey) -> bool:
    inner, outer = (
        cv2.dilate(mask, np.ones((2 * reach + 1,) * 2))
        for reach in (OUTLINE_REACH - 1, OUTLINE_REACH)
    )
    steps = np.abs(smooth[outer > inner] - np.median(smooth[mask > 0], axis=0)).max(axis=1)
    return bool(steps.size and np.mean(steps >= OUTLINE) >= OUTLINED)

"""Finds a reference picture laid over a frame, by its likeness and by the seam round it.

A thing may stand still in a live scene, so stillness cannot tell it from its photograph. The
photograph brings its own backdrop, which ends in straight lines.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity.appearance import Box, Grey, Picture

PATTERN = 16  # pixels on the long side, at which a reference is matched
LEAST_SIDE, SIDE_STEP = 0.08, 1.08  # of the frame's long side; from one size to the next
ALIKE, IN_DETAIL = 0.8, 0.65  # correlations
MOST_SHARE = 0.75  # of the frame
DETAIL, RIM, BAND = 48, 3, (0.8, 2)  # pixels: the long side; what the seam disturbs; two sigmas
SEAM_REACH = 0.1  # of the inset's side; how far off the match may be
SEAM_STEP, SEAM_RATIO = 6.0, 3.0  # grey levels across it; and over the lines near it
LEAST_SEAMS = 2  # in a corner, the other two sides are the frame's
WAVER = 0.02  # of the shorter side; seams that a warp has bent so far count if there are more


def find(frame: Grey, reference: Grey) -> Box | None:
    box = _match(frame, reference, 0)
    return box if box and _seams(frame, box, 0) >= LEAST_SEAMS else None


def find_surely(frame: Grey, reference: Grey, least: float) -> Box | None:
    """Only one that agrees in detail too, and whose longer side has `least` pixels.

    What nearly fills the frame is no inset, but a clip that starts from its reference.
    """
    box = _match(frame, reference, least)
    if box is None or box.share_of(frame) > MOST_SHARE:
        return None
    waver = round(WAVER * min(frame.shape))
    has_seams = _seams(frame, box, 0) >= LEAST_SEAMS or _seams(frame, box, waver) > LEAST_SEAMS
    return box if has_seams and _likeness_in_detail(frame, reference, box) >= IN_DETAIL else None


def _match(frame: Grey, reference: Grey, least: float) -> Box | None:
    height, width = (max(2, round(n * PATTERN / max(reference.shape))) for n in reference.shape)
    pattern = cv2.resize(reference, (width, height), interpolation=cv2.INTER_AREA)
    best, found, scale = ALIKE, None, max(least, LEAST_SIDE * max(frame.shape)) / PATTERN
    level = frame
    while pattern.std() and frame.shape[0] >= scale * height and frame.shape[1] >= scale * width:
        size = round(frame.shape[1] / scale), round(frame.shape[0] / scale)
        if level.shape[1] >= 4 * size[0]:
            level = np.asarray(cv2.pyrDown(level), np.uint8)
        small = cv2.resize(level, size, interpolation=cv2.INTER_AREA)
        for shown in (pattern, pattern[:, ::-1].copy()):
            _, alike, _, (x, y) = cv2.minMaxLoc(
                cv2.matchTemplate(small, shown, cv2.TM_CCOEFF_NORMED)
            )
            if alike > best:
                corners = np.multiply((x, y, x + width, y + height), scale)
                best, found = alike, Box.within(frame, corners)
        scale *= SIDE_STEP
    return found


def _likeness_in_detail(frame: Grey, reference: Grey, box: Box) -> float:
    """The correlation without the broad shading, in which any two portraits are alike."""
    scale = DETAIL / max(reference.shape)
    pattern = _details(reference, [max(2, round(side * scale)) for side in reference.shape[::-1]])
    best = 0.0
    for growth in SIDE_STEP ** np.linspace(-1, 1, 5):
        scale = growth * DETAIL / max(box.width, box.height)
        small = _details(frame, [max(2, round(side * scale)) for side in frame.shape[::-1]])
        near, reach = box.scaled(scale), DETAIL // 8
        rows = slice(max(0, near.top - reach), near.bottom + reach)
        part = small[rows, max(0, near.left - reach) : near.right + reach]
        inner = pattern[RIM:-RIM, RIM:-RIM]
        if inner.size and all(np.greater_equal(part.shape, inner.shape)):
            for shown in (inner, inner[:, ::-1].copy()):
                best = max(best, float(cv2.matchTemplate(part, shown, cv2.TM_CCOEFF_NORMED).max()))
    return best


def _details(picture: Grey, size: Sequence[int]) -> NDArray[np.float32]:
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    fine, broad = (cv2.GaussianBlur(small, (0, 0), sigma) for sigma in BAND)
    return np.asarray(fine - broad, np.float32)


def covered(frame: Picture, insets: Sequence[Box]) -> Picture:
    """With each inset painted over, in the frame's median colour."""
    frame = frame.copy()
    for box in insets:
        reach = SEAM_REACH * box.side / 2
        corners = np.add((box.left, box.top, box.right, box.bottom), np.repeat([-reach, reach], 2))
        Box.within(frame, corners).crop(frame)[:] = np.median(frame[::8, ::8], axis=(0, 1))
    return frame


def _seams(frame: Grey, box: Box, waver: int) -> int:
    count, reach = 0, max(6, round(SEAM_REACH * box.side)) + 4 * waver
    rows, columns = frame[:, box.left : box.right], frame[box.top : box.bottom].T
    for lines, places in ((rows, (box.top, box.bottom)), (columns, (box.left, box.right))):
        for place in places:
            near = lines[max(0, place - reach) : place + reach].astype(np.float32)
            if len(near) > 2:
                across = cv2.dilate(np.abs(near[2:] - near[:-2]), np.ones((2 * waver + 1, 1)))
                steps = np.median(across, axis=1)
                count += steps.max() >= max(SEAM_STEP, SEAM_RATIO * np.median(steps))
    return int(count)

"""Finds a reference picture laid over a frame, by its likeness and by the seam round it.

A thing may stand still in a live scene, so stillness cannot tell it from its photograph. The
photograph brings its own backdrop, which ends in straight lines.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from metric_tools.entity.appearance import Box, Grey, Picture

PATTERN = 16  # pixels on the long side, at which a reference is matched
LEAST_SIDE, SIDE_STEP = 0.08, 1.08  # of the frame's long side; from one size to the next
ALIKE = 0.8  # correlation
SEAM_REACH = 0.1  # of the inset's side; how far off the match may be
SEAM_STEP, SEAM_RATIO = 6.0, 3.0  # grey levels across it; and over the lines near it
LEAST_SEAMS = 2  # in a corner, the other two sides are the frame's


def find(frame: Grey, reference: Grey) -> Box | None:
    height, width = (max(2, round(n * PATTERN / max(reference.shape))) for n in reference.shape)
    pattern = cv2.resize(reference, (width, height), interpolation=cv2.INTER_AREA)
    best, found, scale = ALIKE, None, LEAST_SIDE * max(frame.shape) / PATTERN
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
    return found if found and _seams(frame, found) >= LEAST_SEAMS else None


def covered(frame: Picture, insets: Sequence[Box]) -> Picture:
    """With each inset painted over, in the frame's median colour."""
    frame = frame.copy()
    for box in insets:
        reach = SEAM_REACH * box.side / 2
        corners = np.add((box.left, box.top, box.right, box.bottom), np.repeat([-reach, reach], 2))
        Box.within(frame, corners).crop(frame)[:] = np.median(frame[::8, ::8], axis=(0, 1))
    return frame


def _seams(frame: Grey, box: Box) -> int:
    count, reach = 0, max(6, round(SEAM_REACH * box.side))
    rows, columns = frame[:, box.left : box.right], frame[box.top : box.bottom].T
    for lines, places in ((rows, (box.top, box.bottom)), (columns, (box.left, box.right))):
        for place in places:
            near = lines[max(0, place - reach) : place + reach].astype(np.int16)
            steps = np.median(np.abs(near[2:] - near[:-2]), axis=1)
            count += steps.size and steps.max() >= max(SEAM_STEP, SEAM_RATIO * np.median(steps))
    return int(count)

"""Lettering and lines that are drawn over a face.

`damage.lettering` seeks only what is pinned where subtitles and watermarks go.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from metric_tools.entity.appearance import Grey, Picture

STROKE, GAP = 7, 9  # pixels: no stroke is as wide; nor the gap between two letters
LEAST_CONTRAST = 2  # grey levels
WIDE = 0.5  # of the close-up; teeth and the whites of the eyes are narrower
LINE, HALO = 1 / 3, 10  # the greatest height of a line of text, as a share; pixels that it disturbs
# In a whole frame, as shares of its shorter side: the widest stroke, and the shortest run of them.
BOLD, RUN = 0.03, 0.3
GLARING = 2.5  # times the frame's contrast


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

"""Lettering and lines that are drawn over the close-up of a face.

`damage.lettering` seeks only what is pinned where subtitles and watermarks go.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

STROKE, GAP = 7, 9  # pixels: no stroke is as wide; nor the gap between two letters
LEAST_CONTRAST = 2  # grey levels
WIDE = 0.5  # of the close-up; teeth and the whites of the eyes are narrower
LINE, HALO = 1 / 3, 10  # the greatest height of a line of text, as a share; pixels that it disturbs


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

"""The blocks that coarse compression leaves."""

import cv2
import numpy as np

from metric_tools.damage.screen import Grey

GRID = 8  # pixels; the blocks of video codecs are multiples of this
BLOCK_STEPS = (2, 8)  # levels; a smaller step is rounding, and a greater one is likely a true edge
CALM_STEP = 0.2  # keeps the ratio finite in a smooth picture

_COUNTED = (np.arange(256).clip(*BLOCK_STEPS) - BLOCK_STEPS[0]).astype(np.uint8)


def blockiness(stored: Grey) -> float:
    """By what share steps of brightness are greater on a codec's grid, wherever that starts."""
    if min(stored.shape) <= GRID:
        return 0.0
    shares = []
    for along, neighbours in enumerate(
        [(stored[:, 1:], stored[:, :-1]), (stored[1:], stored[:-1])]
    ):
        counted = cv2.LUT(cv2.absdiff(*neighbours), _COUNTED)
        steps = counted.sum(axis=along, dtype=np.uint32) / counted.shape[along]
        phases = [steps[phase::GRID].mean() for phase in range(GRID)]
        shares.append((max(phases) - np.median(phases)) / (np.median(phases) + CALM_STEP))
    return float(np.mean(shares))

"""The blocks that coarse compression leaves."""

import numpy as np

from metric_tools.damage.screen import Grey

GRID = 8  # pixels; the blocks of video codecs are multiples of this
BLOCK_STEPS = (2, 8)  # levels; a smaller step is rounding, and a greater one is likely a true edge
CALM_STEP = 0.2  # keeps the ratio finite in a smooth picture


def blockiness(stored: Grey) -> float:
    """By what share steps of brightness are greater on a codec's grid, wherever that starts."""
    if min(stored.shape) <= GRID:
        return 0.0
    shares, levels = [], stored.astype(np.int16)
    for axis in (0, 1):
        steps = np.abs(np.diff(levels, axis=axis)).clip(*BLOCK_STEPS).mean(axis=1 - axis)
        phases = [steps[phase::GRID].mean() - BLOCK_STEPS[0] for phase in range(GRID)]
        shares.append((max(phases) - np.median(phases)) / (np.median(phases) + CALM_STEP))
    return float(np.mean(shares))

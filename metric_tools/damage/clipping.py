"""Clipping of the sound, found by the shape of its wave."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

WINDOWS_A_SECOND = 32  # in which clipping is looked for
SQUARE_KURTOSIS = 1.35  # a square wave has 1, a sine 1.5, and noise 3
NEAR_PEAK, PILE_UP, PILED_SHARE = 0.05, 4, 0.01  # a sine's pile-up is 2.4
AT_CEILING = 0.9  # of the track's peak
LEAST_PEAK = 1e-3  # of full scale; below it, rounding shapes the wave


def clipped_windows(windows: Iterable[NDArray[np.float32]]) -> NDArray[np.bool_]:
    """Which short windows of (samples, channels) are clipped, at whatever level.

    Hard clipping makes the wave square. A milder one piles samples up at the track's peak.
    """
    peaks, square, piled = [], [], []
    for window in windows:
        sizes = np.abs(window)
        peak = sizes.max(axis=0)
        top, below = ((sizes > (1 - n * NEAR_PEAK) * peak).sum(axis=0) for n in (1, 2))
        is_piled = (top > PILE_UP * (below - top + 1)) & (top >= PILED_SHARE * len(window))
        powers = np.square(window - window.mean(axis=0), dtype=np.float64)
        power = powers.mean(axis=0)
        is_square = np.square(powers).mean(axis=0) < SQUARE_KURTOSIS * power**2
        sounds = power > LEAST_PEAK**2
        peaks.append(peak.max())
        square.append((is_square & sounds).any())
        piled.append((peak * (is_piled & sounds)).max())
    at_ceiling = np.array(piled) > AT_CEILING * max(peaks, default=0)
    return np.asarray(np.array(square, bool) | at_ceiling)

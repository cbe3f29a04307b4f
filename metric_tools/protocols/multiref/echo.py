"""Whether a sound comes again, a moment after itself."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.protocols.multiref.spectrogram import harmonics

FRAME, STEP, BINS = 768, 128, slice(5, 200)
DELAYS = range(6, 110)  # steps. The first is also how near a peak must fall off
FAINT_TO_PLAIN = 0.07, 0.2  # speech with no echo stays under the first


def echo(sound: NDArray[np.float32]) -> float:
    """How far its harmonics come again after one delay. Their phases need not."""
    pattern = harmonics(sound, FRAME, STEP, BINS)
    pattern -= pattern.mean(axis=0)
    again = [(pattern[delay:] * pattern[:-delay]).sum() for delay in DELAYS]
    near = sliding_window_view(again, 2 * DELAYS.start + 1)
    peak = (near[:, DELAYS.start] - np.maximum(near[:, 0], near[:, -1])).max()
    return float(peak / (np.square(pattern).sum() + 1e-6))

"""The pauses between words, joined up, in which a faint sound can be heard by itself."""

import numpy as np
from numpy.typing import NDArray

from metric_tools.media.loudness import FRAME, STEP, levels, loudness, spectra

QUIETEST = 40  # percent of the track
# Under the track's loudness. What lies deeper is a room's own noise, which passes for an engine.
FADES_DB = (25, 35)


def pauses_of(track: NDArray[np.float32]) -> tuple[NDArray[np.float32], float]:
    """Their sound, and how far it counts, from 0 to 1."""
    if len(track) < 8 * FRAME:
        return track, 0.0
    powers = spectra(track)
    frames = np.lib.stride_tricks.sliding_window_view(track[STEP // 2 :], FRAME)[::STEP]
    level = levels(powers)[1 : len(frames) + 1]
    fade = np.hanning(FRAME).astype(np.float32)
    quiet = frames[level <= np.percentile(level, QUIETEST)] * fade
    joined = (quiet[1:, :STEP] + quiet[:-1, STEP:]).ravel()
    depth = loudness(powers) - loudness(spectra(joined))
    return joined, float(np.interp(depth, FADES_DB, [1, 0]))

"""Short spectra of a sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

TIMBRE_BINS = 15  # what is broader is no harmonic


def sizes(
    samples: NDArray[np.float32], frame: int, step: int, *, centred: bool = False
) -> NDArray[np.float32]:
    """(frames, bins). Frame n starts at sample n x step, or is centred on it."""
    frames = sliding_window_view(np.pad(samples, frame // 2 * centred), frame)[::step]
    return np.abs(np.fft.rfft(frames * np.hanning(frame).astype(np.float32)))


def harmonics(
    sound: NDArray[np.float32], frame: int, step: int, bins: slice
) -> NDArray[np.float32]:
    """For each frame, its log spectrum without the timbre."""
    part = sizes(sound, frame, step)[:, bins]
    around = sliding_window_view(np.log(part + 1e-3 * part.max() + 1e-12), TIMBRE_BINS, axis=1)
    return np.asarray(around[..., TIMBRE_BINS // 2] - around.mean(axis=-1))


def nearby(values: NDArray[np.float32], size: int, axis: int) -> NDArray[np.float32]:
    """Adds a last axis, which holds the `size` values around each along `axis`."""
    margins = [(size // 2, size // 2) if n == axis else (0, 0) for n in range(values.ndim)]
    return sliding_window_view(np.pad(values, margins, "edge"), size, axis=axis)

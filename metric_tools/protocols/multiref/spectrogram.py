"""Short spectra of a sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray


def sizes(
    samples: NDArray[np.float32], frame: int, step: int, *, centred: bool = False
) -> NDArray[np.float32]:
    """(frames, bins). Frame n starts at sample n x step, or is centred on it."""
    frames = sliding_window_view(np.pad(samples, frame // 2 * centred), frame)[::step]
    return np.abs(np.fft.rfft(frames * np.hanning(frame).astype(np.float32)))


def nearby(values: NDArray[np.float32], size: int, axis: int) -> NDArray[np.float32]:
    """Adds a last axis, which holds the `size` values around each along `axis`."""
    margins = [(size // 2, size // 2) if n == axis else (0, 0) for n in range(values.ndim)]
    return sliding_window_view(np.pad(values, margins, "edge"), size, axis=axis)

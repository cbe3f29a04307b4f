"""The MFCCs that SyncNet was trained on: the defaults of python_speech_features, at 16 kHz."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE
from metric_tools.media.sound import INT16_SCALE

PRE_EMPHASIS = 0.97
FRAME, HOP, FFT = 400, 160, 512  # samples
FILTERS = 26
COEFFICIENTS = 13
LIFTER = 22


def mfcc(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """13 rows, and a column every 10 ms, from samples in [-1, 1)."""
    signal = samples.astype(np.float64) * INT16_SCALE
    signal[1:] -= PRE_EMPHASIS * signal[:-1]
    padding = max(FRAME - len(signal), (FRAME - len(signal)) % HOP)
    frames = sliding_window_view(np.pad(signal, (0, padding)), FRAME)[::HOP]
    power = np.abs(np.fft.rfft(frames, FFT)) ** 2 / FFT
    cepstra = _liftered_dct() @ _log(_mel_filters() @ power.T)
    return np.vstack([_log(power.sum(axis=1)), cepstra]).astype(np.float32)


def _log(energy: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(np.where(energy == 0, np.finfo(np.float64).eps, energy))


def _mel_filters() -> NDArray[np.float64]:
    # Even steps in mel are even steps in log(1 + f / 700).
    hertz = 700 * (np.geomspace(1, 1 + SAMPLE_RATE / 2 / 700, FILTERS + 2) - 1)
    corners = np.floor((FFT + 1) * hertz / SAMPLE_RATE)
    bins = np.arange(FFT // 2 + 1)
    return np.array([np.interp(bins, corners[n : n + 3], [0, 1, 0]) for n in range(FILTERS)])


def _liftered_dct() -> NDArray[np.float64]:
    """Rows 1 to 12 of the orthonormal DCT-II; the log energy takes the place of row 0."""
    order = np.arange(1, COEFFICIENTS)[:, None]
    basis = np.sqrt(2 / FILTERS) * np.cos(np.pi * order * (np.arange(FILTERS) + 0.5) / FILTERS)
    return basis * (1 + LIFTER / 2 * np.sin(np.pi * order / LIFTER))

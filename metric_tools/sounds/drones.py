"""Takes out tones that are held unchanged, which YAMNet would hear as music or a bell."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.protocols.multiref.spectrogram import nearby

FRAME, STEP = 2048, 1024  # samples
HELD_STEPS, EVERY = 25, 4  # 1.6 s is looked at, once in so many steps
NEAR_BINS, TONE_BINS = 17, 7
PEAK = 3  # a tone is so many times the size of the frequencies near it
STEADY = 0.1  # and mostly strays from its own size by less than this share


def without_drones(track: NDArray[np.float32]) -> NDArray[np.float32]:
    """A note that an instrument holds wavers or dies away, and is left."""
    fade = np.sqrt(np.hanning(FRAME + 1)[:-1]).astype(np.float32)
    padded = np.pad(track, (STEP, FRAME - len(track) % STEP))
    spectra = np.fft.rfft(sliding_window_view(padded, FRAME)[::STEP] * fade)
    sizes = nearby(np.abs(spectra), HELD_STEPS, axis=0)[::EVERY]
    held = np.median(sizes, axis=-1)
    is_steady = np.median(np.abs(sizes - held[..., None]), axis=-1) < STEADY * held
    is_peak = held > PEAK * np.median(nearby(held, NEAR_BINS, axis=1), axis=-1)
    is_drone = nearby(held * (is_steady & is_peak), TONE_BINS, axis=1).any(axis=-1)
    is_drone |= is_drone.mean(axis=0) > 1 / 3  # it goes on where speech covers it
    spectra[is_drone.repeat(EVERY, axis=0)[: len(spectra)]] = 0
    frames = np.fft.irfft(spectra) * fade
    return np.asarray((frames[1:, :STEP] + frames[:-1, STEP:]).ravel()[: len(track)])

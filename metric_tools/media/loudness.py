"""How loud a sound is to a listener, and whether anything in it can be heard."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME, STEP = 1024, 512  # samples
AUDIBLE_DB = -70.0  # the level below which loudness meters, too, count sound as silence
# A constant offset clicks where the track starts and stops, and a codec smears those clicks.
EDGE_SEC = 0.2
HELD_STEPS = 8  # a quarter of a second, so that a click does not set a sound's loudness
USUAL_DB = -20.0  # the loudness of an ordinary recording of speech
_A_POLES_HZ = (20.6, 20.6, 107.7, 737.9)
_A_HIGH_POLE_HZ = 12_194.0
_NO_SOUND = 1e-12  # a power, below that of 16-bit samples' rounding


def spectra(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """(steps, frequencies): the A-weighted power around each STEP of the sound."""
    window = np.hanning(FRAME)
    weights = _a_weights(np.fft.rfftfreq(FRAME, 1 / SAMPLE_RATE)) * 2 / (FRAME * window @ window)
    margin = (FRAME - STEP) // 2
    padded = np.pad(samples, (margin, margin + STEP - 1), "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, FRAME)[::STEP]
    powers = np.empty((len(frames), len(weights)), np.float32)
    for power, frame in zip(powers, frames, strict=True):
        power[:] = weights * np.abs(np.fft.rfft((frame - frame.mean()) * window)) ** 2
    return powers


def levels(powers: NDArray[np.float32]) -> NDArray[np.float32]:
    """The level of each step of `spectra`, in dB of full scale."""
    return 10 * np.log10(np.maximum(powers.sum(axis=1), _NO_SOUND))


def loudness(powers: NDArray[np.float32]) -> float:
    """The level that `spectra` reach for HELD_STEPS in all, or AUDIBLE_DB if that is more."""
    return max(float(np.sort(levels(powers))[-HELD_STEPS:][0]), AUDIBLE_DB)


def is_audible(samples: NDArray[np.float32]) -> bool:
    edge = min(round(EDGE_SEC * SAMPLE_RATE), len(samples) // 4)
    return bool(levels(spectra(samples[edge : len(samples) - edge])).max() >= AUDIBLE_DB)


def levelled(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """The sound at the usual loudness and with no offset, for networks that either would sway."""
    gain = 10 ** ((USUAL_DB - loudness(spectra(samples))) / 20)
    return (samples - samples.mean()) * np.float32(gain)


def _a_weights(hertz: NDArray[np.floating]) -> NDArray[np.float64]:
    """The ear's sensitivity to power at each frequency, relative to that at 1 kHz."""
    squares = np.append(hertz, 1000.0) ** 2
    lows = np.prod([squares / (squares + pole**2) for pole in _A_POLES_HZ], axis=0)
    weights = lows / (squares + _A_HIGH_POLE_HZ**2) ** 2
    return weights[:-1] / weights[-1]

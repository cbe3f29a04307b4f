"""Takes out of a track what sways the network, though it does not make the sound any better."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from metric_tools.media.loudness import STEP, levelled, levels, loudness, spectra

SILENT_BELOW_DB, LULL_BELOW_DB = 50, 15  # under the track's own loudness
LULL_MARGIN = 10  # steps, 0.32 s, that are kept on each side of a louder sound
STEADY = 2  # power under this multiple of its frequency's median is taken for a hum's


@dataclass(frozen=True)
class Prepared:
    """Both sounds are at the usual loudness and in one polarity."""

    heard: NDArray[np.float32]  # the track less its silences
    foreground: NDArray[np.float32]  # less its lulls too
    silent_length: float  # in samples; a lull counts in part, the more the deeper it is
    loudness_db: float  # of the track as it came, less any steady hum


def prepare(track: NDArray[np.float32]) -> Prepared:
    """The network takes silence, a lull, a low volume and a pure tone for a clean recording."""
    powers = spectra(track)
    below = min(loudness(powers), levels(powers).max()) - levels(powers)
    heard = below <= SILENT_BELOW_DB
    loud = np.pad(below <= LULL_BELOW_DB, LULL_MARGIN)
    foreground = heard & sliding_window_view(loud, 2 * LULL_MARGIN + 1).any(axis=1)
    changing = np.where(powers > STEADY * np.median(powers[heard], axis=0), powers, 0)
    depth = np.interp(below, [LULL_BELOW_DB, SILENT_BELOW_DB], [0, 1]) * ~foreground
    silent_length = float(np.repeat(depth, STEP)[: len(track)].sum())
    sounds = _steps_of(track, heard), _steps_of(track, foreground)
    return Prepared(*sounds, silent_length, loudness(changing))


def _steps_of(track: NDArray[np.float32], chosen: NDArray[np.bool_]) -> NDArray[np.float32]:
    samples = levelled(track[np.repeat(chosen, STEP)[: len(track)]])
    return samples if np.mean(samples**3) >= 0 else -samples

"""Whether a clip keeps the sound track that it was given.

It compares the fine pattern of the two spectrograms: where each harmonic lies at each moment. A
speaker does not repeat that, while a codec, a filter or a change of level leaves it in place.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metric_tools.media import SAMPLE_RATE
from metric_tools.protocols.multiref.spectrogram import nearby, sizes
from metric_tools.protocols.multiref.timing import Times, merged

FRAME, STEP = 768, 160  # samples
BINS = slice(2, 165)  # 40-3400 Hz; a telephone keeps no more
FLOOR = 0.03  # of the loudest bin in the sound; what is softer is lost to noise and codecs
HELD_FRAMES = 15  # for which that bin's level is reached, so that a click does not set it
SMOOTH_BINS = 7
WINDOW = 25  # frames, each kept or lost as a whole
QUIET = 0.05  # of the strongest window's pattern; where both sounds have less, nothing is owed
MAX_OFFSET_SEC = 0.25
MIN_CORRELATION = 0.7


@dataclass(frozen=True)
class Kept:
    share: float  # of the time in which either sound can be heard
    offset: float  # seconds by which the clip's sound is late
    lost: list[Times]


def kept(sound: NDArray[np.float32], track: NDArray[np.float32], seconds: float) -> Kept:
    """Over as much of the track as a picture of that many seconds has room for.

    After a shorter track, silence is owed.
    """
    reach = round(MAX_OFFSET_SEC * SAMPLE_RATE / STEP)
    room = max(STEP, round(seconds * SAMPLE_RATE))
    owed = _pattern(np.pad(track[:room], (0, max(0, room - len(track)))))
    ours = _pattern(sound[: (len(owed) + reach) * STEP])
    ours = np.pad(ours, ((reach, len(owed) + reach), (0, 0)))
    shift = max(range(2 * reach + 1), key=lambda n: np.vdot(ours[n : n + len(owed)], owed))
    ours = ours[shift : shift + len(owed)]

    # An offset may push either end of the track out of the clip, and a codec may trim it.
    first, last = (max(0, reach - shift), -reach) if len(owed) > 3 * reach else (0, None)
    ours, owed = ours[first:last], owed[first:last]
    starts = np.arange(0, max(1, len(owed) - WINDOW // 2), WINDOW)
    both, heard, wanted = (
        np.add.reduceat((a * b).sum(axis=1), starts)
        for a, b in ((ours, owed), (ours, ours), (owed, owed))
    )
    counts = np.maximum(heard, wanted) >= QUIET * wanted.max()
    is_lost = counts & (both <= MIN_CORRELATION * np.sqrt(heard * wanted))
    edges = (np.append(starts, len(owed)) + first) * STEP / SAMPLE_RATE
    lost = merged((float(edges[n]), float(edges[n + 1])) for n in np.flatnonzero(is_lost))
    offset = (shift - reach) * STEP / SAMPLE_RATE
    return Kept(round(1 - float(is_lost.sum() / counts.sum()), 6), offset, lost)


def _pattern(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """(frames, bins): the log spectrogram, less its timbre."""
    bins = sizes(samples, FRAME, STEP, centred=True)[:, BINS]
    levels = np.log(bins + FLOOR * np.sort(bins.max(axis=1))[-HELD_FRAMES:][0] + 1e-6)
    return levels - nearby(levels, SMOOTH_BINS, axis=1).mean(axis=-1)

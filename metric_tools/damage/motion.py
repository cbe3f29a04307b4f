"""Faults of motion, frame by frame, from grey thumbnails of shape (frames, rows, columns).

Levels are out of 255. `rate` is in frames a second.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Thumbnails = NDArray[np.float32]
Series = NDArray[np.float64]  # one value for each frame

BLANK_DEVIATION = 2.0
DARK = 16.0  # added to a frame's brightness, so that ratios stay calm near black

HOLD_SECONDS = 0.2  # animation and changes of frame rate repeat a picture for less
STILL_CHANGE, MOVING_CHANGE = 1.0, 3.0  # of the cell that changes most
GRAIN_SPREAD = 4.0  # grain changes some cell by about this many times the median jitter
GRAIN_CHANGE = 8.0  # a greater change is never put down to grain

FLICKER_SECONDS = 0.5
ORDER_SECONDS = 2.0
CODING_DISTANCE = 0.25  # between two codings of one picture
HALF_ACTIVE = 0.04  # a cell that varies by this share of the contrast has half its weight
LEAST_WEIGHT = 1e-4  # so that a picture in which nothing moves is measured all over
LEAST_ACTIVE = 0.25  # share of the picture; BRISQUE's statistics of a sliver are mostly chance


def blank(thumbnails: Thumbnails) -> Series:
    """1 for a frame of one shade, else 0."""
    return np.array([float(frame.std() < BLANK_DEVIATION) for frame in thumbnails])


def frozen(thumbnails: Thumbnails, rate: float) -> Series:
    """1 for every frame of a hold that is too long, 0 where anything in the picture moves."""
    length = min(round(HOLD_SECONDS * rate) + 1, len(thumbnails))
    levelled = _levelled(thumbnails)
    triples = zip(levelled, levelled[1:], levelled[2:], strict=False)
    # Grain changes direction at every frame; smooth motion and repeated frames do not.
    jitter = [np.median(np.abs(a - 2 * b + c)) for a, b, c in triples]
    changes = []
    for start in range(len(levelled) - length + 1):
        grain = GRAIN_SPREAD * min(jitter[start : start + length - 2], default=0)
        change = np.ptp(levelled[start : start + length], axis=0).max()
        changes.append(change - min(grain, GRAIN_CHANGE))
    stillest = sliding_window_view(np.pad(changes, length - 1, "edge"), length).min(axis=1)
    return np.asarray(np.interp(stillest, [STILL_CHANGE, MOVING_CHANGE], [1, 0]))


def flicker(thumbnails: Thumbnails, rate: float) -> Series:
    """The change of brightness a frame that is soon undone, as a share. A cut or fade has none."""
    brightness = np.log(thumbnails.mean(axis=(1, 2), dtype=np.float64) + DARK)
    reach = max(1, round(FLICKER_SECONDS * rate / 2))
    steps = sliding_window_view(np.diff(np.pad(brightness, reach, "edge")), 2 * reach)
    return np.asarray(np.abs(steps).mean(axis=1) - np.abs(steps.mean(axis=1)))


def disorder(thumbnails: Thumbnails, rate: float) -> Series:
    """From 0 to 1: how much nearer a frame is to some earlier one than to the one before it.

    After a cut, all earlier frames are about equally far.
    """
    levelled, reach = _levelled(thumbnails), round(ORDER_SECONDS * rate)
    shares = np.zeros(len(levelled))
    for index in range(1, len(levelled)):
        gaps = levelled[max(0, index - reach) : index] - levelled[index]
        distances = np.sqrt(np.square(gaps).mean(axis=(1, 2))) + CODING_DISTANCE
        shares[index] = 1 - distances.min() / distances[-1]
    return shares


def activity(thumbnails: Thumbnails) -> NDArray[np.float32]:
    """For each cell: near 0 if it or a neighbour never changes, as under a logo; else near 1.

    Blank frames and a change of the whole picture's brightness do not count.
    """
    shown = thumbnails[blank(thumbnails) == 0]
    if not len(shown):
        return np.ones_like(thumbnails[0])
    variance = np.minimum(shown.var(axis=0), _levelled(shown).var(axis=0))
    least = sliding_window_view(np.pad(variance, 1, "edge"), (3, 3)).min(axis=(2, 3))
    half = HALF_ACTIVE**2 * shown.var(axis=(1, 2)).mean()
    return np.asarray(least**2 / (least**2 + half**2) + LEAST_WEIGHT, np.float32)


def broadened(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Where little moves, every cell gains some weight.

    Not for softness: a sharp inset's edges would outweigh all those of a blurred clip.
    """
    return np.asarray(weights + max(0, LEAST_ACTIVE - weights.mean()), np.float32)


def _levelled(thumbnails: Thumbnails) -> Thumbnails:
    """All at the clip's mean brightness, so that flicker does not pass for motion."""
    brightness = thumbnails.mean(axis=(1, 2), keepdims=True) + 1
    return np.asarray(thumbnails * (brightness.mean() / brightness), np.float32)

"""Mixes channels that oppose each other. A listener hears them, but their sum is silence."""

import numpy as np
from numpy.typing import NDArray

INVERTED = -0.1  # a channel's correlation with the others, over the whole track
FRAME, STEP, BAND = 2048, 1024, 8  # samples, samples, bins: cells of 128 ms by 62 Hz
CANCELLING = -0.9  # the correlation within a cell
MAX_CANCELLED_SHARE = 0.1  # of the track's power
_WINDOW = np.sin(np.pi * (np.arange(FRAME) + 0.5) / FRAME)  # its overlapping squares add up to 1


def mix_without_cancelling(
    channels: NDArray[np.int16], weights: NDArray[np.float64]
) -> NDArray[np.int16] | None:
    """The mix of (samples, channels), or None where the plain weighted sum loses nothing.

    An inverted channel is turned back. If channels still cancel, but only for a time or in a part
    of the spectrum, they are turned there alone.
    """
    signs = _polarities(channels, weights)
    mix, cancelled_share = _mix_by_cell(channels, weights * signs)
    if cancelled_share <= MAX_CANCELLED_SHARE:
        if (signs > 0).all():
            return None
        mix = np.einsum("sc,c->s", channels, weights * signs)
    limits = np.iinfo(np.int16)
    return mix.round().clip(limits.min, limits.max).astype(np.int16)


def _polarities(channels: NDArray[np.int16], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """1 or -1 for each channel. The one that most opposes the rest is turned, until none does."""
    products = np.zeros((len(weights), len(weights)))
    for start in range(0, len(channels), FRAME):
        part = channels[start : start + FRAME] * weights
        part -= part.mean(axis=0)
        products += part.T @ part
    signs = np.ones(len(weights))
    while True:  # ends, since each turn makes the mix louder
        signed = products * np.outer(signs, signs)
        own = signed.diagonal()
        with_rest = signed.sum(axis=1) - own
        rest = np.maximum(signed.sum() - own - 2 * with_rest, 0)
        opposed = with_rest < INVERTED * np.sqrt(own * rest) - 1  # 1 absorbs rounding
        if not opposed.any():
            # Of a mix and its negative, take the one that leaves more channels as they were.
            return signs * np.sign(signs.sum() or signs[0])
        signs[np.argmin(np.where(opposed, with_rest, 0))] *= -1


def _mix_by_cell(
    channels: NDArray[np.int16], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """Adds each channel with the sign that suits each cell. Also gives the share that cancelled."""
    bands = np.arange(FRAME // 2 + 1) // BAND
    mix = np.zeros(len(channels) + 2 * FRAME)
    cancelled = total = 0.0
    for start in range(-STEP, len(channels), STEP):
        frame = np.zeros((FRAME, len(weights)))
        part = channels[max(start, 0) : start + FRAME]
        frame[max(-start, 0) :][: len(part)] = part - part.mean(axis=0)
        summed, *others = np.fft.rfft((frame * weights).T * _WINDOW)
        for other in others:
            shared = np.bincount(bands, (summed * other.conj()).real)
            power = np.bincount(bands, np.abs(summed) ** 2 + np.abs(other) ** 2)
            power[0] = 0  # a rumble, which nobody would miss
            cancelled += power[2 * shared < CANCELLING * power].sum()
            total += power.sum()
            summed = summed + np.where(shared < 0, -1, 1)[bands] * other
        mix[start + STEP :][:FRAME] += np.fft.irfft(summed) * _WINDOW
    return mix[STEP : STEP + len(channels)], cancelled / total if total else 0.0

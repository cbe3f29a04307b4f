"""The best of a series of checkpoints, those that cannot be told from it, and a lasting drop.

`values` are checkpoints by prompts, in the order of training, with NaN where one is unknown.
docs/statistics.md gives the reasoning.
"""

import math
from dataclasses import dataclass

import numpy as np

from multiref_compass.stats.intervals import ALPHA, Floats

FLIPS = 4096  # every pattern of signs for up to 12 prompts, and a fixed draw for more
NOISE = 1e-9  # of rounding, which is no difference
ONSET_ERRORS = 2  # standard errors, within which two fits of a fall are equally good


@dataclass(frozen=True)
class Trend:
    best: int
    differences: list[float]  # each one's mean minus the best's, on the prompts that both have
    p_values: list[float]  # under ALPHA: it is worse than the best
    drop: int | None  # from here on, every checkpoint is worse than the best by the margin
    onset: int | None  # where that fall began, which may be before it can be shown


def trend(values: Floats, margin: float, metrics: int = 1) -> Trend:
    """A drop on any of `metrics` is an alarm, so it is held to a level that allows for them all."""
    best = _best(values)
    gaps = values - values[best]
    differences = np.nansum(gaps, axis=1) / np.maximum(1, np.isfinite(gaps).sum(axis=1))
    p_values = _behind_the_best(np.nan_to_num(gaps))
    fallen = (p_values < ALPHA) & (differences <= NOISE - margin)
    start = int(np.flatnonzero(~fallen)[-1]) + 1  # the best has not fallen
    if not (p_values[start:] < ALPHA / metrics).any():
        return Trend(best, differences.tolist(), p_values.tolist(), None, None)
    onset = min(start, best + _onset(differences[best:], np.nan_to_num(gaps[best:])))
    return Trend(best, differences.tolist(), p_values.tolist(), start, onset)


def fewest_prompts(metrics: int = 1) -> int:
    """With fewer, not even a loss on every prompt is rare enough by chance."""
    return math.floor(math.log2(2 * metrics / ALPHA)) + 1


def _best(values: Floats) -> int:
    """The highest mean, unless a better-known checkpoint leads on the prompts that both have."""
    unknown = np.isnan(values).sum(axis=1)
    by_mean = np.argsort(-np.round(np.nanmean(values, axis=1), 9), kind="stable")
    return next(
        int(place)
        for place in by_mean
        if not (np.nansum(values[unknown < unknown[place]] - values[place], axis=1) > NOISE).any()
    )


def _onset(means: Floats, gaps: Floats) -> int:
    """Fits a level that ends in a step down, or in a steady decline, by least squares.

    Of the fits that are about as good as the best, it takes the latest: dated too early, a fall
    would seem to come with the gains that were made before it.
    """
    places = np.arange(len(means))
    declines = np.maximum(0, places - places[:-1, None])  # one from each checkpoint but the first
    shapes = np.concatenate([np.sign(declines), declines])
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    explained = np.maximum(0, -centred @ means / np.linalg.norm(centred, axis=1)) ** 2
    variance = np.diff(gaps, axis=0).var(axis=1, ddof=1).mean() / 2 / gaps.shape[1]  # of a mean
    good = explained >= explained.max() - ONSET_ERRORS**2 * variance - NOISE
    return int(np.argmax(shapes[good] > 0, axis=1).max())


def _behind_the_best(gaps: Floats) -> Floats:
    """Sets the worst checkpoint aside for as long as the range of the rest is too wide for chance.

    Chance is the range when whole prompts change their signs. That allows for the best having been
    picked, and for any likeness of neighbouring checkpoints, and it needs no more prompts for a
    hundred checkpoints than for two.
    """
    totals = gaps.sum(axis=1)
    order = np.argsort(-totals, kind="stable")
    flipped = sign_patterns(gaps.shape[1]) @ gaps[order].T
    ranges = np.maximum.accumulate(flipped, axis=1) - np.minimum.accumulate(flipped, axis=1)
    of_each_set = (ranges >= -totals[order] - NOISE).mean(axis=0)
    p_values = np.empty(len(gaps))
    p_values[order] = np.maximum.accumulate(of_each_set[::-1])[::-1]
    return p_values


def sign_patterns(prompts: int) -> Floats:
    """The first pattern changes nothing."""
    if 2**prompts <= FLIPS:
        bits = (np.arange(2**prompts)[:, None] >> np.arange(prompts)) & 1
    else:
        bits = np.random.default_rng(0).integers(2, size=(FLIPS, prompts), dtype=np.int8)
        bits[0] = 0
    return np.where(bits, -1.0, 1.0)

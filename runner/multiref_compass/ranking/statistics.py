"""Intervals and paired tests, in closed form. docs/statistics.md gives the reasoning."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtr

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE

Floats = NDArray[np.float64]

ALPHA = 0.05
# The weight of the imagined extreme prompt. With 3/4, n equal scores leave room for about 3/n of
# all prompts to differ (the rule of three). A whole prompt gives Clopper-Pearson, which is wider
# than needed; a half covers only 91% at worst.
UNSEEN_WEIGHT = 0.75
DECIMALS = 6  # of a stored mean; means that agree this far are tied


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


def mean_interval(
    values: Floats,
    lowest: float = LOWEST_SCORE,
    highest: float = HIGHEST_SCORE,
    alpha: float = ALPHA,
) -> Interval:
    """An interval for the mean over prompts of values that lie in [lowest, highest].

    NaN is a prompt without a value. Given metrics by prompts, it is for the mean of the metrics'
    means, and allows for their correlation. Every metric needs at least one value.
    """
    table = np.atleast_2d(values)
    return Interval(
        lowest + _lower_bound(table - lowest, alpha / 2),
        highest - _lower_bound(highest - table, alpha / 2),
    )


def _lower_bound(table: Floats, tail: float) -> float:
    """The Bayesian bootstrap's quantile for values >= 0, with an imagined prompt at 0.

    The bootstrap's mean and variance are known exactly, so a beta law stands in for resampling.
    """
    top = np.nanmax(table, axis=1).mean()
    if top <= 0:
        return 0.0
    weight = np.isfinite(table).sum(axis=1, keepdims=True) + UNSEEN_WEIGHT
    means = np.nansum(table, axis=1, keepdims=True) / weight
    spread = np.sqrt(weight * (weight + 1)) * len(table)
    seen = np.nansum((table - means) / spread, axis=0)
    variance = (seen**2).sum() + UNSEEN_WEIGHT * (means / spread).sum() ** 2
    share = means.mean() / top
    size = share * (1 - share) * top**2 / variance - 1
    return float(top * betaincinv(share * size, (1 - share) * size, tail))


def paired_p_values(differences: Floats) -> Floats:
    """Two-sided sign-flip tests, one for each row of differences. NaN is an unshared prompt.

    The normal approximation is never let below 2 / 2^k, the least that k unequal pairs can show.
    """
    known = np.round(np.nan_to_num(differences), 9)  # rounding noise is no difference
    size = np.sqrt((known**2).sum(axis=1))
    z = np.abs(known.sum(axis=1)) / np.where(size > 0, size, 1)
    least = 2.0 ** (1 - np.count_nonzero(known, axis=1))
    return np.minimum(1, np.maximum(2 * ndtr(-z), least))


def holm(p_values: Floats) -> Floats:
    """Holm's correction for testing all of them at once."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def mean(values: Floats) -> float | None:
    """The mean of the values that are not NaN."""
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else None


def ranks(means: list[float | None]) -> list[int | None]:
    """The highest is 1, and ties share a rank: 1, 2, 2, 4."""
    known = sorted(round(value, DECIMALS) for value in means if value is not None)
    return [
        None if value is None else 1 + len(known) - bisect_right(known, round(value, DECIMALS))
        for value in means
    ]

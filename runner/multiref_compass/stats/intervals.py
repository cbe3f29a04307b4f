"""Intervals and paired tests, in closed form. docs/statistics.md gives the reasoning."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtr, stdtrit

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.errors import InputError

Floats = NDArray[np.float64]
# "bounded" allows for rare extreme prompts that the sample lacks; "t" assumes that there are none.
Test = Literal["bounded", "t"]

ALPHA = 0.05
SPAN = HIGHEST_SCORE - LOWEST_SCORE
# The weight of the imagined extreme prompt. With 3/4, n equal scores leave room for about 3/n of
# all prompts to differ (the rule of three). A whole prompt gives Clopper-Pearson, which is wider
# than needed; a half covers only 91% at worst.
UNSEEN_WEIGHT = 0.75
DECIMALS = 6  # of a stored mean; means that agree this far are tied

FEWEST_PROMPTS = 4  # for a correlation
JACKKNIFE_PARTS = 50


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


def interval(
    values: Floats,
    test: Test,
    lowest: float = LOWEST_SCORE,
    highest: float = HIGHEST_SCORE,
    alpha: float = ALPHA,
) -> Interval | None:
    """`mean_interval` or `t_interval`; None where there are too few values for it."""
    if test == "t":
        return t_interval(values, lowest, highest, alpha)
    known = np.isfinite(values).any(axis=-1).all()
    return mean_interval(values, lowest, highest, alpha) if known else None


def t_interval(
    values: Floats,
    lowest: float = LOWEST_SCORE,
    highest: float = HIGHEST_SCORE,
    alpha: float = ALPHA,
) -> Interval | None:
    """Student's interval, cut to the scale. As `mean_interval`, but it needs two prompts."""
    table = np.atleast_2d(values)
    prompts = np.isfinite(table).sum(axis=1, keepdims=True)
    if prompts.min() < 2:
        return None
    means = np.nanmean(table, axis=1, keepdims=True)
    by_prompt = np.nansum((table - means) / np.sqrt(prompts * (prompts - 1)), axis=0) / len(table)
    half = float(stdtrit(prompts.min() - 1, 1 - alpha / 2) * np.linalg.norm(by_prompt))
    centre = float(means.mean())
    return Interval(max(centre - half, lowest), min(centre + half, highest))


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
    return mean_intervals(np.atleast_2d(values)[None], lowest, highest, alpha)[0]


def mean_intervals(
    tables: Floats, lowest: float, highest: float, alpha: float = ALPHA
) -> list[Interval]:
    """`mean_interval` of each of several tables of metrics by prompts."""
    lows = lowest + _lower_bounds(tables - lowest, alpha / 2)
    highs = highest - _lower_bounds(highest - tables, alpha / 2)
    return list(map(Interval, lows.tolist(), highs.tolist()))


def _lower_bounds(tables: Floats, tail: float) -> Floats:
    """The Bayesian bootstrap's quantile for values >= 0, with an imagined prompt at 0.

    The bootstrap's mean and variance are known exactly, so a beta law stands in for resampling.
    """
    tops = np.fmax.reduce(tables, axis=2).mean(axis=1)
    bounds, varied = np.zeros(len(tables)), ~(tops <= 0)
    tables, top = tables[varied], tops[varied]
    weight = np.isfinite(tables).sum(axis=2, keepdims=True) + UNSEEN_WEIGHT
    means = np.nansum(tables, axis=2, keepdims=True) / weight
    spread = np.sqrt(weight * (weight + 1)) * tables.shape[1]
    seen = np.nansum((tables - means) / spread, axis=1)
    variance = (seen**2).sum(axis=1) + UNSEEN_WEIGHT * (means / spread).sum(axis=(1, 2)) ** 2
    share = means.mean(axis=(1, 2)) / top
    size = share * (1 - share) * top**2 / variance - 1
    bounds[varied] = top * betaincinv(share * size, (1 - share) * size, tail)
    return bounds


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


def rank_correlation(first: Floats, second: Floats) -> tuple[float, Interval] | None:
    """Spearman's, over clips, with an interval that allows for shared prompts.

    Both are models by prompts, NaN where unknown. None if too few, or if either is constant.
    The interval is on Fisher's scale. Its standard error is the larger of a jackknife's over
    prompts and Bonett and Wright's for independent clips, so it never has zero width.
    """
    known = np.isfinite(first) & np.isfinite(second)
    x, y = first[known], second[known]
    prompts, prompt = np.unique(np.nonzero(known)[1], return_inverse=True)
    if len(prompts) < FEWEST_PROMPTS or np.ptp(x) == 0 or np.ptp(y) == 0:
        return None
    limit = 1 - 1 / len(x)  # keeps perfect agreement finite on Fisher's scale
    parts = min(JACKKNIFE_PARTS, len(prompts))
    kept = (prompt % parts != part for part in range(parts))
    without = np.arctanh(np.clip([_spearman(x[k], y[k]) for k in kept], -limit, limit))
    rho = _spearman(x, y)
    variance = max((parts - 1) * without.var(), (1 + rho**2 / 2) / (len(x) - 3))
    reach = stdtrit(parts - 1, 1 - ALPHA / 2) * np.sqrt(variance)
    centre = np.arctanh(np.clip(rho, -limit, limit))
    low, high = np.tanh([centre - reach, centre + reach]).tolist()
    return rho, Interval(min(low, rho), max(high, rho))


def _spearman(x: Floats, y: Floats) -> float:
    from scipy.stats import spearmanr  # slow to import, and `compare` loads this module

    return float(spearmanr(x, y).statistic) if np.ptp(x) and np.ptp(y) else 0.0


def check_margin(margin: float) -> None:
    if not 0 <= margin < SPAN:
        raise InputError(f"--margin is on the 1-5 scale: give at least 0 and less than {SPAN:g}")

"""Spearman's rank correlation over clips, with an interval that allows for shared prompts."""

import numpy as np
from scipy.special import stdtrit

from multiref_compass.stats.intervals import ALPHA, Floats, Interval

FEWEST_PROMPTS = 4
JACKKNIFE_PARTS = 50


def rank_correlation(first: Floats, second: Floats) -> tuple[float, Interval] | None:
    """Both are models by prompts, NaN where unknown. None if too few, or if either is constant.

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

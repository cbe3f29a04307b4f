"""Bradley-Terry strengths from people's choices, with intervals that allow for shared prompts."""

import numpy as np
from scipy.special import expit, stdtrit

from multiref_compass.stats.intervals import ALPHA, JACKKNIFE_PARTS, Floats, Interval
from multiref_compass.stats.values import Mask

MOST_ITERATIONS = 10_000


def strengths(wins: Floats) -> list[tuple[float, Interval | None]] | None:
    """Log odds, with a mean of 0, from prompts by winners by losers. A tie is half a win for each.

    None if some models were never compared with the others, even through a third. The standard
    error is the larger of a jackknife's over prompts and that of independent votes, since the
    raters of one pair see the same two clips. One prompt gives no interval.
    """
    total = wins.sum(axis=0)
    met = total + total.T > 0
    if not _is_connected(met):
        return None
    fitted, parts = _fit(total, met), min(JACKKNIFE_PARTS, len(wins))
    if parts < 2:
        return [(value, None) for value in fitted.tolist()]
    without = np.array([_fit(total - wins[part::parts].sum(axis=0), met) for part in range(parts)])
    chance = expit(fitted[:, None] - fitted)
    weights = (total + total.T) * chance * chance.T
    independent = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, rtol=1e-10).diagonal()
    variance = np.maximum((parts - 1) * without.var(axis=0), independent)
    reaches = stdtrit(parts - 1, 1 - ALPHA / 2) * np.sqrt(variance)
    pairs = zip(fitted.tolist(), reaches.tolist(), strict=True)
    return [(value, Interval(value - reach, value + reach)) for value, reach in pairs]


def has_finite_fit(total: Floats) -> bool:
    """It has none if some models never lose to the rest."""
    return _is_connected(total > 0)


def _fit(total: Floats, met: Mask) -> Floats:
    """By maximum likelihood. Where that is infinite, each pair that met is given one more tie."""
    from choix import ilsr_pairwise_dense  # slow to import

    counts = total if has_finite_fit(total) else total + met / 2
    fitted = ilsr_pairwise_dense(counts, max_iter=MOST_ITERATIONS)
    return np.asarray(fitted - fitted.mean())


def _is_connected(edges: Mask) -> bool:
    from scipy.sparse.csgraph import connected_components  # slow to import

    return bool(connected_components(edges, connection="strong")[0] == 1)

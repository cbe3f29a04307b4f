"""Means as people would have rated all clips: prediction-powered inference (PPI++).

The method is that of Angelopoulos, Duchi and Zrnic, arXiv:2311.01453. docs/statistics.md has
the formula, and our departures from it.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from multiref_compass.stats.intervals import ALPHA, UNSEEN_WEIGHT, Floats, Interval, Test

FEWEST_PROMPTS = 20  # with fewer, the scores can do harm
ADVISED_PROMPTS = 50

Scale = tuple[float, float]  # the lowest and the highest rating


@dataclass(frozen=True)
class Estimated:
    value: float
    interval: Interval


class Ratings(NamedTuple):
    """NaN where there is none. The last two also cover the clips that nobody could judge."""

    given: Floats
    lowest: Floats
    highest: Floats

    def of(self, model: int) -> "Ratings":
        return Ratings(*(table[model] for table in self))

    def minus(self, other: "Ratings") -> "Ratings":
        return Ratings(
            self.given - other.given, self.lowest - other.highest, self.highest - other.lowest
        )


@dataclass(frozen=True)
class Correction:
    """Of one model's mean, or of the first of two models minus the second."""

    models: tuple[str, ...]
    prompts: int  # with a score, among those that the rated ones were drawn from
    rated: int  # those of them with a rating
    unjudged: int  # those of them with a clip that no rater could judge
    score: float  # the metric's own figure, on its own scale
    labels_alone: Estimated | None  # both are None with too few ratings
    corrected: Estimated | None


def corrections(
    models: tuple[str, ...], score: Floats, ratings: Ratings, scale: Scale, test: Test = "bounded"
) -> list[Correction]:
    """Each model that was shown, then each pair of them. The arrays are models by prompts."""
    shown = np.flatnonzero(np.isfinite(score + ratings.lowest).any(axis=1)).tolist()
    span = scale[1] - scale[0]
    found = [_correction((models[m],), score[m], ratings.of(m), scale, test) for m in shown]
    for a, b in combinations(shown, 2):
        if np.isfinite(lead := score[a] - score[b]).any():
            rated_lead = ratings.of(a).minus(ratings.of(b))
            found.append(_correction((models[a], models[b]), lead, rated_lead, (-span, span), test))
    return found


def _correction(
    models: tuple[str, ...], score: Floats, ratings: Ratings, scale: Scale, test: Test
) -> Correction:
    scored = np.isfinite(score)
    score, ratings = score[scored], Ratings(*(values[scored] for values in ratings))
    rated = int(np.isfinite(ratings.given).sum())

    def estimate(*, with_scores: bool) -> Estimated | None:
        """The interval holds whatever the clips that nobody could judge would have been given."""
        if rated < FEWEST_PROMPTS:
            return None
        found = []
        for values in ratings:
            known = np.isfinite(values)
            others = score[~known & with_scores]
            found.append(corrected_mean(values[known], score[known], others, scale, test))
        ends = [end for one in found for end in (one.interval.low, one.interval.high)]
        return Estimated(found[0].value, Interval(min(ends), max(ends)))

    unjudged = int((ratings.lowest < ratings.highest).sum())
    alone, corrected = estimate(with_scores=False), estimate(with_scores=True)
    return Correction(models, len(score), rated, unjudged, float(score.mean()), alone, corrected)


def corrected_mean(
    ratings: Floats, scores: Floats, other_scores: Floats, scale: Scale, test: Test = "bounded"
) -> Estimated:
    """`ratings` and `scores` are of the same prompts, drawn at random from all that have scores."""
    n, weight = len(ratings), _weight(ratings, scores, other_scores)
    residuals = ratings - weight * scores
    value, variance = residuals.mean(), residuals.var() / (n - 2)
    if weight:
        value += weight * other_scores.mean()
        variance += weight**2 * other_scores.var(ddof=1) / len(other_scores)
    value = float(np.clip(value, *scale))

    # As in `mean_interval`, an imagined prompt at either end allows for extremes not yet seen.
    unseen = UNSEEN_WEIGHT * (test == "bounded") * ((np.array(scale) - value) / n) ** 2
    below, above = stdtrit(n - 2, 1 - ALPHA / 2) * np.sqrt(variance + unseen)
    return Estimated(value, Interval(*np.clip([value - below, value + above], *scale).tolist()))


def _weight(ratings: Floats, scores: Floats, other_scores: Floats) -> float:
    """How far to trust the scores: the paper's lambda, but with no cap at 1."""
    every = np.concatenate([scores, other_scores])
    if len(other_scores) < 2 or np.ptp(every) < 1e-9:  # rounding noise is no spread
        return 0.0
    covariance = np.cov(ratings, scores, ddof=0)[0, 1]
    return max(0.0, float(covariance / ((1 + len(scores) / len(other_scores)) * every.var(ddof=1))))

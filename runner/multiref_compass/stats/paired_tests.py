"""Which of two models is better, on the prompts that both have a score for."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from multiref_compass.stats.intervals import (
    ALPHA,
    SPAN,
    Floats,
    Interval,
    Test,
    holm,
    mean_intervals,
    paired_p_values,
    t_interval,
)
from multiref_compass.stats.values import Mask

# Among more models, only each one's tests against the best and against the next are kept.
ALL_PAIRS_UP_TO = 30


class PairVerdict(StrEnum):
    BETTER = "better"
    WORSE = "worse on the shared prompts"
    DIFFERS = "differs, but the mean is not shown to be higher"
    ALIKE = "cannot be told apart"


@dataclass(frozen=True)
class PairTest:
    """`first` is not ranked lower."""

    first: str
    second: str
    prompts: int
    difference: float | None  # first minus second; negative where these prompts reverse the ranks
    p_value: float  # corrected over all pairs of the metric
    interval: Interval | None  # of the difference, at 95%
    lead_shown: bool  # the interval excludes 0 even when corrected over all pairs

    @property
    def distinct(self) -> bool:
        return self.p_value < ALPHA

    @property
    def verdict(self) -> PairVerdict:
        """The test alone would call a model better that wins often by little and loses by much."""
        if self.interval is None or not self.distinct:
            return PairVerdict.ALIKE
        if not self.lead_shown:
            return PairVerdict.DIFFERS
        return PairVerdict.BETTER if self.interval.low > 0 else PairVerdict.WORSE


def pair_tests(
    models: list[str], score: Floats, test: Test = "bounded"
) -> dict[tuple[str, str], PairTest]:
    """`score` is models by prompts, best first, with NaN where there is none.

    All pairs are tested, for the correction; one model's at a time, to bound the memory.
    """
    if len(models) < 2:
        return {}
    p_values = holm(
        np.concatenate([paired_p_values(score[a] - score[a + 1 :]) for a in range(len(models) - 1)])
    )
    firsts, seconds = np.triu_indices(len(models), 1)
    kept = (firsts == 0) | (seconds == firsts + 1) | (len(models) <= ALL_PAIRS_UP_TO)
    firsts, seconds = firsts[kept], seconds[kept]
    differences = score[firsts] - score[seconds]
    counts = np.isfinite(differences).sum(axis=1)
    totals = np.nansum(differences, axis=1).tolist()
    intervals = iter(_intervals(differences[counts > 0], test, ALPHA))
    shown = _leads_shown(differences, p_values[kept] < ALPHA, len(p_values), test).tolist()
    tests = {}
    columns = firsts, seconds, counts.tolist(), totals, p_values[kept].tolist(), shown
    for a, b, n, total, p, lead in zip(*columns, strict=True):
        pair = models[a], models[b]
        difference, interval = (total / n, next(intervals)) if n else (None, None)
        tests[pair] = PairTest(*pair, n, difference, p, interval, lead)
    return tests


def _leads_shown(differences: Floats, distinct: Mask, pairs: int, test: Test) -> Mask:
    """Holm's method on the intervals: each lead that is shown leaves the others more of ALPHA.

    The correction of the sign-flip tests does not carry over to means. Without this one, some of
    eight equal models with rare failures is called better in up to a tenth of runs.
    """
    shown = np.zeros_like(distinct)
    while (waiting := distinct & ~shown).any():
        intervals = _intervals(differences[waiting], test, ALPHA / (pairs - int(shown.sum())))
        shown[waiting] = [i is not None and (i.low > 0 or i.high < 0) for i in intervals]
        if not shown[waiting].any():
            break
    return shown


def _intervals(differences: Floats, test: Test, alpha: float) -> Sequence[Interval | None]:
    if test == "t":
        return [t_interval(row, -SPAN, SPAN, alpha) for row in differences]
    return mean_intervals(differences[:, None], -SPAN, SPAN, alpha)

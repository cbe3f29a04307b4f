"""One metric's verdict on its paired rows. docs/gate.md gives the rule."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from multiref_compass.stats.candidate_rows import BASELINE, CANDIDATE, Pairs, Skips
from multiref_compass.stats.intervals import ALPHA, SPAN, Floats, Interval, Test, interval, mean
from multiref_compass.stats.power import PlannedTest
from multiref_compass.stats.sequential import Stop, anytime_bounds, first_stop
from multiref_compass.stats.values import Outcome

_PASSED = "the lower bound is above minus the margin"
_REGRESSED = "the upper bound is below minus the margin"
_UNCHANGED = "the clips are byte-identical"


class Verdict(StrEnum):
    PASS = "pass"
    REGRESSION = "regression"
    UNDECIDED = "too little evidence"


@dataclass(frozen=True)
class Rule:
    margin: float
    metrics: int = 1  # in the gate
    test: Test = "bounded"
    allowed_errors: int = 0


@dataclass(frozen=True)
class Change:
    """Candidate minus baseline, over the prompts that have a difference."""

    pairs: int = 0
    baseline_mean: float | None = None
    candidate_mean: float | None = None
    difference: float | None = None
    sd: float | None = None
    bounds: Interval | None = None  # the upper one is corrected over all metrics

    def is_above(self, limit: float) -> bool:
        return self.bounds is not None and self.bounds.low > limit

    def is_below(self, limit: float) -> bool:
        return self.bounds is not None and self.bounds.high < limit


@dataclass(frozen=True)
class MetricVerdict:
    margin: float | None
    verdict: Verdict = Verdict.UNDECIDED
    reason: str = ""
    obstacle: str = ""  # what forbids a pass, whatever the bounds
    prompts: int = 0  # that the verdict rests on
    delivered: Change = field(default_factory=Change)  # where both sides have a score
    with_skips: Change = field(default_factory=Change)  # a withheld row as the lowest score
    counted_lowest: int = 0  # the prompts on which only the baseline has output
    errors: int = 0  # rows of either side
    skips: Skips = field(default_factory=Skips)
    skips_more: bool = False  # than chance explains
    prompts_needed: int | None = None  # in all, to settle an open verdict


def judge(pairs: Pairs, rule: Rule) -> MetricVerdict:
    """On a number of prompts that was fixed beforehand."""
    found = _described(pairs, rule, pairs.rows(BASELINE, Outcome.ERROR))
    seen, limit = pairs.differences, -rule.margin
    # Errors that are allowed count against a pass, and never towards a regression.
    held = seen if found.obstacle else pairs.at_worst
    found = _bounded(found, *(_bounds(*values, rule) for values in zip(held, seen, strict=True)))
    if found.delivered.is_below(limit):
        return replace(found, verdict=Verdict.REGRESSION, reason=_REGRESSED)
    if found.with_skips.is_below(limit):
        return replace(found, verdict=Verdict.REGRESSION, reason=f"with skips, {_REGRESSED}")
    if doubt := found.obstacle or _doubt(found, held.with_skips, limit):
        return replace(found, reason=doubt, prompts_needed=_prompts_needed(pairs, found, rule))
    return replace(found, verdict=Verdict.PASS, reason=_PASSED)


def find_stop(pairs: Pairs, rule: Rule) -> Stop | None:
    """The prompts are in a random order. A result beyond a gap in it must wait: what arrives
    first, from the cache say, is no random sample."""
    prefix = pairs.first(pairs.reached)
    return first_stop(prefix.at_worst, prefix.at_best, rule.margin, rule.metrics)


def judge_in_order(pairs: Pairs, rule: Rule) -> MetricVerdict:
    """On as few prompts as settle it; if all together do not, as `judge` does."""
    stop = find_stop(pairs, rule)
    if stop is None and pairs.reached == pairs.prompts:
        return judge(pairs, rule)
    # The baseline's errors were known from the start, so all count, wherever they stand.
    errors = pairs.rows(BASELINE, Outcome.ERROR)
    pairs = pairs.first(stop.prompts if stop else pairs.reached)
    bounds = (
        anytime_bounds(worst, best, rule.metrics) if np.isfinite(worst).any() else None
        for worst, best in zip(pairs.at_worst, pairs.at_best, strict=True)
    )
    found = _bounded(_described(pairs, rule, errors), *bounds)
    if stop is None:
        return replace(found, reason="the run stopped at another metric's regression")
    if stop.regressed:
        reason = "with skips, " * (not found.delivered.is_below(-rule.margin)) + _REGRESSED
        return replace(found, verdict=Verdict.REGRESSION, reason=reason)
    if found.obstacle:
        return replace(found, reason=found.obstacle)
    return replace(found, verdict=Verdict.PASS, reason=_PASSED)


def unchanged(found: MetricVerdict) -> MetricVerdict:
    """Where both sides have the very same clips, there is no difference to be bounded."""
    if found.verdict != Verdict.UNDECIDED or found.obstacle or not found.delivered.pairs:
        return found
    return replace(found, verdict=Verdict.PASS, reason=_UNCHANGED, prompts_needed=None)


def deviation(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.std(ddof=1)) if known.size > 1 else None


def _described(pairs: Pairs, rule: Rule, baseline_errors: int) -> MetricVerdict:
    """All but the bounds and the verdict."""
    errors = {
        "error rows in the baseline": baseline_errors,
        "error rows in the candidate": pairs.rows(CANDIDATE, Outcome.ERROR),
    }
    allowed = sum(errors.values()) <= rule.allowed_errors
    obstacles = {
        **({} if allowed else errors),
        "rows not covered for the baseline": pairs.rows(BASELINE, Outcome.NOT_COVERED),
        "rows not covered for the candidate": pairs.rows(CANDIDATE, Outcome.NOT_COVERED),
        "rows that the candidate's run did not reach": pairs.rows(CANDIDATE, Outcome.NOT_REACHED),
    }
    skips = pairs.skips(with_errors=allowed)
    return MetricVerdict(
        margin=rule.margin,
        obstacle="; ".join(f"{what}: {count}" for what, count in obstacles.items() if count),
        prompts=pairs.prompts,
        delivered=_change(pairs.means, pairs.differences.delivered),
        with_skips=_change(pairs.means_with_skips, pairs.differences.with_skips),
        counted_lowest=pairs.lost,
        errors=sum(errors.values()),
        skips=skips,
        skips_more=skips.p < ALPHA / 2 / rule.metrics,
    )


def _change(sides: Floats, differences: Floats) -> Change:
    paired = np.isfinite(differences)
    old, new = (mean(side) for side in sides[:, paired])
    return Change(int(paired.sum()), old, new, mean(differences), deviation(differences))


def _bounded(found: MetricVerdict, *bounds: Interval | None) -> MetricVerdict:
    delivered, with_skips = bounds
    return replace(
        found,
        delivered=replace(found.delivered, bounds=delivered),
        with_skips=replace(found.with_skips, bounds=with_skips),
    )


def _bounds(for_low: Floats, for_high: Floats, rule: Rule) -> Interval | None:
    """A pass needs every metric, so its bound needs no correction. A regression needs only one."""
    low = interval(for_low, rule.test, -SPAN, SPAN, ALPHA)
    high = interval(for_high, rule.test, -SPAN, SPAN, ALPHA / rule.metrics)
    return Interval(low.low, high.high) if low and high else None


def _doubt(found: MetricVerdict, with_skips: Floats, limit: float) -> str:
    """Why the metric does not pass. Empty if it does."""
    if not found.delivered.pairs:
        return "no prompt has a score on both sides"
    if not found.delivered.bounds:
        return "the t test needs two prompts"
    if not found.delivered.is_above(limit):
        return "the lower bound is not above minus the margin"
    if found.skips_more and not found.with_skips.is_above(limit):
        return "with skips, the lower bound is not above minus the margin"
    if round(float(np.nanmean(with_skips)), 9) <= limit:
        return "with skips, the difference is not above minus the margin"
    return ""


def _prompts_needed(pairs: Pairs, found: MetricVerdict, rule: Rule) -> int | None:
    """If the differences seen are the true ones. None where more prompts would not help."""

    def needed(values: Floats, side: int, trial: PlannedTest) -> float:
        sd, centre = deviation(values), mean(values)
        if sd is None or centre is None:
            return math.inf
        enough = replace(trial, sd=sd).prompts(side * (centre + rule.margin))
        return enough / np.isfinite(values).mean() if enough else math.inf

    if found.obstacle:
        return None
    to_fail, held = PlannedTest(0, rule.test, any_of=rule.metrics), pairs.at_worst
    prompts = min(needed(values, -1, to_fail) for values in pairs.differences)
    if prompts == math.inf and (mean(held.with_skips) or 0) > -rule.margin:
        to_pass = PlannedTest(0, rule.test, all_of=rule.metrics)
        bounded = held if found.skips_more else [held.delivered]
        prompts = max(needed(values, 1, to_pass) for values in bounded)
    return max(math.ceil(round(prompts, 6)), found.prompts + 1) if prompts < math.inf else None

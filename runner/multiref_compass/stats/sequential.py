"""When to stop scoring: a bound that holds however often it is looked at.

It is the betting confidence sequence of Waudby-Smith and Ramdas (arXiv:2010.09686), with two fixed
stakes. A bettor's wealth starts at 1, and if the supposed mean is the true one, it ever reaches
1/a with chance at most a. A prompt without a difference is NaN, and is not bet on.
"""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from multiref_compass.stats.candidate_rows import Differences
from multiref_compass.stats.intervals import ALPHA, SPAN, Floats, Interval

STAKES = (0.5, 0.95)  # each is the share of the wealth that the worst possible prompt would lose
PROOF = 2 / ALPHA  # the wealth that refutes a supposed mean, on one side


@dataclass(frozen=True)
class Stop:
    prompts: int  # that it took
    regressed: bool  # else the drop is shown to be less than the margin


def prompt_order(prompts: Iterable[str], seed: int) -> list[str]:
    """Random, yet the same on any machine and for any order of the manifest's rows."""
    return sorted(prompts, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())


def log_wealth_above(differences: Floats, supposed: float) -> Floats:
    """After each prompt. It grows if the mean is above the supposed one."""
    returns = np.where(np.isnan(differences), 0, (differences - supposed) / (SPAN + supposed))
    by_stake = np.log1p(np.outer(STAKES, returns)).cumsum(axis=1)
    wealth: Floats = np.logaddexp.reduce(by_stake) - math.log(len(STAKES))
    return wealth


def log_wealth_below(differences: Floats, supposed: float) -> Floats:
    return log_wealth_above(-differences, -supposed)


def first_stop(worst: Differences, best: Differences, margin: float, metrics: int) -> Stop | None:
    """None while the verdict is open. Unknown rows count at their worst for a pass, and at their
    best against a regression. Any of the `metrics` can regress, but a pass needs them all."""
    regression = min(_reached(log_wealth_below(d, -margin), PROOF * metrics) for d in best)
    passing = max(_reached(log_wealth_above(d, -margin), PROOF) for d in worst)
    first = min(regression, passing)
    return Stop(int(first), regression <= passing) if first < math.inf else None


def anytime_bounds(worst: Floats, best: Floats, metrics: int) -> Interval:
    """The means that have not been refuted after any of these prompts."""
    return Interval(_lower_bound(worst, PROOF), -_lower_bound(-best, PROOF * metrics))


def _reached(log_wealth: Floats, wealth: float) -> float:
    """After how many prompts; infinite if never."""
    places = np.flatnonzero(log_wealth >= math.log(wealth))
    return places[0] + 1 if places.size else math.inf


def _lower_bound(differences: Floats, wealth: float) -> float:
    def excess(supposed: float) -> float:
        return float(log_wealth_above(differences, supposed).max(initial=0) - math.log(wealth))

    least = -SPAN + 1e-9
    return float(brentq(excess, least, SPAN)) if excess(least) > 0 else -SPAN

"""How many prompts show a gap, and what gap some prompts can show.

`sd` is the deviation of the paired differences. `gap` is the distance from their true mean to the
threshold: the margin for an unchanged model, or the lead that is to be shown.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.optimize import brentq
from scipy.special import gammaincinv, nctdtr, ndtri, stdtrit

from multiref_compass.stats.intervals import ALPHA, SPAN, UNSEEN_WEIGHT, Test
from multiref_compass.stats.sequential import PROOF, STAKES

POWER = 0.8
MOST_PROMPTS = 10**6  # an answer beyond this is no advice
# A fit to the bounded interval: on n equal scores its ends lie (SHIFT + REACH) / n from the mean.
SHIFT = SPAN * UNSEEN_WEIGHT
REACH = 9.5


@dataclass(frozen=True)
class PlannedTest:
    """A one-sided test, and the chance with which it is to succeed."""

    sd: float
    test: Test = "bounded"
    any_of: int = 1  # the tests that its level is corrected over
    all_of: int = 1  # the metrics that must all succeed

    def prompts(self, gap: float) -> int | None:
        """The fewest that show this gap. None if there is no such number."""
        counts = range(2, MOST_PROMPTS)
        place = bisect_left(counts, True, key=lambda count: self.gap(count) <= gap + 1e-12)
        return counts[place] if gap > 0 and place < len(counts) else None

    def gap(self, prompts: float) -> float:
        """The least that this many prompts show."""
        tail, power = ALPHA / 2 / self.any_of, POWER ** (1 / self.all_of)
        error = self.sd / math.sqrt(prompts)
        if self.test == "t":
            return error * _t_centre(prompts - 1, tail, power)
        reach = REACH * _reach(tail) / _reach(ALPHA / 2)
        width = math.hypot(ndtri(1 - tail) * error, reach / prompts)
        return float(SHIFT / prompts + width + ndtri(power) * error)


def _reach(tail: float) -> float:
    """With many prompts, the imagined one's share follows a gamma law."""
    return float(gammaincinv(UNSEEN_WEIGHT, 1 - tail) - UNSEEN_WEIGHT)


def _t_centre(degrees: float, tail: float, power: float) -> float:
    """The centre at which a noncentral t passes the test with this chance."""
    critical = stdtrit(degrees, 1 - tail)

    def shortfall(centre: float) -> float:
        missed = nctdtr(degrees, centre, critical)
        return float(power - 1 + (0 if math.isnan(missed) else missed))  # NaN: it underflowed

    return float(brentq(shortfall, 0, 5 * (critical + 1)))


def prompts_to_stop(sd: float, margin: float) -> int | None:
    """After how many prompts `gate` typically passes an unchanged model. The margin is above 0."""
    square = sd**2 + margin**2
    stake = min(max(STAKES) / (SPAN - margin), margin / square)
    prompts = math.log(len(STAKES) * PROOF) / (stake * margin - stake**2 * square / 2)
    return math.ceil(prompts) if prompts < MOST_PROMPTS else None


def fewest_to_tell_apart(models: int) -> int:
    """However large the lead: on n prompts, the sign-flip test's p is 2 / 2^n or more, and
    its z at most the root of n."""
    level = ALPHA / math.comb(models, 2)
    return math.ceil(max(math.log2(2 / level), ndtri(level / 2) ** 2))

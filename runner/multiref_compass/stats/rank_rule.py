"""The figure that ranks, `history` and a scorer's summary follow (docs/statistics.md).

A model's rank score rests on its own rows, so that another's errors cannot move it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from multiref_compass.stats.intervals import ALPHA, DECIMALS, Floats
from multiref_compass.stats.values import (
    UNKNOWN,
    Counts,
    Mask,
    Outcome,
    Outcomes,
    count,
    owed_means,
    seed_means,
)

# Unknown prompts swap close neighbours by chance. A swap costs a rank only with two of three signs:
# a lead that passes the sign test, a large lead, and many unknown prompts.
LARGE_LEAD = 0.1  # on the scale of 1-5
MANY_UNKNOWN = 0.2  # of the prompts
FEWEST_SHARED = 6  # prompts; no test tells two models apart on fewer


@dataclass(frozen=True)
class RankScores:
    scores: list[float | None]  # by model; None where its unknown rows hide too much
    values: Floats  # models by the prompts that count; NaN where unknown
    counted: Mask  # of all prompts: those that count
    withheld: list[int]  # by model: its rows that count as 1
    unknown: list[int]  # by model: its rows that are left out

    @property
    def prompts(self) -> list[int]:
        """By model: those that its rank score is over."""
        return list(map(int, np.isfinite(self.values).sum(axis=1)))


def rank_scores(
    outcome: Outcomes, score: Floats, owed: Counts, applies: Mask | bool = False
) -> RankScores:
    """`outcome` and `score` are models by prompts by seeds; `owed` is of the whole run.

    `applies` marks the prompts that are known to count, whatever these rows show.
    """
    values = owed_means(outcome, score, owed)
    counted = applies | ~_void(outcome, values)
    outcome, owed, values = outcome[:, counted], owed[:, counted], values[:, counted]
    means = seed_means(values)
    sound = 2 * np.isfinite(values).sum(axis=1) > counted.sum()
    sound[sound] = ~_misplaced(values[sound], means[sound])
    unknown = count(outcome, *UNKNOWN)
    return RankScores(
        scores=[float(mean) if has else None for mean, has in zip(means, sound, strict=True)],
        values=values,
        counted=counted,
        withheld=(owed - count(outcome, Outcome.SCORED) - unknown).sum(axis=1).tolist(),
        unknown=unknown.sum(axis=1).tolist(),
    )


def _void(outcome: Outcomes, values: Floats) -> Mask:
    """Where nobody has a score, a skip or a broken file may be the prompt's doing.

    That takes two known models, where there are two, since an unknown one might have had a score.
    It takes no more, or a third model's errors would decide what counts for those two.
    """
    confirmed = np.isfinite(values).sum(axis=0) >= min(2, len(values))
    doubtful = count(outcome, Outcome.NOT_APPLICABLE, Outcome.BAD_MEDIA).any(axis=0) & confirmed
    uncovered = count(outcome, Outcome.NOT_COVERED).any(axis=0)
    return np.asarray(~count(outcome, Outcome.SCORED).any(axis=0) & (doubtful | uncovered))


def _misplaced(values: Floats, means: Floats) -> Mask:
    """The models whose unknown prompts put them on the wrong side of a better-known rival.

    Errors that fall on the hard prompts lift a mean, and those on the easy ones lower it.
    """
    unknown = np.isnan(values).sum(axis=1)
    misplaced = np.zeros(len(values), bool)
    for model in np.flatnonzero(unknown):
        rivals = unknown <= unknown[model]
        leads = np.round(values[model] - values[rivals], DECIMALS)
        lead = np.round(seed_means(leads), DECIMALS)
        agreeing = (leads * lead[:, None] > 0).sum(axis=1)
        # A sign test, since no withheld row can make the leader's case stronger in that one.
        passes = bdtrc(agreeing - 1, (np.abs(leads) > 0).sum(axis=1), 0.5) < ALPHA / 2
        many = unknown[model] / values.shape[1] >= MANY_UNKNOWN
        signs = passes.astype(int) + (np.abs(lead) >= LARGE_LEAD) + many
        swapped = lead * np.round(means[model] - means[rivals], DECIMALS) < 0
        enough = np.isfinite(leads).sum(axis=1) >= FEWEST_SHARED
        misplaced[model] = (swapped & enough & (signs >= 2)).any()
    return misplaced

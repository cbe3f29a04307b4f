"""Sets one metric's rows of a candidate beside a baseline's, prompt by prompt."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtrc

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.stats.intervals import Floats
from multiref_compass.stats.values import (
    ERRORS,
    UNKNOWN,
    Counts,
    Mask,
    Outcome,
    Outcomes,
    count,
    owed_means,
    owed_rows,
    seed_means,
)

BASELINE, CANDIDATE = 0, 1  # their places in the arrays
# Both runs were asked the same, so a skip that only one has is the doing of its own video.
_WITHHELD = (Outcome.ABSENT, Outcome.OUTPUT_MISSING, Outcome.NOT_APPLICABLE)
_DECIMALS = 9  # rounding noise must not carry a difference across the margin

Rows = tuple[Outcomes, Floats]  # one side's outcomes and scores: prompts by seeds


class Differences(NamedTuple):
    """Candidate minus baseline on each prompt. NaN where there is none."""

    delivered: Floats  # where both have a score
    with_skips: Floats  # where either has one, with each withheld row as the lowest score


@dataclass(frozen=True)
class Skips:
    """McNemar's exact test, one-sided, of whether the candidate withholds more."""

    candidate: int = 0  # the prompts on which it withholds more rows than the other
    baseline: int = 0

    @property
    def p(self) -> float:
        return float(bdtrc(self.candidate - 1, self.candidate + self.baseline, 0.5))


@dataclass(frozen=True)
class Pairs:
    """The arrays are the two sides by prompts, and those of rows are by seeds too."""

    outcome: Outcomes  # every error is ERROR: here a broken clip is unknown, and forbids a pass
    score: Floats
    owed: Counts

    @classmethod
    def of(cls, baseline: Rows, candidate: Rows) -> Self:
        seeds = max(outcome.shape[1] for outcome, _ in (baseline, candidate))
        outcome = np.full((2, len(baseline[0]), seeds), Outcome.ABSENT, np.int8)
        score = np.full(outcome.shape, np.nan)
        for side, (outcomes, scores) in enumerate((baseline, candidate)):
            outcome[side, :, : outcomes.shape[1]] = outcomes
            score[side, :, : scores.shape[1]] = scores
        outcome[np.isin(outcome, ERRORS)] = Outcome.ERROR
        owed = owed_rows(outcome)
        # The baseline sets the terms. Were it charged for a candidate's extra seeds, they could
        # make up for the candidate's skips.
        most = (outcome[BASELINE] != Outcome.ABSENT).sum(axis=-1).max(initial=1)
        owed[BASELINE] = np.minimum(owed[BASELINE], most)
        return cls(outcome, score, owed)

    @property
    def prompts(self) -> int:
        return len(self.owed[BASELINE])

    @property
    def reached(self) -> int:
        """The prompts before the first that has a row not reached."""
        gaps = np.flatnonzero(count(self.outcome[CANDIDATE], Outcome.NOT_REACHED))
        return int(gaps[0]) if gaps.size else self.prompts

    def first(self, prompts: int) -> "Pairs":
        return Pairs(self.outcome[:, :prompts], self.score[:, :prompts], self.owed[:, :prompts])

    @cached_property
    def means(self) -> Floats:
        """Of the scored seeds."""
        return seed_means(self.score)

    @cached_property
    def means_with_skips(self) -> Floats:
        """Of the owed rows, on the prompts where either side has a score."""
        owed = owed_means(self.outcome, self.score, self.owed)
        return np.where(np.isnan(self.means).all(axis=0), np.nan, owed)

    @cached_property
    def differences(self) -> Differences:
        """Unknown rows are left out."""
        both = self.means, self.means_with_skips
        return Differences(*(np.round(v[CANDIDATE] - v[BASELINE], _DECIMALS) for v in both))

    @cached_property
    def at_worst(self) -> Differences:
        """With each unknown row as bad for the candidate as it could be."""
        return self._assuming(HIGHEST_SCORE, LOWEST_SCORE)

    @cached_property
    def at_best(self) -> Differences:
        return self._assuming(LOWEST_SCORE, HIGHEST_SCORE)

    def skips(self, *, with_errors: bool = False) -> Skips:
        """Over as many seeds as both sides owe, or the one with more would always skip more.

        `with_errors` takes each of the candidate's errors to hide a skip.
        """
        counted = np.arange(self.outcome.shape[-1]) < self.owed.min(axis=0)[:, None]
        withheld = np.isin(self.outcome, _WITHHELD)
        withheld[CANDIDATE] |= with_errors & (self.outcome[CANDIDATE] == Outcome.ERROR)
        old, new = (withheld & counted).sum(axis=-1)
        return Skips(int((new > old).sum()), int((old > new).sum()))

    @property
    def lost(self) -> int:
        """The prompts on which the baseline has a score, and the candidate withholds all."""
        withheld = np.isin(self.outcome[CANDIDATE], _WITHHELD).all(axis=-1)
        return int((withheld & np.isfinite(self.means[BASELINE])).sum())

    def rows(self, side: int, kind: Outcome) -> int:
        return int(count(self.outcome[side], kind)[~self._beyond_both].sum())

    @cached_property
    def _beyond_both(self) -> Mask:
        """A prompt that the back end cannot do is no part of the question."""
        uncovered = count(self.outcome[BASELINE], Outcome.NOT_COVERED) > 0
        answered = count(self.outcome, Outcome.SCORED, Outcome.ERROR).any(axis=0)
        return np.asarray(uncovered & ~answered)

    def _assuming(self, baseline: float, candidate: float) -> Differences:
        unknown = np.isin(self.outcome, UNKNOWN) & ~self._beyond_both[:, None]
        if not unknown.any():
            return self.differences
        assumed = np.array([baseline, candidate])[:, None, None]
        outcome = np.where(unknown, np.int8(Outcome.SCORED), self.outcome)
        return Pairs(outcome, np.where(unknown, assumed, self.score), self.owed).differences

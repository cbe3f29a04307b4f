"""A model's value on a prompt, from the rows of its seeds. docs/statistics.md has the rule.

`outcome` and `score` are models by prompts by seeds, and each result is models by prompts.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from metric_tools.contract import LOWEST_SCORE
from multiref_compass.stats.intervals import Floats

Outcomes = NDArray[np.int8]
Counts = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Outcome(IntEnum):
    ABSENT = 0  # the manifest has no such row
    SCORED = 1
    ERROR = 2  # any but bad_media
    OUTPUT_MISSING = 3
    NOT_COVERED = 4
    NOT_APPLICABLE = 5  # also a skip that gives no code
    BAD_MEDIA = 6
    NOT_REACHED = 7


ERRORS = (Outcome.ERROR, Outcome.BAD_MEDIA)
# Not the model's doing, so never a number. Any other row without a score is withheld.
UNKNOWN = (Outcome.ERROR, Outcome.NOT_COVERED, Outcome.NOT_REACHED)


def count(outcome: Outcomes, *kinds: Outcome) -> Counts:
    """The rows of these kinds."""
    wanted = np.zeros(len(Outcome), bool)
    wanted[list(kinds)] = True
    return np.asarray(wanted[outcome].sum(axis=-1))


def seed_means(score: Floats) -> Floats:
    """The mean of the seeds that have a number; NaN where none has."""
    return _ratio(np.nansum(score, axis=-1), np.isfinite(score).sum(axis=-1))


def owed_rows(outcome: Outcomes) -> Counts:
    """As many as any model has on the prompt; but one, for a model that never has more."""
    rows = (outcome != Outcome.ABSENT).sum(axis=-1)
    of_model, of_prompt = (rows.max(axis, keepdims=True, initial=1) for axis in (1, 0))
    return np.where(of_model > 1, of_prompt, 1)


def owed_means(outcome: Outcomes, score: Floats, owed: Counts) -> Floats:
    """The mean of the owed rows, a withheld one counting as 1; NaN where all are unknown."""
    known = owed - count(outcome, *UNKNOWN)
    return LOWEST_SCORE + _ratio(np.nansum(score - LOWEST_SCORE, axis=-1), known)


def _ratio(total: Floats, rows: Counts) -> Floats:
    return total / np.where(rows > 0, rows, np.nan)

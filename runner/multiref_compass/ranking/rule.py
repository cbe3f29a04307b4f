"""The figure that ranks follow, under which withheld output never pays (docs/statistics.md)."""

from dataclasses import dataclass

import numpy as np

from multiref_compass.ranking.statistics import Floats, mean
from multiref_compass.ranking.values import (
    ERRORS,
    UNKNOWN,
    Counts,
    Outcome,
    Outcomes,
    count,
    owed_means,
)


@dataclass(frozen=True)
class RankScores:
    scores: list[float | None]  # by model; None for one without a rank
    withheld: list[int]  # by model: its rows that count as 1
    prompts: int  # the same for every model
    provisional: bool  # rows that another run may yet score are left out


def rank_scores(outcome: Outcomes, score: Floats, owed: Counts) -> RankScores:
    """`outcome` and `score` are models by prompts by seeds; `owed` is of the whole run."""
    scored = count(outcome, Outcome.SCORED)
    ranked, values = scored.sum(axis=1) > 0, owed_means(outcome, score, owed)
    # Where nobody has a score, a skip or an error may be the prompt's doing.
    void = ~scored.any(axis=0) & count(outcome, Outcome.NOT_APPLICABLE, *ERRORS).any(axis=0)
    kept = ranked.any() & ~void & np.isfinite(values[ranked]).all(axis=0)
    pending = count(outcome[ranked], Outcome.ERROR, Outcome.NOT_REACHED).any()
    return RankScores(
        scores=[mean(row[kept]) if has else None for row, has in zip(values, ranked, strict=True)],
        withheld=(owed - scored - count(outcome, *UNKNOWN))[:, kept].sum(axis=1).tolist(),
        prompts=int(kept.sum()),
        provisional=bool(kept.any() and (pending or count(outcome[:, void], *ERRORS).any())),
    )

"""What a table says where its ranks do not simply follow its means."""

from collections.abc import Iterable

from multiref_compass.leaderboard.standings import Estimate, MetricStanding
from multiref_compass.stats.intervals import DECIMALS, ranks

WHY = (
    "Ranks follow the rank score: unlike the mean, it counts a withheld row as 1, "
    "and is not given to a model whose errors hide too much."
)
PROVISIONAL = "Ranks are provisional: rows with an error, or not reached, are left out of them."
NO_RANKS = "No model has a rank, since too many results are unknown."


def differs(estimates: Iterable[Estimate], decimals: int = DECIMALS) -> bool:
    """Whether any mean is not the figure that is ranked."""
    return any(
        e.mean is not None
        and (e.rank_score is None or round(e.mean, decimals) != round(e.rank_score, decimals))
        for e in estimates
    )


def reorders(estimates: Iterable[Estimate]) -> bool:
    listed = list(estimates)
    return ranks([e.mean for e in listed]) != [e.rank for e in listed]


def rank_note(metric: MetricStanding) -> str:
    if not metric.ranked:
        return NO_RANKS * bool(metric.compared)
    said = [WHY * differs(metric.models.values()), PROVISIONAL * metric.provisional]
    return " ".join(filter(None, said))

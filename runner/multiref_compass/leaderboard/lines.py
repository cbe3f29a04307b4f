"""A leaderboard's lines in their order, and what it says where ranks do not follow the means."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from multiref_compass.leaderboard.markup import source
from multiref_compass.leaderboard.standings import Board, Estimate, MetricStanding
from multiref_compass.runs.grid import INDICATIVE
from multiref_compass.stats.intervals import DECIMALS, ranks

_DIFFERS = "The models' means are over different prompts."

WHY = (
    "Ranks follow the rank score: unlike the mean, it counts a withheld row as 1, "
    "and is not given to a model whose errors hide too much, or that is not entered."
)
PROVISIONAL = "Ranks are provisional: rows with an error, or not reached, are left out of them."
NO_RANKS = "No model has a rank, since too many results are unknown or not entered."


@dataclass(frozen=True)
class Line:
    """A group score or a metric, for every model."""

    name: str
    is_group: bool
    models: Mapping[str, Estimate]
    source: str  # the back end and judge, or the metrics that a group averages
    indicative: bool = False
    coverage_differs: bool = False
    provisional: bool = False
    rates: Mapping[str, float | None] | None = None  # by model; an error rate is shown as one

    @property
    def rank_score_differs(self) -> bool:
        """As far as a leaderboard's two decimals or its order show."""
        return self.reordered or (self._has_rivals and differs(self.models.values(), 2))

    @property
    def reordered(self) -> bool:
        """Whether the means are in another order than the ranks."""
        listed = self.models.values()
        return self._has_rivals and ranks([e.mean for e in listed]) != [e.rank for e in listed]

    @property
    def unranked(self) -> bool:
        """It has scores that would be ranked, but for the results that are lacking."""
        listed = self.models.values()
        return not (self.indicative or any(e.rank for e in listed)) and any(e.mean for e in listed)

    @property
    def _has_rivals(self) -> bool:
        return len(self.models) > 1 and not (self.indicative or self.unranked)


def lines(board: Board) -> list[Line]:
    """Each group's score, then its metrics."""
    result = []
    waiting = dict(board.groups)
    for name, metric in board.metrics.items():
        if group := waiting.pop(metric.info.group, None):
            uneven = any(board.metrics[member].coverage_differs for member in group.metrics)
            members = "mean of " + ", ".join(group.metrics)
            marks = False, uneven, group.provisional
            result.append(Line(metric.info.group, True, group.models, members, *marks))
        marks = metric.info.indicative, metric.coverage_differs, metric.provisional
        pooled = {model: entry.raw_mean for model, entry in metric.models.items()}
        rates = pooled if metric.info.raw_pooled else None
        result.append(Line(name, False, metric.models, source(metric.info), *marks, rates))
    return result


def rank_notes(shown: list[Line]) -> list[str]:
    """For a table of all these lines that has no room for marks."""
    notes = [WHY] * any(differs(line.models.values()) for line in shown if not line.indicative)
    return notes + [PROVISIONAL] * any(line.provisional for line in shown)


def footnotes(shown: list[Line], indicative: str, differs: str, provisional: str) -> list[str]:
    """What the marks mean, which a format gives in its own spelling."""
    notes = [f"{indicative} {INDICATIVE}"] if any(line.indicative for line in shown) else []
    notes += [f"{differs} {_DIFFERS}"] * any(line.coverage_differs for line in shown)
    return notes + [f"{provisional} {PROVISIONAL}"] * any(line.provisional for line in shown)


def unranked_note(shown: list[Line]) -> list[str]:
    names = ", ".join(line.name for line in shown if line.unranked and not line.is_group)
    return [f"{names}: {NO_RANKS}"] * bool(names)


def metrics_by_source(shown: list[Line]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for line in shown:
        if not line.is_group:
            names.setdefault(line.source, []).append(line.name)
    return names


def differs(estimates: Iterable[Estimate], decimals: int = DECIMALS) -> bool:
    """Whether any mean is not the figure that is ranked."""
    return any(
        e.mean is not None
        and (e.rank_score is None or round(e.mean, decimals) != round(e.rank_score, decimals))
        for e in estimates
    )


def rank_note(metric: MetricStanding) -> str:
    if not metric.ranked:
        return NO_RANKS * bool(metric.compared)
    said = [WHY * differs(metric.models.values()), PROVISIONAL * metric.provisional]
    return " ".join(filter(None, said))

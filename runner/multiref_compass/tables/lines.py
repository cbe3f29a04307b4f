"""The lines of a leaderboard, in the order that every format shows them."""

from collections.abc import Mapping
from dataclasses import dataclass

from multiref_compass.ranking.standings import Board, Estimate
from multiref_compass.tables.markup import source


@dataclass(frozen=True)
class Line:
    """A group score or a metric, for every model."""

    name: str
    is_group: bool
    models: Mapping[str, Estimate]
    source: str  # the back end and judge, or the metrics that a group averages
    indicative: bool = False
    coverage_differs: bool = False


def lines(board: Board) -> list[Line]:
    """Each group's score, then its metrics."""
    result = []
    waiting = dict(board.groups)
    for name, metric in board.metrics.items():
        if group := waiting.pop(metric.info.group, None):
            differs = any(board.metrics[member].coverage_differs for member in group.metrics)
            members = "mean of " + ", ".join(group.metrics)
            result.append(Line(metric.info.group, True, group.models, members, False, differs))
        info = metric.info
        result.append(
            Line(name, False, metric.models, source(info), info.indicative, metric.coverage_differs)
        )
    return result


def metrics_by_source(shown: list[Line]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for line in shown:
        if not line.is_group:
            names.setdefault(line.source, []).append(line.name)
    return names

"""Where a curve's parts lie, in percent of the plot, so that it fits a page of any width."""

import math
import os
from dataclasses import dataclass
from itertools import groupby

from multiref_compass.history.curves import Curve, Point

_STEPS = (0.02, 0.05, 0.1, 0.25, 0.5, 1)  # between two lines of the grid
_MOST_STEPS = 5
_MOST_LABELS = 5  # as many as a phone has room for
_LABEL_LENGTH = 8


@dataclass(frozen=True)
class Dot:
    point: Point
    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class Chart:
    stretches: list[list[Dot]]  # a checkpoint with no score breaks the line
    grid: list[tuple[float, str]]
    labels: list[tuple[float, str]]
    drop_from: float | None


def chart(curve: Curve) -> Chart | None:
    bands = [point.interval for point in curve.points if point.interval]
    if not bands:
        return None
    low, high = min(band.low for band in bands), max(band.high for band in bands)
    step = next(step for step in _STEPS if high - low <= step * (_MOST_STEPS - 1))
    bottom = math.floor(low / step)
    top = max(bottom + 1, math.ceil(high / step))
    count = len(curve.points)

    def x(place: float) -> float:
        return round(100 * (place + 0.5) / count, 2)

    def y(value: float) -> float:
        return round(100 * (top - value / step) / (top - bottom), 2)

    dots = [
        Dot(p, x(place), y(p.score), y(p.interval.low), y(p.interval.high))
        if p.score is not None and p.interval
        else None
        for place, p in enumerate(curve.points)
    ]
    every = math.ceil(count / _MOST_LABELS)
    names = _short([point.checkpoint.name for point in curve.points])
    return Chart(
        stretches=[list(filter(None, same)) for is_drawn, same in groupby(dots, bool) if is_drawn],
        grid=[(y(line * step), f"{line * step:.2f}") for line in range(bottom, top + 1)],
        labels=[(x(place), names[place]) for place in range(every // 2, count, every)],
        drop_from=x(curve.points.index(curve.drop) - 0.5) if curve.drop else None,
    )


def _short(names: list[str]) -> list[str]:
    """A checkpoint's number usually stands last, after words that all share."""
    if max(map(len, names)) > _LABEL_LENGTH:
        shared = os.path.commonprefix([name[:-1] for name in names])  # noqa: RUF071 - not paths
        names = [name.removeprefix(shared.rstrip("0123456789.")) for name in names]
    return [n if len(n) <= _LABEL_LENGTH else f"…{n[1 - _LABEL_LENGTH :]}" for n in names]

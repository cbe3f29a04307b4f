"""Writes history.html and history.csv. The page is drawn here, and needs no script."""

import math
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

from multiref_compass.files.sheets import write_csv
from multiref_compass.history import tables
from multiref_compass.history.curves import Curve, History, Point
from multiref_compass.leaderboard import markup
from multiref_compass.pages import write_page
from multiref_compass.runs.ownership import Owner, begins_with

PAGE, TABLE = "history.html", "history.csv"

_TEMPLATE = Path(__file__).with_name("page") / PAGE
# How the files that we wrote begin.
_MARKS = {
    PAGE: "<!doctype html>\n<!-- multiref-compass history -->",
    TABLE: "metric,checkpoint,order,",
}
_STEPS = (1, 2, 2.5, 5, 10)  # between two lines of the grid, times a power of ten
_MOST_STEPS = 5
_MOST_LABELS = 5  # as many as a phone has room for
_LABEL_LENGTH = 8


def write_history(folder: Path, history: History) -> None:
    ours = [name for name, mark in _MARKS.items() if begins_with(folder / name, mark)]
    Owner("history").refuse_foreign(folder, _MARKS, ours)
    rows = (row for name in history.curves for row in tables.csv_rows(history, name))
    write_csv(folder / TABLE, tables.HEADER, rows)
    write_page(folder / PAGE, _TEMPLATE, history=history, chart=chart, tables=tables, markup=markup)


@dataclass(frozen=True)
class Dot:
    point: Point
    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class Chart:
    """Where a curve's parts lie, in percent of the plot, so that it fits a page of any width."""

    stretches: list[list[Dot]]  # a checkpoint with no score breaks the line
    grid: list[tuple[float, str]]
    labels: list[tuple[float, str]]
    drop_from: float | None
    alarm_from: float | None


def chart(curve: Curve, alarm_from: int | None) -> Chart | None:
    bands = [point.interval for point in curve.points if point.interval]
    if not bands:
        return None
    low, high = min(band.low for band in bands), max(band.high for band in bands)
    step = _step(high - low or abs(high) or 1)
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
        grid=[(y(line * step), f"{line * step:z.8g}") for line in range(bottom, top + 1)],
        labels=[(x(place), names[place]) for place in range(every // 2, count, every)],
        drop_from=x(curve.points.index(curve.drop) - 0.5) if curve.drop else None,
        alarm_from=None if alarm_from is None else x(alarm_from - 0.5),
    )


def _step(height: float) -> float:
    least = height / (_MOST_STEPS - 1)
    unit = 10.0 ** math.floor(math.log10(least))
    return next(step * unit for step in _STEPS if step * unit >= least)


def _short(names: list[str]) -> list[str]:
    """A checkpoint's number usually stands last, after words that all share."""
    if max(map(len, names)) > _LABEL_LENGTH:
        columns = zip(*(name[:-1] for name in names), strict=False)
        shared = "".join(same[0] for same in takewhile(lambda c: len(set(c)) == 1, columns))
        names = [name.removeprefix(shared.rstrip("0123456789.")) for name in names]
    return [n if len(n) <= _LABEL_LENGTH else f"…{n[1 - _LABEL_LENGTH :]}" for n in names]

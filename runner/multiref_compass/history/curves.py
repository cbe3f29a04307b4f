"""Every figure of `history`: each metric over the checkpoints of one training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from multiref_compass.catalogue.metrics import MetricInfo
from multiref_compass.errors import InputError
from multiref_compass.history.checkpoints import (
    Checkpoint,
    SideBySide,
    check_alike,
    read_checkpoints,
)
from multiref_compass.history.reward_column import read_reward
from multiref_compass.planning.shortfall import length_caveats
from multiref_compass.runs.grid import comparable_rows, raw_mean
from multiref_compass.runs.judge_versions import other_versions
from multiref_compass.runs.remarks import Noticed, remarks, version_remarks
from multiref_compass.stats.hacking import Alarm, Fall, alarms
from multiref_compass.stats.intervals import (
    ALPHA,
    Floats,
    Interval,
    check_margin,
    mean,
    mean_interval,
    t_interval,
)
from multiref_compass.stats.rank_rule import rank_scores
from multiref_compass.stats.trend import fewest_prompts, trend
from multiref_compass.stats.values import owed_rows, seed_means


class Standing(StrEnum):
    BEST = "best"
    TIED = "tied"  # cannot be told from the best
    WORSE = "worse"


@dataclass(frozen=True)
class Point:
    checkpoint: Checkpoint
    score: float | None = None  # the rank score, or a column's mean
    interval: Interval | None = None
    scored_mean: float | None = None
    raw_mean: float | None = None
    scored: int = 0  # rows, as are the next two
    withheld: int = 0
    unknown: int = 0
    standing: Standing | None = None
    difference: float | None = None  # from the best
    p_value: float | None = None
    in_drop: bool = False


@dataclass(frozen=True)
class Curve:
    info: MetricInfo
    prompts: int  # those that count; 0 if no checkpoint has a score
    points: list[Point]  # one for each checkpoint
    remarks: list[str]
    is_column: bool = False  # the trainer's own reward, on a scale of its own
    fall: Fall | None = None

    @property
    def best(self) -> Point | None:
        return next((point for point in self.points if point.standing == Standing.BEST), None)

    @property
    def drop(self) -> Point | None:
        """Where it began."""
        return next((point for point in self.points if point.in_drop), None)


@dataclass(frozen=True)
class History:
    checkpoints: list[Checkpoint]
    curves: dict[str, Curve]
    margin: float
    fewest_prompts: int  # that can show a drop
    caveats: list[str]
    trained_on: list[str]  # names of curves
    alarms: list[Alarm]  # of reward hacking, the earliest first

    def alarm_from(self, name: str) -> int | None:
        """The place of the first checkpoint with an alarm in which this curve has a part."""
        return next((a.start for a in self.alarms if name in (a.reward, a.metric)), None)


def history(
    paths: Sequence[Path],
    margin: float,
    metrics: Sequence[str] = (),
    models: Sequence[str] = (),
    order: Sequence[str] = (),
    trained_on: Sequence[str] = (),
) -> History:
    check_margin(margin)
    metrics = () if list(metrics) == ["all"] else metrics
    checkpoints = read_checkpoints(paths, models, order)
    sources = [part.scores for checkpoint in checkpoints for part in checkpoint.parts]
    known = {name: metric.info for source in sources for name, metric in source.metrics.items()}
    if unknown := [name for name in metrics if name not in known]:
        raise InputError(f"no run has the metric '{unknown[0]}'; they have {', '.join(known)}")
    names = [name for name in dict.fromkeys([*trained_on, *(metrics or known)]) if name in known]
    check_alike(checkpoints, {name: known[name] for name in names})
    said = [caveat for source in sources for caveat in source.caveats] + length_caveats(sources)
    rows = SideBySide(checkpoints)
    has_prompt = np.asarray(rows.has_row.any(axis=-1))
    if short := np.flatnonzero(~has_prompt.all(axis=1)).tolist():
        said.append(
            f"{len(short)} of the checkpoints have no row for some of the {has_prompt.shape[1]} "
            f"prompts ({checkpoints[short[0]].name} has {has_prompt[short[0]].sum()}); a missing "
            "row counts as 1."
        )
    drawn = {
        name: _column(checkpoints, read_reward(name, checkpoints, rows, list(known)), rows)
        for name in trained_on
        if name not in known
    }
    drawn |= {name: _curve(checkpoints, name, rows) for name in names}
    tested = [name for name, (curve, _) in drawn.items() if _is_tested(curve)]
    curves = {
        name: _marked(curve, values, margin, len(tested)) if name in tested else curve
        for name, (curve, values) in drawn.items()
    }
    rewards = {name: drawn[name][1] for name in trained_on}
    found = alarms(rewards, {name: curve.fall for name, curve in curves.items() if curve.fall})
    fewest, caveats = fewest_prompts(max(1, len(tested))), list(dict.fromkeys(said))
    return History(checkpoints, curves, margin, fewest, caveats, list(rewards), found)


def _curve(checkpoints: Sequence[Checkpoint], name: str, rows: SideBySide) -> tuple[Curve, Floats]:
    """With no marks yet; and its values, checkpoints by all prompts, where it has a score."""
    outcome, score, versions = rows.rows(name)
    rule = rank_scores(*comparable_rows(outcome, score, versions), owed_rows(outcome))
    scored = np.isfinite(score).sum(axis=(1, 2))
    points, infos, noticed = [], [], {}
    for place, checkpoint in enumerate(checkpoints):
        if not (metrics := checkpoint.metrics(name)):
            points.append(Point(checkpoint))
            continue
        infos += [(not scored[place], metric.info) for _, metric in metrics]
        noticed[checkpoint.name] = Noticed.joined(m.noticed[part.model] for part, m in metrics)
        figure = rule.scores[place] if scored.any() else None
        point = Point(
            checkpoint,
            score=figure,
            interval=None if figure is None else mean_interval(rule.values[place]),
            scored_mean=mean(seed_means(score[place])),
            raw_mean=raw_mean([(m, p.scores.models.index(p.model)) for p, m in metrics]),
            scored=int(scored[place]),
            withheld=rule.withheld[place],
            unknown=rule.unknown[place],
        )
        points.append(point)
    _, info = min(infos, key=lambda pair: pair[0])  # of the first that has a score
    said = remarks(name, info, noticed) + version_remarks(name, int(other_versions(versions).sum()))
    values = np.full(score.shape[:2], np.nan)
    values[:, rule.counted] = rule.values
    values[[point.score is None for point in points]] = np.nan
    return Curve(info, rule.values.shape[1] if scored.any() else 0, points, said), values


def _column(
    checkpoints: Sequence[Checkpoint], rewards: Floats, rows: SideBySide
) -> tuple[Curve, Floats]:
    """As `_curve`. The scale has no ends, so the interval is Student's and nothing counts as 1."""
    values, known = seed_means(rewards), np.isfinite(rewards)
    points = [
        Point(
            checkpoint,
            score=mean(values[place]),
            interval=t_interval(values[place], -np.inf, np.inf),
            scored=int(known[place].sum()),
            unknown=int((rows.has_row & ~known)[place].sum()),
        )
        for place, checkpoint in enumerate(checkpoints)
    ]
    info = MetricInfo(backend="the trainer's own reward")
    return Curve(info, int(known.any(axis=(0, 2)).sum()), points, [], is_column=True), values


def _is_tested(curve: Curve) -> bool:
    """An indicative score shows that the run works, not which checkpoint is better."""
    scores = sum(point.score is not None for point in curve.points)
    return not curve.info.indicative and not curve.is_column and scores > 1


def _marked(curve: Curve, values: Floats, margin: float, metrics: int) -> Curve:
    places = [place for place, point in enumerate(curve.points) if point.score is not None]
    counted = values[places][:, np.isfinite(values).any(axis=0)]
    found, points = trend(counted, margin, metrics), list(curve.points)
    for number, place in enumerate(places):
        behind = Standing.WORSE if found.p_values[number] < ALPHA else Standing.TIED
        points[place] = replace(
            points[place],
            standing=Standing.BEST if number == found.best else behind,
            difference=found.differences[number],
            p_value=found.p_values[number],
            in_drop=found.drop is not None and number >= found.drop,
        )
    fall = Fall(places[found.onset - 1], places[found.onset]) if found.onset else None
    return replace(curve, points=points, fall=fall)

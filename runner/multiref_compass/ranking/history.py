"""Every figure of `history`: each metric over the checkpoints of one training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.errors import InputError
from multiref_compass.ranking.checkpoints import Checkpoint, check_alike, read_checkpoints
from multiref_compass.ranking.grid import MetricScores
from multiref_compass.ranking.order import by_name
from multiref_compass.ranking.remarks import remarks
from multiref_compass.ranking.statistics import ALPHA, Floats, Interval, mean, mean_interval
from multiref_compass.ranking.trend import fewest_prompts, trend
from multiref_compass.ranking.values import (
    UNKNOWN,
    Outcome,
    Outcomes,
    count,
    owed_means,
    owed_rows,
    seed_means,
)
from multiref_compass.runs.record import MetricInfo


class Standing(StrEnum):
    BEST = "best"
    TIED = "tied"  # cannot be told from the best
    WORSE = "worse"


@dataclass(frozen=True)
class Point:
    checkpoint: Checkpoint
    score: float | None = None  # withheld rows count as 1; None unless most prompts are known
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
    prompts: int  # those on which some checkpoint has a score
    points: list[Point]  # one for each checkpoint
    remarks: list[str]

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


def history(
    paths: Sequence[Path], margin: float, metrics: Sequence[str] = (), models: Sequence[str] = ()
) -> History:
    if not 0 <= margin < HIGHEST_SCORE - LOWEST_SCORE:
        raise InputError("--margin is on the 1-5 scale: give at least 0 and less than 4")
    checkpoints = read_checkpoints(paths, models)
    known = list(dict.fromkeys(name for c in checkpoints for name in c.source.scores.metrics))
    if unknown := [name for name in metrics if name not in known]:
        raise InputError(f"no run has the metric '{unknown[0]}'; they have {', '.join(known)}")
    names = list(dict.fromkeys(metrics or known))
    said = [caveat for checkpoint in checkpoints for caveat in checkpoint.source.caveats]
    said += check_alike(checkpoints, names)
    prompts = sorted(set().union(*(c.prompts for c in checkpoints)), key=by_name)
    if short := [c for c in checkpoints if len(c.prompts) < len(prompts)]:
        said.append(
            f"{len(short)} of the checkpoints have no row for some of the {len(prompts)} prompts "
            f"({short[0].name} has {len(short[0].prompts)}); a missing row counts as 1."
        )
    drawn = {name: _curve(checkpoints, name, prompts) for name in names}
    tested = [name for name, (curve, _) in drawn.items() if _is_tested(curve)]
    curves = {
        name: _marked(curve, values, margin, len(tested)) if name in tested else curve
        for name, (curve, values) in drawn.items()
    }
    fewest = fewest_prompts(max(1, len(tested)))
    return History(checkpoints, curves, margin, fewest, list(dict.fromkeys(said)))


def _curve(
    checkpoints: Sequence[Checkpoint], name: str, prompts: list[str]
) -> tuple[Curve, Floats]:
    """With no marks yet; and its values, checkpoints by prompts."""
    outcome, score = _rows(checkpoints, name, prompts)
    kept = count(outcome, Outcome.SCORED).any(axis=0)
    owed = owed_rows(outcome)[:, kept]
    outcome, score = outcome[:, kept], score[:, kept]
    values = owed_means(outcome, score, owed)
    scored, unknown = count(outcome, Outcome.SCORED), count(outcome, *UNKNOWN)
    points, infos, noticed = [], [], {}
    for place, checkpoint in enumerate(checkpoints):
        metric = checkpoint.source.scores.metrics.get(name)
        if metric is None:
            points.append(Point(checkpoint))
            continue
        infos.append((not scored[place].any(), metric.info))
        noticed[checkpoint.name] = metric.noticed[checkpoint.model]
        is_known = 2 * np.isfinite(values[place]).sum() > kept.sum()
        point = Point(
            checkpoint,
            score=mean(values[place]) if is_known else None,
            interval=mean_interval(values[place]) if is_known else None,
            scored_mean=mean(seed_means(score[place])),
            raw_mean=_raw_mean(metric, checkpoint.source.scores.models.index(checkpoint.model)),
            scored=int(scored[place].sum()),
            withheld=int((owed - scored - unknown)[place].sum()),
            unknown=int(unknown[place].sum()),
        )
        points.append(point)
    _, info = min(infos, key=lambda pair: pair[0])  # of the first that has a score
    return Curve(info, int(kept.sum()), points, remarks(name, info, noticed)), values


def _rows(
    checkpoints: Sequence[Checkpoint], name: str, prompts: list[str]
) -> tuple[Outcomes, Floats]:
    """Checkpoints by prompts by seeds."""
    metrics = [checkpoint.source.scores.metrics.get(name) for checkpoint in checkpoints]
    seeds = max(metric.row_score.shape[-1] for metric in metrics if metric)
    outcome = np.full((len(checkpoints), len(prompts), seeds), Outcome.ABSENT, np.int8)
    score = np.full(outcome.shape, np.nan)
    column = {prompt: place for place, prompt in enumerate(prompts)}
    for place, (checkpoint, metric) in enumerate(zip(checkpoints, metrics, strict=True)):
        if metric:
            scores, own_seeds = checkpoint.source.scores, metric.row_score.shape[-1]
            model = scores.models.index(checkpoint.model)
            own = [n for n, prompt in enumerate(scores.prompts) if prompt in column]
            there = [column[scores.prompts[n]] for n in own]
            outcome[place, there, :own_seeds] = metric.row_outcome[model, own]
            score[place, there, :own_seeds] = metric.row_score[model, own]
    return outcome, score


def _raw_mean(metric: MetricScores, model: int) -> float | None:
    """An error rate is pooled, as in a run's own tables."""
    if not metric.info.raw_pooled:
        return mean(metric.raw_score[model])
    part, whole = (mean(metric.columns[key][model]) for key in metric.info.raw_pooled)
    return part / whole if part is not None and whole else None


def _is_tested(curve: Curve) -> bool:
    """An indicative score shows that the run works, not which checkpoint is better."""
    return not curve.info.indicative and sum(p.score is not None for p in curve.points) > 1


def _marked(curve: Curve, values: Floats, margin: float, metrics: int) -> Curve:
    places = [place for place, point in enumerate(curve.points) if point.score is not None]
    found, points = trend(values[places], margin, metrics), list(curve.points)
    for number, place in enumerate(places):
        behind = Standing.WORSE if found.p_values[number] < ALPHA else Standing.TIED
        points[place] = replace(
            points[place],
            standing=Standing.BEST if number == found.best else behind,
            difference=found.differences[number],
            p_value=found.p_values[number],
            in_drop=found.drop is not None and number >= found.drop,
        )
    return replace(curve, points=points)

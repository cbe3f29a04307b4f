"""Holds each metric against the user's labels, or against another run of the same clips."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multiref_compass.errors import InputError
from multiref_compass.ranking.correlation import rank_correlation
from multiref_compass.ranking.grid import Scores
from multiref_compass.ranking.labels import Labels, from_ratings, read_labels
from multiref_compass.ranking.scores import load_scores
from multiref_compass.ranking.standings import caveats
from multiref_compass.ranking.statistics import Floats, Interval, mean, mean_interval
from multiref_compass.runs.record import MetricInfo


@dataclass(frozen=True)
class MetricAgreement:
    info: MetricInfo
    other: MetricInfo | None  # the second run's
    clips: int  # with both a score and a rating
    correlation: float | None
    correlation_interval: Interval | None
    pairs: int  # labelled as unequal, with a score on both sides
    tied_pairs: int  # those of them that the metric scores alike; each counts as half right
    accuracy: float | None  # each prompt has the same weight
    accuracy_interval: Interval | None


@dataclass(frozen=True)
class Agreement:
    metrics: dict[str, MetricAgreement]
    caveats: tuple[str, ...]


def agreement(folder: Path, labels: Path) -> Agreement:
    """`labels` is a table of ratings or preferences, or a second run's folder."""
    scores = load_scores(folder)
    other = load_scores(labels) if labels.is_dir() else None
    by_metric = _as_ratings(other, scores) if other else read_labels(labels, scores)
    metrics = {}
    for name, held in by_metric.items():
        metric, other_info = scores.metrics[name], other.metrics[name].info if other else None
        metrics[name] = _measure(metric.score, held, metric.info, other_info)
    if not any(metric.clips or metric.pairs for metric in metrics.values()):
        raise InputError(
            f"{labels} has nothing on a scored row of {folder}; "
            "rows are matched by metric, sample_id and model_name"
        )
    notes = [*caveats(scores.config), *(caveats(other.config) if other else ())]
    return Agreement(metrics, tuple(dict.fromkeys(notes)))


def _as_ratings(other: Scores, scores: Scores) -> dict[str, Labels]:
    """The other run's scores, moved to this run's places."""
    _, models, other_models = np.intersect1d(scores.models, other.models, return_indices=True)
    _, prompts, other_prompts = np.intersect1d(scores.prompts, other.prompts, return_indices=True)
    labels = {}
    for name in filter(other.metrics.__contains__, scores.metrics):
        ratings = np.full((len(scores.models), len(scores.prompts)), np.nan)
        shared = other.metrics[name].score[np.ix_(other_models, other_prompts)]
        ratings[np.ix_(models, prompts)] = shared
        labels[name] = from_ratings(ratings)
    return labels


def _measure(
    score: Floats, labels: Labels, info: MetricInfo, other: MetricInfo | None
) -> MetricAgreement:
    ratings = np.full_like(score, np.nan) if labels.ratings is None else labels.ratings
    correlation, correlation_interval = rank_correlation(score, ratings) or (None, None)

    prompt, better, worse = labels.pairs.T
    lead = score[better, prompt] - score[worse, prompt]
    prompt, lead = prompt[np.isfinite(lead)], np.round(lead[np.isfinite(lead)], 9)
    counts = np.bincount(prompt)
    right = np.bincount(prompt, weights=(np.sign(lead) + 1) / 2)[counts > 0] / counts[counts > 0]
    return MetricAgreement(
        info=info,
        other=other,
        clips=int(np.isfinite(score + ratings).sum()),
        correlation=correlation,
        correlation_interval=correlation_interval,
        pairs=len(lead),
        tied_pairs=int((lead == 0).sum()),
        accuracy=mean(right),
        accuracy_interval=mean_interval(right, 0, 1) if len(right) else None,
    )

"""Holds each metric against the user's labels, or against another run of the same clips."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multiref_compass.errors import InputError
from multiref_compass.ranking.correlation import rank_correlation
from multiref_compass.ranking.grid import MetricScores, Scores
from multiref_compass.ranking.labels import Labels, blank_ratings, read_labels
from multiref_compass.ranking.scores import load_scores
from multiref_compass.ranking.standings import caveats
from multiref_compass.ranking.statistics import Interval, mean, mean_interval
from multiref_compass.ranking.values import seed_means
from multiref_compass.runs.record import MetricInfo


@dataclass(frozen=True)
class MetricAgreement:
    info: MetricInfo
    other: MetricInfo | None  # the second run's
    clips: int  # with both a score and a rating; a model's seeds on one prompt count once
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
        metrics[name] = _measure(metric, held, other_info)
    if not any(metric.clips or metric.pairs for metric in metrics.values()):
        raise InputError(
            f"{labels} has nothing on a scored row of {folder}; "
            "rows are matched by metric, sample_id, model_name and any seed"
        )
    runs = [scores, other] if other else [scores]
    notes = [note for run in runs for note in caveats(run.config, stopped_early=run.stopped_early)]
    return Agreement(metrics, tuple(dict.fromkeys(notes)))


def _as_ratings(other: Scores, scores: Scores) -> dict[str, Labels]:
    """The other run's scores, moved to this run's places."""
    shared = [(place, other.places[r]) for r, place in scores.places.items() if r in other.places]
    here, there = np.array(shared, np.intp).reshape(-1, 2, 3).transpose(1, 2, 0)
    labels = {}
    for name in filter(other.metrics.__contains__, scores.metrics):
        ratings = blank_ratings(scores)
        ratings[tuple(here)] = other.metrics[name].row_score[tuple(there)]
        labels[name] = Labels(ratings)
    return labels


def _measure(metric: MetricScores, labels: Labels, other: MetricInfo | None) -> MetricAgreement:
    by_seed = np.dstack([metric.row_score, metric.score])  # the last is for ALL_SEEDS
    ratings = np.full_like(by_seed, np.nan) if labels.ratings is None else labels.ratings
    # Both sides are averaged over the same seeds: those that have a score and a rating.
    both = np.isfinite(by_seed + ratings)
    score, rating = (seed_means(np.where(both, side, np.nan)) for side in (by_seed, ratings))
    correlation, correlation_interval = rank_correlation(score, rating) or (None, None)

    if labels.pairs is None:  # two models' ratings on one prompt make a pair, unless they are equal
        better, worse, prompt = np.nonzero(rating[:, None] - rating[None] > 1e-9)
        lead = score[better, prompt] - score[worse, prompt]
    else:
        winners, losers = labels.pairs.transpose(1, 2, 0)
        prompt, lead = winners[1], by_seed[tuple(winners)] - by_seed[tuple(losers)]
    prompt, lead = prompt[np.isfinite(lead)], np.round(lead[np.isfinite(lead)], 9)
    counts = np.bincount(prompt)
    right = np.bincount(prompt, weights=(np.sign(lead) + 1) / 2)[counts > 0] / counts[counts > 0]
    return MetricAgreement(
        info=metric.info,
        other=other,
        clips=int(np.isfinite(rating).sum()),
        correlation=correlation,
        correlation_interval=correlation_interval,
        pairs=len(lead),
        tied_pairs=int((lead == 0).sum()),
        accuracy=mean(right),
        accuracy_interval=mean_interval(right, 0, 1) if len(right) else None,
    )

"""Holds each metric against people's labels, or against another run of the same clips."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from metric_tools.contract import HIGHEST_SCORE, LOWEST_SCORE
from multiref_compass.catalogue.metrics import MetricInfo, catalogue
from multiref_compass.errors import InputError
from multiref_compass.rating.label_files import Label, holds_scores, read_label_files
from multiref_compass.rating.labels import Labels, as_ratings, by_population, by_question, placed
from multiref_compass.rating.user_study import Verdicts, verdicts
from multiref_compass.runs.grid import MetricScores, Scores
from multiref_compass.runs.reader import load_scores
from multiref_compass.runs.remarks import remarks
from multiref_compass.stats.correction import Correction, Ratings, Scale, corrections
from multiref_compass.stats.intervals import (
    Floats,
    Interval,
    Test,
    mean,
    mean_interval,
    rank_correlation,
)
from multiref_compass.stats.values import seed_means

PAGE_SCALE: Scale = (LOWEST_SCORE, HIGHEST_SCORE)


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
class Reliability:
    """How well raters agree with each other: Krippendorff's alpha, on an interval scale."""

    is_choice: bool  # of preferences, not ratings
    raters: int | None  # None if a table does not name them
    items: int  # clips or pairs with two or more answers
    alpha: float | None  # None if all answers are the same


@dataclass(frozen=True)
class Agreement:
    metrics: dict[str, MetricAgreement]
    caveats: tuple[str, ...]
    raters: dict[str, list[Reliability]] = field(default_factory=dict)  # by metric
    scale: Scale | None = None  # of the ratings, if it is known
    corrections: dict[str, list[Correction]] = field(default_factory=dict)  # by metric
    test: Test = "bounded"
    questions: dict[str, str] = field(default_factory=dict)  # by name, where a page asked one
    study: dict[str, Verdicts] = field(default_factory=dict)  # by the question's name

    @property
    def corrects(self) -> bool:
        return any(one.corrected for found in self.corrections.values() for one in found)


def agreement(
    folder: Path,
    *labels: Path,
    scale: Scale | None = None,
    test: Test = "bounded",
    encoding: str = "",
) -> Agreement:
    """`labels` are tables of ratings or preferences, or a second run's scores."""
    scores = load_scores(folder)
    if runs := [path for path in labels if holds_scores(path, encoding)]:
        if len(labels) > 1 or scale:
            raise InputError(f"{runs[0]} holds scores: give a second run alone, with no --scale")
        result = _with_a_run(scores, load_scores(runs[0]))
    else:
        result = _with_people(scores, read_label_files(labels, folder, encoding), scale, test)
    is_measured = any(metric.clips or metric.pairs for metric in result.metrics.values())
    if not is_measured and result.study.keys() <= {"", *scores.metrics}:
        raise InputError(
            f"{', '.join(map(str, labels))} has nothing on a scored row of {folder}; "
            "rows are matched by metric, sample_id, model_name and any seed"
        )
    return result


def _with_a_run(scores: Scores, other: Scores) -> Agreement:
    metrics = {
        name: _measure(scores.metrics[name], held, other.metrics[name].info)
        for name, held in as_ratings(other, scores).items()
    }
    return Agreement(metrics, _caveats(metrics, scores, other))


def _with_people(scores: Scores, labels: list[Label], scale: Scale | None, test: Test) -> Agreement:
    scale = _scale([label for label in labels if not label.is_choice], scale)
    asked = by_question(labels, scores)
    # A label that names no metric or question holds for every metric.
    held = {name: [*asked.get("", ()), *asked.get(name, ())] for name in scores.metrics}
    held |= {name: own for name, own in asked.items() if name and name not in held}
    metrics, raters, corrected, questions = {}, {}, {}, {}
    for name, own in held.items():
        if question := _question(name, own):
            questions[name] = question
        kinds = (_reliability(own, is_choice=kind) for kind in (False, True))
        raters[name] = list(filter(None, kinds))
        if own and (metric := scores.metrics.get(name)):
            metrics[name] = _measure(metric, placed(own, scores), None)
            if scale:
                corrected[name] = _corrections(scores, metric, own, scale, test)
    study = {name: verdicts(own, scores, scale, test) for name, own in asked.items()}
    study = {name: found for name, found in study.items() if found.answers}
    caveats = _caveats(metrics, scores) if metrics else ()
    raters = {name: found for name, found in raters.items() if held[name]}
    return Agreement(metrics, caveats, raters, scale, corrected, test, questions, study)


def _question(metric: str, labels: list[Label]) -> str:
    """The one that the pages asked. Any other table is taken to answer the metric's own."""
    asked = {" ".join(x.page.questions[metric].split()): x.path for x in labels if x.page}
    shown = next(iter(asked), "")
    own_table = next((label.path for label in labels if not label.page), None)
    if own_table and metric in catalogue().questions:
        asked[catalogue().questions[metric]] = own_table
    if len(asked) > 1:
        files = " and ".join(f"{path} ({question!r})" for question, path in asked.items())
        raise InputError(
            f"{files} answer different questions on {metric}; give each question's files to an "
            "agreement of their own"
        )
    return shown


def _corrections(
    scores: Scores, metric: MetricScores, labels: list[Label], scale: Scale, test: Test
) -> list[Correction]:
    found = []
    for population, own in by_population([x for x in labels if not x.is_choice], scores, metric):
        ratings = Ratings(*(_rated(metric, placed(own, scores, v))[1] for v in (np.nan, *scale)))
        score = np.where(population, metric.score, np.nan)
        found += corrections(scores.models, score, ratings, scale, test)
    return found


def _scale(ratings: list[Label], stated: Scale | None) -> Scale | None:
    """A rating page's is known. Of any other table, the user must state it."""
    from_pages = [bool(label.key) for label in ratings]
    if stated and not ratings:
        raise InputError("--scale is for ratings, and these labels hold none")
    if stated not in (None, PAGE_SCALE) and any(from_pages):
        raise InputError("a rating page's scale is 1 to 5, so --scale cannot be another")
    scale = stated or (PAGE_SCALE if ratings and all(from_pages) else None)
    for label in ratings:
        if scale and not label.is_blank and not scale[0] <= label.value <= scale[1]:
            raise InputError(
                f"{label.path}, row {label.number}: the rating {label.value:g} is not on the "
                f"scale of {scale[0]:g} to {scale[1]:g}"
            )
    return scale


def _caveats(metrics: dict[str, MetricAgreement], *runs: Scores) -> tuple[str, ...]:
    notes = [note for run in runs for note in run.caveats]
    notes += [note for name, metric in metrics.items() for note in remarks(name, metric.info, {})]
    return tuple(dict.fromkeys(notes))


def _by_seed(metric: MetricScores) -> Floats:
    return np.dstack([metric.row_score, metric.score])  # the last is for ALL_SEEDS


def _rated(metric: MetricScores, labels: Labels) -> tuple[Floats, Floats]:
    """Scores and ratings by model and prompt, both averaged over the seeds that have both."""
    by_seed = _by_seed(metric)
    both = np.isfinite(by_seed + labels.ratings)
    score, rating = (seed_means(np.where(both, side, np.nan)) for side in (by_seed, labels.ratings))
    return score, rating


def _measure(metric: MetricScores, labels: Labels, other: MetricInfo | None) -> MetricAgreement:
    score, rating = _rated(metric, labels)
    correlation, correlation_interval = rank_correlation(score, rating) or (None, None)

    # Beside the preferences, two models' ratings on one prompt make a pair, unless they are equal.
    better, worse, rated = np.nonzero(rating[:, None] - rating[None] > 1e-9)
    by_seed, (winners, losers) = _by_seed(metric), labels.pairs.transpose(1, 2, 0)
    prompt = np.concatenate([rated, winners[1]])
    lead = np.concatenate(
        [score[better, rated] - score[worse, rated], by_seed[*winners] - by_seed[*losers]]
    )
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


def _reliability(labels: list[Label], *, is_choice: bool) -> Reliability | None:
    """Of the preferences or of the ratings. None unless some item was answered twice."""
    answers: dict[Hashable, dict[Hashable, list[float]]] = defaultdict(lambda: defaultdict(list))
    given = [label for label in labels if label.is_choice == is_choice and not label.is_blank]
    for number, label in enumerate(given):
        answers[label.rows][label.rater or number].append(label.value)
        if is_choice:  # both ways round, since neither side is the first by nature
            answers[label.rows[::-1]][label.rater or number].append(-label.value)
    shared = [by_rater for by_rater in answers.values() if len(by_rater) > 1]
    if not shared:
        return None
    from nltk.metrics import AnnotationTask, interval_distance  # slow to import

    data = [
        (rater, item, fmean(own))
        for item, by_rater in enumerate(shared)
        for rater, own in by_rater.items()
    ]
    raters = {rater for rater, _, _ in data}
    named = all(isinstance(rater, str) for rater in raters)
    items = len(shared) // (2 if is_choice else 1)
    varies = len({value for _, _, value in data}) > 1
    alpha = float(AnnotationTask(data, interval_distance).alpha()) if varies else None
    return Reliability(is_choice, len(raters) if named else None, items, alpha)
